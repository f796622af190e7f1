//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
)

// flakyReceiver fails every other request, and can keep one waiting.
type flakyReceiver struct {
	requests atomic.Int32
	// holdAt is the number of the request that waits. It is announced on held, and taken once release is closed.
	holdAt  atomic.Int32
	held    chan string
	release chan struct{}
}

func (f *flakyReceiver) answer(_ http.Header, r *http.Request, request *webhooktest.Request) int {
	number := f.requests.Add(1)
	if number == f.holdAt.Load() {
		f.held <- request.ID
		select {
		case <-f.release:
			return http.StatusOK
		case <-r.Context().Done():
			return http.StatusServiceUnavailable
		}
	}
	return []int{http.StatusOK, http.StatusInternalServerError}[number%2]
}

func TestAWebhookGetsEveryEventInOrderThroughTheLossOfItsSender(t *testing.T) {
	s := newSite(t, 2, lease, func(c *multinode.Config) { c.Agent, c.Consoles, c.Faults = false, false, nil })
	s.AwaitBalance()
	webhook := s.AddWebhook("flaky")
	flaky := &flakyReceiver{held: make(chan string, 1), release: make(chan struct{})}
	webhook.Answer(flaky.answer)

	// inMidDelivery makes events on both hosts, and returns while the leader waits for the answer about one of them.
	inMidDelivery := func(round string) (leader *rig.Node, messageID string) {
		flaky.holdAt.Store(flaky.requests.Load() + 8)
		for i := range 16 {
			label := fmt.Sprint(round, i)
			_, err := multinode.Insist(s.Site, label, func(ctx context.Context) (wire.Host, error) {
				return s.API.UpdateHost(ctx, fmt.Sprint("sim-", 1+i%2),
					wire.HostUpdate{HostFields: wire.HostFields{Labels: map[string]string{"edit": label}}})
			})
			s.Must(err)
		}
		if !s.Await("a request to be under way", func() bool { return len(flaky.held) > 0 }) {
			t.FailNow()
		}
		return s.leader(), <-flaky.held
	}
	sentAgain := func(messageID string) {
		t.Helper()
		if !slices.ContainsFunc(webhook.Messages(), func(m webhooktest.Request) bool { return m.ID == messageID }) {
			t.Errorf("no other node has sent %s under that id", messageID)
		}
	}

	killed, messageID := inMidDelivery("kill")
	killed.Kill()
	webhook.Audit()
	sentAgain(messageID)
	s.Must(killed.Start(t.Context()))
	s.AwaitBalance()

	// This leader wakes to an answer of 200, with the events that follow it still in its memory.
	frozen, messageID := inMidDelivery("freeze")
	s.Must(frozen.Freeze())
	webhook.Audit()
	sentAgain(messageID)
	before := webhook.Requests()
	close(flaky.release)
	s.Must(frozen.Thaw())
	s.AwaitBalance()
	for _, request := range webhook.Requests()[len(before):] {
		if request.Data.ID < before[len(before)-1].Data.ID {
			t.Errorf("after the freeze, the old message %s was sent", request.ID)
		}
	}
}

func (s *site) leader() *rig.Node {
	var name string
	s.inDatabase(func(conn *pgx.Conn) error {
		return conn.QueryRow(s.t.Context(), `SELECT owner FROM shards WHERE id = 0`).Scan(&name)
	})
	for i, node := range s.Nodes {
		if multinode.NodeName(i) == name {
			return node
		}
	}
	s.t.Fatalf("the leader is %q", name)
	return nil
}
