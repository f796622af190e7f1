package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/audit"
)

func (s *site) trail(filter client.AuditFilter) []wire.AuditEntry {
	s.t.Helper()
	return must(s.admin.Audit(s.t.Context(), filter))(s.t).Items
}

func actionsOf(entries []wire.AuditEntry) string {
	return strings.Join(each(entries, func(e wire.AuditEntry) string { return e.Action }), " ")
}

func TestWhatChangesNothingLeavesNoAuditEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	host := s.rack(1, sim.Config{})[0].Name()
	s.newTenant("blue")
	labels := `{"labels": {"rack": "r1"}}`
	s.send(adminToken, http.MethodPatch, "/api/v1/hosts/"+host, labels, keyHeader, "first")
	s.send(adminToken, http.MethodPut, "/api/v1/firmware-baselines/held", `{"paused": true, "selector": {"no": "host"}, `+
		auditedUpdate+`}`)
	before := actionsOf(s.trail(client.AuditFilter{}))
	for _, request := range []struct {
		method, path, body, key string
		status                  int
	}{
		{http.MethodPatch, "/hosts/" + host, labels, "first", 200},
		{http.MethodPatch, "/hosts/" + host, labels, "second", 200},
		{http.MethodPatch, "/hosts/" + host, `{"pool": "no such pool"}`, "third", 422},
		{http.MethodPost, "/hosts/import?update=true&dryRun=true", `{"hosts": [{"name": "` + host + `", "pool": "p"}]}`,
			"fourth", 200},
		{http.MethodPut, "/firmware-baselines/nic?dryRun=true", `{` + auditedUpdate + `}`, "", 200},
		{http.MethodPut, "/tenants/blue/quota", `{"hostQuota": null}`, "", 200},
		{http.MethodPost, "/site/resume", "", "", 200},
		{http.MethodPost, "/firmware-baselines/held/pause", "", "", 200},
	} {
		got := s.send(adminToken, request.method, wire.BasePath+request.path, request.body,
			keyHeader, request.key, "Content-Type", jsonType)
		if got.status != request.status {
			t.Errorf("%v gives %d %s", request, got.status, got.body)
		}
	}
	after := actionsOf(s.trail(client.AuditFilter{}))
	if after != before || before != "importHosts createTenant updateHost putBaseline" {
		t.Errorf("the trail was %q, and is %q", before, after)
	}
}

func TestAuditEntriesAreFoundByCallerSubjectAndTime(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	host := s.rack(1, sim.Config{})[0].Name()
	blue := s.as(s.newTenant("blue"))
	must(s.as(s.newTenant("blue2")).SSHKeys("").Put(ctx, "k", wire.SSHKeyFields{PublicKey: publicKey(1)}))(t)
	instance := must(blue.CreateInstance(ctx, idle("web")))(t)
	must(s.admin.LockHost(ctx, host, wire.NewLock{Reason: "smoke"}))(t)
	all := s.trail(client.AuditFilter{})
	for _, c := range []struct {
		filter client.AuditFilter
		want   string
	}{
		{client.AuditFilter{}, "importHosts createTenant createTenant putSSHKey createInstance lockHost"},
		{client.AuditFilter{Last: 2}, "createInstance lockHost"},
		{client.AuditFilter{By: "tenant:blue"}, "createInstance"},
		{client.AuditFilter{Subject: "host:" + host}, "importHosts createInstance lockHost"},
		{client.AuditFilter{Subject: "instance:" + instance.ID}, "createInstance lockHost"},
		{client.AuditFilter{Subject: "tenant:blue2"}, "createTenant putSSHKey"},
		{client.AuditFilter{Subject: "ssh-key:blue2/k"}, "putSSHKey"},
		{client.AuditFilter{Period: client.Period{From: all[3].At, To: all[5].At}}, "putSSHKey createInstance"},
	} {
		if got := actionsOf(s.trail(c.filter)); got != c.want {
			t.Errorf("%+v gives %q, want %q", c.filter, got, c.want)
		}
	}
	for _, filter := range []client.AuditFilter{
		{By: "blue"}, {By: "host:a"}, {Subject: host}, {Subject: "hosts:a"}, {Subject: "host:"}, {Subject: "host:a\x00"},
	} {
		refused(s.admin.Audit(ctx, filter))(t, wire.CodeInvalid)
	}
}

func TestPagesOfTheAuditTrailMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.rack(7, sim.Config{})
	must(s.sql().Exec(t.Context(), `UPDATE audit SET at = date_trunc('day', at) WHERE id <= 5`))(t)
	for order, want := range map[string][]int64{"oldest": {1, 2, 3, 4, 5, 6, 7}, "newest": {7, 6, 5, 4, 3, 2, 1}} {
		var ids []int64
		for page := (wire.List[wire.AuditEntry]{}); len(ids) == 0 || page.Next != ""; {
			query := url.Values{"order": {order}, "limit": {"2"}, "cursor": {page.Next}}
			page = wire.List[wire.AuditEntry]{}
			got := s.send(adminToken, http.MethodGet, "/api/v1/audit?"+query.Encode(), "")
			check(t, json.Unmarshal([]byte(got.body), &page))
			if len(page.Items) == 0 {
				t.Fatalf("%s gives an empty page", query.Encode())
			}
			ids = append(ids, each(page.Items, func(e wire.AuditEntry) int64 { return e.ID })...)
		}
		if !slices.Equal(ids, want) {
			t.Errorf("%s first gives %v", order, ids)
		}
	}
}

