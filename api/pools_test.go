package api

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/pgtest"
)

func TestATenantRentsFromItsPools(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines := s.rack(3, sim.Config{GPUs: 8})
	eventually(t, "the hosts' facts", func() bool { return s.count(`SELECT count(*) FROM hosts WHERE kind = ''`) == 0 })
	for _, machine := range machines[1:] {
		check(t, s.patchHost(machine.Name(), `{"pool": "h100"}`))
	}
	token := must(s.admin.CreateTenant(ctx, wire.NewTenant{Name: "blue", HostQuota: new(3)}))(t).Token
	blue := s.as(token)
	if pools := must(blue.Tenant(ctx, "blue"))(t).Pools; !slices.Equal(pools, []string{"default"}) {
		t.Errorf("a new tenant has the pools %v", pools)
	}
	order := idle("train")
	order.Pool, order.Requires = "h100", []string{"GPUs >= 8"}
	refused(blue.CreateInstance(ctx, order))(t, wire.CodeNoFreeHost)
	refused(blue.SetPools(ctx, "blue", []string{"h100"}))(t, wire.CodeForbidden)

	given := must(s.admin.SetPools(ctx, "blue", []string{"h100", "default", "h100"}))(t)
	if !slices.Equal(given.Pools, []string{"default", "h100"}) {
		t.Errorf("the pools are %v", given.Pools)
	}
	instance := must(blue.CreateInstance(ctx, order))(t)
	if instance.Host != machines[1].Name() || instance.Pool != "h100" || instance.Maintenance ||
		!slices.Equal(instance.Requires, []string{"gpus>=8"}) {
		t.Errorf("the instance is %+v", instance)
	}
	capacity := must(blue.Capacity(ctx, client.CapacityFilter{Pool: "h100", Requires: []string{"gpus>1", "gpus<9"}}))(t)
	if len(capacity.Items) != 1 || capacity.Items[0].Count != 1 || *capacity.Items[0].GPUs != 8 ||
		*capacity.QuotaLeft != 2 {
		t.Errorf("the capacity is %+v", capacity)
	}

	if none := must(s.admin.SetPools(ctx, "blue", nil))(t); none.Pools == nil || len(none.Pools) > 0 {
		t.Errorf("no pools read as %#v", none.Pools)
	}
	refused(blue.CreateInstance(ctx, idle("web")))(t, wire.CodeNoFreeHost)
	if left := must(s.admin.Capacity(ctx, client.CapacityFilter{Tenant: "blue"}))(t); len(left.Items) > 0 {
		t.Errorf("a tenant without pools could rent %+v", left.Items)
	}
	if all := must(s.admin.Capacity(ctx, client.CapacityFilter{}))(t); len(all.Items) != 2 || all.QuotaLeft != nil {
		t.Errorf("an operator sees %+v", all)
	}
	refused(blue.Capacity(ctx, client.CapacityFilter{Tenant: "default"}))(t, wire.CodeForbidden)

	check(t, s.patchHost(instance.Host, `{"maintenance": true, "maintenanceReason": "a bent pin"}`))
	got := s.send(token, http.MethodGet, wire.BasePath+"/instances/"+instance.ID, "")
	if strings.Contains(got.body, "bent") {
		t.Errorf("the tenant sees the reason: %s", got.body)
	}
	if after := must(blue.Instance(ctx, instance.ID))(t); !after.Maintenance || after.Status == wire.StatusTerminating {
		t.Errorf("the instance has become %+v", after)
	}
}

func (s *site) patchHost(name, body string) error {
	if got := s.send(adminToken, http.MethodPatch, wire.BasePath+"/hosts/"+name, body); got.status != http.StatusOK {
		return new(got.problem())
	}
	return nil
}

func TestBadPoolsAndRequirementsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	tooMany := `{"pools": [` + strings.Repeat(`"a",`, 64) + `"a"]}`
	for _, c := range []struct{ request, body, want string }{
		{"PUT /tenants/default/pools", `{}`, "pools: is required"},
		{"PUT /tenants/default/pools", `{"pools": null}`, "pools: "},
		{"PUT /tenants/default/pools", `{"pools": ["a", "b c"]}`, "pools[1]: "},
		{"PUT /tenants/default/pools", tooMany, "the limit is 64"},
		{"POST /tenants", `{"name": "a", "pools": [""]}`, "pools[0]: "},
		{"POST /instances", `{"name": "a", "completion": "none", "pool": "\u0000"}`, "pool: "},
		{"POST /instances", `{"name": "a", "completion": "none", "requires": ["gpu>=8"]}`, "the facts are cpus, "},
		{"POST /instances/batch", `{"namePrefix": "a", "count": 2, "requires": ["gpus=>8"]}`, "the operators are >=, "},
		{"GET /capacity?requires=gpus%3E1&requires=ram%3E1", "", "the facts are cpus, "},
		{"GET /capacity?pool=%00", "", "pool: "},
		{"GET /capacity?tenant=nobody", "", "there is no tenant nobody"},
		{"GET /capacity?cursor=nonsense", "", "cursor: "},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		got := s.send(adminToken, method, wire.BasePath+path, c.body)
		if got.status != http.StatusUnprocessableEntity || !strings.Contains(got.problem().Detail, c.want) {
			t.Errorf("%s %.80s: got %d %s, want %q", c.request, c.body, got.status, got.body, c.want)
		}
	}
}

func TestPoolsWaitForTheLastOlderNode(t *testing.T) {
	t.Parallel()
	database, ctx := pgtest.URL(t), t.Context()
	must(persistence.Open(ctx, persistence.Options{
		URL: database, SecretKey: secretKey, NodeName: "first", Logger: slog.New(slog.DiscardHandler),
	}))(t).Close()
	conn := must(pgx.Connect(ctx, database))(t)
	defer conn.Close(ctx)
	must(conn.Exec(ctx, `
		INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at, leaving)
		VALUES ('old', 'old', '', now(), now(), now() + interval '1 hour', true)`))(t)
	s := newSiteOn(t, database, Options{})
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{http.MethodPut, "/tenants/default/pools", `{"pools": ["default", "h100"]}`, http.StatusServiceUnavailable},
		{http.MethodPut, "/tenants/default/pools", `{"pools": []}`, http.StatusServiceUnavailable},
		{http.MethodPost, "/tenants", `{"name": "a", "pools": ["h100"]}`, http.StatusServiceUnavailable},
		{http.MethodPut, "/tenants/default/pools", `{"pools": ["default"]}`, http.StatusOK},
		{http.MethodPost, "/tenants", `{"name": "a"}`, http.StatusCreated},
	} {
		if got := s.send(adminToken, c.method, wire.BasePath+c.path, c.body); got.status != c.status {
			t.Errorf("%s %s: got %d %s", c.path, c.body, got.status, got.body)
		}
	}
}

// A key's fingerprint is taken of the request's JSON, so a field that is left out must add nothing to it.
func TestRequestsOf010KeepTheirFingerprints(t *testing.T) {
	t.Parallel()
	for want, got := range map[string][]byte{
		`{"name":"a"}`:                 must(json.Marshal(wire.NewTenant{Name: "a"}))(t),
		`{"name":"a","pools":[]}`:      must(json.Marshal(wire.NewTenant{Name: "a", Pools: []string{}}))(t),
		`{"name":"b"}`:                 must(json.Marshal(wire.NewInstance{Name: "b"}))(t),
		`{"namePrefix":"a","count":2}`: must(json.Marshal(wire.NewBatch{NamePrefix: "a", Count: 2}))(t),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
