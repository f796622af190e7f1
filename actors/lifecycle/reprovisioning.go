package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// maxInterruptions is how often something else may switch the host on during PowerDown.
	maxInterruptions = 3
	// maxColdCycles is the first cold cycle, and the one more that a mismatch gets.
	maxColdCycles = 2
	// steadyReadings is how many good readings in a row show that a BMC is back from its own update.
	steadyReadings = 3
)

// updateSteps names the states of the steps that the two workflows share.
type updateSteps struct{ first, install, poweringOff, powerDown, poweringOn, verify State }

func (t *turn) steps() updateSteps {
	if t.FirmwareJob.Update.Kind == UpdateDPUs {
		return updateSteps{
			ReprovisioningPoweringOnHost, ReprovisioningInstallDpuOs, ReprovisioningPoweringOffHost, ReprovisioningPowerDown,
			ReprovisioningWaitingForDpus, ReprovisioningVerifyFirmwareVersions,
		}
	}
	return updateSteps{
		HostReprovisioningInstallFirmware, HostReprovisioningInstallFirmware, HostReprovisioningPoweringOffHost,
		HostReprovisioningPowerDown, HostReprovisioningVerifyFirmwareVersions, HostReprovisioningVerifyFirmwareVersions,
	}
}

func (t *turn) startUpdate(update *Update, reinstall bool) {
	t.disarm()
	t.FirmwareJob = FirmwareJob{Update: update, Reinstall: reinstall}
	t.enter(t.steps().first, t.env.StepTimeout)
	if t.State == ReprovisioningPoweringOnHost {
		t.switchOnForUpdate()
	}
}

// switchOnForUpdate leaves the warm restart for after the check, since firmware may be written in this boot.
func (t *turn) switchOnForUpdate() {
	t.StateProgress.Sequence = switchOn(t.restingBoot())
	t.StateProgress.Sequence.NoWarmRestart = true
}

func (t *turn) reprovision() {
	if t.FirmwareJob.Error != "" && !t.writingFirmware() {
		t.failWorkflow(ReasonUpdate, "the firmware could not be written", t.FirmwareJob.Error)
		return
	}
	if t.Instance.Deleting && t.mayYield() {
		t.yieldToRelease()
		return
	}
	t.leaveTimeForUnseenWork()
	moves := t.moves
	if t.StateProgress.Sequence.running() {
		if _, stuck := t.runSequence(); stuck != nil {
			t.failWorkflow(stuck.reason, stuck.message, stuck.detail)
			return
		}
	}
	switch {
	case t.StateProgress.Sequence.running():
	case t.BMCRestart.running():
		t.activateByBMCRestart()
	default:
		t.runUpdateStep()
	}
	if t.moves == moves && t.awaitDeadline() {
		t.failWorkflow(ReasonDeadline, t.withProgress("the firmware update timed out in "+string(t.State)),
			cmp.Or(t.FirmwareJob.Error, t.bmcTrouble()))
	}
}

// runUpdateStep runs once the state's power sequence, if it has one, is done.
func (t *turn) runUpdateStep() {
	switch t.State {
	case ReprovisioningPoweringOnHost:
		if t.FirmwareJob.Update.Staged {
			t.beginColdCycle()
		} else {
			t.enter(ReprovisioningInstallDpuOs, t.env.StepTimeout)
		}
	case ReprovisioningInstallDpuOs, HostReprovisioningInstallFirmware:
		t.install()
	case ReprovisioningPoweringOffHost, HostReprovisioningPoweringOffHost:
		t.enter(t.steps().powerDown, t.env.StepTimeout+t.env.PowerDownWait)
		if t.seen != nil && t.seen.power() == driver.Off {
			// The reading that ended the step before is the first of the wait.
			t.Live.Streak, t.Live.SeenSince = 1, t.now
		}
	case ReprovisioningPowerDown, HostReprovisioningPowerDown:
		t.powerDown()
	case ReprovisioningWaitingForDpus:
		t.enter(ReprovisioningVerifyFirmwareVersions, t.env.StepTimeout)
	case ReprovisioningVerifyFirmwareVersions, HostReprovisioningVerifyFirmwareVersions:
		t.verify()
	case ReprovisioningRebootHost:
		t.finishUpdate()
	}
}

