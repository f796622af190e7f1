package lifecycle

import "time"

// timeBudget is how long a healthy host stays in a state.
type timeBudget func(*Host, *Settings) time.Duration

// OverdueAt is when the host will have been in its state for longer than a healthy one is. That
// is well before its deadline, so that an operator can hear of a stuck host before it fails. It is
// zero in the states in which a host may stay for good, and under a lock.
func (h *Host) OverdueAt(s *Settings) time.Time {
	budget := h.State.row().budget
	if budget == nil || h.Lock != nil {
		return time.Time{}
	}
	overdue, deadline, began := h.StateSince.Add(budget(h, s)), h.StateProgress.Deadline, h.StateSince
	switch attempt := h.RunningAttempt(); {
	case deadline.IsZero(), attempt == nil && overdue.Before(deadline):
		return overdue
	case attempt != nil && attempt.Progress.Phase == PhaseErasing && attempt.bootsAgent():
		// Its deadline moves for as long as it advances.
		return deadline.Add(mostOf(s.ProvisioningDeadline) - s.ProvisioningDeadline)
	case attempt != nil:
		// An attempt's states share one deadline, however late each is entered.
		began = attempt.ArmedAt
	}
	return earliest(overdue, began.Add(mostOf(deadline.Sub(began))))
}

func timeForCommand(s *Settings) time.Duration { return s.PowerSettleTimeout + s.BMCTimeout }

func timeToSwitchOff(_ *Host, s *Settings) time.Duration {
	return s.GracefulShutdownTimeout + timeForCommand(s)
}

// timeToSwitchOn covers the boot override, the power-on, and the DPUs' own boot.
func timeToSwitchOn(h *Host, s *Settings) time.Duration {
	if len(h.Spec.DPUs) > 0 {
		return 2*timeForCommand(s) + s.StepTimeout/2
	}
	return 2 * timeForCommand(s)
}

func timeToRestart(h *Host, s *Settings) time.Duration {
	return timeToSwitchOff(h, s) + timeToSwitchOn(h, s)
}

// mostOf is the budget of a state that may rightly take long: it ends in time to warn before the deadline.
func mostOf(deadline time.Duration) time.Duration { return deadline * 3 / 4 }
