package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

var errHeld = errors.New("Reeve holds the job")

// announce reports a new phase, and returns once Reeve lets it begin.
func (a *agent) announce(ctx context.Context, report agentReport) error {
	report.Version, report.Run = a.version, a.run
	a.mu.Lock()
	a.current = report
	a.mu.Unlock()
	printed := false
	return a.retryUntilStopped(ctx, func() error {
		err := a.report(ctx)
		if errors.Is(err, errHeld) && !printed {
			printed = true
			a.print(ctx, fmt.Sprintf("held before %q", report.Phase))
		}
		return err
	})
}

func (a *agent) setPercent(percent int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.current.Percent = percent
	select {
	case a.progressed <- struct{}{}:
	default:
	}
}

// beat repeats the current report beside the work, which neither a hold nor an outage stops.
func (a *agent) beat(ctx context.Context, heartbeat time.Duration) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-a.progressed:
		}
		_ = a.report(ctx) // A refusal has stopped the job, and the next beat makes up for anything else.
	}
}

func (a *agent) report(ctx context.Context) error {
	a.sending.Lock()
	defer a.sending.Unlock()
	a.mu.Lock()
	report := a.current
	a.mu.Unlock()
	var verdict agentVerdict
	if err := a.post(ctx, "report", report, &verdict); err != nil || !verdict.Hold {
		return err
	}
	return errHeld
}

// retryUntilStopped repeats a request through holds and outages, until the job has stopped.
func (a *agent) retryUntilStopped(ctx context.Context, request func() error) error {
	for request() != nil {
		if !sleep(ctx, a.m.config.Timing.ScriptSecond) {
			break
		}
	}
	return context.Cause(ctx)
}

// post stops the job if Reeve refuses the request.
func (a *agent) post(ctx context.Context, path string, message, answer any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	content, err := json.Marshal(message)
	if err != nil {
		return err
	}
	send := func() ([]byte, error) {
		return a.m.exchange(ctx, http.MethodPost, a.url+path, "application/json", string(content))
	}
	if a.m.has(AgentRepliesLost) {
		_, _ = send()
	}
	body, err := send()
	if status, answered := errors.AsType[statusError](err); answered && status.refuses() {
		a.stop(fmt.Errorf("Reeve refuses the job: %w: %.200s", err, body))
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}
