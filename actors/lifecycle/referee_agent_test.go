package lifecycle_test

import (
	"cmp"

	. "example.com/reeve/actors/lifecycle"
)

// rescueAccount is a rescue that a tenant has asked for, and not ended.
type rescueAccount struct {
	rescueAsked bool
	// rescueStarted says that its script has been served, after which only the tenant ends it.
	rescueStarted bool
}

// agentTouchesDisk is the moment at which the agent begins to change a disk, or makes one boot.
func (r *referee) agentTouchesDisk(a *agentRun) {
	promise(5, !a.paused && !r.locked, "the agent was let at a disk under a pause or a lock")
	promise(5, a.token == r.attempt.token && !r.attempt.over, "the agent was let at a disk after its attempt had ended")
	promise(5, a.fate != agentOnOtherMachine && a.fate != agentOfOtherVersion, "the wrong agent was let at a disk")
	if a.task.Job == EraseJob {
		promise(5, r.eraseAllowed && !a.stored.HasInstance(), "the agent erases unasked")
		return
	}
	promise(5, a.task.Image == r.attempt.image, "the agent writes an image that its attempt was not armed with")
	r.attempt.diskTouched, r.attempt.imageOnDisk = true, false
}

func (r *referee) hearOfAgent(w *world, message Message, outcome *Outcome) {
	attempt := &r.attempt
	attempt.wasRestored = attempt.wasRestored || !w.restoredAt.IsZero()
	switch m := message.(type) {
	case AgentHello:
		r.bothDrivesShown = r.bothDrivesShown || outcome.Agent.Task != nil && len(m.Disks) == 2
	case AgentReport:
		if m.Phase == PhaseInstalled && !w.stored.Instance.Attempt.Installed {
			attempt.serveValid, attempt.installed, attempt.unsent = true, true, false
		}
	}
}

// checkImageEvidence wants the image on the disk. A tenant's own word may stand for a disk that was never touched, or
// that the agent had been allowed to finish.
func (r *referee) checkImageEvidence(w *world, evidence Evidence) {
	attempt := &r.attempt
	excused := evidence == EvidenceManual &&
		(!attempt.diskTouched || attempt.wasRestored || wasAllowedToFinish(&w.stored))
	promise(1, attempt.imageOnDisk || excused, "an instance became Ready whose image is not on its disk")
}

func wasAllowedToFinish(host *Host) bool {
	disk := host.Instance.Attempt.Agent.RootDisk
	return disk == RootDiskWritten || disk == RootDiskInstalled
}

func (r *referee) hearOfRescue(w *world, message Message, outcome *Outcome) {
	before, after := &w.stored, &outcome.Host
	switch m := message.(type) {
	case Rescue:
		promise(5, before.State == AssignedReady || before.State == Failed || before.State == Ready,
			"a busy instance was rescued")
		r.rescueAccount = rescueAccount{rescueAsked: true}
	case Unrescue, Delete, Remove:
		r.rescueAccount = rescueAccount{}
	case ChangeInstance:
		if m.Reinstall {
			r.rescueAccount = rescueAccount{}
		}
	case BootRequest:
		own := !m.Peek && m.Source == machineAddress && before.Spec.BootsFrom(m.Source)
		promise(5, !r.rescueAsked || !own || w.paused || outcome.Boot.Kind != GoToDisk,
			"a machine in a rescue was sent to its disk")
		r.rescueStarted = r.rescueStarted || r.rescueAsked && own && outcome.Boot.Kind == RunScript
	}
	rescuing := after.State.Workflow() == WorkflowRescue
	promise(5, r.rescueAsked || !rescuing, "a rescue runs that nobody has asked for")
	promise(5, rescuing || !r.rescueStarted, "a rescue has ended by itself")
	if _, lateWord := message.(Signal); r.rescueAsked && !lateWord && before.State != Ready {
		was, now := &before.Instance, &after.Instance
		promise(1, now.Evidence == was.Evidence && now.Attempt.Token == was.Attempt.Token &&
			now.Attempt.SeedID == was.Attempt.SeedID && after.Failure == cmp.Or(before.Failure, after.Failure),
			"a rescue has changed what its instance was")
	}
	r.rescueAsked = r.rescueAsked && rescuing
}

func (r *referee) rescueScriptArrived(w *world, answer BootAnswer) {
	promise(5, r.rescueAsked && !w.paused && !r.locked, "the rescue script was served unasked, or under a stop")
	// The tenant may mend the disk from there.
	r.attempt.diskTouched = false
	promise(5, answer.Token != w.stored.Instance.Attempt.Token, "the rescue script has the install's token")
}
