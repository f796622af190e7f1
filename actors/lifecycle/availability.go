package lifecycle

import (
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Availability says whether a host can be allocated, or the first reason why not.
type Availability string

// The availabilities.
const (
	Free             Availability = "free"
	InUse            Availability = "in-use"
	Unregistered     Availability = "registering"
	BeingCleaned     Availability = "being-cleaned"
	Broken           Availability = "failed"
	Busy             Availability = "busy"
	Locked           Availability = "locked"
	InMaintenance    Availability = "maintenance"
	Overridden       Availability = "boot-override"
	Unreachable      Availability = "unreachable"
	PowerUnavailable Availability = "no-power-control"
	// Blocked is any other blocking condition.
	Blocked Availability = "blocked"
)

// Availability leaves out whose data is on the disks, which depends on who asks.
func (h *Host) Availability() Availability {
	switch byWorkflow := h.workflow().availability; {
	case h.Instance.Deleting:
		return BeingCleaned
	case h.HasInstance():
		return InUse
	case h.Lock != nil:
		return Locked
	case byWorkflow != Free:
		return byWorkflow
	case h.Queue != nil || h.Tasks != nil || h.startingTask() || h.BMCRestart.running():
		return Busy
	case h.Maintenance:
		return InMaintenance
	case h.Override != nil:
		return Overridden
	case h.bmcIsUnusable():
		return Unreachable
	case h.Hardware.Of(spec.HostTarget).Lacks(driver.CanSwitchPower):
		return PowerUnavailable
	case slices.ContainsFunc(h.hardwareConditions(), Condition.Blocking) || h.HasRaised(HardwareLost) ||
		h.HasRaised(MACTaken) || h.HasRaised(CannotErase):
		return Blocked
	}
	return Free
}

// whyOperatorMayNotRent is empty if nothing but maintenance or a blocking condition keeps the host from an order. That
// leaves out a host that cannot be started or heard, and one whose restart may be that of somebody else's machine.
func (h *Host) whyOperatorMayNotRent() string {
	switch availability := h.Availability(); {
	case availability == Free:
		return ""
	case availability != Blocked && availability != Unreachable && availability != InMaintenance:
		return string(availability)
	case h.mayBeSomebodysServer():
		return h.somebodysServerMessage()
	case h.Override != nil:
		return string(Overridden)
	case h.hostBMCError() != "":
		return string(Unreachable)
	case h.Hardware.Of(spec.HostTarget).Lacks(driver.CanSwitchPower):
		return string(PowerUnavailable)
	case h.isDuplicate():
		return string(Blocked)
	case len(h.Spec.MACs) == 0:
		return h.noMACsMessage()
	}
	return ""
}
