package lifecycle

import "example.com/reeve/actors/spec"

// beginReboot restarts an instance that has its evidence. It arms nothing.
func (t *turn) beginReboot() {
	t.disarm()
	t.enterSequence(AssignedRebooting, restart(t.restingBoot(), true))
}

func (t *turn) reboot() {
	done, stuck := t.runInTime()
	switch {
	case stuck != nil:
		message := "the reboot did not happen: " + stuck.message
		if t.HasInstance() {
			t.Instance.Problem = message
		}
		t.Trouble.Reboot = withDetail(message, stuck.detail)
		t.emitForTenant(Event{Kind: EventProblem, Message: message, Detail: stuck.detail})
		t.finishWorkflow()
	case done:
		t.Instance.Problem, t.Trouble.Reboot = "", ""
		t.finishWorkflow()
	}
}

// PowerCycle forces a resting or failed host off and switches it on again. A failed host stays Failed.
type PowerCycle struct{}

// Kind names the message.
func (PowerCycle) Kind() string { return "power-cycle" }

func (PowerCycle) apply(t *turn) *spec.RequestError {
	t.startReservedInstance()
	switch {
	case t.State != Ready && t.State != AssignedReady && t.State != Failed || t.Failure.Cause == RegistrationFailed:
		return wrongState("the host is " + string(t.State) + " and the power token is with " + string(t.Holder()) +
			"; wait for it, or abort its workflow first")
	case t.writingFirmware():
		return wrongState("a BMC is still at work on a task, which a power cycle could ruin; ask again once it has ended" +
			unlessForgotten)
	}
	t.setPowerAfterWorkflow(spec.DesiredOn)
	t.disarm()
	state := PowerCycling
	if t.State == AssignedReady {
		state = AssignedRebooting
	}
	t.enterSequence(state, restart(t.restingBoot(), false))
	return nil
}
