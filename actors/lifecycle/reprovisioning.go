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

// updateStates names a workflow's states for the steps that both share.
type updateStates struct{ install, poweringOff, powerDown, poweringOn, verify State }

func (t *turn) updateStates() *updateStates {
	if t.FirmwareJob.Update.Kind == UpdateDPUs {
		return &dpuUpdateStates
	}
	return &hostUpdateStates
}

func (s State) updating() bool { return s.row().workflow.cause == ReprovisioningFailed }

// updateBudget allows any step the time of a flash while scheduled firmware is written in it, or new firmware boots.
func updateBudget(usual timeBudget) timeBudget {
	return func(h *Host, s *Settings) time.Duration {
		if h.Tasks != nil || h.FirmwareJob.Verified || h.FirmwareJob.ChangedAt.After(h.StateSince) {
			return max(usual(h, s), timeToFlash(h, s))
		}
		return usual(h, s)
	}
}

func timeToFlash(_ *Host, s *Settings) time.Duration     { return mostOf(s.StepTimeout) }
func timeToPowerDown(_ *Host, s *Settings) time.Duration { return s.PowerDownWait + timeForCommand(s) }
func timeToBoot(h *Host, s *Settings) time.Duration      { return timeToSwitchOn(h, s) + timeForCommand(s) }

// beginUpdate starts a job, of which the update and what was asked for besides are set.
func (t *turn) beginUpdate(job FirmwareJob) decision {
	t.disarm()
	// The image must not go to a BMC that has come to show another machine's MACs.
	t.Stale, t.FirmwareJob = t.Stale.With(spec.HostTarget), job
	begin := t.beginHostUpdate
	if job.Update.Kind == UpdateDPUs {
		begin = t.beginDPUUpdate
	}
	return begin().then(func() { t.FirmwareJob = job })
}

// isAboutToFlash is false after a delete, to which the update gives way.
func (h *Host) isAboutToFlash() bool {
	return h.FirmwareJob.Started == 0 && !h.FirmwareJob.Update.Staged && !h.Instance.Deleting
}

// switchOnForUpdate leaves the warm restart for after the check, since firmware may be written in this boot.
func (t *turn) switchOnForUpdate() PowerSequence {
	sequence := switchOn(t.bootDeviceForUpdate())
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
		t.notePowerAndProgress()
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
	switch {
	case t.BMCRestart.running():
		return t.activateByBMCRestart()
	case t.FirmwareJob.Result != "":
		return t.leaveUpdate()
	}
	return step(t)
}

// mayYield says whether what is left of the update is at most a cold cycle, which can follow the release.
func (t *turn) mayYield() bool {
	job := &t.FirmwareJob
	switch {
	case t.writingFirmware() || t.BMCRestart.running():
		return false
	case job.Withdrawn && job.begun():
		// It is about to fail, and must not be queued again.
		return false
	case job.Started == 0:
		return true
	case job.OfBMC || job.RestartBMCs != 0 || t.Tasks.has(BMCTask.ours) || t.now.Before(t.postMayWriteUntil()):
		return false
	case t.State == t.updateStates().install || t.State == t.updateStates().verify:
		// The release would not wait long for a BMC that cannot show its work.
		return t.Live.Steady >= steadyReadings && t.confirmNothingIsWritten()
	}
	return true
}

// yieldToRelease carries out a delete. The update goes back to the head of the queue, which keeps
// the host out of the pool until its firmware has been checked.
func (t *turn) yieldToRelease() decision {
	update := *t.FirmwareJob.Update
	if t.FirmwareJob.begun() || update.Staged {
		unsent := slices.ContainsFunc(update.Targets(t.Spec), func(target spec.Target) bool {
			return !t.FirmwareJob.Started.Has(target)
		})
		update.Staged = update.Staged || !unsent && t.FirmwareJob.Unsure == 0
		update.Begun, update.Slot = true, update.Rollout.Baseline != ""
	}
	if update.Begun || !t.FirmwareJob.Withdrawn {
		t.setQueue(slices.Insert(slices.Clone(t.Queue.List()), 0, &update))
	}
	return t.beginRelease()
}

// updateNeedsPower says that the step works on a host that an earlier one has switched on.
func (t *turn) updateNeedsPower() bool {
	job := &t.FirmwareJob
	if job.Result != "" || t.State == t.updateStates().poweringOff || t.State == t.updateStates().powerDown {
		return false
	}
	return job.Update.Kind == UpdateDPUs || t.State == t.updateStates().verify && job.ColdCycles > 0
}
