package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/reeve/api/client"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/eventlog"
)

// addEvents commits events of a host as the store does, with logs of some size.
func (s *site) addEvents(host string, count, logBytes int) {
	must(s.sql().Exec(s.t.Context(), `
		WITH clock AS (UPDATE event_clock SET last_id = last_id + $2::int RETURNING last_id, pg_notify('reeve_events', ''))
		INSERT INTO events (id, at, host, kind, message, detail, log, asked_by, state, holder, action, evidence,
			instance_id, tenant, status)
		SELECT id, now(), $1, 'problem', '', '', repeat('x', $3), '', 'Ready', 'none', '', '', '', '', ''
		FROM clock, generate_series(last_id - $2::int + 1, last_id) id`, host, count, logBytes))(s.t)
}

func follow(t *testing.T, c *client.Client, watch client.Watch) func() wire.Event {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	next, stop := iter.Pull2(c.Events(ctx, watch))
	t.Cleanup(func() { cancel(); stop() })
	return func() wire.Event {
		t.Helper()
		event, err, _ := next()
		check(t, err)
		return event
	}
}

func label(value int) wire.HostUpdate {
	return wire.HostUpdate{HostFields: wire.HostFields{Labels: map[string]string{"n": fmt.Sprint(value)}}}
}

func TestStreamResumesWithNoGapAndNoRepeat(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	const writers, changes = 8, 15
	machines := s.rack(writers, sim.Config{})
	nodes := []*node{s.node, s.startNode(t, "second")}
	position := must(s.admin.Hosts(ctx, client.HostFilter{}))(t).Position
	written := make(chan []error, 1)
	go func() {
		written <- together(writers, func(i int) (err error) {
			for change := 0; change < changes && err == nil; change++ {
				_, err = nodes[change%2].admin.UpdateHost(ctx, machines[i].Name(), label(change))
			}
			return err
		})
	}()
	// The reader hangs up after every few events, and goes on at the other node.
	for seen, connection := 0, 0; seen < writers*changes; connection++ {
		for event, err := range nodes[connection%2].admin.Events(ctx, client.Watch{After: new(position)}) {
			if check(t, err); event.ID != position+1 {
				t.Fatalf("event %d follows %d", event.ID, position)
			}
			if position = event.ID; event.Kind == "host-changed" {
				seen++
			}
			if seen == writers*changes || event.ID%7 == 0 {
				break
			}
		}
	}
	check(t, errors.Join(<-written...))
}

func TestChangeThatBeganFirstAndCommitsLastIsNotSkipped(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines := s.rack(2, sim.Config{})
	next := follow(t, s.admin, client.Watch{After: new(must(s.admin.Hosts(ctx, client.HostFilter{}))(t).Position)})
	holder := must(s.sql().Begin(ctx))(t)
	must(holder.Exec(ctx, `SELECT FROM hosts WHERE name = $1 FOR UPDATE`, machines[0].Name()))(t)
	slow := make(chan error, 1)
	go func() {
		_, err := s.admin.UpdateHost(ctx, machines[0].Name(), label(1))
		slow <- err
	}()
	eventually(t, "the first change to reach the lock", func() bool {
		return s.count(
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
	})
	must(s.admin.UpdateHost(ctx, machines[1].Name(), label(1)))(t)
	quick := next()
	check(t, holder.Rollback(ctx))
	check(t, <-slow)
	if late := next(); quick.Host != machines[1].Name() || late.Host != machines[0].Name() || late.ID != quick.ID+1 {
		t.Errorf("got %+v and then %+v", quick, late)
	}
}

func TestStreamCatchesUpFromTheDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.addEvents("wanted", eventfeed.BatchSize+1, 0)
	next := follow(t, s.admin, client.Watch{After: new(int64(0)), Host: "wanted"})
	for want := range int64(eventfeed.BatchSize + 1) {
		if got := next().ID; got != want+1 {
			t.Fatalf("got event %d, want %d", got, want+1)
		}
	}
	s.addEvents("other", eventfeed.Capacity+1, 0)
	s.addEvents("wanted", 1, 0)
	if got := next(); got.ID != eventfeed.BatchSize+eventfeed.Capacity+3 {
		t.Errorf("got %+v", got)
	}
}

func TestStalledReaderIsDroppedAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	stalled := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(t)
	defer stalled.Close()
	check(t, stalled.(*net.TCPConn).SetReadBuffer(4096))
	must(fmt.Fprintf(stalled, "GET /api/v1/events?after=0 HTTP/1.1\r\nHost: reeve\r\nAuthorization: Bearer %s\r\n\r\n",
		adminToken))(t)
	// More than the kernel's buffers take.
	s.addEvents("noisy", 300, 64<<10)
	next := follow(t, s.admin, client.Watch{After: new(int64(0)), Host: "quiet"})
	s.addEvents("quiet", 1, 0)
	if got := next(); got.ID != 301 {
		t.Errorf("the other reader got %+v", got)
	}
	eventually(t, "the stalled reader to be dropped", func() bool {
		return testutil.ToFloat64(s.metrics.droppedReaders) == 1 && s.router.gate.limits.OpenWatches() == 1
	})
}

func TestResumingFromBeyondTheRetentionSaysSo(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{EventRetention: time.Hour}), t.Context()
	s.addEvents("a", 10, 0)
	// Event 6 has an early time but a late commit, and must not leave a hole behind event 5.
	must(s.sql().Exec(ctx, `UPDATE events SET at = now() - interval '2 hours' WHERE id IN (1, 2, 3, 4, 6)`))(t)
	s.housekeeper.Prune(ctx)
	if oldest, count := s.count(`SELECT min(id) FROM events`), s.count(`SELECT count(*) FROM events`); oldest != 5 ||
		count != 6 {
		t.Errorf("%d events are left, from %d on", count, oldest)
	}
	for position, want := range map[string]wire.Code{
		"0": wire.CodeEventsExpired, "3": wire.CodeEventsExpired, "4": "", "10": "", "11": wire.CodeEventsExpired,
	} {
		if got := s.send(adminToken, http.MethodGet, "/api/v1/events", "", "Last-Event-ID",
			position); got.problem().Code != want || want == "" && got.status != http.StatusOK {
			t.Errorf("from %s: got %d %s", position, got.status, got.body)
		}
	}
}

func TestEventsArePrunedUnasked(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{EventRetention: time.Millisecond})
	s.addEvents("a", 10, 0)
	eventually(t, "the events to be pruned", func() bool { return s.count(`SELECT count(*) FROM events`) == 0 })
}

func TestTenantsStreamHasOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(3, sim.Config{})
	// An earlier tenant of the same name is somebody else.
	former := must(s.as(s.newTenant("a")).CreateInstance(client.WithIdempotencyKey(ctx, "k"), idle("web")))(t)
	check(t, s.admin.RemoveHost(ctx, former.Host, true))
	check(t, s.admin.DeleteTenant(ctx, "a"))
	a, b := s.as(s.newTenant("a")), s.as(s.newTenant("b"))

	other := must(b.CreateInstance(ctx, idle("web")))(t)
	own := must(a.CreateInstance(client.WithIdempotencyKey(ctx, "k"), idle("web")))(t)
	must(b.AcceptInstance(ctx, other.ID))(t)
	must(a.AcceptInstance(ctx, own.ID))(t)
	next := follow(t, a, client.Watch{After: new(int64(0))})
	var kinds []string
	for !slices.Contains(kinds, "instance-ready") {
		event := next()
		if kinds = append(kinds, event.Kind); event.InstanceID != own.ID || own.ID == former.ID {
			t.Fatalf("tenant a got %+v", event)
		}
	}
}

func TestAStandardClientLearnsItsPositionBeforeTheFirstEvent(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.addEvents("a", 7, 0)
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/api/v1/events", nil))(t)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	const want = ": position 7\nid: 7\n\n"
	if got := string(must(io.ReadAll(io.LimitReader(response.Body, int64(len(want)))))(t)); got != want {
		t.Errorf("the stream begins with %q", got)
	}
}

func TestAStreamIsWokenOnlyForItsOwnEvents(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.newTenant("other")
	all := s.watchers.feed.Subscribe(eventlog.Filter{})
	defer all.Close()
	reach := func(head int64) {
		eventually(t, "the feed to read on", func() bool { view, _, _ := all.Next(); return view.Head == head })
	}
	s.addEvents("wanted", 1, 0)
	reach(1)
	narrow := s.watchers.feed.Subscribe(eventlog.Filter{Host: "wanted"})
	defer narrow.Close()
	_, _, outdated := narrow.Next()
	must(s.admin.RotateTenantToken(ctx, "other"))(t)
	s.addEvents("unwanted", 3, 0)
	reach(4)
	select {
	case <-outdated:
		t.Fatal("the stream was woken for another token and another host")
	default:
	}
	s.addEvents("wanted", 1, 0)
	<-outdated
	if view, skipTo, _ := narrow.Next(); view.Head != 5 || skipTo != 4 {
		t.Errorf("at event %d, the stream may skip to %d", view.Head, skipTo)
	}
}
