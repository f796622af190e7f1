package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
)

// heldUpBy is the most recent reason that a workflow has for not getting on.
func (h *Host) heldUpBy() string {
	var unsettled string
	if h.Live.Seen == driver.PowerUnknown {
		unsettled = "the BMC shows the power as " + cmp.Or(string(h.Live.OtherPower), "neither On nor Off")
	}
	return cmp.Or(h.hostBMCError(), h.heldUpByTask(), h.StateProgress.Sequence.LastError, h.BMCRestart.Delay,
		h.Live.HeldUpBy, unsettled, h.progressDetail())
}

// sequenceBudget bounds a sequence that no other deadline covers.
func (t *turn) sequenceBudget(sequence PowerSequence) time.Duration {
	// Any sequence may meet a shutdown that somebody else has begun.
	budget := t.env.commandBudget() + t.env.GracefulShutdownTimeout
	if sequence.ThenOn || sequence.Step != stepOff {
		budget += t.env.commandBudget()
		if len(t.Spec.DPUs) > 0 {
			budget += t.env.StepTimeout + t.env.commandBudget()
		}
	}
	return budget
}

// goToSequence moves to a state that is one power sequence long.
func (t *turn) goToSequence(state State, sequence PowerSequence) decision {
	return goTo(state).within(t.sequenceBudget(sequence)).running(sequence)
}

// runInTime runs a sequence against the state's deadline.
func (t *turn) runInTime() (done bool, stepErr *stepError) {
	done, stepErr = t.runSequence()
	switch {
	case done || stepErr != nil:
	case t.Holder() != HolderPowerManager && t.bmcStaysUnreachable():
		stepErr = &stepError{ReasonBMC, "the host's BMC does not answer", t.heldUpBy()}
	case t.awaitDeadline():
		stepErr = &stepError{ReasonDeadline, "the host's power could not be switched in time", t.heldUpBy()}
	}
	return done, stepErr
}

// bmcStaysUnreachable ends a sequence early when the BMC has long been unreadable, since the deadline allows for
// commands that cannot even be sent. A BMC that is only restarting is back well before this.
func (t *turn) bmcStaysUnreachable() bool {
	tries := t.env.PowerMaxAttempts
	away := t.now.Sub(latest(t.Live.UnreadSince, t.StateSince))
	return t.Live.ReadErrors >= tries && away >= time.Duration(tries)*t.env.PowerSettleTimeout
}
