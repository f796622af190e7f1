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
	case AssignedWaitingForRebootToReady, AssignedRebooting, PowerCycling, ReleasingRebootingToErase:
		budget = switchOff + switchOn
	case AssignedWaitingForProvisioningComplete:
		budget = cmp.Or(h.Instance.Spec.Deadline, s.ProvisioningDeadline) * 3 / 4
	case ReleasingErasing, ReleasingErasingDrives:
		budget = s.ProvisioningDeadline * 3 / 4
	case ReprovisioningInstallDpuOs, HostReprovisioningInstallFirmware:
		budget = s.StepTimeout * 3 / 4
	case ReprovisioningPoweringOffHost, HostReprovisioningPoweringOffHost, ReleasingPoweringOff,
		ReleasingPoweringOffAfterErase:
		budget = switchOff
	case ReprovisioningPowerDown, HostReprovisioningPowerDown:
		budget = s.PowerDownWait + command
	case ReprovisioningPoweringOnHost, ReprovisioningWaitingForDpus, ReprovisioningRebootHost,
		ReprovisioningVerifyFirmwareVersions, HostReprovisioningVerifyFirmwareVersions:
		budget = switchOn + command
	}
	if h.State.updating() && (h.Tasks != nil || h.FirmwareJob.ChangedAt.After(h.StateSince)) {
		// Firmware that was scheduled is written in a later step, which then needs as long as the install.
		budget = max(budget, s.StepTimeout*3/4)
	}
	return h.StateSince.Add(budget)
}
