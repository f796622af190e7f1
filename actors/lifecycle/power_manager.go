package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

func powerGoal(d spec.DesiredPower) driver.PowerState {
	switch d {
	case spec.DesiredOn:
		return driver.On
	case spec.DesiredOff:
		return driver.Off
	default:
		return ""
	}
}

// backOffTime is how long the power manager leaves a host alone once its budget is spent.
const backOffTime = time.Hour

// PowerManager is the stored part of keeping a host at its desired power.
type PowerManager struct {
	// Urgent acts on the first reading, because what is wanted has changed.
	Urgent bool `json:"urgent,omitzero"`
	// Attempts counts the corrections since the desired state last held.
	Attempts int       `json:"attempts,omitzero"`
	LastAt   time.Time `json:"lastAt,omitzero"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// setDesiredPower stores a desired state. It takes effect whenever the power manager next has the token.
func (t *turn) setDesiredPower(desired spec.DesiredPower) {
	if desired == t.DesiredPower {
		t.retryPowerNow()
		return
	}
	t.DesiredPower = desired
	t.resetPowerManager()
	t.Manager.Urgent = powerGoal(desired) != ""
	if t.stateHolder() == HolderPowerManager {
		t.StateProgress = StateProgress{}
		t.forgetReadings()
	}
}

// resetPowerManager gives the manager its whole budget back.
func (t *turn) resetPowerManager() {
	t.Manager = PowerManager{}
	t.clearCondition(PowerNotKept)
}

// retryPowerNow ends the manager's back-off, because somebody has done something about its problem.
func (t *turn) retryPowerNow() {
	if !t.Manager.RetryAt.IsZero() {
		t.resetPowerManager()
		t.Manager.Urgent, t.Live.Eager = true, true
	}
}

// setPowerAfterWorkflow sets the desired state for a workflow, which never undoes power-manager-disabled.
func (t *turn) setPowerAfterWorkflow(desired spec.DesiredPower) {
	if t.DesiredPower != spec.DesiredUnmanaged {
		t.DesiredPower = desired
		t.resetPowerManager()
	}
}

// managePower runs only while the power manager holds the token.
func (t *turn) managePower() decision {
	goal := powerGoal(t.DesiredPower)
	if goal == "" || t.Maintenance || t.isDuplicate() && !t.HasInstance() {
		t.StateProgress = StateProgress{}
		t.resetPowerManager()
		return keepWaiting()
	}
	if !t.StateProgress.Sequence.running() && !t.beginCorrection(goal) {
		return keepWaiting()
	}
	done, stepErr := t.runInTime()
	switch {
	case stepErr != nil:
		t.StateProgress = StateProgress{}
		t.backOff(stepErr.full())
	case done:
		t.StateProgress, t.Manager.LastAt = StateProgress{}, t.now
		return runAgain()
	}
	return keepWaiting()
}

// beginCorrection says whether the host has drifted for long enough, and the budget allows a correction.
func (t *turn) beginCorrection(goal driver.PowerState) bool {
	manager := &t.Manager
	if manager.Urgent && t.Live.ReadErrors == 0 {
		t.requestReading(Query{})
	}
	if t.seen == nil || t.seen.power() == driver.PowerUnknown && !t.hangsInShutdown() ||
		t.PendingWrite.mayUndo(t.seen.power()) {
		t.wait(Wait{
			Code: WaitPowerDrift, Audience: Everyone, Until: manager.RetryAt,
			For:  "the host to differ from its desired power state",
			Then: "correct it",
		})
		return false
	}
	if t.seen.power() == goal && t.shutdownIsExpected() {
		// It is switched on again as soon as it has gone off.
		return false
	}
	if t.seen.power() == goal {
		manager.Urgent, t.working = false, false
		// A correction that something undoes at once has not worked, so the budget is not refilled yet.
		if t.now.Sub(manager.LastAt) >= t.env.PowerSettleTimeout {
			t.resetPowerManager()
		}
		return false
	}
	if !manager.Urgent && t.Live.Streak < t.env.PowerMismatchReadings {
		return false
	}
	if manager.Attempts >= t.env.PowerMaxAttempts {
		if manager.RetryAt.IsZero() {
			t.backOff("something keeps switching it back")
		}
		if t.now.Before(manager.RetryAt) {
			return false
		}
		manager.Attempts = t.env.PowerMaxAttempts - 1
	}
	if !manager.Urgent {
		t.emitForOperator(Event{
			Kind: EventPowerDrift, Message: fmt.Sprintf("the host is %s and should be %s",
				cmp.Or(string(t.Live.OtherPower), string(t.seen.power())), goal),
		})
	}
	sequence := switchOff(true)
	if goal == driver.On {
		sequence = switchOn(t.bootDeviceAtRest())
	}
	if t.seen.power() == driver.PowerUnknown {
		sequence.UnsettledSince = t.Live.SeenSince
	}
	sequence.Spent = manager.Attempts
	*manager = PowerManager{Attempts: manager.Attempts + 1, LastAt: t.now}
	t.StateProgress = StateProgress{Deadline: t.now.Add(t.sequenceBudget(sequence)), Sequence: sequence}
	return true
}

// hangsInShutdown says that the host has read PoweringOff for longer than a shutdown may take. Other
// words that are neither On nor Off may hide a running OS, so the manager leaves those alone.
func (t *turn) hangsInShutdown() bool {
	return t.Live.OtherPower == driver.PoweringOff && t.now.Sub(t.Live.SeenSince) >= t.env.GracefulShutdownTimeout
}

func (t *turn) backOff(why string) {
	t.Manager = PowerManager{Attempts: t.env.PowerMaxAttempts, LastAt: t.now, RetryAt: t.now.Add(backOffTime)}
	message := fmt.Sprintf("the power manager cannot keep the host %s, and now tries once an hour: %s",
		t.DesiredPower, why)
	t.raiseForOperator(PowerNotKept, message)
	t.working = false
}

// bootDeviceAtRest is the override for a boot that arms nothing.
func (h *Host) bootDeviceAtRest() driver.Command {
	needsReeve := h.alwaysPXE() || h.Instance.Attempt.Armed || h.Instance.BIOSDrive != 0
	if h.Override != nil || h.HasInstance() && h.Instance.Evidence != "" && needsReeve {
		return driver.BootNetwork
	}
	return ""
}
