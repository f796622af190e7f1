package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/spec"
)

// The workflow that switches a deleted instance's host off, erases it, and returns it to the pool.
const (
	WorkflowRelease Workflow = "release"
	HolderRelease   Holder   = "release"
	ReleaseFailed   Cause    = "ReleaseFailed"
	// NeverBoots takes a host that fails one instance after another out of the pool.
	NeverBoots Cause = "NeverBoots"

	ReleasingPoweringOff           State = "Releasing/PoweringOff"
	ReleasingErasingDrives         State = "Releasing/ErasingDrives"
	ReleasingRebootingToErase      State = "Releasing/RebootingToErase"
	ReleasingErasing               State = "Releasing/Erasing"
	ReleasingPoweringOffAfterErase State = "Releasing/PoweringOffAfterErase"
)

// toRelease is the edge of every state that a host with an instance can be in.
var toRelease = Edge{ReleasingPoweringOff, "its instance is deleted"}

var toCancelled = Edge{Ready, "an operator cancels the release"}

func releaseWorkflow() *workflow {
	return &workflow{
		name:               WorkflowRelease,
		holder:             HolderRelease,
		cause:              ReleaseFailed,
		availability:       BeingCleaned,
		exit:               (*turn).exitRelease,
		isAboutToStartTask: (*Host).isAboutToErase,
		entries: []entry{
			{AssignedReady, ReleasingPoweringOff, toRelease.Trigger},
			{Ready, ReleasingPoweringOff, "an operator has it erased"},
			{Failed, ReleasingPoweringOff, "its instance is deleted, or it is recovered or erased before its release has ended"},
		},
		states: []stateRow{
			{
				state:   ReleasingPoweringOff,
				summary: "The host is being switched off, after a delete or for an erase.",
				status:  StatusTerminating,
				boot:    bootLater(),
				budget:  timeToSwitchOff,
				handler: (*turn).switchOffForRelease,
				edges: []Edge{
					{ReleasingErasingDrives, "it is Off, and is to be erased by `redfish`"},
					{ReleasingRebootingToErase, "it is Off, and is to be erased by `script` or `agent`"},
					{Ready, "it is Off and nothing is to be erased, or the release is cancelled"},
					toFailed,
				},
			},
			{
				state:   ReleasingErasingDrives,
				summary: "The BMC is erasing the last tenant's data.",
				status:  StatusTerminating,
				boot:    bootLater().noting((*turn).askedBeforeErase),
				budget:  timeToErase,
				handler: (*turn).eraseDrives,
				edges:   []Edge{{ReleasingPoweringOffAfterErase, "every drive is erased"}, toCancelled, toFailed},
			},
			{
				state:   ReleasingRebootingToErase,
				summary: "Reeve is restarting the host into the wipe script or the agent.",
				status:  StatusTerminating,
				boot:    bootLater(),
				budget:  timeToRestart,
				handler: (*turn).restartForAttempt,
				purpose: wipePurpose{},
				edges: []Edge{
					{ReleasingErasing, "it has been restarted"},
					{ReleasingPoweringOffAfterErase, "the wipe script phones home"},
					toCancelled, toFailed,
				},
			},
			{
				state:   ReleasingErasing,
				summary: "The wipe script or the agent is erasing the last tenant's data.",
				status:  StatusTerminating,
				boot:    bootRule{summary: "the wipe script, or the agent", answer: (*turn).answerAttempt},
				budget:  timeToErase,
				handler: (*turn).watchAttempt,
				purpose: wipePurpose{},
				edges: []Edge{
					{ReleasingRebootingToErase, "it is seen Off or asks for no script, and has a restart left"},
					{ReleasingPoweringOffAfterErase, "the wipe script phones home, or the agent has erased every known disk"},
					toCancelled, toFailed,
				},
			},
			{
				state:   ReleasingPoweringOffAfterErase,
				summary: "The disks are clean, and the host is being switched off.",
				status:  StatusTerminating,
				boot:    bootLater(),
				budget:  timeToSwitchOff,
				handler: (*turn).switchOffForRelease,
				edges:   []Edge{{Ready, "it is Off, or the release is cancelled"}, toFailed},
			},
		},
	}
}

func timeToErase(_ *Host, s *Settings) time.Duration { return mostOf(s.ProvisioningDeadline) }

func (s State) releasing() bool { return s.Workflow() == WorkflowRelease }

