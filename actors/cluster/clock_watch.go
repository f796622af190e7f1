package cluster

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// MaxClockSkew is how far a node's clock may be from the database's before the site warns.
const MaxClockSkew = 30 * time.Second

// clockWatch reports the steps of this node's clock and the database's, and how far apart the two are.
type clockWatch struct {
	clock   *Clock
	log     *slog.Logger
	metrics *metrics
	// skew is how far the node's clock is ahead.
	skew atomic.Int64

	mu         sync.Mutex
	unreported []ClockStep

	// Only renewals touch the rest: the last of them, and what the database's clock showed.
	asked, databaseTime time.Time
	took                time.Duration
	wokenAtOffset       time.Duration
}

func (w *clockWatch) note(step ClockStep) {
	clock := nodeClock
	if step.OfDatabase {
		clock = databaseClock
	}
	w.metrics.clockSteps.WithLabelValues(clock).Inc()
	w.log.Warn("a wall clock has stepped", "clock", clock, "by", step.By.Round(time.Second))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unreported = append(w.unreported, step)
}

// compare takes the database's time from a renewal that began at asked, and says whether that clock has stepped.
func (w *clockWatch) compare(asked, databaseTime time.Time) (stepped bool) {
	took := time.Since(asked)
	// The database read its clock at some moment of the round trip, so a slow one says little of the skew.
	if took < MinClockStep {
		w.skew.Store(int64(w.clock.Now().Sub(databaseTime)))
	}
	step := databaseTime.Sub(w.databaseTime) - asked.Sub(w.asked)
	if stepped = !w.asked.IsZero() && step.Abs() >= MinClockStep+took+w.took; stepped {
		w.note(ClockStep{OfDatabase: true, By: step})
	}
	w.asked, w.databaseTime, w.took = asked, databaseTime, took
	return stepped
}

// nodeClockHasStepped says so once for each step.
func (w *clockWatch) nodeClockHasStepped() bool {
	_, offset := w.clock.Read()
	stepped := offset != w.wokenAtOffset
	w.wokenAtOffset = offset
	return stepped
}

// report stores the steps. What fails is tried again after the next renewal.
func (w *clockWatch) report(ctx context.Context, store Store, node Node) error {
	for {
		w.mu.Lock()
		steps := w.unreported
		w.mu.Unlock()
		if len(steps) == 0 {
			return nil
		}
		if err := store.ReportClockStep(ctx, node, steps[0]); err != nil {
			return err
		}
		w.mu.Lock()
		w.unreported = w.unreported[1:]
		w.mu.Unlock()
	}
}
