package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// quietWindowEnd is when the current silence will have lasted long enough. There is no such time
// unless the last serve is valid, and neither a boot override nor the registration could explain the silence.
func (t *turn) quietWindowEnd() (time.Time, bool) {
	attempt := t.RunningAttempt()
	if !t.serving() || attempt.Completion != CompletionQuiet || !attempt.ServeValid || t.Override != nil ||
		t.cannotHearMachine() || attempt.awaitsAgent() {
		return time.Time{}, false
	}
	// An installer that tells its progress has not finished.
	start := latest(attempt.QuietSince, t.Live.CameOnAt, t.Live.Report.heardAt(), t.listeningSince())
	return start.Add(t.env.QuietWindow), true
}

// quietWindowProves says whether the window has passed and a reading taken after it shows the host
// On and out of firmware setup.
func (t *turn) quietWindowProves(seen *Observed) bool {
	end, running := t.quietWindowEnd()
	if !running {
		return false
	}
	if t.now.Before(end) {
		t.wait(Wait{
			Code: WaitQuietWindow, Audience: Everyone, Until: end,
			For:  "the quiet window to pass with no boot request",
			Then: "read the BMC, and call the instance Ready if the host is On",
		})
		return false
	}
	if t.Live.ReadStartedAt.Before(end) {
		t.forgetReadings()
		return false
	}
	t.wait(Wait{
		Code: WaitPowerState, Audience: Everyone,
		For:  "a reading that shows the host On and out of firmware setup",
		Then: "call the instance Ready",
	})
	return seen != nil && seen.power() == driver.On && seen.BMCs[spec.HostTarget].Progress != driver.ProgressSetup
}

// awaitsQuietWindowReading postpones the deadline for the one reading that ends a quiet window,
// if the window has passed in time.
func (t *turn) awaitsQuietWindowReading() bool {
	end, running := t.quietWindowEnd()
	if !running || end.After(t.StateProgress.Deadline) || !t.deadlineHasPassed() {
		return false
	}
	limit := t.StateProgress.Deadline.Add(2 * t.env.BMCTimeout)
	t.wakeAt(limit)
	hasReading := !t.Live.ReadStartedAt.Before(end) && t.Live.Reading == 0
	return !hasReading && t.now.Before(limit)
}
