package actors

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Why a request was refused.
const (
	refusedPerHost = "host-limit"
	refusedOverall = "node-limit"
	refusedLate    = "caller-gone"
)

// mailboxMetrics say whether messages pile up in front of any actor, and why.
type mailboxMetrics struct {
	messages, queued, refusals *prometheus.CounterVec
	// byKind holds a kindCounters for each kind of message that has been seen.
	byKind                   sync.Map
	mailboxTime, handlerTime prometheus.Observer

	started time.Time
	// The times are in microseconds.
	deepest, longestWait, longestTurn, longestCommit peak
}

type kindCounters struct{ handled, queued prometheus.Counter }

func newMailboxMetrics(with metricFactory) *mailboxMetrics {
	turnBuckets := prometheus.ExponentialBuckets(0.00001, 4, 11)
	m := &mailboxMetrics{
		messages: with.counters("actor_messages_total", "Messages handled by host actors.", "kind"),
		queued: with.counters("actor_queued_requests_total",
			"Requests that found another one waiting in their host's mailbox.", "kind"),
		refusals: with.counters("actor_refusals_total", "Requests turned away before an actor handled them.", "reason"),
		mailboxTime: with.histograms("actor_mailbox_wait_seconds", "Time that a message waits in its mailbox.",
			turnBuckets).WithLabelValues(),
		handlerTime: with.histograms("actor_handler_duration_seconds",
			"Time that an actor takes over a message, its commit included.", turnBuckets).WithLabelValues(),
		started: time.Now(),
	}
	for _, reason := range []string{refusedPerHost, refusedOverall, refusedLate} {
		m.refusals.WithLabelValues(reason)
	}
	export := func(name, help string, p *peak, unit float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "reeve", Name: name,
			Help: help + ", in the last 30 to 60 seconds."},
			func() float64 { return float64(p.read(time.Since(m.started))) / unit })
	}
	const second = 1e6
	export("actor_deepest_mailbox", "Most requests that a new one has found waiting for one host", &m.deepest, 1)
	export("actor_longest_wait_seconds", "Longest that a message has waited in its mailbox", &m.longestWait, second)
	export("actor_longest_turn_seconds", "Longest that an actor has taken over a message", &m.longestTurn, second)
	export("actor_longest_commit_seconds", "Longest that an actor has waited for a commit", &m.longestCommit, second)
	return m
}

func (m *mailboxMetrics) countersOf(kind string) kindCounters {
	counters, known := m.byKind.Load(kind)
	if !known {
		counters, _ = m.byKind.LoadOrStore(kind,
			kindCounters{handled: m.messages.WithLabelValues(kind), queued: m.queued.WithLabelValues(kind)})
	}
	return counters.(kindCounters)
}

// arrived notes a request, and how many others wait for its host.
func (m *mailboxMetrics) arrived(request *Envelope, waiting int32) {
	if waiting > 0 {
		m.countersOf(request.kind()).queued.Inc()
		m.deepest.note(time.Since(m.started), int64(waiting))
	}
}

// overloaded counts a request that was turned away, and gives its error.
func (m *mailboxMetrics) overloaded(reason string) error {
	m.refusals.WithLabelValues(reason).Inc()
	return ErrOverloaded
}

func (m *mailboxMetrics) handled(kind string, posted, began time.Time) {
	waited, took := began.Sub(posted), time.Since(began)
	m.countersOf(kind).handled.Inc()
	m.mailboxTime.Observe(waited.Seconds())
	m.handlerTime.Observe(took.Seconds())
	uptime := began.Sub(m.started) + took
	m.longestWait.note(uptime, waited.Microseconds())
	m.longestTurn.note(uptime, took.Microseconds())
}

// commitEnded follows a commit, whatever came of it.
func (m *mailboxMetrics) commitEnded(began time.Time) {
	took := time.Since(began)
	m.longestCommit.note(began.Sub(m.started)+took, took.Microseconds())
}
