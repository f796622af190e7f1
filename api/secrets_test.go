package api

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// readEverything gives the answers of all GET routes.
func (n *node) readEverything(token string, instance wire.Instance) string {
	fill := strings.NewReplacer("{id}", instance.ID, "hosts/{name}", "hosts/"+instance.Host, "{name}", instance.Tenant)
	var all strings.Builder
	for _, op := range n.operations() {
		if op.method == http.MethodGet {
			all.WriteString(n.send(token, op.method, fill.Replace(op.path), "").body)
		}
	}
	return all.String()
}

func TestNoSecretReachesALogAReplyOrTheDatabase(t *testing.T) {
	t.Parallel()
	s, ctx := newSiteWithAgent(t), t.Context()
	s.rack(2, sim.Config{EntryURL: s.bootURL + "/boot.ipxe", DPUs: 1})
	tenant := s.newTenant("a")
	operator := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "night"}))(t).Token
	const userSecret, networkSecret, newPassword = "user-data-secret", "network-secret", "wrong-bmc-password"
	created := must(s.as(tenant).CreateInstance(ctx, wire.NewInstance{Name: "web", InstanceFields: wire.InstanceFields{
		IPXEScript: sim.Script{Images: s.images(), CloudInit: true, Forbidden: 1}.String(), Completion: "phone-home",
		UserData:      "#cloud-config\npassword: " + userSecret + "\n",
		NetworkConfig: "version: 2\nethernets: {}\n# " + networkSecret + "\n"}}))(t)
	instance := must(s.as(tenant).WaitForInstance(ctx, created.ID))(t)
	bootToken := string(must(s.Server.options.Store.Host(ctx, instance.Host))(t).Host.Instance.Attempt.Token)
	if instance.Status != wire.StatusReady || bootToken == "" {
		t.Fatalf("got %+v", instance)
	}
	const urlPassword, urlSignature = "url-password", "url-signature"
	missing := wire.ImageFields{Checksum: someImage.Checksum,
		URL: strings.Replace(s.images(), "//", "//me:"+urlPassword+"@", 1) + "/missing?sig=" + urlSignature}
	image := must(s.as(tenant).Images("").Put(ctx, "a", missing))(t)
	ordered := must(s.as(tenant).CreateInstance(ctx, fromImage("db", "a")))(t)
	failed := must(s.as(tenant).WaitForInstance(ctx, ordered.ID))(t)
	if failed.Status != wire.StatusFailed {
		t.Fatalf("got %+v", failed)
	}
	changed := must(s.as(operator).ImportHosts(ctx, client.Import{Update: true, JSON: true,
		File: []byte(`{"hosts": [{"name": "` + instance.Host + `", "bmc": {"password": "` + newPassword + `"}}]}`)}))(t)
	eventually(t, "the BMC to refuse the password", func() bool {
		return must(s.admin.Host(ctx, instance.Host))(t).Problem != ""
	})

	conn := s.sql()
	var database strings.Builder
	rows, _ := conn.Query(ctx, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
	for _, table := range must(pgx.CollectRows(rows, pgx.RowTo[string]))(t) {
		must(conn.PgConn().CopyTo(ctx, &database, `COPY `+table+` TO STDOUT`))(t)
	}
	replies := s.readEverything(adminToken, instance) + s.readEverything(tenant, failed) +
		string(must(json.Marshal([]any{created, changed, image, ordered}))(t))
	for place, text := range map[string]string{
		"a reply":      replies,
		"the log":      s.log.String(),
		"the metrics":  s.send("", http.MethodGet, "/metrics", "").body,
		"the database": database.String(),
	} {
		if place != "the metrics" && !strings.Contains(text, instance.ID) {
			t.Errorf("%s has nothing of the instance, so the search proves nothing", place)
		}
		for _, secret := range []string{
			sim.DefaultPassword, newPassword, userSecret, networkSecret, bootToken, tenant, operator, adminToken, secretKey,
			urlPassword, urlSignature,
		} {
			if strings.Contains(text, secret) || strings.Contains(text, hex.EncodeToString([]byte(secret))) {
				t.Errorf("%s holds the secret %s", place, secret)
			}
		}
	}
}

func TestTenantLearnsNothingOfBMCsOrOtherHosts(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines, tenant := s.rack(2, sim.Config{}), s.newTenant("a")
	must(s.admin.UpdateHost(ctx, machines[0].Name(), wire.HostUpdate{
		HostFields: wire.HostFields{Labels: map[string]string{"rack": "operators-label"}},
	}))(t)
	instance := must(s.as(tenant).CreateInstance(ctx, idle("web")))(t)
	host := must(s.admin.UpdateHost(ctx, instance.Host, wire.HostUpdate{
		HostFields: wire.HostFields{BMC: wire.BMCFields{Username: new("bmc-user"), Password: new("wrong")}},
	}))(t)
	must(s.as(tenant).UpdateInstance(ctx, instance.ID, wire.InstanceChange{RebootWithCustomIPXE: true}))(t)
	if failed := must(s.as(tenant).WaitForInstance(ctx, instance.ID))(t); failed.Failure == nil ||
		failed.Failure.Reason != "bmc" {
		t.Fatalf("got %+v", failed)
	}
	address := strings.TrimPrefix(host.BMC.Address, "http://")
	if operators := s.readEverything(adminToken,
		instance); !strings.Contains(must(s.admin.Host(ctx, host.Name))(t).Failure.Message, "bmc-user") ||
		!strings.Contains(operators, `"detail"`) {
		t.Errorf("the operator is not told either: %s", operators)
	}
	seen := s.readEverything(tenant, instance) +
		s.send(tenant, http.MethodPost, "/api/v1/instances/batch",
			`{"namePrefix": "a", "count": 2, "completion": "none"}`).body
	for _, hidden := range []string{
		address, "bmc-user", host.System.Serial, "operators-label", "operator:admin", machines[1].Name(),
	} {
		if strings.Contains(seen, hidden) {
			t.Errorf("the tenant is shown %q in:\n%s", hidden, seen)
		}
	}
}
