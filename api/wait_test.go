package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// beginWaits returns once the requests are waiting.
func (n *node) beginWaits(count int, token, id string) <-chan []reply {
	replies := make(chan []reply, 1)
	before := n.router.gate.limits.OpenWatches()
	go func() {
		replies <- together(count, func(int) reply {
			return n.send(token, http.MethodGet, "/api/v1/instances/"+id+"?wait=1h", "")
		})
	}()
	eventually(n.t, "the requests to wait", func() bool {
		return n.router.gate.limits.OpenWatches() == before+float64(count)
	})
	return replies
}

func TestWaitsHoldNothingAndEndOnACommitOfAnyNode(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	second := s.startNode(t, "second")
	id := must(s.admin.CreateInstance(ctx, idle("web")))(t).ID
	if got := s.send(adminToken, http.MethodGet, "/api/v1/instances/"+id+"?wait=1ms", ""); got.status != http.StatusOK ||
		!strings.Contains(got.body, `"status":"Provisioning"`) {
		t.Errorf("a wait that ran out got %d %s", got.status, got.body)
	}
	// Far more than a node has connections to its database.
	here, there := s.beginWaits(100, adminToken, id), second.beginWaits(100, adminToken, id)
	eventually(t, "the waits to give up their share of the work", func() bool {
		return s.router.gate.limits.Operators.Memory.Used() == 0
	})
	must(s.admin.AcceptInstance(ctx, id))(t)
	for _, got := range append(<-here, <-there...) {
		if got.status != http.StatusOK || !strings.Contains(got.body, `"status":"Ready"`) {
			t.Fatalf("got %d %s", got.status, got.body)
		}
	}
}

func TestShutdownEndsWaitsAndStreams(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	id := must(s.admin.CreateInstance(ctx, idle("web")))(t).ID
	follow(t, s.admin, client.Watch{After: new(int64(0))})()
	waits := s.beginWaits(1, adminToken, id)
	s.Close()
	if got := (<-waits)[0]; got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") == "" {
		t.Errorf("got %d %s", got.status, got.body)
	}
	eventually(t, "the stream to end", func() bool { return s.router.gate.limits.OpenWatches() == 0 })
	must(s.admin.Instance(ctx, id))(t)
}

func TestEndedTokenStopsAtOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	second, old := s.startNode(t, "second"), s.newTenant("a")
	tenant := second.as(old)
	id := must(tenant.CreateInstance(ctx, idle("web")))(t).ID
	waits := second.beginWaits(1, old, id)

	var renewed string
	for event, err := range tenant.Events(ctx, client.Watch{After: new(int64(0))}) {
		switch {
		case err != nil:
			refused(0, err)(t, wire.CodeUnauthenticated)
		case event.Status == wire.StatusReady:
			t.Fatalf("the old token's stream got %+v", event)
		case renewed == "":
			renewed = must(s.admin.RotateTenantToken(ctx, "a"))(t).Token
			refused(tenant.WhoAmI(ctx))(t, wire.CodeUnauthenticated)
			must(second.as(renewed).AcceptInstance(ctx, id))(t)
		}
	}
	if got := (<-waits)[0]; got.status != http.StatusUnauthorized {
		t.Errorf("the old token's wait got %d %s", got.status, got.body)
	}

	operator := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "night", ReadOnly: true}))(t)
	rotated := must(s.admin.RotateOperatorToken(ctx, "night"))(t)
	refused(second.as(operator.Token).WhoAmI(ctx))(t, wire.CodeUnauthenticated)
	if got := must(second.as(rotated.Token).
		WhoAmI(ctx))(t); got != (wire.Identity{Role: wire.RoleReadOnly, Name: "night", ReadOnly: true}) {
		t.Errorf("the rotated token is %+v", got)
	}
}

func TestAWaitEndsIfItsTokenHasEndedJustBeforeItBegan(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	id := must(s.admin.CreateInstance(ctx, idle("web")))(t).ID
	token := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "night"}))(t).Token
	stream := s.openStream(token)

	// The lock holds the request after the gate has checked its token, and before it watches that.
	holder, answer := s.lock(`LOCK instances`), make(chan reply, 1)
	go func() { answer <- s.send(token, http.MethodGet, "/api/v1/instances/"+id+"?wait=1h", "") }()
	eventually(t, "the request to read its instance", func() bool {
		return s.count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%i.id = $1%'`) == 1
	})
	check(t, s.admin.RevokeOperatorToken(ctx, "night"))
	eventually(t, "the node to learn of the revocation", func() bool { return isClosed(stream) })
	check(t, holder.Rollback(ctx))

	eventually(t, "the wait to end", func() bool { return len(answer) > 0 })
	(<-answer).expect(t, http.StatusUnauthorized, "revoked")
}
