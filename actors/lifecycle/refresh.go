package lifecycle

import (
	"time"

	"example.com/reeve/actors/spec"
)

// Refresh has the host's BMCs identified again, with what they can do and what the host holds. It writes
// nothing to them.
type Refresh struct{}

// Kind names the message.
func (Refresh) Kind() string { return "refresh" }

func (Refresh) apply(t *turn) *spec.RequestError {
	if err := t.env.requireFormat(FormatConditions); err != nil {
		return err
	}
	if t.Refreshing && t.Live.Reading != 0 {
		// If each refresh dropped the reading of the one before, a stream of them would let none finish.
		t.Live.RefreshAgain = true
	} else {
		t.beginRefresh()
		t.forgetReadings()
	}
	t.clearCondition(BMCResetFailed)
	t.clearCondition(PasswordNotChanged)
	t.BootDevice.Tries = 0
	if t.StateProgress.Deadline.IsZero() {
		t.BootDevice.Mode = ""
	}
	t.retryPowerNow()
	t.emitForOperator(Event{Kind: EventConfigured, Message: "asked for the BMCs to be read again"})
	return nil
}

func (t *turn) beginRefresh() {
	t.refresh(t.Spec.AllTargets())
	t.Refreshing = true
	t.Live.NotBefore, t.Live.ErrorStoredAt = time.Time{}, time.Time{}
}

// beginQueuedRefresh runs after the state's handler, so that the handler can use the reading that has just come.
func (t *turn) beginQueuedRefresh() {
	if t.Live.RefreshAgain && t.Live.Reading == 0 {
		t.Live.RefreshAgain = false
		t.beginRefresh()
	}
}

// refresh has the next reading that reaches each of these BMCs identify it again.
func (t *turn) refresh(targets spec.TargetSet) {
	t.Stale |= targets
	t.Live.Eager, t.Live.DPUsReadAt = true, time.Time{}
	t.reassessDPUs(targets)
	if targets.Has(spec.HostTarget) {
		t.askForFacts()
	}
}