// maxNoBootFailures is how many instances in a row may fail without a boot request before the host is blamed.
const maxNoBootFailures = 3

func (s *Status) clearNoBootFailures() { s.NoBootFailures, s.LastNoBootFailure = 0, "" }

func (t *turn) beginRelease() decision {
	if t.Lock == nil {
		t.Override = nil
	}
	t.clearCondition(RebootNotDone)
	t.clearDoubtOfInstall()
	t.setPowerAfterWorkflow(spec.DesiredOff)
	// Updates that a baseline had offered to the tenant are dropped: a free host needs a slot of the roll-out.
	t.setQueue(slices.DeleteFunc(slices.Clone(t.Queue.List()), (*Update).offered))
	return t.goToSequence(ReleasingPoweringOff, switchOff(t.mayRunTenantsOS() || t.EraseAsked != "" && t.Maintenance))
}

// switchOffForRelease ends the instance once the host is Off, and then erases whatever its disks still hold.
func (t *turn) switchOffForRelease() decision {
	done, stepErr := t.runInTime()
	if stepErr != nil {
		return fail(stepErr.reason, "the host could not be switched off", stepErr.full())
	}
	if !done {
		return keepWaiting()
	}
	if t.HasInstance() {
		t.endInstance()
	}
	method := t.eraseMethod()
	switch {
	case t.Failure.Cause != "":
		// The rest of the release waits for the host to be recovered.
		return t.finishWorkflow()
	case method == EraseNone || t.State == ReleasingPoweringOffAfterErase:
		return t.finishRelease()
	case t.identityDoubt() != "":
		return fail(ReasonErase, "the host was not erased", t.identityDoubt())
	case method == EraseRedfish && t.speaksIPMI():
		return fail(ReasonErase, "the host was not erased",
			noRedfishErase+"; run: reeve host erase "+t.Name+" --method agent")
	case method == EraseRedfish:
		return t.beginDriveErase()
	case method == EraseAgent && !t.env.CanStore(FormatConditions):
		return fail(ReasonErase, "the host was not erased",
			"the agent cannot erase while the site has a node of an older release; recover the host once all are upgraded")
	case method == EraseScript && t.env.EraseScript == "":
		return fail(ReasonErase, "the host was not erased", "the site no longer has a release_erase_script")
	}
	return t.beginWipe(method)
}

// eraseMethod is how the host has yet to be erased.
func (t *turn) eraseMethod() EraseMode {
	if t.DataOwner == "" {
		return cmp.Or(t.EraseAsked, EraseNone)
	}
	return cmp.Or(t.EraseAsked, t.env.ReleaseErase)
}

// exitRelease revokes the wipe's token, which its script may use to repeat its phone-home until the host is
// Off. A deleted instance ends even if its host could not be switched off.
func (t *turn) exitRelease() {
	t.Wipe, t.Erase = Attempt{}, DriveErase{}
	if t.HasInstance() {
		t.endInstance()
	}
}

func (t *turn) endInstance() {
	t.emitForTenant(Event{Kind: EventInstanceEnded, Status: StatusEnded, Message: "the instance has ended"})
	if t.Instance.NeverAsked {
		t.NoBootFailures++
	}
	t.Instance = Instance{}
}

// erased is the only way, beside [MarkClean], by which a host loses its data owner.
func (t *turn) erased(how string) decision {
	gone := "the disks are clean"
	if t.DataOwner != "" {
		gone = "the data of tenant " + t.DataOwner + " is gone"
	}
	t.emitForOperator(Event{Kind: EventErased, Message: gone + ": " + how})
	t.forgetData()
	t.Erase = DriveErase{}
	return t.goToSequence(ReleasingPoweringOffAfterErase, switchOff(false))
}

func (t *turn) finishRelease() decision {
	t.ReleaseDue = false
	if t.env.ReleaseHold {
		t.beginMaintenance("release_hold keeps a released host for an operator")
	}
	if t.NoBootFailures >= maxNoBootFailures {
		message := fmt.Sprintf("%d instances in a row failed without one boot request, so the host is kept from tenants "+
			"until it is recovered", t.NoBootFailures)
		return failWith(Failure{Cause: NeverBoots, Reason: ReasonNeverBooted, Message: message, Detail: t.LastNoBootFailure})
	}
	return t.finishWorkflow()
}
