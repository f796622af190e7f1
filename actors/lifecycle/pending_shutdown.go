package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
)

// A graceful shutdown is pending from when the BMC may have taken it until the host is seen Off. No time ends it,
// since an OS may take any time to stop.

func (t *turn) noteShutdown(command driver.Command) {
	if command == driver.GracefulOff {
		t.ShutdownAt = t.now
	}
}

func (t *turn) watchShutdown(power driver.PowerState) {
	switch {
	case power == driver.Off:
		t.ShutdownAt = time.Time{}
	case !t.shutdownIsPending():
		// The host has been Off since, and a command that is still in flight may land on this boot.
		t.noteShutdown(t.PendingWrite.Command)
	}
}

func (s *Status) shutdownIsPending() bool { return !s.ShutdownAt.IsZero() }

// shutdownIsExpected says that the OS still has time for the pending shutdown.
func (t *turn) shutdownIsExpected() bool {
	return t.shutdownIsPending() && t.now.Before(t.ShutdownAt.Add(t.env.GracefulShutdownTimeout))
}

// finishShutdown has the state's sequence see the host Off, so that the shutdown cannot land in what follows.
// An OS that ignored it long ago is asked again before it is forced.
func (t *turn) finishShutdown() {
	progress := &t.StateProgress
	sequence := &progress.Sequence
	sequence.goTo(stepOff)
	sequence.Graceful, sequence.GracefulSent, sequence.GracefulSince = true, false, time.Time{}
	if t.shutdownIsExpected() {
		sequence.GracefulSent, sequence.GracefulSince = true, t.ShutdownAt
	}
	progress.Deadline = progress.Deadline.Add(t.env.GracefulShutdownTimeout)
}

// mayLosePowerSoon says that a shutdown is under way, whoever began it.
func (t *turn) mayLosePowerSoon() bool {
	return t.shutdownIsPending() || t.Live.OtherPower == driver.PoweringOff
}
