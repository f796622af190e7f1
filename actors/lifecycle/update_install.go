package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// install sends the image, follows the writing to its end, and then starts whatever activates it.
func (t *turn) install() decision {
	job := &t.FirmwareJob
	if job.Update.Staged {
		return t.beginColdCycle()
	}
	target, unsent := t.nextToFlash()
	if why := t.whyImageIsStopped(); why != "" && unsent && job.Error == "" {
		return t.stopUpdate(why)
	}
	if !job.Checked && job.Error == "" {
		if next := t.checkBeforeInstall(); !job.Checked {
			return next
		}
	}
	t.wait(Wait{
		Code: WaitFirmwareWrite, Audience: Operators,
		For:  "the BMCs to write the firmware",
		Then: "activate it",
	})
	if job.leavesPowerAlone() {
		t.endTasksByVersion()
	}
	need := t.need
	need.Firmware = need.Firmware || job.Unseen
	need.DPUs = job.Update.Kind == UpdateDPUs
	seen := t.requestReading(need)
	switch {
	case job.Error != "":
	case unsent:
		return t.sendImage(target, seen)
	case seen == nil || t.Live.Steady < steadyReadings || t.componentMayBeUpdating() || !t.confirmNothingIsWritten():
	case job.RestartBMCs != 0:
		return t.beginBMCRestart(job.RestartBMCs)
	case job.leavesPowerAlone() && !t.Tasks.has(BMCTask.ours):
		return t.beginVerify()
	default:
		return t.beginColdCycle()
	}
	return keepWaiting()
}

// componentMayBeUpdating asks the inventory about work that has shown nowhere else. After a task's own
// end it is not asked, since a staged image may read Updating until it is activated.
func (t *turn) componentMayBeUpdating() bool {
	if !t.FirmwareJob.Unseen {
		return false
	}
	t.Live.NeedsActivity = true
	comparison, read := t.readVersions()
	if read && comparison.Updating {
		t.Live.HeldUpBy = "the firmware inventory still reads Updating"
	}
	return !read || comparison.Updating
}

// checkBeforeInstall sets the job's Checked once the image may be sent.
func (t *turn) checkBeforeInstall() decision {
	comparison, read := t.readVersions()
	switch err := t.errorOfRefusingTarget(); {
	case err != "":
		return fail(ReasonBMC, "the firmware could not be read", err)
	case !read || t.writingFirmware():
		t.wait(Wait{
			Code: WaitFirmwareVersions, Audience: Operators,
			For:  "the BMCs to list their firmware",
			Then: "send the image",
		})
	case comparison.Err != nil:
		return t.unsuitable(comparison.Err.Error())
	case comparison.Differing == 0 && t.FirmwareJob.Update.Rollout.Baseline != "" && !t.HasInstance() &&
		!t.FirmwareJob.begun():
		return t.endUpdate(UpdateNotNeeded, "")
	case !t.confirmNothingIsWritten():
	default:
		t.noteEarlierWork()
		t.FirmwareJob.Checked, t.FirmwareJob.Outdated, t.FirmwareJob.OfBMC = true, comparison.Differing, comparison.OfBMC
	}
	return keepWaiting()
}

func (t *turn) noteEarlierWork() {
	for target, bmc := range t.seen.BMCs {
		for _, report := range bmc.Activity {
			t.FirmwareJob.Earlier = t.FirmwareJob.Earlier.with(BMCTask{Target: spec.Target(target), URI: report.URI})
		}
	}
}

// errorOfRefusingTarget gives the error of a BMC that the update needs, and that refuses every reading.
func (t *turn) errorOfRefusingTarget() string {
	for _, target := range append(t.FirmwareJob.Update.Targets(t.Spec), spec.HostTarget) {
		if t.keepsRefusing(target) {
			return t.bmcCondition(target).Message
		}
	}
	return ""
}

func (t *turn) sendImage(target spec.Target, seen *Observed) decision {
	job := &t.FirmwareJob
	switch {
	case t.keepsRefusing(target):
		job.Error = t.bmcCondition(target).Message
		return runAgain()
	case seen == nil || !t.baselineHasAnswered():
	case t.identityDoubt() != "" && job.Started == 0:
		return t.unsuitable(t.identityDoubt())
	case t.mustListenFirst():
		return t.listenFirst()
	case t.mayLosePowerSoon() && !t.writingFirmware():
		if job.Update.Kind == UpdateDPUs {
			t.StateProgress.Sequence = t.switchOnForUpdate()
			t.StateProgress.Sequence.ThenOn = true
		}
		t.finishShutdown()
		return runAgain()
	case seen.BMCs[target].Err != nil:
		t.Live.HeldUpBy = t.Spec.TargetName(target) + ": " + seen.BMCs[target].Err.Text()
	case t.send(target, driver.StartUpdate):
		update := *job.Update
		update.ImageURI = cmp.Or(seen.ImageURI, update.ImageURI)
		t.write.Update, job.Started = &update, job.Started.With(target)
		// An earlier forget-tasks must not hide the task that this image starts.
		t.Forgotten = t.Forgotten.without(func(task BMCTask) bool { return task.Target == target && task.URI == "" })
	}
	return keepWaiting()
}

