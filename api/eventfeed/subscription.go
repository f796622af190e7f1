package eventfeed

import "example.com/reeve/persistence/eventlog"

// Subscription wakes a stream only for the events that its filter picks, so that streams which are idle cost nothing.
type Subscription struct {
	feed   *Feed
	filter eventlog.Filter
	// waitedOn is what the last call of Next gave.
	waitedOn *skippedRun
	unwatch  func()
}

// subscribers have the same filter.
type subscribers struct {
	count int
	run   *skippedRun
}

// skippedRun is a run of events that a filter does not pick, and that its streams can skip.
type skippedRun struct {
	ended chan struct{}
	// until is the last event that is known to be in it. It is set when the run ends.
	until int64
}

// Subscribe keeps the feed reading until the subscription is closed.
func (f *Feed) Subscribe(filter eventlog.Filter) *Subscription {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.subscribers[filter] == nil {
		f.subscribers[filter] = &subscribers{run: &skippedRun{ended: make(chan struct{})}}
	}
	f.subscribers[filter].count++
	return &Subscription{feed: f, filter: filter, unwatch: f.Watch()}
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.unwatch()
	s.feed.mutex.Lock()
	defer s.feed.mutex.Unlock()
	if s.feed.subscribers[s.filter].count--; s.feed.subscribers[s.filter].count == 0 {
		delete(s.feed.subscribers, s.filter)
	}
}

// Next gives the newest view, and a channel that is closed when a later one may have an event that the filter picks.
// It picks none of those from after the previous view up to skipTo.
func (s *Subscription) Next() (view *View, skipTo int64, outdated <-chan struct{}) {
	s.feed.mutex.Lock()
	defer s.feed.mutex.Unlock()
	view, current := s.feed.latest, s.feed.subscribers[s.filter].run
	if s.waitedOn == current {
		skipTo = view.Head
	} else if s.waitedOn != nil {
		skipTo = s.waitedOn.until
	}
	s.waitedOn = current
	return view, skipTo, current.ended
}

func (s *subscribers) wake(skipUntil int64) {
	s.run.until = skipUntil
	close(s.run.ended)
	s.run = &skippedRun{ended: make(chan struct{})}
}

// filtersThatPick gives every filter that picks one of the events.
func filtersThatPick(events []eventlog.Event) map[eventlog.Filter]bool {
	filters := map[eventlog.Filter]bool{}
	for i := range events {
		for _, host := range []string{"", events[i].Host} {
			for _, instance := range []string{"", events[i].InstanceID} {
				for _, tenant := range []string{"", events[i].Tenant} {
					filters[eventlog.Filter{Host: host, InstanceID: instance, Tenant: tenant}] = true
				}
			}
		}
	}
	return filters
}
