package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// taggedThing is something that has an ETag, and a way to change it.
type taggedThing struct {
	path, method, suffix string
	// body gives a different value for each number.
	body func(n int) string
}

func (s *site) taggedThings() []taggedThing {
	machines := s.rack(2, sim.Config{})
	order := idle("web")
	order.Host = machines[1].Name()
	instance := must(s.admin.CreateInstance(s.t.Context(), order))(s.t)
	s.newTenant("blue")
	numbered := func(format string) func(int) string { return func(n int) string { return fmt.Sprintf(format, n) } }
	return []taggedThing{
		{"/hosts/" + machines[0].Name(), http.MethodPatch, "", numbered(`{"labels": {"n": "%d"}}`)},
		{"/instances/" + instance.ID, http.MethodPatch, "", numbered(`{"userData": "#cloud-config\nhostname: n%d\n"}`)},
		{"/images/os", http.MethodPut, "",
			numbered(`{"url": "http://127.0.0.1:9/os?sig=%d", "checksum": "` + someImage.Checksum + `"}`)},
		{"/ssh-keys/laptop", http.MethodPut, "", numbered(`{"publicKey": "` + publicKey(1) + ` n%d"}`)},
		{"/tenants/blue", http.MethodPut, "/quota", numbered(`{"hostQuota": %d}`)},
		{"/firmware-baselines/nic", http.MethodPut, "",
			numbered(`{` + auditedUpdate + `, "selector": {"no": "host"}, "maxFailures": 1%d}`)},
	}
}

func TestIfMatchLetsOneOfTheRivalChangesThrough(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	things := s.taggedThings()
	nodes := []*node{s.node, s.startNode(t, "second")}
	for _, thing := range things {
		path := wire.BasePath + thing.path
		change := func(n int, headers ...string) (got reply) {
			eventually(t, "the shards to settle", func() bool {
				got = nodes[n%2].send(adminToken, thing.method, path+thing.suffix, thing.body(n), headers...)
				return got.status != http.StatusServiceUnavailable
			})
			return got
		}
		read := func() string { return s.send(adminToken, http.MethodGet, path, "").header.Get(etagHeader) }
		change(0)
		first := read()
		statuses := together(8, func(i int) int { return change(i+1, ifMatchHeader, first).status })
		winner := slices.Index(statuses, http.StatusOK)
		if slices.Sort(statuses); statuses[0] != http.StatusOK || statuses[1] != 412 || statuses[7] != 412 {
			t.Fatalf("%s: rival changes give %v", path, statuses)
		}
		second := read()
		if got := change(winner+1, ifMatchHeader, first); got.problem().Code != wire.CodePreconditionFailed {
			t.Errorf("%s: a stale change to the same value gives %d", path, got.status)
		}
		if got := change(9, ifNoneMatchHeader, "*"); got.status != 412 {
			t.Errorf("%s: If-None-Match gives %d", path, got.status)
		}
		if got := s.send(adminToken, http.MethodDelete, path, "", ifMatchHeader, first); got.status != 412 {
			t.Errorf("%s: a stale delete gives %d %s", path, got.status, got.body)
		}
		for _, spelling := range []string{second, "*", "W/" + second, strings.Trim(second, `"`), first + ", " + second} {
			if got := change(winner+1, ifMatchHeader, spelling); got.status != http.StatusOK || read() != second {
				t.Errorf("%s: If-Match %s gives %d %s", path, spelling, got.status, got.body)
			}
		}
		if got := s.send(adminToken, http.MethodDelete, path, "", ifMatchHeader, second); got.status >= 300 {
			t.Errorf("%s: a delete gives %d %s", path, got.status, got.body)
		}
	}
}

func TestPreconditionsOnWhatIsNotThere(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	images := s.admin.Images("")
	refused(images.Put(client.WithIfMatch(ctx, "*"), "os", someImage))(t, wire.CodePreconditionFailed)
	refused(0, images.Delete(client.WithIfMatch(ctx, `"old"`), "os"))(t, wire.CodeNotFound)
	must(images.Put(client.WithIfAbsent(ctx), "os", someImage))(t)
	refused(images.Put(client.WithIfAbsent(ctx), "os", someImage))(t, wire.CodePreconditionFailed)
}

func TestAConditionThatCannotBeCheckedIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	for _, got := range []reply{
		s.send(adminToken, http.MethodPost, "/api/v1/site/pause", "", ifMatchHeader, `"a"`),
		// As a script sends it whose variable is not set.
		s.send(adminToken, http.MethodPut, "/api/v1/tenants/default/quota", `{"hostQuota": 1}`, ifMatchHeader, ""),
	} {
		if refusal := got.problem(); refusal.Code != wire.CodeInvalid || refusal.Errors[0].Field != ifMatchHeader {
			t.Errorf("got %d %s", got.status, got.body)
		}
	}
	if entries := s.trail(client.AuditFilter{}); len(entries) > 0 {
		t.Errorf("something was done: %+v", entries)
	}
}

func TestETagOutlastsAnInstallAndARestart(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{EntryURL: s.bootURL + "/boot.ipxe"})
	created := must(s.admin.CreateInstance(ctx, wire.NewInstance{Name: "web", InstanceFields: wire.InstanceFields{
		IPXEScript: sim.Script{Images: s.images(), CloudInit: true}.String(), Completion: "phone-home"}}))(t)
	instance, host := must(s.admin.Instance(ctx, created.ID))(t), must(s.admin.Host(ctx, created.Host))(t)
	ready := must(s.admin.WaitForInstance(ctx, created.ID))(t)
	s.restart()
	later := must(s.admin.Host(ctx, created.Host))(t)
	if ready.Status != wire.StatusReady || instance.ETag == "" || ready.ETag != instance.ETag || host.ETag == "" ||
		later.ETag != host.ETag || later.BMC.PasswordDigest != host.BMC.PasswordDigest {
		t.Errorf("the instance had %s and has %s; the host had %s and has %s",
			instance.ETag, ready.ETag, host.ETag, later.ETag)
	}
}

func TestOnlyWhoMayReplaceATextGetsItsDigest(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines, tenant := s.rack(2, sim.Config{DPUs: 1}), s.as(s.newTenant("blue"))
	reader := s.as(must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "r", ReadOnly: true}))(t).Token)
	order := idle("web")
	order.UserData = "#cloud-config\n"
	id := must(tenant.CreateInstance(ctx, order))(t).ID
	must(s.admin.Images("").Put(ctx, "sites", someImage))(t)
	must(tenant.Images("").Put(ctx, "own", someImage))(t)
	host := machines[0].Name()
	const ofUserData = "sha256:88c95955b024402aa9572b663f7eeb134f01343bb92af27b50e97e72b22c565f"
	for name, c := range map[string]struct{ got, want string }{
		"the tenant's user data": {must(tenant.Instance(ctx, id))(t).UserDataDigest, ofUserData},
		"no network config":      {must(tenant.Instance(ctx, id))(t).NetworkConfigDigest, ""},
		"user data to a reader":  {must(reader.Instance(ctx, id))(t).UserDataDigest, ""},
		"the tenant's image":     {must(tenant.Images("").Get(ctx, "own"))(t).URLDigest, wire.Digest(someImage.URL)},
		"the site's to a tenant": {must(tenant.Images("").Get(ctx, "sites"))(t).URLDigest, ""},
		"the site's to a reader": {must(reader.Images("").Get(ctx, "sites"))(t).URLDigest, ""},
		"a password to a reader": {must(reader.Host(ctx, host))(t).BMC.PasswordDigest, ""},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}

	before, other := must(s.admin.Host(ctx, host))(t), must(s.admin.Host(ctx, machines[1].Name()))(t)
	must(s.admin.UpdateHost(ctx, host, wire.HostUpdate{HostFields: wire.HostFields{
		BMC: wire.BMCFields{Password: new("another")}}}))(t)
	after := must(s.admin.Host(ctx, host))(t)
	digests := []string{
		"", before.BMC.PasswordDigest, before.DPUs[0].BMC.PasswordDigest, other.BMC.PasswordDigest, after.BMC.PasswordDigest,
	}
	if slices.Sort(digests); len(slices.Compact(digests)) != 5 || after.DPUs[0].BMC != before.DPUs[0].BMC {
		t.Errorf("the digests of passwords are %q", digests)
	}
}