func (t *turn) updateAnswered(target spec.Target, bmcErr *driver.BMCError) {
	switch {
	case bmcErr == nil || bmcErr.Unanswered:
	case bmcErr.Harmless():
		t.FirmwareJob.Started = t.FirmwareJob.Started.Without(target)
	default:
		t.FirmwareJob.Error = t.Spec.TargetName(target) + " refused the update: " + bmcErr.Text()
	}
}

// hasSentImageTo says whether the running update has given a BMC something to write.
func (h *Host) hasSentImageTo(target spec.Target) bool {
	return h.State.updating() && slices.Contains(h.FirmwareJob.Update.Targets(h.Spec), target) &&
		(h.FirmwareJob.Started.Has(target) || h.FirmwareJob.Update.Staged)
}

func (t *turn) updateTaskEnded(target spec.Target, report driver.TaskReport) {
	job := &t.FirmwareJob
	// A BMC may go on to the next part, or restart itself, moments after a task's end.
	job.ChangedAt, t.Live.Steady = t.now, 0
	// The boot goes on from here, or begins again, and the check needs its time after that.
	job.Booted = false
	if t.State == t.updateStates().verify {
		t.extendStep(t.now.Add(t.env.StepTimeout))
	}
	if report.State == driver.TaskFailed {
		job.Error = "the update failed on " + t.Spec.TargetName(target) + ": " + report.Message
		return
	}
	job.Unseen = job.Unseen || report.State == driver.TaskMissing
	job.NeedsColdCycle = job.NeedsColdCycle || report.NeedsHostRestart
	if report.NeedsBMCRestart {
		job.RestartBMCs = job.RestartBMCs.With(target)
		// Beside the BMC's own firmware, a bundle may hold some that needs the host restarted.
		job.OfBMC = job.OfBMC || len(job.Update.Versions) == 1
	}
}

// endTasksByVersion ends a task that its BMC has lost, once the new version is seen to run.
func (t *turn) endTasksByVersion() {
	if !t.Tasks.has(BMCTask.missing) {
		return
	}
	comparison, read := t.readVersions()
	if !read {
		return
	}
	ended := func(task BMCTask) bool {
		return task.missing() && t.now.Sub(task.MissingSince) >= t.env.PowerSettleTimeout &&
			t.FirmwareJob.Outdated.Has(task.Target) && !comparison.Differing.Has(task.Target)
	}
	for _, task := range t.Tasks.List() {
		if ended(task) {
			t.taskEnded(task, driver.TaskReport{
				State: driver.TaskDone, Message: "the BMC has lost the task, and runs the new version",
			})
		}
	}
	t.Tasks = t.Tasks.without(ended)
}

// leaveTimeForUnseenWork keeps a long upload or flash from using up the wait for work that does not show.
func (t *turn) leaveTimeForUnseenWork() {
	since := t.FirmwareJob.ActivityUnreadSince
	for _, task := range t.Tasks.List() {
		if task.missing() {
			since = latest(since, task.MissingSince)
		}
	}
	t.extendStep(since.Add(t.env.unseenWorkTime() + t.env.StepTimeout/4))
}

// extendStep moves the deadline out, but gives no step more than twice its time.
func (t *turn) extendStep(needed time.Time) {
	t.StateProgress.Deadline = latest(t.StateProgress.Deadline, earliest(needed, t.StateSince.Add(2*t.env.StepTimeout)))
}

// beginBMCRestart activates firmware by a restart of its BMCs, which gets a step's time of its own.
func (t *turn) beginBMCRestart(targets spec.TargetSet) decision {
	t.BMCRestart = BMCRestart{Targets: targets}
	t.FirmwareJob.RestartBMCs, t.FirmwareJob.Restarted = 0, t.FirmwareJob.Restarted|targets
	t.StateProgress.Deadline = t.now.Add(t.env.StepTimeout)
	return runAgain()
}

func (t *turn) activateByBMCRestart() decision {
	done, stepErr := t.restartBMCs()
	switch {
	case stepErr != nil:
		return fail(stepErr.reason, "the firmware is written, and needs a restart of its BMC", stepErr.full())
	case done:
		t.FirmwareJob.ChangedAt, t.StateProgress.Deadline = t.now, t.now.Add(t.env.StepTimeout)
		return runAgain()
	}
	return keepWaiting()
}
