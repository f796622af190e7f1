package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// holdPause is the longest wait before a held report is repeated.
const holdPause = 2 * time.Second

// reporter sends all reports from one goroutine, so that none overtakes a later one.
type reporter struct {
	client    client
	url, run  string
	heartbeat time.Duration
	// changed wakes the goroutine for a new phase.
	changed chan struct{}

	mu     sync.Mutex
	report protocol.Report
	// allowed is closed once the report has been answered without Hold, and is nil from then on.
	allowed chan struct{}
}

// enter reports a new phase. The channel is closed when Reeve allows it.
func (r *reporter) enter(report protocol.Report) <-chan struct{} {
	report.Version, report.Run = protocol.Version, r.run
	fitFacts(&report, &report.Facts)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report, r.allowed = report, make(chan struct{})
	select {
	case r.changed <- struct{}{}:
	default:
	}
	return r.allowed
}

// ask reports a new phase, and waits until Reeve allows it.
func (r *reporter) ask(ctx context.Context, report protocol.Report) error {
	select {
	case <-r.enter(report):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// progress goes with the next heartbeat. The console gets each tenth.
func (r *reporter) progress(percent int) {
	percent = min(max(percent, 0), 100)
	r.mu.Lock()
	phase, last := r.report.Phase, r.report.Percent
	r.report.Percent = percent
	r.mu.Unlock()
	if percent/10 > last/10 {
		r.client.log.Info(fmt.Sprintf("%s: %d%%", phase, percent))
	}
}

// keepSending returns with a refusal, or when ctx ends.
func (r *reporter) keepSending(ctx context.Context) error {
	next, wasHeld := time.Now().Add(r.heartbeat), false
	for {
		// An outage may have outlasted the heartbeat.
		if wait := time.Until(next); wait > 0 {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-r.changed:
			case <-time.After(wait):
			}
		}
		next = time.Now().Add(r.heartbeat)
		var held bool
		if err := r.client.retry(ctx, func() (err error) {
			held, err = r.send(ctx)
			return err
		}); err != nil {
			return err
		}
		if held {
			next = time.Now().Add(min(r.heartbeat, holdPause))
			if !wasHeld {
				r.client.log.Info("Reeve has the agent wait before its next step")
			}
		}
		wasHeld = held
	}
}

// send says whether a phase that has not been allowed yet is held.
func (r *reporter) send(ctx context.Context) (held bool, err error) {
	r.mu.Lock()
	report, allowed := r.report, r.allowed
	select {
	case <-r.changed:
	default:
	}
	r.mu.Unlock()
	var verdict *protocol.Verdict
	if err := r.client.post(ctx, r.url, report, &verdict); err != nil {
		return false, err
	}
	if verdict == nil {
		return false, errors.New("its answer has no verdict")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A verdict on an earlier phase allows no later one.
	if allowed == nil || allowed != r.allowed {
		return false, nil
	}
	if !verdict.Hold {
		close(allowed)
		r.allowed = nil
	}
	return verdict.Hold, nil
}
