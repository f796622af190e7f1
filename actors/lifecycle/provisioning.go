package lifecycle

import (
	"cmp"
	"time"
)

// The workflow that installs an instance's OS.
const (
	WorkflowProvisioning Workflow = "provisioning"
	HolderProvisioning   Holder   = "provisioning"
	ProvisioningFailed   Cause    = "ProvisioningFailed"

	AssignedWaitingForRebootToReady        State = "Assigned/WaitingForRebootToReady"
	AssignedWaitingForProvisioningComplete State = "Assigned/WaitingForProvisioningComplete"
)

// toReinstall is the edge of the states in which a tenant may start an install.
var toReinstall = Edge{AssignedWaitingForRebootToReady, "the tenant asks for a new install"}

func provisioningWorkflow() *workflow {
	return &workflow{
		name:         WorkflowProvisioning,
		holder:       HolderProvisioning,
		cause:        ProvisioningFailed,
		availability: InUse,
		exit:         (*turn).exitProvisioning,
		entries: []entry{
			{Ready, AssignedWaitingForRebootToReady, "it is allocated"},
			{AssignedReady, AssignedWaitingForRebootToReady, toReinstall.Trigger},
			{Failed, AssignedWaitingForRebootToReady, toReinstall.Trigger},
		},
		states: []stateRow{
			{
				state:   AssignedWaitingForRebootToReady,
				summary: "An install is armed, and Reeve is restarting the host for it.",
				status:  StatusProvisioning,
				boot:    bootLater(),
				budget:  timeToRestart,
				handler: (*turn).restartForAttempt,
				purpose: installPurpose{},
				edges: []Edge{
					{AssignedWaitingForProvisioningComplete, "it has been restarted"},
					{AssignedReady, "it has been restarted under completion `none`, phones home or is accepted"},
					toReinstall, toDPUUpdate, toHostUpdate, toRelease, toFailed,
				},
			},
			{
				state:   AssignedWaitingForProvisioningComplete,
				summary: "The host gets its script on every boot until there is evidence of an install.",
				status:  StatusProvisioning,
				boot:    bootRule{summary: "the tenant's script; disk after `installed`", answer: (*turn).answerAttempt},
				budget:  timeToInstall,
				handler: (*turn).watchAttempt,
				purpose: installPurpose{},
				edges: []Edge{
					{AssignedReady, "there is the evidence that the tenant chose, or the tenant accepts it"},
					{AssignedWaitingForRebootToReady, "it is seen Off or asks for no script, and has a restart left"},
					toReinstall, toDPUUpdate, toHostUpdate, toRelease, toFailed,
				},
			},
		},
	}
}

func timeToInstall(h *Host, s *Settings) time.Duration {
	return mostOf(cmp.Or(h.Instance.Spec.Deadline, s.ProvisioningDeadline))
}

func (s State) provisioning() bool { return s.Workflow() == WorkflowProvisioning }

// exitProvisioning keeps the attempt itself, whose token the installed OS still uses.
func (t *turn) exitProvisioning() {
	attempt := &t.Instance.Attempt
	attempt.PointAtDisk, attempt.PointAtNetwork = false, false
	if t.Failure.Cause != "" {
		attempt.Armed = false
	}
}

// disarmUnserved keeps a script that was never fetched from installing over a later boot.
func (t *turn) disarmUnserved() {
	if t.State != AssignedReady || !t.Instance.Attempt.Armed {
		return
	}
	// No outage extends this wait: by then the machine has given up asking, and runs its old disk.
	if limit := t.Instance.Attempt.AwaitingSince.Add(t.env.BootTimeout); t.now.Before(limit) {
		t.wait(Wait{
			Code: WaitBootRequest, Audience: Everyone, Until: limit,
			For:  "the machine to ask for its script",
			Then: "disarm the script",
		})
	} else {
		t.disarm()
		t.raiseForTenant(ScriptNotServed)
	}
}

func (t *turn) disarm() {
	if attempt := &t.Instance.Attempt; attempt.Armed {
		attempt.Armed, attempt.AwaitingSince = false, time.Time{}
		t.emitForTenant(Event{Kind: EventDisarmed, Message: "the script is no longer armed"})
		if t.Instance.Evidence == EvidenceNone && !t.alwaysPXE() {
			t.raiseForTenant(ScriptNotServed)
		}
	}
}
