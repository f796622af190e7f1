package persistence

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"example.com/reeve/persistence/internal/postgres"
)

// CommitKind tells commits apart, because one kind can fail while another works: a renewal needs no new room on a disk.
type CommitKind string

// The kinds. A turn is a change that a host's actor makes.
const (
	CommitTurn        CommitKind = "turn"
	CommitReservation CommitKind = "reservation"
	CommitRenewal     CommitKind = "renewal"
)

var commitKinds = []CommitKind{CommitTurn, CommitReservation, CommitRenewal}

// failureLifetime ends a failure that no commit of its kind has followed, as on a site at rest.
const failureLifetime = 5 * time.Minute

// CommitFailure is a run of failed commits of one kind, with no good one since.
type CommitFailure struct {
	Kind        CommitKind
	Count       int
	First, Last time.Time
	// Err is the last one's.
	Err error
}

// commitHealth follows how this node's commits fare.
type commitHealth struct {
	log                       *slog.Logger
	latency, batchSize        prometheus.Histogram
	errors, reservationErrors prometheus.Counter
	logSometimes              rate.Sometimes

	mu       sync.Mutex
	failures map[CommitKind]CommitFailure
}

func newCommitHealth(options Options) *commitHealth {
	with := promauto.With(options.Registerer)
	h := &commitHealth{
		log: options.Logger,
		latency: with.NewHistogram(prometheus.HistogramOpts{Name: "reeve_commit_duration_seconds",
			Help: "Time that an actor waits for its commit.", Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 12)}),
		batchSize: with.NewHistogram(prometheus.HistogramOpts{Name: "reeve_commit_batch_size",
			Help: "Hosts whose turns shared one transaction.", Buckets: prometheus.ExponentialBuckets(1, 2, 10)}),
		errors: with.NewCounter(prometheus.CounterOpts{
			Name: "reeve_commit_errors_total", Help: "Commits that the database failed.",
		}),
		reservationErrors: with.NewCounter(prometheus.CounterOpts{
			Name: "reeve_reservation_errors_total", Help: "Creates, imports and the like that the database failed to store.",
		}),
		logSometimes: rate.Sometimes{Interval: 5 * time.Second},
		failures:     map[CommitKind]CommitFailure{},
	}
	for _, kind := range commitKinds {
		newFlag(with, prometheus.GaugeOpts{Name: "reeve_commits_failing",
			Help: "1 while the latest commit of a kind has failed.", ConstLabels: prometheus.Labels{"kind": string(kind)},
		}, func() bool {
			return slices.ContainsFunc(h.current(), func(f CommitFailure) bool { return f.Kind == kind })
		})
	}
	return h
}

// newFlag makes a gauge that is 1 or 0.
func newFlag(with promauto.Factory, options prometheus.GaugeOpts, holds func() bool) {
	with.NewGaugeFunc(options, func() float64 {
		if holds() {
			return 1
		}
		return 0
	})
}

// committed follows a transaction of some hosts' turns.
func (h *commitHealth) committed(hosts int) {
	h.batchSize.Observe(float64(hosts))
	h.succeed(CommitTurn)
}

// failed follows a host's turn that could not be stored.
func (h *commitHealth) failed(host string, err error) {
	h.errors.Inc()
	h.logSometimes.Do(func() { h.log.Error("a commit failed", "host", host, "error", err) })
	h.fail(CommitTurn, err)
}

// reserved follows the writes of a reservation, whose error is nil if they were committed. Refusals do not count.
func (h *commitHealth) reserved(err error) {
	switch {
	case err == nil:
		h.succeed(CommitReservation)
	case postgres.IsFailure(err):
		h.reservationErrors.Inc()
		h.logSometimes.Do(func() { h.log.Error("a reservation could not be stored", "error", err) })
		h.fail(CommitReservation, err)
	}
}

// renewed follows a renewal, whose error is nil if it was committed.
func (h *commitHealth) renewed(err error) {
	switch {
	case err == nil:
		// Renewals go on when nothing else is tried, so they show the end of an outage and of a lost connection.
		outageEnded := h.succeed(CommitRenewal)
		h.forget(func(f CommitFailure) bool { return outageEnded || postgres.IsConnectionLoss(f.Err) })
	case !errors.Is(err, context.Canceled):
		h.fail(CommitRenewal, err)
	}
}

func (h *commitHealth) succeed(kind CommitKind) (wasFailing bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, wasFailing = h.failures[kind]
	delete(h.failures, kind)
	return wasFailing
}

func (h *commitHealth) fail(kind CommitKind, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, run := time.Now(), h.failures[kind]
	if now.Sub(run.Last) >= failureLifetime {
		run = CommitFailure{Kind: kind, First: now}
	}
	run.Count++
	run.Last, run.Err = now, err
	h.failures[kind] = run
}

// forget drops the failures whose cause has gone.
func (h *commitHealth) forget(gone func(CommitFailure) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.failures, func(_ CommitKind, f CommitFailure) bool { return gone(f) })
}

func (h *commitHealth) current() (failures []CommitFailure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, kind := range commitKinds {
		if run := h.failures[kind]; time.Since(run.Last) < failureLifetime {
			failures = append(failures, run)
		}
	}
	return failures
}
