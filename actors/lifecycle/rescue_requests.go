package lifecycle

import (
	"cmp"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Rescue has a Ready or failed instance boot another script, until [Unrescue].
type Rescue struct {
	InstanceID string
	// Script is the site's when it is empty.
	Script Script
}

// Kind names the message.
func (Rescue) Kind() string { return "rescue" }

func (m Rescue) apply(t *turn) (err *spec.RequestError) {
	if err := t.ownInstance(m.InstanceID); err != nil {
		return err
	}
	if m.Script != "" {
		m.Script, err = ParseScript("ipxeScript", string(m.Script))
	} else if t.env.RescueScript == "" {
		err = spec.Invalid("ipxeScript", "is required, because the site has no rescue_script")
	}
	if err := cmp.Or(err, t.env.requireFormat(FormatConditions), t.refuseIfLocked()); err != nil {
		return err
	}
	switch {
	case t.Instance.Deleting:
		return errDeleting
	case t.State.rescuing():
		return wrongState("the instance is already in a rescue; end that first")
	case t.State != AssignedReady && t.State != Failed:
		return wrongState("the instance is busy (" + string(t.State) + "); only one that is Ready or Failed can be rescued")
	case t.Failure.Cause == ReprovisioningFailed:
		return errUpdateFailed
	}
	t.disarm()
	t.clearFailedReboot()
	t.setRescueScript(m.Script)
	t.Instance.AddressBeforeRescue = t.Instance.LastSeenAddress
	t.Rescue = Attempt{Number: 1, Armed: true}
	t.carryOut(t.beginAttempt(rescuePurpose{}, t.env.ProvisioningDeadline, t.mayRunTenantsOS()))
	return nil
}

// Unrescue ends a rescue, and restarts the instance as what it was.
type Unrescue struct{ InstanceID string }

// Kind names the message.
func (Unrescue) Kind() string { return "unrescue" }

func (m Unrescue) apply(t *turn) *spec.RequestError {
	if err := cmp.Or(t.ownInstance(m.InstanceID), t.refuseIfLocked()); err != nil {
		return err
	}
	if !t.State.rescuing() {
		return wrongState("the instance is " + string(t.InstanceStatus()) + ", and not in a rescue")
	}
	// The rescue system or the tenant's own may have the disks mounted. Firmware heeds no request to shut down.
	graceful := (t.Rescue.Serves > 0 || t.mayRunTenantsOS()) && !t.BootProgress.inFirmware()
	sequence := restart(cmp.Or(t.bootDeviceAtRest(), driver.BootDisk), graceful)
	if t.DesiredPower == spec.DesiredOff {
		sequence = switchOff(graceful)
	}
	state := AssignedRebooting
	if t.Failure.Cause != "" || t.Instance.Evidence == "" {
		state = AssignedLeavingRescue
	}
	t.emitForTenant(Event{Kind: EventDisarmed, Message: "the rescue has been ended"})
	t.carryOut(t.goToSequence(state, sequence))
	return nil
}

// rebootInRescue is a tenant's plain reboot, which starts the rescue script again.
func (t *turn) rebootInRescue(applyUpdates bool) *spec.RequestError {
	switch {
	case applyUpdates && t.Queue != nil:
		return wrongState("the instance is in a rescue; end that before its firmware is updated")
	case t.State == AssignedRebootingToRescue:
		return wrongState("the instance is already rebooting")
	}
	t.clearFailedReboot()
	t.Rescue.Restarts = 0
	t.carryOut(t.rebootIntoRescue(restart(driver.BootNetwork, true)))
	return nil
}
