package lifecycle

import (
	"cmp"
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// stepDPUs waits for the DPUs. A host that booted before them did so without a network.
func (t *turn) stepDPUs() *stepError {
	sequence := &t.StateProgress.Sequence
	seen := t.requestReading(Query{DPUs: len(t.Spec.DPUs) > 0})
	switch {
	case seen == nil:
	case seen.power() == driver.Off:
		sequence.Spent++
		sequence.goTo(stepBoot)
		return nil
	case !t.dpusReady(seen):
		sequence.DPUWasDown = true
	case seen.power() != driver.On:
	case sequence.DPUWasDown && !sequence.NoWarmRestart:
		sequence.goTo(stepWarmBoot)
		return nil
	default:
		if t.State == HostReprovisioningVerifyFirmwareVersions {
			t.FirmwareJob.BootedWithoutDPUs = sequence.DPUWasDown
		}
		sequence.goTo(stepDone)
		return nil
	}
	for target := spec.Target(1); target < t.Spec.Targets(); target++ {
		if t.keepsRefusing(target) {
			return &stepError{ReasonDPU, "the BMC of one of the host's DPUs cannot be used", t.bmcCondition(target).Message}
		}
	}
	if sequence.DPUsSince.IsZero() {
		sequence.DPUsSince = t.now
	}
	limit := latest(sequence.DPUsSince, t.Live.ListeningSince).Add(t.env.StepTimeout)
	if !t.now.Before(limit) {
		return &stepError{
			ReasonDPU, fmt.Sprintf("the host's DPUs did not come up within %s", t.env.StepTimeout), t.Live.HeldUpBy,
		}
	}
	t.wait(Wait{
		Code: WaitDPUs, Audience: Everyone, Until: limit,
		For:  "the DPUs to come up",
		Then: "give up and say which did not",
	})
	return nil
}

func (t *turn) dpusReady(seen *Observed) bool {
	for i, bmc := range seen.BMCs[1:] {
		target := spec.Target(i + 1)
		name := t.Spec.TargetName(target)
		switch {
		case bmc.Err != nil:
			t.Live.HeldUpBy = name + ": " + bmc.Err.Text()
		case bmc.Power == driver.On && (bmc.Progress == driver.ProgressRunning || bmc.Progress == driver.ProgressUnreported):
			continue
		case t.updatesWithoutOS(target, bmc.Reading):
			continue
		case bmc.OtherPower == driver.PowerPaused:
			t.Live.HeldUpBy = name + " reads Paused, as a DPU without an OS does; give it one with reeve host reprovision"
		case bmc.Power != driver.On:
			t.Live.HeldUpBy = name + " is not On, but " + cmp.Or(otherPower(bmc.Reading), string(bmc.Power))
		default:
			t.Live.HeldUpBy = name + " has not booted its OS"
		}
		return false
	}
	t.Live.HeldUpBy = ""
	return true
}

// updatesWithoutOS lets an update go ahead, after a while, on a DPU whose OS does not boot: a new
// image is the cure for that. One that had no OS before the update need not have one after it.
func (t *turn) updatesWithoutOS(target spec.Target, reading driver.Reading) bool {
	since, timeout := t.StateProgress.Sequence.DPUsSince, t.env.StepTimeout/4
	paused := reading.OtherPower == driver.PowerPaused
	switch {
	case since.IsZero():
		return false
	case t.State == ReprovisioningWaitingForDpus:
		return paused && t.FirmwareJob.WithoutOS.Has(target) && t.now.Sub(since) >= timeout
	case t.State != ReprovisioningPoweringOnHost:
		return false
	case paused && t.now.Sub(since) >= min(timeout, t.env.PowerSettleTimeout):
		t.FirmwareJob.WithoutOS = t.FirmwareJob.WithoutOS.With(target)
		return true
	}
	return t.now.Sub(since) >= timeout
}
