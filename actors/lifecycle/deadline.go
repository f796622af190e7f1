package lifecycle

import (
	"cmp"
	"time"
)

// A state's deadline has a clock of its own, which stands still during a pause, a lock, an operator's restart of a BMC
// and the wait for an upgrade. When it runs again, the deadline moves by the time that it has stood still.

// deadlineHasPassed goes by that clock, so a message that comes during a hold is judged as of the hold's start.
func (t *turn) deadlineHasPassed() bool {
	return !cmp.Or(t.StateProgress.HeldAt, t.now).Before(t.StateProgress.Deadline)
}

// awaitDeadline says whether the deadline has passed, and wakes the host for it otherwise. It is for handlers, which
// do not run during a hold.
func (t *turn) awaitDeadline() bool {
	if t.deadlineHasPassed() {
		return true
	}
	t.wait(Wait{
		Code: WaitDeadline, Audience: Everyone, Until: t.StateProgress.Deadline,
		For:  "this to finish before its deadline",
		Then: "give up and say why",
	})
	return false
}

func (t *turn) stopClock() {
	if progress := &t.StateProgress; !progress.Deadline.IsZero() && progress.HeldAt.IsZero() {
		progress.HeldAt = t.now
	}
}

// resumeClock gives back the time that a hold took. It runs before any message is judged, because
// a request may overtake the tick that announces the end of a pause.
func (t *turn) resumeClock() {
	progress := &t.StateProgress
	if progress.HeldAt.IsZero() || t.held() || t.BMCRestart.ByOperator {
		return
	}
	progress.Deadline = progress.Deadline.Add(t.now.Sub(progress.HeldAt))
	progress.HeldAt, progress.Sequence.DPUsSince = time.Time{}, time.Time{}
	t.Live.ListeningSince = t.now
	t.forgetReadings()
}
