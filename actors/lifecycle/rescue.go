package lifecycle

import (
	"cmp"
	"net/netip"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// The workflow that boots another script beside an instance's OS. It has no cause, because it never fails the
// instance: it leaves Failure and the evidence as they are, and so the instance returns to what it was.
const (
	WorkflowRescue Workflow = "rescue"
	HolderRescue   Holder   = "rescue"

	AssignedRebootingToRescue State = "Assigned/RebootingToRescue"
	AssignedRescue            State = "Assigned/Rescue"

	WaitUnrescue WaitCode = "unrescue"
)

func rescueWorkflow() *workflow {
	ends := []Edge{
		{AssignedRebooting, "the tenant ends the rescue of an instance that was Ready"},
		{AssignedLeavingRescue, "the tenant ends the rescue of an instance that had failed"},
		{AssignedReady, "the rescue of an instance that was Ready does not start"},
		{Failed, "the rescue of an instance that had failed does not start"},
		toReinstall, toRelease,
	}
	return &workflow{
		name:         WorkflowRescue,
		holder:       HolderRescue,
		availability: InUse,
		exit:         (*turn).exitRescue,
		entries: []entry{
			{AssignedReady, AssignedRebootingToRescue, "the tenant asks for a rescue"},
			{Failed, AssignedRebootingToRescue, "the tenant asks for a rescue"},
		},
		states: []stateRow{
			{
				state:   AssignedRebootingToRescue,
				summary: "Reeve is restarting the host into the rescue script.",
				status:  StatusRebooting,
				boot:    bootLater(),
				budget:  timeToRestart,
				handler: (*turn).restartForAttempt,
				purpose: rescuePurpose{},
				edges:   append([]Edge{{AssignedRescue, "it has been restarted"}}, ends...),
			},
			{
				state:   AssignedRescue,
				summary: "The host gets the rescue script on every boot, until the tenant ends the rescue.",
				status:  StatusRescue,
				boot:    bootRule{summary: "the rescue script", answer: (*turn).answerRescue},
				handler: (*turn).watchRescue,
				purpose: rescuePurpose{},
				edges: append([]Edge{{
					AssignedRebootingToRescue, "the tenant reboots it; or it is Off or asks for no script, and has a restart left",
				}}, ends...),
			},
		},
	}
}

func (s State) rescuing() bool { return s.Workflow() == WorkflowRescue }

func (t *turn) answerRescue(source netip.Addr) BootAnswer {
	if (rescuePurpose{}).script(t) == "" {
		return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: "the site no longer has a rescue_script"}
	}
	if t.steersBoots() {
		t.pointNextBoot(driver.BootNetwork)
	}
	t.Instance.doubtHalfWrittenDisk()
	return t.serve(rescuePurpose{}, source)
}

// watchRescue has no deadline once the script has been served. From then on, only the tenant ends the rescue.
func (t *turn) watchRescue() decision {
	attempt := &t.Rescue
	if attempt.Serves == 0 {
		return t.watchAttempt()
	}
	t.StateProgress = StateProgress{}
	if attempt.Restarts < maxRestarts {
		switch off := t.Power == driver.Off; {
		case off && t.DesiredPower == spec.DesiredOff:
		case off && t.seen != nil && !t.PendingWrite.mayUndo(driver.Off):
			return t.restartRescue("the host was seen Off", switchOn(driver.BootNetwork))
		case !off && t.Override == nil && t.bootTimedOut():
			return t.restartRescue("the machine has booted something else", restart(driver.BootNetwork, true))
		}
	}
	if attempt.PointAtNetwork {
		t.requestReading(Query{})
		t.sendNextBoot()
	}
	t.wait(Wait{
		Code: WaitUnrescue, Audience: Everyone,
		For:  "the tenant to end the rescue",
		Then: "restart the host from its disk",
	})
	return keepWaiting()
}

func (t *turn) restartRescue(why string, sequence PowerSequence) decision {
	t.Rescue.Restarts++
	t.emitForTenant(Event{Kind: EventRestarted, Message: why + "; starting it into the rescue script"})
	return t.rebootIntoRescue(sequence)
}

func (t *turn) rebootIntoRescue(sequence PowerSequence) decision {
	t.Rescue.ArmedAt, t.Rescue.AwaitingSince, t.Rescue.PointAtNetwork = t.now, time.Time{}, false
	return goTo(AssignedRebootingToRescue).within(t.env.ProvisioningDeadline).running(sequence)
}

func (t *turn) exitRescue() {
	t.Rescue = Attempt{}
	t.Instance.LastSeenAddress, t.Instance.AddressBeforeRescue = t.Instance.AddressBeforeRescue, netip.Addr{}
	t.setRescueScript("")
}

func (t *turn) setRescueScript(script Script) {
	if t.HasInstance() && t.Instance.Spec.RescueScript != script {
		next := *t.Instance.Spec
		next.RescueScript = script
		t.Instance.Spec = &next
	}
}

// rescuePurpose is the attempt that serves the rescue script. Nothing completes it.
type rescuePurpose struct{}

func (rescuePurpose) name() string { return "rescue" }

func (rescuePurpose) attempt(h *Host) *Attempt { return &h.Rescue }

func (rescuePurpose) states() (restarting, waiting State) {
	return AssignedRebootingToRescue, AssignedRescue
}

func (rescuePurpose) script(t *turn) Script {
	return cmp.Or(t.Instance.Spec.RescueScript, t.env.RescueScript)
}

// seed has the tenant's SSH keys, and leaves out its user data, which may format disks or install.
func (rescuePurpose) seed(h *Host) Seed {
	instance := &h.Instance
	return Seed{
		InstanceID: h.Rescue.SeedID, Hostname: instance.Name, Tenant: instance.Tenant,
		SSHKeys: instance.Spec.SSHKeys, NetworkConfig: instance.Spec.NetworkConfig,
	}
}

func (rescuePurpose) limitsServes(*Host) bool { return false }

func (rescuePurpose) completedByPhoneHome(*Attempt) bool { return false }

func (rescuePurpose) installed(*turn) {}

func (rescuePurpose) succeed(*turn, Evidence) decision { return keepWaiting() }

// fail gives up a rescue that has never started. One that has is kept, since its tenant may be in the middle of
// a repair.
func (rescuePurpose) fail(t *turn, failure Failure) decision {
	if t.Rescue.Serves > 0 {
		t.noteFailedReboot("the reboot did not happen: "+failure.Message, failure.Detail)
		t.Rescue.Restarts = maxRestarts
		return goTo(AssignedRescue)
	}
	t.noteFailedReboot("the rescue did not start: "+failure.Message, failure.Detail)
	return t.finishWorkflow()
}
