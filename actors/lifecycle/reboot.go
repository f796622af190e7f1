package lifecycle

import (
	"cmp"
	"net/netip"

	"example.com/reeve/actors/spec"
)

// The workflow that restarts a host and installs nothing.
const (
	WorkflowReboot Workflow = "reboot"
	HolderReboot   Holder   = "reboot"
	RebootFailed   Cause    = "RebootFailed"

	AssignedRebooting     State = "Assigned/Rebooting"
	AssignedLeavingRescue State = "Assigned/LeavingRescue"
	PowerCycling          State = "PowerCycling"
)

func rebootWorkflow() *workflow {
	return &workflow{
		name:         WorkflowReboot,
		holder:       HolderReboot,
		cause:        RebootFailed,
		availability: Busy,
		entries: []entry{
			{AssignedReady, AssignedRebooting, "the tenant reboots it, or an operator power-cycles it"},
			{Failed, AssignedRebooting, "the tenant reboots an instance that has evidence"},
			{Ready, PowerCycling, "an operator power-cycles it"},
			{Failed, PowerCycling, "an operator power-cycles it"},
		},
		states: []stateRow{
			{
				state:   AssignedRebooting,
				summary: "The instance is being rebooted; nothing is installed.",
				status:  StatusRebooting,
				boot:    bootInstance(),
				budget:  timeToRestart,
				handler: (*turn).reboot,
				edges: []Edge{
					{AssignedReady, "it has been restarted, or could not be"},
					toReinstall, toDPUUpdate, toHostUpdate, toRelease,
					{Failed, "the reboot is aborted, or the evidence is withdrawn"},
				},
			},
			{
				state:   AssignedLeavingRescue,
				summary: "A failed instance is being rebooted out of its rescue, and will be Failed again.",
				status:  StatusRebooting,
				boot:    bootRule{summary: "as in `Failed`", answer: (*turn).answerPowerCycling},
				budget:  timeToRestart,
				handler: (*turn).reboot,
				edges:   []Edge{toReinstall, toRelease, {Failed, "it has been restarted, or could not be"}},
			},
			{
				state:   PowerCycling,
				summary: "An operator's power cycle is under way.",
				status:  StatusFailed,
				boot: bootRule{
					summary: "as in `Failed` if it has failed; disk in maintenance; else wait",
					answer:  (*turn).answerPowerCycling,
				},
				budget:  timeToRestart,
				handler: (*turn).reboot,
				edges: []Edge{
					{Ready, "it has been restarted, or could not be"},
					toReinstall, toRelease,
					{Failed, "it had failed before, or the power cycle is aborted"},
				},
			},
		},
	}
}

// onlyRestarts is true of the states that restart a host and leave it as it was, also if it had failed.
func (s State) onlyRestarts() bool { return s == PowerCycling || s == AssignedLeavingRescue }

// beginReboot restarts an instance that has its evidence. It arms nothing.
func (t *turn) beginReboot() decision {
	t.disarm()
	return t.goToSequence(AssignedRebooting, restart(t.bootDeviceAtRest(), true))
}

func (t *turn) answerPowerCycling(source netip.Addr) BootAnswer {
	switch {
	case t.Failure.Cause != "":
		return t.answerFailed(source)
	case t.Maintenance:
		return toDisk("the host is in maintenance")
	}
	return t.askAgainSoon(source)
}

// reboot does not fail the host when the BMC lets it down: its OS may be running as before.
func (t *turn) reboot() decision {
	done, stepErr := t.runInTime()
	switch {
	case stepErr != nil:
		t.noteFailedReboot("the reboot did not happen: "+stepErr.message, stepErr.detail)
	case done:
		t.clearFailedReboot()
	default:
		return keepWaiting()
	}
	return t.finishWorkflow()
}

func (t *turn) noteFailedReboot(message, detail string) {
	if t.HasInstance() {
		t.Instance.Problem = message
	}
	t.Instance.RescueConsole = t.lastConsoleLines()
	t.raise(Condition{Code: RebootNotDone, Message: withDetail(message, detail)})
	t.emitForTenant(Event{Kind: EventProblem, Message: message, Detail: detail, Console: t.Instance.RescueConsole})
}

// clearFailedReboot follows any start of the host, whoever made it.
func (t *turn) clearFailedReboot() {
	t.Instance.clearProblem()
	t.clearCondition(RebootNotDone)
}

// PowerCycle forces a resting or failed host off and switches it on again. A failed host stays Failed.
type PowerCycle struct{}

// Kind names the message.
func (PowerCycle) Kind() string { return "power-cycle" }

func (PowerCycle) apply(t *turn) *spec.RequestError {
	t.startReservedInstance()
	if refusal := cmp.Or(t.refuseIfLocked(), t.refuseIfDuplicate()); refusal != nil {
		return refusal
	}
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
	t.carryOut(t.goToSequence(state, restart(t.bootDeviceAtRest(), false)))
	return nil
}
