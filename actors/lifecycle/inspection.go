package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// The workflow that boots the agent on a free host, only to hear what it holds.
const (
	WorkflowInspection Workflow = "inspection"
	HolderInspection   Holder   = "inspection"
	InspectionFailed   Cause    = "InspectionFailed"

	InspectingRebooting       State = "Inspecting/Rebooting"
	InspectingWaitingForAgent State = "Inspecting/WaitingForAgent"
	InspectingWaitingForBMC   State = "Inspecting/WaitingForBMC"
	InspectingPoweringOff     State = "Inspecting/PoweringOff"
)

func inspectionWorkflow() *workflow {
	return &workflow{
		name:         WorkflowInspection,
		holder:       HolderInspection,
		cause:        InspectionFailed,
		availability: Busy,
		exit:         func(t *turn) { t.Inspection = Attempt{} },
		entries: []entry{
			{Ready, InspectingRebooting, "an operator has it inspected"},
			{Failed, InspectingRebooting, "it is inspected again after `InspectionFailed`"},
		},
		states: []stateRow{
			{
				state:   InspectingRebooting,
				summary: "Reeve is restarting the host into the agent, which will touch no disk.",
				status:  StatusProvisioning,
				boot:    bootLater(),
				budget:  timeToRestart,
				handler: (*turn).restartForAttempt,
				purpose: inspectPurpose{},
				edges:   []Edge{{InspectingWaitingForAgent, "it has been restarted"}, toFailed},
			},
			{
				state:   InspectingWaitingForAgent,
				summary: "The agent is looking at the hardware, and listening for the switches.",
				status:  StatusProvisioning,
				boot:    bootRule{summary: "the agent", answer: (*turn).answerAttempt},
				budget:  func(_ *Host, s *Settings) time.Duration { return mostOf(s.ProvisioningDeadline) },
				handler: (*turn).watchAttempt,
				purpose: inspectPurpose{},
				edges: []Edge{
					{InspectingRebooting, "it is seen Off or asks for no script, and has a restart left"},
					{InspectingWaitingForBMC, "the agent has reported its facts"},
					toFailed,
				},
			},
			{
				state:   InspectingWaitingForBMC,
				summary: "The BMC is asked what the host holds, which it knows best while the host runs.",
				status:  StatusProvisioning,
				boot:    bootLater(),
				budget:  func(_ *Host, s *Settings) time.Duration { return mostOf(s.CallTimeout()) },
				handler: (*turn).awaitFactsOfInspection,
				edges:   []Edge{{InspectingPoweringOff, "the BMC has answered, or has had its time"}, toFailed},
			},
			{
				state:   InspectingPoweringOff,
				summary: "The facts are stored, and the host is being switched off.",
				status:  StatusProvisioning,
				boot:    bootLater(),
				budget:  timeToSwitchOff,
				handler: (*turn).switchOffAfterInspection,
				edges:   []Edge{{Ready, "it is Off"}, toFailed},
			},
		},
	}
}

// Inspect has the agent look at a host that has no instance.
type Inspect struct{}

// Kind names the message.
func (Inspect) Kind() string { return "inspect" }

func (Inspect) apply(t *turn) *spec.RequestError {
	if err := cmp.Or(t.env.requireFormat(FormatConditions), t.refuseIfLocked()); err != nil {
		return err
	}
	switch {
	case t.State.Workflow() == WorkflowInspection:
		return nil
	case t.HasInstance():
		return wrongState("the host has instance " + t.Instance.ID + ", which an inspection would switch off; " +
			"to have its BMC read, run: reeve host refresh " + t.Name)
	case t.State != Ready && (t.State != Failed || t.Failure.Cause != InspectionFailed):
		return wrongState("the host is " + string(t.State) +
			"; only one that is Ready, or whose inspection has failed, can be inspected")
	case t.Tasks != nil:
		return wrongState(t.heldUpByTask() + "; inspect the host once that has ended" + unlessForgotten)
	case t.identityDoubt() != "":
		return wrongState("the host is not restarted while " + t.identityDoubt())
	case t.mayBeSomebodysServer():
		return wrongState("the host is not restarted, because " + t.somebodysServerMessage())
	case t.Override != nil:
		return wrongState("the host has a boot override, which would run in place of the agent; clear it first")
	case len(t.Spec.MACs) == 0:
		return wrongState(t.noMACsMessage())
	case t.Hardware.Of(spec.HostTarget).Lacks(driver.CanSwitchPower):
		return wrongState("the BMC offers no way to switch the host on and off, so it cannot be started into the agent")
	}
	t.Failure = Failure{}
	t.Inspection = Attempt{Number: 1, Completion: CompletionPhoneHome, Armed: true, Agent: AgentState{Job: InspectJob}}
	// A host in maintenance boots its disk, so it may have an OS to ask first.
	t.carryOut(t.beginAttempt(inspectPurpose{}, t.env.ProvisioningDeadline, t.Maintenance))
	return nil
}

func (t *turn) awaitFactsOfInspection() decision {
	t.requestReading(Query{})
	if t.AwaitsFacts() && !t.awaitDeadline() {
		return keepWaiting()
	}
	return t.goToSequence(InspectingPoweringOff, switchOff(false))
}

func (t *turn) switchOffAfterInspection() decision {
	done, stepErr := t.runInTime()
	switch {
	case stepErr != nil:
		return fail(stepErr.reason, "the host was inspected, but could not be switched off", stepErr.full())
	case !done:
		return keepWaiting()
	}
	t.Manager.Urgent = t.DesiredPower == spec.DesiredOn
	return t.finishWorkflow()
}

// inspectPurpose is the attempt in which the agent only reports.
type inspectPurpose struct{}

func (inspectPurpose) name() string { return "inspect" }

func (inspectPurpose) attempt(h *Host) *Attempt { return &h.Inspection }

func (inspectPurpose) states() (restarting, waiting State) {
	return InspectingRebooting, InspectingWaitingForAgent
}

// script is never served, since the attempt always boots the agent.
func (inspectPurpose) script(*turn) Script { return "" }

func (inspectPurpose) seed(h *Host) Seed {
	return Seed{InstanceID: h.Inspection.SeedID, Hostname: h.Name}
}

func (inspectPurpose) limitsServes(*Host) bool { return true }

func (inspectPurpose) completedByPhoneHome(*Attempt) bool { return false }

func (inspectPurpose) installed(*turn) {}

// succeed has the BMC asked too, which learns of new hardware only in a POST.
func (inspectPurpose) succeed(t *turn, _ Evidence) decision {
	t.emitForOperator(Event{Kind: EventProgress, Message: "the agent has inspected the host"})
	t.refresh(t.Spec.AllTargets())
	return goTo(InspectingWaitingForBMC).within(t.env.CallTimeout())
}

func (inspectPurpose) fail(_ *turn, failure Failure) decision {
	failure.Message = "the inspection did not finish: " + failure.Message
	return failWith(failure)
}
