package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/identity"
)

const bluesTokens = wire.BasePath + "/tenants/blue/tokens"

// namedToken makes one for the tenant blue.
func (n *node) namedToken(asked wire.NewTenantToken) (token string) {
	n.t.Helper()
	return must(n.admin.CreateTenantToken(n.t.Context(), "blue", asked))(n.t).Token
}

func (n *node) tokenNames() []string {
	n.t.Helper()
	return each(must(n.admin.TenantTokens(n.t.Context(), "blue"))(n.t).Items, func(t wire.TenantToken) string {
		if t.Expired {
			return t.Name + " (expired)"
		}
		return t.Name
	})
}

// expire tells no node, as the passing of time does not.
func (s *site) expire(name string) {
	s.t.Helper()
	s.count(`UPDATE tenant_tokens SET expires_at = now() WHERE name = $1 RETURNING 1`, name)
}

func (r reply) expect(t *testing.T, status int, text string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		t.Errorf("got %d %s, want %d and %q", r.status, r.body, status, text)
	}
}

func TestANamedTokenActsForItsTenantUnderItsOwnName(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	first := s.as(s.newTenant("blue"))
	made := must(first.CreateTenantToken(ctx, "blue", wire.NewTenantToken{Name: "ci", ExpiresIn: "30d"}))(t)
	ci := s.as(made.Token)
	if got := must(ci.WhoAmI(ctx))(t); got.Role != wire.RoleTenant || got.Name != "blue" || got.TokenName != "ci" ||
		got.ReadOnly || !got.ExpiresAt.Equal(made.CreatedAt.Add(30*24*time.Hour)) {
		t.Errorf("whoami gives %+v for %+v", got, made)
	}
	if got := must(first.WhoAmI(ctx))(t); got != (wire.Identity{Role: wire.RoleTenant, Name: "blue"}) {
		t.Errorf("whoami gives %+v for the first token", got)
	}

	id := must(ci.CreateInstance(ctx, idle("web")))(t).ID
	must(first.AcceptInstance(ctx, id))(t)
	for who, reader := range map[string]*client.Client{"an operator": s.admin, "the first token": first, "ci": ci} {
		by := each(must(reader.InstanceEvents(ctx, id, 0))(t).Items, func(e wire.Event) string { return e.By })
		if by[0] != "tenant:blue/ci" || !slices.Contains(by, "tenant:blue") {
			t.Errorf("%s sees events by %q", who, by)
		}
	}
	if got := actionsOf(s.trail(client.AuditFilter{By: "tenant:blue/ci"})); got != "createInstance" {
		t.Errorf("the trail has %q by the token", got)
	}

	check(t, first.RevokeNamedTenantToken(ctx, "blue", "ci"))
	refused(ci.WhoAmI(ctx))(t, wire.CodeUnauthenticated)
	refused(0, first.RevokeNamedTenantToken(ctx, "blue", "ci"))(t, wire.CodeNotFound)
	entries := s.trail(client.AuditFilter{Subject: "tenant-token:blue/ci"})
	if actionsOf(entries) != "createTenantToken revokeNamedTenantToken" || entries[0].By != "tenant:blue" ||
		entries[0].Related != "tenant:blue" ||
		!slices.Contains(changesOf(entries[0]), `expiresAt: null -> "`+made.ExpiresAt.Format(time.RFC3339Nano)+`"`) {
		t.Errorf("the trail has %+v", entries)
	}
}

func TestANamedTokensSecretIsShownOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	first := s.newTenant("blue")
	ci := s.namedToken(wire.NewTenantToken{Name: "ci"})
	create := func(token string) reply {
		return s.send(token, http.MethodPost, bluesTokens, `{"name": "new"}`, keyHeader, "k")
	}
	made := create(first)
	made.expect(t, http.StatusCreated, `"token":"reeve_`)
	if again := create(first); again.body != made.body || again.header.Get(replayHeader) != "true" {
		t.Errorf("a retry gets %s after %s", again.body, made.body)
	}
	// The tenant's tokens share their idempotency keys.
	create(ci).expect(t, http.StatusForbidden, "is a named one")
	s.send(ci, http.MethodPost, wire.BasePath+"/instances", `{"name": "new", "completion": "none"}`, keyHeader, "k").
		expect(t, http.StatusUnprocessableEntity, string(wire.CodeKeyReused))
	for where, text := range map[string]string{
		"the list":  s.send(first, http.MethodGet, bluesTokens, "").body,
		"the trail": s.send(adminToken, http.MethodGet, wire.BasePath+"/audit", "").body,
	} {
		if !strings.Contains(text, `new"`) || strings.Contains(text+s.log.String(), "reeve_") {
			t.Errorf("%s is %s, and the log:\n%s", where, text, s.log.String())
		}
	}
}

func TestWhatANamedTokenMayDoOnEachRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	first, full := s.newTenant("blue"), s.namedToken(wire.NewTenantToken{Name: "ci"})
	reader := s.namedToken(wire.NewTenantToken{Name: "board", ReadOnly: true})
	fill := strings.NewReplacer("tenants/{name}", "tenants/blue", "{name}", "absent", "{token}", "absent",
		"{id}", "3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10")
	for _, op := range s.operations() {
		t.Run(op.ID, func(t *testing.T) {
			try := func(token string) reply { return s.send(token, op.method, fill.Replace(op.path), "") }
			switch asFirst := try(first); {
			case asFirst.status == http.StatusForbidden:
				try(full).expect(t, http.StatusForbidden, "is for operators")
				try(reader).expect(t, http.StatusForbidden, "is for operators")
			case strings.Contains(op.path, "/tokens"):
				try(full).expect(t, http.StatusForbidden, "the token ci is a named one")
				try(reader).expect(t, http.StatusForbidden, "the token board is a named one")
			case op.method != http.MethodGet || strings.HasSuffix(op.path, "/console"):
				try(full).expect(t, asFirst.status, "")
				try(reader).expect(t, http.StatusForbidden, "the token board is read-only")
			default:
				try(full).expect(t, asFirst.status, "")
				try(reader).expect(t, asFirst.status, "")
			}
		})
	}
	if got := must(s.as(reader).WhoAmI(t.Context()))(t); got != (wire.Identity{
		Role: wire.RoleTenant, Name: "blue", TokenName: "board", ReadOnly: true,
	}) {
		t.Errorf("whoami gives %+v", got)
	}
}

func TestATenantLearnsNothingOfAnothersTokens(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.newTenant("blue")
	red, ci := s.newTenant("red"), s.namedToken(wire.NewTenantToken{Name: "ci"})
	for _, request := range []struct{ method, path, body string }{
		{http.MethodGet, "", ""}, {http.MethodDelete, "/ci", ""}, {http.MethodDelete, "/absent", ""},
		{http.MethodPost, "", `{"name": "ci"}`}, {http.MethodPost, "", `{"name": "new"}`},
	} {
		ask := func(tenant string) reply {
			return s.send(red, request.method, wire.BasePath+"/tenants/"+tenant+"/tokens"+request.path, request.body)
		}
		if got, want := ask("blue"), ask("nobody"); got.status != http.StatusNotFound || got.body != want.body {
			t.Errorf("%v gives %d %s, and for no tenant %s", request, got.status, got.body, want.body)
		}
	}
	must(s.as(red).CreateTenantToken(ctx, "red", wire.NewTenantToken{Name: "ci"}))(t)
	if own := must(s.as(red).TenantTokens(ctx, "red"))(t).Items; len(own) != 1 || own[0].Tenant != "red" {
		t.Errorf("red lists %+v", own)
	}
	check(t, s.as(red).RevokeNamedTenantToken(ctx, "red", "ci"))
	must(s.admin.RotateTenantToken(ctx, "red"))(t)
	must(s.as(ci).WhoAmI(ctx))(t)
}

func TestBadRequestsForTokensNameTheirCause(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.newTenant("blue")
	for body, want := range map[string]string{
		`{}`: "name", `{"name": "a/b"}`: "only letters", `{"name": "a", "expiresIn": ""}`: "expiresIn",
		`{"name": "a", "expiresIn": "0s"}`: "from 1s to 3650d", `{"name": "a", "expiresIn": "soon"}`: "such as 90m",
		`{"name": "a", "expiresIn": 60}`: "expiresIn", `{"name": "a", "expires": "1h"}`: "expires",
	} {
		s.send(adminToken, http.MethodPost, bluesTokens, body).expect(t, http.StatusUnprocessableEntity, want)
	}
	s.send(adminToken, http.MethodDelete, bluesTokens+"/%00", "").expect(t, http.StatusNotFound, "no token")
	s.send(adminToken, http.MethodGet, wire.BasePath+"/tenants/%00/tokens", "").expect(t, http.StatusNotFound, "no tenant")
	if names := s.tokenNames(); len(names) > 0 {
		t.Errorf("%q were made", names)
	}
}

