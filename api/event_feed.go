package api

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
)

const (
	// recentEvents is how many events are kept in memory. A stream that is further behind reads the database.
	recentEvents = 4096
	eventsAtOnce = 500
	// pollInterval is how often the feed looks even though it has heard of no commit.
	pollInterval = time.Second
)

// eventFeed is the node's one reader of new events. It pushes nothing to a stream: each takes what it
// needs from the latest view, at its own pace, so a slow one holds nobody up.
type eventFeed struct {
	store         *persistence.Store
	warnThrottled func(string, error)
	latest        atomic.Pointer[view]
	// watchers counts the streams and waits. Without any, the feed reads nothing.
	watchers atomic.Int32
	wanted   chan struct{}

	mutex   sync.Mutex
	waiters map[string]map[chan struct{}]struct{}
}

// view is the events up to head, as far back as they are kept. It never changes.
type view struct {
	head        int64
	recent      []eventlog.Event
	revocations int64
	// outdated is closed when there is a later view.
	outdated chan struct{}
}

// after gives the events that follow a position, if the view reaches back to it.
func (v *view) after(position int64) (events []eventlog.Event, ok bool) {
	missing := max(v.head-position, 0)
	if missing > int64(len(v.recent)) {
		return nil, false
	}
	return v.recent[len(v.recent)-int(missing):], true
}

func newEventFeed(store *persistence.Store, warnThrottled func(string, error)) *eventFeed {
	f := &eventFeed{
		store: store, warnThrottled: warnThrottled, wanted: make(chan struct{}, 1), waiters: map[string]map[chan struct{}]struct{}{},
	}
	f.latest.Store(&view{outdated: make(chan struct{})})
	return f
}

// watch keeps the feed reading until stop is called.
func (f *eventFeed) watch() (stop func()) {
	if f.watchers.Add(1) == 1 {
		notify(f.wanted)
	}
	return func() { f.watchers.Add(-1) }
}

// await delivers whenever an instance may have become Ready or Failed, or have ended.
func (f *eventFeed) await(instance string) (settled <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.waiters[instance] == nil {
		f.waiters[instance] = map[chan struct{}]struct{}{}
	}
	f.waiters[instance][waiter] = struct{}{}
	unwatch := f.watch()
	return waiter, func() {
		unwatch()
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if delete(f.waiters[instance], waiter); len(f.waiters[instance]) == 0 {
			delete(f.waiters, instance)
		}
	}
}

func notify(listener chan struct{}) {
	select {
	case listener <- struct{}{}:
	default:
	}
}

func (f *eventFeed) run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for idle := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.store.Events.Committed():
		case <-f.wanted:
		case <-ticker.C:
		}
		if f.watchers.Load() == 0 {
			idle = true
			continue
		}
		if err := f.read(ctx, idle); err != nil {
			f.warnThrottled("could not read new events", err)
		} else {
			idle = false
		}
	}
}

func (f *eventFeed) read(ctx context.Context, idle bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	last, limit := f.latest.Load(), eventsAtOnce
	if idle {
		limit = 0
	}
	events, clock, err := f.store.Events.Next(ctx, last.head, limit)
	if err != nil {
		return err
	}
	next := &view{head: last.head + int64(len(events)), revocations: clock.Revocations, outdated: make(chan struct{})}
	// Nobody wanted the events in between, or they are gone. So the feed starts afresh, and every waiter looks for itself.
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
	f.latest.Store(next)
	close(last.outdated)
	f.wake(events, skipped)
	if next.head < clock.Last {
		notify(f.wanted)
	}
	return nil
}

func (f *eventFeed) wake(events []eventlog.Event, all bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	wake := func(instance string) {
		for waiter := range f.waiters[instance] {
			notify(waiter)
		}
	}
	for i := range events {
		if wire.Status(events[i].Status).Settled() {
			wake(events[i].InstanceID)
		}
	}
	if all {
		for instance := range f.waiters {
			wake(instance)
		}
	}
}
