package cluster

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The clocks whose steps are counted.
const nodeClock, databaseClock = "node", "database"

type metrics struct {
	clockSteps                       *prometheus.CounterVec
	takeovers, renewalFailures       prometheus.Counter
	forwardsAnswered, forwardsFailed prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer, lease *NodeLease, shards *shardTable, clocks *clockWatch) *metrics {
	with := promauto.With(registerer)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "reeve", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, value func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "reeve", Name: name, Help: help}, value)
	}
	flag := func(name, help string, set func() bool) {
		gauge(name, help, func() float64 {
			if set() {
				return 1
			}
			return 0
		})
	}
	gauge("shards_owned", "Shards that this node serves, of 256.", func() float64 {
		return float64(shards.serving.Load())
	})
	gauge("nodes", "Nodes in the site, as this node last saw it.", func() float64 {
		if site := lease.Site(); site != nil {
			return float64(len(site.Nodes))
		}
		return 0
	})
	flag("lease_valid", "Whether this node holds a lease, and so can serve.", lease.Valid)
	flag("site_paused", "Whether the site is paused.", lease.Paused)
	flag("database_rewound", "Whether the site is paused because its database has lost commits.", func() bool {
		site := lease.Site()
		return site != nil && site.Rewound
	})
	gauge("clock_skew_seconds", "How far this node's clock is ahead of the database's.", func() float64 {
		return time.Duration(clocks.skew.Load()).Seconds()
	})
	clockSteps := counters("clock_steps_total", "Steps of a wall clock that this node has noticed.", "clock")
	clockSteps.WithLabelValues(nodeClock)
	clockSteps.WithLabelValues(databaseClock)
	forwards := counters("forwarded_requests_total", "Requests sent on to the node that owns their host.", "result")
	return &metrics{
		clockSteps: clockSteps,
		takeovers:  counters("shard_takeovers_total", "Shards that this node has taken.").WithLabelValues(),
		renewalFailures: counters("lease_renewal_failures_total",
			"Renewals of this node's lease that failed.").WithLabelValues(),
		forwardsAnswered: forwards.WithLabelValues("answered"),
		forwardsFailed:   forwards.WithLabelValues("failed"),
	}
}
