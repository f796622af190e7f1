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
	if err := t.requireFormat(FormatConditions); err != nil {
		return err
	}
	t.refresh(t.Spec.AllTargets())
	t.clearCondition(BMCResetFailed)
	t.clearCondition(PasswordNotChanged)
	t.BootDevice.Tries = 0
	if t.StateProgress.Deadline.IsZero() {
		t.BootDevice.Mode = ""
	}
	t.Refreshing = true
	t.Live.NotBefore, t.Live.ErrorStoredAt = time.Time{}, time.Time{}
	t.forgetReadings()
	t.retryPowerNow()
	t.emitForOperator(Event{Kind: EventConfigured, Message: "asked for the BMCs to be read again"})
	return nil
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
