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
	case slices.ContainsFunc(h.hardwareConditions(), Condition.Blocking):
		return Blocked
	}
	return Free
}

// operatorMayRent says that nothing but a blocking condition keeps the host from an order. That leaves out a host
// that cannot be started at all, and one whose restart would be that of another host's machine.
func (h *Host) operatorMayRent() bool {
	availability := h.Availability()
	return (availability == Blocked || availability == Unreachable) && h.hostBMCError() == "" &&
		!h.Hardware.Of(spec.HostTarget).Lacks(driver.CanSwitchPower) && !h.isDuplicate()
}
