package actors

import (
	"maps"
	"sync"
	"time"

	"example.com/reeve/actors/lifecycle"
)

// flapWindow is the time within which a host's third drift is a flap.
const flapWindow = 30 * time.Minute

// recentDrifts tells one host that drifts again and again from many that drift once, which no
// query can do without a label per host.
type recentDrifts struct {
	mu sync.Mutex
	// byHost holds a host's last two drifts, the earlier first.
	byHost map[string][2]time.Time
	swept  time.Time
}

// note records a drift, and says whether it is a flap.
func (r *recentDrifts) note(host string, at time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byHost == nil {
		r.byHost = map[string][2]time.Time{}
	}
	since := at.Add(-flapWindow)
	if r.swept.Before(since) {
		maps.DeleteFunc(r.byHost, func(_ string, last [2]time.Time) bool { return last[1].Before(since) })
		r.swept = at
	}
	last := r.byHost[host]
	r.byHost[host] = [2]time.Time{last[1], at}
	return last[0].After(since)
}

// count adds a committed event to the metrics. A flapping host is named in the log, as its alert cannot name it.
func (r *reporter) count(host string, event *lifecycle.Event) {
	r.metrics.count(event)
	if event.Kind == lifecycle.EventPowerDrift && r.metrics.recentDrifts.note(host, event.Time) {
		r.metrics.flaps.Inc()
		r.log.Warn("power is flapping", "host", host, "detail", event.Message)
	}
}
