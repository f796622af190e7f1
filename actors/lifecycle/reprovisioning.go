package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"example.com/reeve/actors/spec"
)

// ReprovisioningFailed is the cause of both firmware workflows, whose shared steps are in this file.
const ReprovisioningFailed Cause = "ReprovisioningFailed"

// steadyReadings is how many good readings in a row show that a BMC is back from its own update.
const steadyReadings = 3

// endOfUpdate is the edges of a state in which an update may finish.
var endOfUpdate = []Edge{
	{Ready, "the update is done, and it has no instance"},
	{AssignedReady, "the update is done, and its instance has evidence"},
	{AssignedWaitingForRebootToReady, "the update is done, and the tenant had asked for a new install"},
	{ReprovisioningPoweringOnHost, "the update is done, and the tenant's next is of the DPUs"},
	{HostReprovisioningInstallFirmware, "the update is done, and the tenant's next is of the host"},
	toRelease, toFailed,
}

var toRebootAfterUpdate = Edge{AssignedRebooting, "the update is done, and has not served as the tenant's reboot"}

// updateStates names a workflow's states for the steps that both share.
type updateStates struct{ install, poweringOff, powerDown, poweringOn, verify State }

func (t *turn) steps() *updateStates {
	if t.FirmwareJob.Update.Kind == UpdateDPUs {
		return &dpuUpdateStates
	}
	return &hostUpdateStates
}

func (s State) updating() bool { return s.row().workflow.cause == ReprovisioningFailed }

// updateBudget allows any step the time of a flash while scheduled firmware is written in it.
func updateBudget(usual timeBudget) timeBudget {
	return func(h *Host, s *Settings) time.Duration {
		if h.Tasks != nil || h.FirmwareJob.ChangedAt.After(h.StateSince) {
			return max(usual(h, s), timeToFlash(h, s))
		}
		return usual(h, s)
	}
}

func timeToFlash(_ *Host, s *Settings) time.Duration     { return mostOf(s.StepTimeout) }
func timeToPowerDown(_ *Host, s *Settings) time.Duration { return s.PowerDownWait + timeForCommand(s) }
func timeToBoot(h *Host, s *Settings) time.Duration      { return timeToSwitchOn(h, s) + timeForCommand(s) }

// afterUpdate is what the tenant who started an update has asked for besides.
type afterUpdate struct{ reinstall, reboot bool }

func (t *turn) beginUpdate(update *Update, after afterUpdate) decision {
	t.disarm()
	begin := t.beginHostUpdate
	if update.Kind == UpdateDPUs {
		begin = t.beginDPUUpdate
	}
	return begin().then(func() {
		t.FirmwareJob = FirmwareJob{Update: update, Reinstall: after.reinstall, Reboot: after.reboot}
	})
}

// isAboutToFlash is false after a delete, to which the update gives way.
func (h *Host) isAboutToFlash() bool {
	return h.FirmwareJob.Started == 0 && !h.FirmwareJob.Update.Staged && !h.Instance.Deleting
}

// exitUpdate keeps the job of an update that has failed, so that the tenant can try it again.
func (t *turn) exitUpdate() {
	if !t.BMCRestart.ByOperator {
		t.BMCRestart = BMCRestart{}
	}
	if t.Failure.Cause != ReprovisioningFailed {
		t.FirmwareJob = FirmwareJob{}
		return
	}
	t.FirmwareJob.Reinstall = false
	t.emitForOperator(Event{Kind: EventUpdateFailed, Message: t.Failure.Full(), Rollout: t.FirmwareJob.Update.Rollout})
}

// switchOnForUpdate leaves the warm restart for after the check, since firmware may be written in this boot.
func (t *turn) switchOnForUpdate() PowerSequence {
	sequence := switchOn(t.bootDeviceAtRest())
	sequence.NoWarmRestart = true
	return sequence
}

// updateStep makes a state's handler of a step, which runs once the state's power sequence and any restart
// of a BMC are done. A refused image and a delete come before all of that, and the deadline after.
func updateStep(step handler) handler {
	return func(t *turn) decision {
		switch {
		case t.FirmwareJob.Error != "" && !t.writingFirmware():
			return fail(ReasonUpdate, "the firmware could not be written", t.FirmwareJob.Error)
		case t.Instance.Deleting && t.mayYield():
			return t.yieldToRelease()
		}
		t.leaveTimeForUnseenWork()
		next := t.runUpdateStep(step)
		if next.waits() && t.awaitDeadline() {
			return fail(ReasonDeadline, t.withProgress("the firmware update timed out in "+string(t.State)),
				cmp.Or(t.FirmwareJob.Error, t.heldUpBy()))
		}
		return next
	}
}

func (t *turn) runUpdateStep(step handler) decision {
	if t.StateProgress.Sequence.running() {
		switch done, stepErr := t.runSequence(); {
		case stepErr != nil:
			return stepErr.fail()
		case !done:
			return keepWaiting()
		}
	}
	if t.BMCRestart.running() {
		return t.activateByBMCRestart()
	}
	return step(t)
}

func (t *turn) finishUpdate() decision {
	job := t.FirmwareJob
	t.emitForTenant(Event{
		Kind: EventUpdateFinished, Message: "the firmware is up to date", Detail: job.Update.describe(),
		Rollout: job.Update.Rollout,
	})
	// New firmware may offer what the old did not.
	t.refresh(t.Spec.AllTargets())
	switch {
	case t.HasInstance() && t.Queue != nil:
		return t.beginUpdate(t.dequeueUpdate(), afterUpdate{reinstall: job.Reinstall, reboot: job.Reboot})
	case job.Reinstall:
		return t.beginInstall()
	case job.Reboot && t.Instance.Evidence != "" && !t.Instance.Deleting:
		return t.beginReboot()
	}
	return t.finishWorkflow()
}

// mayYield says whether what is left of the update is at most a cold cycle, which can follow the release.
func (t *turn) mayYield() bool {
	job := &t.FirmwareJob
	switch {
	case t.writingFirmware() || t.BMCRestart.running():
		return false
	case job.Started == 0:
		return true
	case job.OfBMC || job.RestartBMCs != 0 || t.Tasks.has(BMCTask.ours):
		return false
	case t.State == t.steps().install || t.State == t.steps().verify:
		// The release would not wait long for a BMC that cannot show its work.
		return t.Live.Steady >= steadyReadings && t.confirmNothingIsWritten()
	}
	return true
}

// yieldToRelease carries out a delete. The update goes back to the head of the queue, which keeps
// the host out of the pool until its firmware has been checked.
func (t *turn) yieldToRelease() decision {
	update := *t.FirmwareJob.Update
	if t.FirmwareJob.Started != 0 || update.Staged {
		unsent := slices.ContainsFunc(update.Targets(t.Spec), func(target spec.Target) bool {
			return !t.FirmwareJob.Started.Has(target)
		})
		update.Staged = update.Staged || !unsent && t.FirmwareJob.Unsure == 0
		update.Begun, update.Slot = true, update.Rollout.Baseline != ""
	}
	t.setQueue(slices.Insert(slices.Clone(t.Queue.List()), 0, &update))
	return t.beginRelease()
}