func TestAnExpiredTokenIsRefusedListedAndReplaced(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.newTenant("blue")
	asked := wire.NewTenantToken{Name: "ci", ExpiresIn: "1h"}
	old := s.as(s.namedToken(asked))
	refused(s.admin.CreateTenantToken(ctx, "blue", asked))(t, wire.CodeTaken)
	s.expire("ci")
	if got := refused(old.WhoAmI(ctx))(t, wire.CodeUnauthenticated); !strings.Contains(got.Detail, "ci expired at") {
		t.Errorf("the refusal is %q", got.Detail)
	}
	s.namedToken(wire.NewTenantToken{Name: "other"})
	if names, tenant := s.tokenNames(), must(s.admin.Tenant(ctx, "blue"))(t); tenant.NamedTokens != 1 ||
		!slices.Equal(names, []string{"ci (expired)", "other"}) {
		t.Errorf("the list is %q, and the tenant %+v", names, tenant)
	}
	must(s.as(s.namedToken(asked)).WhoAmI(ctx))(t)
	refused(old.WhoAmI(ctx))(t, wire.CodeUnauthenticated)
}

func TestATenantsTokensAreLimited(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.newTenant("blue")
	codes := together(identity.MaxTenantTokens+10, func(i int) wire.Code {
		_, err := s.admin.CreateTenantToken(ctx, "blue", wire.NewTenantToken{Name: fmt.Sprint("t", i)})
		return client.CodeOf(err)
	})
	names := s.tokenNames()
	if over := slices.DeleteFunc(codes, func(c wire.Code) bool { return c != wire.CodeOverQuota }); len(over) != 10 ||
		len(names) != identity.MaxTenantTokens {
		t.Fatalf("%d were made, and %d refused", len(names), len(over))
	}
	s.expire(names[7])
	s.expire(names[3])
	s.namedToken(wire.NewTenantToken{Name: "a"})
	want := slices.Concat([]string{"a"}, names[:3], []string{names[3] + " (expired)"}, names[4:7], names[8:])
	if got := s.tokenNames(); !slices.Equal(got, want) {
		t.Errorf("the one that expired first should have made room: %q", got)
	}

	var firstPage wire.List[wire.TenantToken]
	check(t, json.Unmarshal([]byte(s.send(adminToken, http.MethodGet, bluesTokens+"?limit=1", "").body), &firstPage))
	s.send(adminToken, http.MethodGet, bluesTokens+"?limit=1&cursor="+firstPage.Next, "").
		expect(t, http.StatusOK, `"name":"`+names[0]+`"`)
}

func TestATenantThatMakesAndRevokesInALoopIsSlowedDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	first := s.newTenant("blue")
	s.namedToken(wire.NewTenantToken{Name: "leaked"})
	rounds := 0
	for ; rounds < 10*identity.MaxTenantTokens; rounds++ {
		if got := s.send(first, http.MethodPost, bluesTokens, `{"name": "a"}`); got.status != http.StatusCreated {
			got.expect(t, http.StatusTooManyRequests, "1 new token a second")
			break
		}
		s.send(first, http.MethodDelete, bluesTokens+"/a", "").expect(t, http.StatusNoContent, "")
		s.send(first, http.MethodDelete, bluesTokens+"/a", "").expect(t, http.StatusNotFound, "")
	}
	if noted := s.count(`SELECT revocations FROM site`); rounds == 10*identity.MaxTenantTokens || noted != rounds {
		t.Errorf("%d rounds had the nodes check their tokens %d times", rounds, noted)
	}
	s.send(first, http.MethodDelete, bluesTokens+"/leaked", "").expect(t, http.StatusNoContent, "")
}

func TestANamedTokenThatUsesUpTheRateCanStillBeRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{RateLimit: 1})
	first := s.newTenant("blue")
	runaway := s.namedToken(wire.NewTenantToken{Name: "board", ReadOnly: true})
	for _, route := range [][2]string{{http.MethodGet, "/api/v1/whoami"}, {http.MethodDelete, bluesTokens + "/board"}} {
		eventually(t, "the rate to be used up", func() bool {
			return s.send(runaway, route[0], route[1], "").status == http.StatusTooManyRequests
		})
	}
	s.send(first, http.MethodDelete, bluesTokens+"/board", "").expect(t, http.StatusNoContent, "")
	eventually(t, "revocations to have a limit too", func() bool {
		return s.send(first, http.MethodDelete, bluesTokens+"/board", "").status == http.StatusTooManyRequests
	})
}

func TestNamedTokensWaitForTheLastOlderNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.newTenant("blue")
	s.stop()
	must(s.sql().Exec(t.Context(), `UPDATE site SET format = 1;
		INSERT INTO nodes (name, url, process, started_at, renewed_at, expires_at)
		VALUES ('old', '', 'p', now(), now(), now() + '1h')`))(t)
	s.node = s.startNode(t, "first")
	s.send(adminToken, http.MethodPost, bluesTokens, `{"name": "ci"}`).
		expect(t, http.StatusServiceUnavailable, "older release")
}
