package lifecycle

import (
	"cmp"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxDiskTries is how often Reeve tries to take back a network override that it has left on a BMC.
const maxDiskTries = 10

// BootDevice is what Reeve's boot overrides have left on the host's BMC.
type BootDevice struct {
	// Network is set while the BMC may hold a network override that no boot of Reeve's will use up.
	Network overrideSpan `json:"network,omitzero"`
	// Tries counts the commands to point such an override at the disk, the last of them at TriedAt.
	Tries   int       `json:"tries,omitzero"`
	TriedAt time.Time `json:"triedAt,omitzero"`
	// Mode is the boot mode from before an override that is not confirmed yet, and may have changed it.
	Mode driver.BootMode `json:"mode,omitzero"`
}

type overrideSpan string

const (
	nextBoot  overrideSpan = "once"
	everyBoot overrideSpan = "continuous"
)

// rememberBootMode gives the mode that the host must have after an override.
func (t *turn) rememberBootMode() driver.BootMode {
	shown := spec.Printable(string(t.seen.BMCs[spec.HostTarget].BootMode), maxBMCWordBytes)
	t.BootDevice.Mode = cmp.Or(t.BootDevice.Mode, driver.BootMode(shown))
	return t.BootDevice.Mode
}

func (t *turn) bootDeviceAnswered(command driver.Command, result Written) {
	device := &t.BootDevice
	switch {
	case result.Err != nil:
		if command == driver.BootNetwork && result.Err.Unanswered {
			device.Network = cmp.Or(device.Network, nextBoot)
		}
		if command == driver.BootDisk && device.Tries > 0 && result.Err.Lasting() {
			device.Tries = maxDiskTries
		}
	case command == driver.BootDisk:
		*device = BootDevice{}
	case result.Continuous:
		*device = BootDevice{Network: everyBoot}
	case t.StateProgress.Sequence.running() && t.StateProgress.Sequence.Sent == result.ID:
		// The sequence's own boot uses it up.
		*device = BootDevice{}
	default:
		*device = BootDevice{Network: nextBoot}
	}
}

// tellsOfInstall says whether Reeve will hear that the install has ended, before the machine reboots.
func (i *Instance) tellsOfInstall() bool { return i.Attempt.bootsAgent() || i.Spec.callsInstalled() }

// callsInstalled says whether the tenant hands the installed-url on, by the script or by the seed.
func (s *InstanceSpec) callsInstalled() bool {
	for line := range strings.Lines(string(s.Script)) {
		if strings.Contains(line, "${installed-url") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return true
		}
	}
	return strings.Contains(string(s.UserData), "reeve_installed_url")
}

// steersBoots says whether Reeve chooses the device of the boots that the attempt's machine starts by itself.
func (h *Host) steersBoots() bool {
	steered := h.State == AssignedWaitingForProvisioningComplete && !h.alwaysPXE() || h.State == AssignedRescue ||
		h.State == ReleasingErasing && h.Wipe.bootsAgent() || h.State == InspectingWaitingForAgent
	return steered && !h.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot)
}

// chooseBootAfterServe decides where the machine goes when its installer reboots it.
func (t *turn) chooseBootAfterServe() {
	switch {
	case !t.steersBoots():
	case t.State == ReleasingErasing, t.State == InspectingWaitingForAgent:
		// An agent that crashes must not leave the machine to the last tenant's OS.
		t.pointNextBoot(driver.BootNetwork)
	case t.Instance.tellsOfInstall():
		// A reboot before the call is a crash, and the disk is empty.
		t.pointNextBoot(driver.BootNetwork)
	case t.Instance.Attempt.Completion == CompletionPhoneHome:
		// The wrong disk cannot fake a phone-home.
		t.pointNextBoot(driver.BootDisk)
	case t.BootDevice.Network == everyBoot:
		// Left as it is, the override would install the host again and again.
		t.pointNextBoot(driver.BootDisk)
	}
}

// pointNextBoot asks for an override beside any power sequence. It replaces one that is yet to be sent.
func (t *turn) pointNextBoot(device driver.Command) {
	attempt := t.RunningAttempt()
	attempt.PointAtDisk = device == driver.BootDisk
	attempt.PointAtNetwork = device == driver.BootNetwork
	t.Live.Eager = true
}

func (t *turn) sendNextBoot() {
	switch attempt := t.RunningAttempt(); {
	case attempt.PointAtDisk && t.send(spec.HostTarget, driver.BootDisk):
		attempt.PointAtDisk = false
	case !attempt.PointAtNetwork:
	case t.BootDevice.Network == everyBoot && t.PendingWrite.ID == 0 && !t.speaksIPMI():
		attempt.PointAtNetwork = false
	case t.send(spec.HostTarget, driver.BootNetwork):
		// It may land even if Reeve never hears of it.
		attempt.PointAtNetwork, t.BootDevice.Network = false, nextBoot
	}
}

// overrideWasUsedUp blames a boot for the first override that is gone when it is read back, which is then sent again.
// If the next is gone too, the BMC drops them.
func (t *turn) overrideWasUsedUp(bmcErr *driver.BMCError) bool {
	return bmcErr.MayBeUsedUp && t.Live.WriteErrors == 1
}

// nextBootAnswered asks again after a temporary error, such as a BMC that takes no override during POST.
func (t *turn) nextBootAnswered(command driver.Command, bmcErr *driver.BMCError) {
	if bmcErr == nil || bmcErr.Kind != driver.Temporary && !t.overrideWasUsedUp(bmcErr) || !t.steersBoots() {
		return
	}
	attempt := t.RunningAttempt()
	overtaken := attempt.PointAtDisk || attempt.PointAtNetwork || command == driver.BootDisk && !attempt.ServeValid
	if !overtaken {
		t.pointNextBoot(command)
	}
}

// takeBackNetworkBoot points an override that has done its work at the disk, so that a resting host
// does not need Reeve in order to boot.
func (t *turn) takeBackNetworkBoot() {
	device := &t.BootDevice
	if !t.hasLeftNetworkBoot() || device.Tries >= maxDiskTries || t.Maintenance || t.StateProgress.Sequence.running() {
		return
	}
	// Under none without a script, another network's server answers the boot, which Reeve cannot hear.
	if until := t.Instance.Attempt.AwaitingSince.Add(t.env.BootTimeout); t.Instance.Evidence == EvidenceNone &&
		t.now.Before(until) {
		t.wait(Wait{
			Code: WaitNetworkBoot, Audience: Everyone, Until: until,
			For:  "the machine to boot from its network",
			Then: "point its boot override at the disk",
		})
		return
	}
	t.requestReading(Query{})
	t.wait(Wait{
		Code: WaitBootOverride, Audience: Operators,
		For:  "the BMC to point its boot override at the disk",
		Then: "leave it alone",
	})
	if t.send(spec.HostTarget, driver.BootDisk) {
		device.Tries, device.TriedAt = device.Tries+1, t.now
	}
}

func (h *Host) hasLeftNetworkBoot() bool {
	return h.BootDevice.Network != "" && (h.State == Ready || h.State == AssignedReady) && h.bootDeviceAtRest() == ""
}

func (h *Host) bootDeviceConditions() []Condition {
	if !h.hasLeftNetworkBoot() || h.BootDevice.Tries < maxDiskTries || h.PendingWrite.ID != 0 {
		return nil
	}
	return []Condition{{
		Code: NetworkBootLeft, Since: h.BootDevice.TriedAt,
		Message: "the BMC's boot override could not be pointed back at the disk, so the host boots through Reeve; " +
			"to try again, run: reeve host refresh " + h.Name,
	}}
}
