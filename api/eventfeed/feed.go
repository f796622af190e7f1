package eventfeed

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/eventlog"
)

const (
	// Capacity is how many events are kept in memory. A stream that is further behind reads the database.
	Capacity = 4096
	// BatchSize is the most events that one query reads.
	BatchSize   = 500
	readTimeout = 30 * time.Second
	// pollInterval is how often the feed reads even without a notification of a commit.
	pollInterval = time.Second
)

// Feed is the node's one reader of new events. It pushes nothing to a stream: each takes what it
// needs from the latest view, at its own pace, so a slow one holds nobody up.
type Feed struct {
	log           *eventlog.Log
	warn          func(string, error)
	recheckTokens func(context.Context) error
	// watchers counts the streams and waits. Without any, the feed reads nothing.
	watchers atomic.Int32
	wanted   chan struct{}

	mutex sync.Mutex
	// Only the feed's own goroutine replaces latest.
	latest      *View
	waiters     map[string]map[chan struct{}]struct{}
	subscribers map[eventlog.Filter]*subscribers
}

// View is the events up to Head, as far back as they are kept. It never changes.
type View struct {
	// Head is the id of the last event.
	Head   int64
	recent []eventlog.Event
	// revocations rises whenever a token ends.
	revocations int64
	// ResumeFrom rises when the database is found to have lost commits.
	ResumeFrom int64
}

// After gives the events that follow a position, if the view reaches back to it.
func (v *View) After(position int64) (events []eventlog.Event, ok bool) {
	missing := max(v.Head-position, 0)
	if missing > int64(len(v.recent)) {
		return nil, false
	}
	return v.recent[len(v.recent)-int(missing):], true
}

// New makes a feed, which reports failed reads to warn. After a token has ended, it shows no later event until
// recheckTokens has succeeded.
func New(log *eventlog.Log, recheckTokens func(context.Context) error, warn func(string, error)) *Feed {
	return &Feed{
		log: log, warn: warn, recheckTokens: recheckTokens, wanted: make(chan struct{}, 1), latest: &View{},
		waiters: map[string]map[chan struct{}]struct{}{}, subscribers: map[eventlog.Filter]*subscribers{},
	}
}

// Watch keeps the feed reading, and so noticing tokens that end, until stop is called.
func (f *Feed) Watch() (stop func()) {
	if f.watchers.Add(1) == 1 {
		notify(f.wanted)
	}
	return func() { f.watchers.Add(-1) }
}

// Await signals whenever an instance may have become Ready or Failed, or have ended.
func (f *Feed) Await(instance string) (settled <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.waiters[instance] == nil {
		f.waiters[instance] = map[chan struct{}]struct{}{}
	}
	f.waiters[instance][waiter] = struct{}{}
	unwatch := f.Watch()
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

// Run reads new events until the context ends.
func (f *Feed) Run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for idle := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.log.Committed():
		case <-f.wanted:
		case <-ticker.C:
		}
		if f.watchers.Load() == 0 {
			idle = true
			continue
		}
		if err := f.read(ctx, idle); err != nil {
			f.warn("could not read new events", err)
		} else {
			idle = false
		}
	}
}

func (f *Feed) read(ctx context.Context, idle bool) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	last, limit := f.latest, BatchSize
	if idle {
		limit = 0
	}
	events, clock, err := f.log.Next(ctx, last.Head, limit)
	if err != nil {
		return err
	}
	if clock.Revocations != last.revocations || clock.ResumeFrom != last.ResumeFrom {
		if err := f.recheckTokens(ctx); err != nil {
			return err
		}
	}
	next := &View{Head: last.Head + int64(len(events)), revocations: clock.Revocations, ResumeFrom: clock.ResumeFrom}
	// If the events in between were unwatched, or are pruned or lost, the feed jumps to the end, and wakes
	// every waiter to read its instance again.
	skipped := idle && clock.Last != last.Head || clock.PrunedTo > last.Head || clock.Last < last.Head ||
		clock.ResumeFrom != last.ResumeFrom
	switch {
	case skipped:
		next.Head = clock.Last
	case next.Head == last.Head && next.revocations == last.revocations:
		return nil
	default:
		next.recent = append(last.recent, events...)
		next.recent = next.recent[max(len(next.recent)-Capacity, 0):]
	}
	f.publish(next, events, skipped)
	if next.Head < clock.Last {
		notify(f.wanted)
	}
	return nil
}

// publish wakes those whom the events concern, or all.
func (f *Feed) publish(next *View, events []eventlog.Event, all bool) {
	picking := filtersThatPick(events)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if all {
		for filter := range f.subscribers {
			picking[filter] = true
		}
	}
	for filter := range picking {
		if subscribed := f.subscribers[filter]; subscribed != nil {
			subscribed.wake(f.latest.Head)
		}
	}
	f.latest = next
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