func TestABatchRecordsItsOrderOnceAndALargeChangeIsCut(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.rack(3, sim.Config{})
	labels := map[string]string{}
	for i := range spec.MaxLabels {
		labels[fmt.Sprintf("key-%03d", i)] = strings.Repeat("v", spec.MaxLabelValueLength)
	}
	batch := must(s.as(s.newTenant("blue")).CreateBatch(t.Context(), wire.NewBatch{NamePrefix: "web", Count: 3,
		InstanceFields: wire.InstanceFields{IPXEScript: idleScript, Labels: labels}}))(t).Items
	entries := s.trail(client.AuditFilter{By: "tenant:blue"})
	if len(entries) != 3 {
		t.Fatalf("got %d entries", len(entries))
	}
	first := changesOf(entries[0])
	kept := len(slices.DeleteFunc(slices.Clone(first), func(c string) bool { return !strings.HasPrefix(c, "labels.") }))
	if !slices.Contains(first, `tenant: null -> "blue"`) || kept+entries[0].Omitted != spec.MaxLabels ||
		kept == 0 || kept*spec.MaxLabelValueLength > audit.MaxChangesBytes {
		t.Errorf("the first entry has %d labels, and omits %d", kept, entries[0].Omitted)
	}
	want := []string{
		fmt.Sprintf(`host: null -> %q`, batch[2].Host), `name: null -> "web-3"`,
		fmt.Sprintf(`sameAs: null -> "instance:%s"`, batch[0].ID), `tenant: null -> "blue"`,
	}
	if got := changesOf(entries[2]); !slices.Equal(got, want) || entries[2].Subject != "instance:"+batch[2].ID {
		t.Errorf("the third entry is %s %q", entries[2].Subject, got)
	}
}

func TestAuditEntryNamesTheCallerWhicheverNodeHasTheHost(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	host := s.rack(1, sim.Config{})[0].Name()
	for i, n := range []*node{s.node, s.startNode(t, "second")} {
		eventually(t, "the change to be taken", func() bool {
			return n.send(adminToken, http.MethodPatch, "/api/v1/hosts/"+host, fmt.Sprintf(`{"pool": "p%d"}`, i),
				"X-Forwarded-For", "<script>, 192.0.2.1, [2001:db8::1]:443").status == http.StatusOK
		})
		got := s.trail(client.AuditFilter{Last: 1})[0]
		if got.By != "operator:admin" || got.Address != "127.0.0.1" || got.ForwardedFor != "192.0.2.1, 2001:db8::1" ||
			string(got.Changes[0].After) != fmt.Sprintf(`"p%d"`, i) {
			t.Errorf("through node %d: %+v", i, got)
		}
	}
}

func TestAuditEntryHasTheAddressThatATrustedProxyGives(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	for i, c := range []struct{ header, want string }{
		{"192.0.2.1, 192.0.2.9, 127.0.0.7", "192.0.2.9"}, {"192.0.2.1, unknown", "127.0.0.1"},
	} {
		s.send(adminToken, http.MethodPost, "/api/v1/tenants", fmt.Sprintf(`{"name": "t%d"}`, i), "X-Forwarded-For", c.header)
		if got := s.trail(client.AuditFilter{})[i].Address; got != c.want {
			t.Errorf("%q gives %s, want %s", c.header, got, c.want)
		}
	}
}

func TestWhatGoesWithATenantHasItsOwnAuditEntry(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	for _, name := range []string{"blue", "red"} {
		tenant := s.as(s.newTenant(name))
		must(tenant.Images("").Put(ctx, "os", someImage))(t)
		must(tenant.SSHKeys("").Put(ctx, "k", wire.SSHKeyFields{PublicKey: publicKey(1)}))(t)
	}
	s.namedToken(wire.NewTenantToken{Name: "ci"})
	check(t, s.admin.DeleteTenant(ctx, "blue"))
	for subject, want := range map[string]string{
		"image:blue/os": "putImage deleteTenant", "ssh-key:blue/k": "putSSHKey deleteTenant",
		"tenant-token:blue/ci": "createTenantToken deleteTenant", "image:red/os": "putImage",
	} {
		if got := actionsOf(s.trail(client.AuditFilter{Subject: subject})); got != want {
			t.Errorf("%s has %q, want %q", subject, got, want)
		}
	}
}

func TestAnUpdateWhoseURLHasAQueryIsRecordedAsPartial(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	host := s.rack(1, sim.Config{})[0].Name()
	must(s.admin.PauseSite(t.Context()))(t)
	s.send(adminToken, http.MethodPost, "/api/v1/hosts/"+host+"/reprovision",
		`{"kind": "host", "imageUri": "http://127.0.0.1:9/bios.bin?hush", "versions": {"BIOS": "2"}}`)
	changes := s.trail(client.AuditFilter{Last: 1})[0].Changes
	i := slices.IndexFunc(changes, func(c wire.AuditChange) bool { return strings.Contains(string(c.After), "bios.bin") })
	if i < 0 || !changes[i].Partial || strings.Contains(string(changes[i].After), "hush") {
		t.Errorf("got %+v", changes)
	}
}

func TestAuditTrailHasARetentionOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{EventRetention: time.Millisecond, AuditRetention: time.Hour})
	s.newTenant("old")
	s.newTenant("young")
	must(s.sql().Exec(t.Context(), `
		UPDATE audit SET at = at - CASE subject WHEN 'tenant:old' THEN interval '61m' ELSE interval '30m' END`))(t)
	eventually(t, "the old entry to go", func() bool { return len(s.trail(client.AuditFilter{})) < 2 })
	if left := s.trail(client.AuditFilter{}); len(left) != 1 || left[0].Subject != "tenant:young" {
		t.Errorf("left are %+v", left)
	}
}