func (t *turn) beginColdCycle() {
	// A tenant's OS may have booted again since an earlier cycle, so each is graceful.
	graceful := t.Instance.Evidence != ""
	t.FirmwareJob.ColdCycles++
	t.FirmwareJob.Interruptions = 0
	t.FirmwareJob.Reboot, t.FirmwareJob.Booted = false, false
	t.enter(t.steps().poweringOff, t.env.StepTimeout+t.env.GracefulShutdownTimeout)
	t.StateProgress.Sequence = switchOff(graceful)
}

// powerDown holds the host Off, because new NIC firmware runs only once the card has lost power.
// The wait counts only unbroken readings of Off, so a restart of Reeve begins it again.
func (t *turn) powerDown() {
	seen := t.requestReading(Query{})
	end := t.Live.SeenSince.Add(t.env.PowerDownWait)
	switch {
	case seen != nil && seen.power() == driver.On:
		if t.FirmwareJob.Interruptions++; t.FirmwareJob.Interruptions > maxInterruptions {
			t.failWorkflow(ReasonPoweredOn, fmt.Sprintf("something else switched the host on %d times while it had to stay Off",
				t.FirmwareJob.Interruptions), "")
			return
		}
		t.emitForOperator(Event{
			Kind: EventPowerDrift, Message: "something else switched the host on; forcing it off, and starting the wait again",
		})
		t.StateProgress.Sequence, t.StateProgress.Deadline = switchOff(false),
			t.now.Add(t.env.StepTimeout+t.env.PowerDownWait)
		t.moves++
	case t.Live.Seen != driver.Off || t.Live.Streak == 0:
		t.wait(time.Time{}, "a reading of Off to start the power-down wait", "hold the host Off")
	case seen == nil || t.now.Before(end):
		if !t.now.Before(end) && t.Live.Reading == 0 {
			t.Live.Eager = true
		}
		t.wait(end, "the host to stay Off for the whole power-down wait", "switch it on")
	default:
		t.enter(t.steps().poweringOn, t.env.StepTimeout)
		t.switchOnForUpdate()
	}
}

func (t *turn) finishUpdate() {
	job := t.FirmwareJob
	t.emitForTenant(Event{
		Kind: EventUpdateFinished, Message: "the firmware is up to date", Detail: job.Update.describe(),
		Rollout: job.Update.Rollout,
	})
	t.FirmwareJob = FirmwareJob{}
	// New firmware may offer what the old did not.
	t.refresh(t.Spec.AllTargets())
	switch {
	case t.HasInstance() && t.startQueuedUpdate(job.Reinstall):
		t.FirmwareJob.Reboot = job.Reboot
	case job.Reinstall:
		t.arm()
	case job.Reboot && t.Instance.Evidence != "" && !t.Instance.Deleting:
		t.beginReboot()
	default:
		t.finishWorkflow()
	}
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
func (t *turn) yieldToRelease() {
	update := *t.FirmwareJob.Update
	if t.FirmwareJob.Started != 0 || update.Staged {
		unsent := slices.ContainsFunc(update.Targets(t.Spec), func(target spec.Target) bool {
			return !t.FirmwareJob.Started.Has(target)
		})
		update.Staged = update.Staged || !unsent && t.FirmwareJob.Unsure == 0
		update.Begun, update.Slot = true, update.Rollout.Baseline != ""
	}
	t.setQueue(slices.Insert(slices.Clone(t.Queue.List()), 0, &update))
	t.FirmwareJob = FirmwareJob{}
	t.beginRelease()
}
