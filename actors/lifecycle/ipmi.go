package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxBootFlagsAge is how old an IPMI override may be when the last reading before the start begins. Such a BMC may drop
// the override after a minute, and the reading and the command need the rest of that.
const maxBootFlagsAge = 15 * time.Second

const noRedfishErase = "IPMI cannot erase drives"

func (h *Host) speaksIPMI() bool { return h.Spec.BMC.Protocol() == spec.IPMI }

// bootFlagsMayBeLost says that the sequence's override has to be set again before the host is started. An IPMI BMC
// drops it with time, and with any power command, whether or not that has started the host.
func (t *turn) bootFlagsMayBeLost() bool {
	if !t.speaksIPMI() || t.StateProgress.Sequence.Boot == "" ||
		t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) {
		return false
	}
	return t.Live.BootSetAt.IsZero() || t.Live.ReadStartedAt.Sub(t.Live.BootSetAt) > maxBootFlagsAge
}

// ipmiSerialIsDue has the host identified in each reading that a cut of its power may follow, and for as long as it
// shows another serial. A poll's serial is only remembered, and wrong for another machine that has the same GUID.
func (t *turn) ipmiSerialIsDue() bool {
	known := t.Hardware.Of(spec.HostTarget)
	return t.speaksIPMI() && known.Serial != "" && (t.Live.ReadQuery.Activity || known.NewSerial != "")
}

// noteCannotErase keeps a host from tenants whose release could only fail.
func (t *turn) noteCannotErase() {
	switch {
	case !t.speaksIPMI() || t.env.ReleaseErase != EraseRedfish:
		t.clearCondition(CannotErase)
	case !t.HasRaised(CannotErase):
		message := "the site's release_erase is redfish, and " + noRedfishErase + ", so the host is kept from " +
			"tenants; set release_erase to agent or script, or give the host a Redfish address"
		t.raiseForOperator(CannotErase, message)
	}
}

// checkChangeToIPMI keeps a host on Redfish for as long as only Redfish can show how something ends.
func (t *turn) checkChangeToIPMI(next *spec.Host) *spec.RequestError {
	if change := t.passwordChange(spec.HostTarget); change.running() && !change.Replaced &&
		next.BMC.CheckIPMIPassword("", change.Password) != nil {
		return wrongState("the host's BMC is being given a password that is too long for IPMI")
	}
	if t.speaksIPMI() || next.BMC.Protocol() != spec.IPMI {
		return nil
	}
	var unfinished string
	switch update := t.FirmwareJob.Update; {
	case update != nil && update.Kind == UpdateHost || t.Queue.has(UpdateHost):
		unfinished = "an update of its firmware is pending, running or failed; let it end, withdraw it, or recover the host"
	case t.startingTask() || t.Tasks != nil || t.State == ReleasingErasingDrives || t.PendingWrite.Task != "":
		unfinished = "a BMC is at work on a task; ask again once that has ended" + unlessForgotten
	case t.passwordChange(spec.HostTarget).running():
		unfinished = "its BMC has two passwords on record; ask again once one has logged in"
	default:
		return nil
	}
	return wrongState("the host cannot change to IPMI while " + unfinished)
}
