package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// openStream gives a channel that is closed when the server ends the stream.
func (n *node) openStream(token string) <-chan struct{} {
	request := must(http.NewRequestWithContext(n.t.Context(), http.MethodGet, n.url+wire.BasePath+"/events", nil))(n.t)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // The reader below closes it.
	if err != nil || response.StatusCode != http.StatusOK {
		n.t.Fatalf("the stream gives %v and %v", response, err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}()
	return ended
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func TestANamedTokensEndClosesItsRequestsOnEveryNode(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*site){
		"expired": func(s *site) { s.expire("ci") },
		"revoked": func(s *site) { check(s.t, s.admin.RevokeNamedTenantToken(s.t.Context(), "blue", "ci")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := newSite(t, Options{}), t.Context()
			m := s.consoleHost(sim.Config{})
			s.newTenant("blue")
			ci := s.namedToken(wire.NewTenantToken{Name: "ci", ExpiresIn: "1h"})
			board := s.namedToken(wire.NewTenantToken{Name: "board", ReadOnly: true, ExpiresIn: "1h"})
			id, second := s.rentRecorded(s.as(ci), m).ID, s.startNode(t, "second")
			eventually(t, "the nodes to share the hosts", func() bool {
				return s.count(`SELECT count(*) FROM shards WHERE owner = 'second'`) == 128
			})
			waits := []<-chan []reply{s.beginWaits(1, ci, id), second.beginWaits(1, ci, id)}
			streams, spared := []<-chan struct{}{s.openStream(ci), second.openStream(ci)}, second.openStream(board)
			terminal := view(second.as(ci).AttachInstanceConsole(ctx, id, unforced))(t).connected()

			end(s)
			terminal.endsWith(wire.CodeUnauthenticated, name)
			for i := range waits {
				eventually(t, "the requests to end", func() bool { return len(waits[i]) > 0 && isClosed(streams[i]) })
				(<-waits[i])[0].expect(t, http.StatusUnauthorized, name)
			}
			must(second.as(board).InstanceConsoleLog(ctx, id))(t)
			if isClosed(spared) {
				t.Error("another token's stream has ended too")
			}
		})
	}
}

func TestNamedTokensEndWithTheFirstTokenAndWithTheTenant(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.newTenant("blue")
	for _, way := range []struct {
		action string
		end    func(context.Context, string) (wire.Tenant, error)
	}{
		{"revokeTenantToken", s.admin.RevokeTenantToken},
		// By now there is no first token, and the named ones are all that the tenant has.
		{"revokeTenantToken", s.admin.RevokeTenantToken},
		{"deleteTenant", func(ctx context.Context, name string) (wire.Tenant, error) {
			check(t, s.admin.DeleteTenant(ctx, name))
			return s.admin.CreateTenant(ctx, wire.NewTenant{Name: name})
		}},
	} {
		ci := s.namedToken(wire.NewTenantToken{Name: "ci"})
		s.namedToken(wire.NewTenantToken{Name: "board", ReadOnly: true})
		stream := s.openStream(ci)
		tenant := must(way.end(ctx, "blue"))(t)
		refused(s.as(ci).WhoAmI(ctx))(t, wire.CodeUnauthenticated)
		eventually(t, "the stream to end", func() bool { return isClosed(stream) })
		if tenant.NamedTokens != 0 || len(s.tokenNames()) > 0 ||
			way.action != "deleteTenant" && !slices.Equal(tenant.RevokedTokens, []string{"board", "ci"}) {
			t.Errorf("%s leaves %+v and %q", way.action, tenant, s.tokenNames())
		}
		for _, name := range []string{"ci", "board"} {
			last := s.trail(client.AuditFilter{Subject: "tenant-token:blue/" + name, Last: 1})[0]
			if last.Action != way.action || !slices.Contains(changesOf(last), `token: "[secret]" -> null`) {
				t.Errorf("after %s the last entry of %s is %+v", way.action, name, last)
			}
		}
	}
}

func TestRotationEndsOnlyTheNamedTokensThatTheOldTokenHasMade(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	own := must(s.as(s.newTenant("blue")).CreateTenantToken(ctx, "blue", wire.NewTenantToken{Name: "own"}))(t)
	given := s.namedToken(wire.NewTenantToken{Name: "given"})
	rotated := must(s.admin.RotateTenantToken(ctx, "blue"))(t)
	refused(s.as(own.Token).WhoAmI(ctx))(t, wire.CodeUnauthenticated)
	must(s.as(given).WhoAmI(ctx))(t)
	last := s.trail(client.AuditFilter{Subject: "tenant-token:blue/own", Last: 1})[0]
	if !own.ByTenant || rotated.NamedTokens != 1 || !slices.Equal(rotated.RevokedTokens, []string{"own"}) ||
		last.Action != "rotateTenantToken" {
		t.Errorf("got %+v, and the entry %+v", rotated, last)
	}
}

func TestANewTenantsNamedTokenSeesNoEventOfAnEarlierTenant(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	s.addEvents("gone", 1, 0)
	s.count(`UPDATE events SET tenant = 'blue', instance_id = 'earlier' WHERE host = 'gone' RETURNING 1`)
	s.newTenant("blue")
	ci := s.as(s.namedToken(wire.NewTenantToken{Name: "ci"}))
	id := must(ci.CreateInstance(ctx, idle("web")))(t).ID
	if event := follow(t, ci, client.Watch{After: new(int64(0))})(); event.InstanceID != id {
		t.Errorf("the first event is %+v", event)
	}
}

// The statement is all that a node of 0.1.0 does to revoke a token.
func TestAFirstTokenThatEndsInTheMiddleOfARequestLeavesNoNamedOne(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	leaked := s.newTenant("blue")
	s.namedToken(wire.NewTenantToken{Name: "earlier"})
	revocation := must(s.sql().Begin(ctx))(t)
	must(revocation.Exec(ctx, `UPDATE tenants SET token_hash = NULL WHERE name = 'blue'`))(t)
	answer := make(chan reply, 1)
	go func() { answer <- s.send(leaked, http.MethodPost, bluesTokens, `{"name": "late"}`) }()
	eventually(t, "the request to wait for the revocation", func() bool {
		return s.count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event = 'transactionid' AND query LIKE '%FROM tenants%'`) > 0
	})
	check(t, revocation.Commit(ctx))
	(<-answer).expect(t, http.StatusUnauthorized, "revoked")
	if names := s.tokenNames(); len(names) > 0 {
		t.Errorf("%q are left", names)
	}
}
