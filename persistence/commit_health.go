package persistence

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

// commitHealth follows how this node's commits fare.
type commitHealth struct {
	log                *slog.Logger
	latency, batchSize prometheus.Histogram
	errors             prometheus.Counter
	complaints         rate.Sometimes
}

func newCommitHealth(options Options) *commitHealth {
	with := promauto.With(options.Registerer)
	return &commitHealth{
		log: options.Logger,
		latency: with.NewHistogram(prometheus.HistogramOpts{Name: "reeve_commit_duration_seconds",
			Help: "Time that an actor waits for its commit.", Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 12)}),
		batchSize: with.NewHistogram(prometheus.HistogramOpts{Name: "reeve_commit_batch_size",
			Help: "Hosts whose turns shared one transaction.", Buckets: prometheus.ExponentialBuckets(1, 2, 10)}),
		errors: with.NewCounter(prometheus.CounterOpts{
			Name: "reeve_commit_errors_total", Help: "Commits that the database failed.",
		}),
		complaints: rate.Sometimes{Interval: 5 * time.Second},
	}
}

// committed follows a transaction of some hosts' turns.
func (h *commitHealth) committed(hosts int) { h.batchSize.Observe(float64(hosts)) }

// failed follows a host's turn that could not be stored.
func (h *commitHealth) failed(host string, err error) {
	h.errors.Inc()
	h.complaints.Do(func() { h.log.Error("a commit failed", "host", host, "error", err) })
}

// reserved follows the writes of a reservation, whose error is nil if they were committed.
func (h *commitHealth) reserved(err error) {
	if err != nil {
		h.log.Debug("a reservation could not be stored", "error", err)
	}
}
