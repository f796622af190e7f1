package lifecycle

import (
	"cmp"
	"time"
)

// registrationBudget is how long a BMC that can be reached may need to be identified.
const registrationBudget = 10 * time.Minute

// OverdueAt is when the host will have been in its state for longer than a healthy one is. That
// is well before its deadline, so that an operator can hear of a stuck host before it fails. It is
// zero in the states in which a host may stay for good.
func (h *Host) OverdueAt(s *Settings) time.Time {
	command := s.PowerSettleTimeout + s.BMCTimeout
	switchOff := s.GracefulShutdownTimeout + command
	switchOn := 2 * command
	if len(h.Spec.DPUs) > 0 {
		switchOn += s.StepTimeout / 2
	}
	var budget time.Duration
	switch h.State {
	case Ready, AssignedReady, Failed:
		return time.Time{}
	case Registering:
		budget = registrationBudget
	case WaitingForReboot, Rebooting, PowerCycling, RebootingToWipe:
		budget = switchOff + switchOn
	case WaitingForProvisioning:
		budget = cmp.Or(h.Instance.Order.Deadline, s.ProvisioningDeadline) * 3 / 4
	case Wiping, ErasingDrives:
		budget = s.ProvisioningDeadline * 3 / 4
	case DPUInstall, HostInstall:
		budget = s.StepTimeout * 3 / 4
	case DPUPoweringOff, HostPoweringOff, ReleasePoweringOff, ReleaseFinishing:
		budget = switchOff
	case DPUPowerDown, HostPowerDown:
		budget = s.PowerDownWait + command
	case DPUPoweringOn, DPUWaiting, DPURebootHost, DPUVerify, HostVerify:
		budget = switchOn + command
	}
	if h.State.updating() && (h.Tasks != nil || h.Job.ChangedAt.After(h.StateSince)) {
		// Firmware that was scheduled is written in a later step, which then needs as long as the install.
		budget = max(budget, s.StepTimeout*3/4)
	}
	return h.StateSince.Add(budget)
}
