package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const bootUnseen = "nothing showed whether the host gets through its firmware"

// bootDuringUpdate holds a machine in iPXE, and notes that it is through its firmware.
func bootDuringUpdate() bootRule {
	return bootLater().noting(func(t *turn) { t.FirmwareJob.Booted, t.BootsFromNetwork = true, true })
}

// expectsBootRequest says that a roll-out sends the host to a network from which it has been heard before.
func (h *Host) expectsBootRequest() bool { return h.BootsFromNetwork && h.rolloutMaySendToNetwork() }

func (h *Host) rolloutMaySendToNetwork() bool {
	return h.FirmwareJob.Update.Rollout.Baseline != "" && !h.HasInstance() && !h.Maintenance &&
		!h.Spec.UnmanagedNetwork && !h.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot)
}

// mustListenFirst is true of a canary that nothing has ever shown to boot. Its silence afterwards would mean nothing.
func (t *turn) mustListenFirst() bool {
	job := &t.FirmwareJob
	return job.Update.Canary && !job.begun() && !job.Unheard && !job.OfBMC && job.WithoutOS == 0 &&
		!t.BootsFromNetwork && t.rolloutMaySendToNetwork() &&
		t.seen.BMCs[spec.HostTarget].Progress == driver.ProgressUnreported
}

// listenFirst starts a canary into the network on its old firmware. One that asks what to boot must do so again.
func (t *turn) listenFirst() decision {
	job := &t.FirmwareJob
	timeout := min(t.env.BootTimeout, t.env.StepTimeout/2)
	switch {
	case !job.StartedToListen:
		job.StartedToListen, t.StateProgress.Sequence = true, restart(driver.BootNetwork, t.updateMayMeetOS())
		t.StateProgress.Deadline = t.now.Add(t.sequenceBudget(t.StateProgress.Sequence) + timeout + t.env.StepTimeout)
		return runAgain()
	case t.seen.power() == driver.Off || t.progressHasLasted(timeout):
		job.Unheard = true
		return runAgain()
	}
	t.wait(Wait{
		Code: WaitBootRequest, Audience: Operators, Until: t.Live.ProgressSince.Add(timeout),
		For:  "the canary to ask what to boot, on its old firmware",
		Then: "send the image",
	})
	return keepWaiting()
}

func (h *Host) bootDeviceForUpdate() driver.Command {
	if h.expectsBootRequest() {
		return driver.BootNetwork
	}
	return h.bootDeviceAtRest()
}

// confirmBoot ends an update whose versions run, once the host has been seen to get through its new firmware.
func (t *turn) confirmBoot() decision {
	job := &t.FirmwareJob
	if job.ColdCycles == 0 || job.Booted {
		return t.endUpdate(UpdateInstalled, "")
	}
	seen := t.requestReading(Query{})
	stage, expected := t.BootProgress.Stage, t.expectsBootRequest()
	timeout := t.env.StepTimeout / 2
	switch {
	case seen == nil:
	case seen.power() == driver.Off:
		return t.bootAgain()
	case stage.InOS():
		if t.progressHasLasted(t.env.steadyTime()) {
			return t.endUpdate(UpdateInstalled, "")
		}
	case stage == driver.ProgressPOST:
		// It may take all of the step's time.
	case stage == driver.ProgressSetup:
		if t.progressHasLasted(timeout) {
			return t.failToBoot()
		}
	case expected, job.ShowsProgress && stage == driver.ProgressNone:
		if t.progressHasLasted(timeout) {
			return t.bootAgain()
		}
	case stage == driver.ProgressHardwareReady:
		// Firmware passes this stage on its way into its setup, too.
		if t.progressHasLasted(min(t.env.PowerSettleTimeout, timeout)) {
			return t.endUpdate(UpdateInstalled, "")
		}
	case t.progressHasLasted(t.timeForProgressToShow(stage)):
		return t.endUpdate(UpdateInstalled, bootUnseen)
	}
	t.wait(Wait{
		Code: WaitFirmwareBoot, Audience: Everyone,
		For:  "the host to get through its new firmware",
		Then: "call it updated",
	})
	return keepWaiting()
}

// timeForProgressToShow is how long a BMC that tells nothing of use may yet begin to.
func (t *turn) timeForProgressToShow(stage driver.BootProgress) time.Duration {
	switch {
	case stage == driver.ProgressNone:
		return t.env.StepTimeout / 2
	case stage == driver.ProgressUnreported && !t.FirmwareJob.ShowsProgress:
		return 0
	}
	return min(t.env.PowerSettleTimeout, t.env.StepTimeout/2)
}

// bootAgain gives the host one more start, since Reeve may have been away when it asked.
func (t *turn) bootAgain() decision {
	job := &t.FirmwareJob
	if job.BootRepeated {
		return t.failToBoot()
	}
	job.BootRepeated = true
	t.emitForOperator(Event{
		Kind: EventRestarted, Message: "the host has not come through its firmware; starting it again",
	})
	t.StateProgress.Sequence = restart(t.bootDeviceForUpdate(), t.updateMayMeetOS())
	t.StateProgress.Deadline = t.now.Add(t.env.StepTimeout + t.env.GracefulShutdownTimeout)
	return runAgain()
}

func (t *turn) failToBoot() decision {
	return fail(ReasonNeverBooted, t.withProgress("the new firmware is installed, but the host does not get through it"),
		t.progressDetail())
}

// postMayWriteUntil is when a host that has shown nothing since its cold cycle is no longer taken to be writing
// firmware in POST. It is zero where there is no such doubt.
func (t *turn) postMayWriteUntil() time.Time {
	job := &t.FirmwareJob
	if t.State != HostReprovisioningVerifyFirmwareVersions || job.Verified || job.leavesPowerAlone() || job.Booted ||
		t.BootProgress.Stage.InOS() || t.Power == driver.Off && t.PendingWrite.ID == 0 {
		return time.Time{}
	}
	since := latest(t.StateSince, job.CameOnAt, job.ChangedAt)
	if t.PendingWrite.Command == driver.PowerOn {
		// However long the command has taken, its POST is yet to come.
		since = latest(since, t.PendingWrite.Until)
	}
	return since.Add(t.env.StepTimeout / 2)
}
