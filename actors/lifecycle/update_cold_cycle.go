package lifecycle

import (
	"fmt"

	"example.com/reeve/actors/driver"
)

const (
	// maxInterruptions is how often something else may switch the host on during PowerDown.
	maxInterruptions = 3
	// maxColdCycles is the first cold cycle, and the one more that a mismatch gets.
	maxColdCycles = 2
)

func (t *turn) beginColdCycle() decision {
	// An OS may have booted again since an earlier cycle, so each is graceful.
	graceful := t.updateMayMeetOS()
	t.FirmwareJob.ColdCycles++
	t.FirmwareJob.Interruptions = 0
	t.FirmwareJob.Reboot = false
	limit := t.env.StepTimeout + t.env.GracefulShutdownTimeout
	return goTo(t.updateStates().poweringOff).within(limit).running(switchOff(graceful))
}

func (t *turn) beginPowerDown() decision {
	return goTo(t.updateStates().powerDown).within(t.env.StepTimeout + t.env.PowerDownWait).then(func() {
		if t.seen != nil && t.seen.power() == driver.Off {
			// The reading that ended the step before is the first of the wait.
			t.Live.Streak, t.Live.SeenSince = 1, t.now
		}
	})
}

// powerDown holds the host Off, because new NIC firmware runs only once the card has lost power.
// The wait counts only unbroken readings of Off, so a restart of Reeve begins it again.
func (t *turn) powerDown() decision {
	seen := t.requestReading(Query{})
	end := t.Live.SeenSince.Add(t.env.PowerDownWait)
	switch {
	case seen != nil && seen.power() == driver.On:
		if t.FirmwareJob.Interruptions++; t.FirmwareJob.Interruptions > maxInterruptions {
			return fail(ReasonPoweredOn, fmt.Sprintf("something else switched the host on %d times while it had to stay Off",
				t.FirmwareJob.Interruptions), "")
		}
		t.emitForOperator(Event{
			Kind: EventPowerDrift, Message: "something else switched the host on; forcing it off, and starting the wait again",
		})
		t.StateProgress.Sequence = switchOff(false)
		t.StateProgress.Deadline = t.now.Add(t.env.StepTimeout + t.env.PowerDownWait)
		return runAgain()
	case t.Live.Seen != driver.Off || t.Live.Streak == 0:
		t.wait(Wait{
			Code: WaitPowerState, Audience: Everyone,
			For:  "a reading of Off to start the power-down wait",
			Then: "hold the host Off",
		})
	case seen == nil || t.now.Before(end):
		if !t.now.Before(end) && t.Live.Reading == 0 {
			t.Live.Eager = true
		}
		t.wait(Wait{
			Code: WaitPowerDown, Audience: Everyone, Until: end,
			For:  "the host to stay Off for the whole power-down wait",
			Then: "switch it on",
		})
	default:
		t.FirmwareJob.Booted = false
		return goTo(t.updateStates().poweringOn).within(t.env.StepTimeout).running(t.switchOnForUpdate())
	}
	return keepWaiting()
}
