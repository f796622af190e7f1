package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// awaitDriveList says whether this turn's reading has a list of drives that an erase may rely on. Many drives
// show only once the host has been through POST, so the host is started, and waits in iPXE.
func (t *turn) awaitDriveList() (next decision, listed bool) {
	erase := &t.Erase
	// A BMC may fail to list the drives of a host that is Off.
	seen := t.requestReading(Query{Drives: !erase.ListedSince.IsZero(), DrivesIfListed: t.erasesWhileOff()})
	switch {
	case seen != nil && t.mayLosePowerSoon() && t.Tasks == nil:
		t.finishShutdown()
		return runAgain(), false
	case seen == nil || seen.power() == driver.PowerUnknown:
	case seen.power() == driver.Off && t.erasesWhileOff() && len(t.knownDrivesNotIn(seen.Drives)) == 0:
		return keepWaiting(), true
	case seen.power() == driver.Off:
		return t.startForErase(), false
	case !erase.ListedSince.IsZero():
		return keepWaiting(), !t.Stale.Has(spec.HostTarget)
	case t.postHasEnded():
		// Many BMCs show the host's MACs only now, and those tell whose drives these are.
		erase.ListedSince, t.Stale = t.now, t.Stale.With(spec.HostTarget)
		t.forgetReadings()
		return runAgain(), false
	}
	return keepWaiting(), false
}

// erasesWhileOff spares a host without a boot override a start, which might boot the OS that is to be erased.
func (h *Host) erasesWhileOff() bool {
	return h.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) && h.Drives.complete()
}

func (t *turn) startForErase() decision {
	erase := &t.Erase
	if erase.Starts > maxRestarts {
		erase.Error = fmt.Sprintf("the host went off %d times before its drives were listed", erase.Starts)
		return keepWaiting()
	}
	erase.Starts++
	t.StateProgress.Sequence = switchOn(driver.BootNetwork)
	return runAgain()
}

// watchForNewPOST forgets the end of a POST when a reading shows that the host has been started again.
func (t *turn) watchForNewPOST(reading driver.Reading) {
	if reading.Power == driver.Off || reading.Progress == driver.ProgressPOST && t.Live.ProgressSince.Equal(t.now) {
		t.Erase.forgetBoot()
	}
}

// askedBeforeErase hears a boot request, which comes only after POST.
func (t *turn) askedBeforeErase() {
	switch {
	case t.env.Paused:
		t.expectNewPOST()
	case !t.restartIsComing():
		t.Erase.AskedAt = cmp.Or(t.Erase.AskedAt, t.now)
	}
}

// expectNewPOST is for a machine that no longer waits in iPXE, and may restart at any time.
func (t *turn) expectNewPOST() {
	if t.State == ReleasingErasingDrives {
		t.Erase.forgetBoot()
		t.Live.ProgressSince = t.now
	}
}

// postHasEnded goes by a boot request, or else by the BMC's word. With neither, it waits as long as a boot may take.
func (t *turn) postHasEnded() bool {
	erase := &t.Erase
	timeout := min(t.env.BootTimeout, t.env.ProvisioningDeadline/2)
	unsteered := t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot)
	var until time.Time
	switch stage := t.BootProgress.Stage; {
	case !erase.AskedAt.IsZero():
		until = erase.AskedAt.Add(t.env.steadyTime())
	case stage.PastPOST() && !unsteered:
		until = t.Live.ProgressSince.Add(t.env.steadyTime())
	case stage == driver.ProgressPOST:
		until = t.StateProgress.Deadline.Add(t.env.steadyTime())
	case !t.progressHasLasted(timeout):
		until = t.Live.ProgressSince.Add(timeout)
	case unsteered:
		erase.Error = "the host has no boot override and did not ask what to boot, so it may be running the old OS; " +
			"put the network first in its boot order, or clean the host and mark it clean"
		return false
	case t.HasRaised(ForeignBootSource):
		erase.Error = "the host may be running the old OS, or restarting: " + t.raised(ForeignBootSource).Message
		return false
	default:
		erase.POSTUnseen = true
	}
	t.wait(Wait{
		Code: WaitPOST, Audience: Operators, Until: until,
		For:  "the host to finish POST, before which its BMC may not list every drive",
		Then: "list the drives",
	})
	return !t.now.Before(until)
}
