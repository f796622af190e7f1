package api

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

const (
	// recentEvents is how many events are kept in memory. A stream that is further behind reads the database.
	recentEvents = 4096
	eventsAtOnce = 500
	// tailInterval is how often the tail looks even though it has heard of no commit.
	tailInterval = time.Second
)

// tail is the node's one reader of new events. It pushes nothing to a stream: each takes what it
// needs from the latest view, at its own pace, so a slow one holds nobody up.
type tail struct {
	store    *persistence.Store
	complain func(string, error)
	latest   atomic.Pointer[view]
	// watchers counts the streams and waits. Without any, the tail reads nothing.
	watchers atomic.Int32
	wanted   chan struct{}

	mutex   sync.Mutex
	waiters map[string]map[chan struct{}]struct{}
}

// view is the events up to head, as far back as they are kept. It never changes.
type view struct {
	head        int64
	recent      []persistence.Event
	revocations int64
	// outdated is closed when there is a later view.
	outdated chan struct{}
}

// after gives the events that follow a position, if the view reaches back to it.
func (v *view) after(position int64) (events []persistence.Event, ok bool) {
	missing := max(v.head-position, 0)
	if missing > int64(len(v.recent)) {
		return nil, false
	}
	return v.recent[len(v.recent)-int(missing):], true
}

func newTail(store *persistence.Store, complain func(string, error)) *tail {
	t := &tail{
		store: store, complain: complain, wanted: make(chan struct{}, 1), waiters: map[string]map[chan struct{}]struct{}{},
	}
	t.latest.Store(&view{outdated: make(chan struct{})})
	return t
}

// watch keeps the tail reading until stop is called.
func (t *tail) watch() (stop func()) {
	if t.watchers.Add(1) == 1 {
		nudge(t.wanted)
	}
	return func() { t.watchers.Add(-1) }
}

// await delivers whenever an instance may have become Ready or Failed, or have ended.
func (t *tail) await(instance string) (settled <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.waiters[instance] == nil {
		t.waiters[instance] = map[chan struct{}]struct{}{}
	}
	t.waiters[instance][waiter] = struct{}{}
	unwatch := t.watch()
	return waiter, func() {
		unwatch()
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if delete(t.waiters[instance], waiter); len(t.waiters[instance]) == 0 {
			delete(t.waiters, instance)
		}
	}
}

func nudge(listener chan struct{}) {
	select {
	case listener <- struct{}{}:
	default:
	}
}

func (t *tail) run(ctx context.Context) {
	ticker := time.NewTicker(tailInterval)
	defer ticker.Stop()
	for idle := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-t.store.EventsCommitted():
		case <-t.wanted:
		case <-ticker.C:
		}
		if t.watchers.Load() == 0 {
			idle = true
			continue
		}
		if err := t.read(ctx, idle); err != nil {
			t.complain("could not read new events", err)
		} else {
			idle = false
		}
	}
}

func (t *tail) read(ctx context.Context, idle bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	last, limit := t.latest.Load(), eventsAtOnce
	if idle {
		limit = 0
	}
	events, clock, err := t.store.NextEvents(ctx, last.head, limit)
	if err != nil {
		return err
	}
	next := &view{head: last.head + int64(len(events)), revocations: clock.Revocations, outdated: make(chan struct{})}
	// Nobody wanted the events in between, or they are gone. So the tail starts afresh, and every waiter looks for itself.
	skipped := idle && clock.Last != last.head || clock.PrunedTo > last.head || clock.Last < last.head
	switch {
	case skipped:
		next.head = clock.Last
	case next.head == last.head && next.revocations == last.revocations:
		return nil
	default:
		next.recent = append(last.recent, events...)
		next.recent = next.recent[max(len(next.recent)-recentEvents, 0):]
	}
	t.latest.Store(next)
	close(last.outdated)
	t.wake(events, skipped)
	if next.head < clock.Last {
		nudge(t.wanted)
	}
	return nil
}

func (t *tail) wake(events []persistence.Event, all bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	wake := func(instance string) {
		for waiter := range t.waiters[instance] {
			nudge(waiter)
		}
	}
	for i := range events {
		if wire.Status(events[i].Status).Settled() {
			wake(events[i].InstanceID)
		}
	}
	if all {
		for instance := range t.waiters {
			wake(instance)
		}
	}
}
