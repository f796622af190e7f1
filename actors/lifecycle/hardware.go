package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Hardware is what has been found behind each of a host's BMCs, indexed by [spec.Target].
type Hardware []Identity

// Identity is a system as it was first found, and what has been seen in its place.
type Identity struct {
	driver.System
	NewSerial string `json:"newSerial,omitzero"`
	NewPin    string `json:"newPin,omitzero"`
	// UUIDRead is false for a system that 0.1.0 has identified.
	UUIDRead bool `json:"uuidRead,omitzero"`
	// SameAs names the host that was first to show this serial and UUID.
	SameAs string `json:"sameAs,omitzero"`
	// An operator has said that the system is the host's, although it has another's serial and UUID, or other MACs.
	SharedIDAccepted bool `json:"sharedIdAccepted,omitzero"`
	MACsAccepted     bool `json:"macsAccepted,omitzero"`
}

// Lacks says that identification has found the system to be without a capability. Until then nothing is ruled out.
func (i Identity) Lacks(capability driver.Capabilities) bool {
	return i.identified() && !i.Can.Has(capability)
}

func (i Identity) identified() bool { return i.ID != "" || i.URI != "" }

func (i Identity) equal(other Identity) bool {
	return i.ID == other.ID && i.URI == other.URI && i.Peer == other.Peer && i.Pin == other.Pin &&
		i.Vendor == other.Vendor && i.Model == other.Model && i.Serial == other.Serial && slices.Equal(i.MACs, other.MACs) &&
		i.MACsPartial == other.MACsPartial && slices.Equal(i.DPUsOwnMACs, other.DPUsOwnMACs) &&
		i.Can == other.Can && i.NewSerial == other.NewSerial && i.NewPin == other.NewPin &&
		i.UUID == other.UUID && i.UUIDRead == other.UUIDRead && i.SameAs == other.SameAs &&
		i.SharedIDAccepted == other.SharedIDAccepted && i.MACsAccepted == other.MACsAccepted
}

// Of gives what is known of one target; the zero value before it has been identified.
func (h *Hardware) Of(target spec.Target) Identity {
	if h == nil || int(target) >= len(*h) {
		return Identity{}
	}
	return (*h)[target]
}

func (h *Hardware) with(target spec.Target, identity Identity) *Hardware {
	next := make(Hardware, target+1)
	if h != nil {
		next = append(slices.Clone(*h), next[min(len(*h), len(next)):]...)
	}
	next[target] = identity
	return &next
}

// carriedOver keeps what a changed registration leaves true. A BMC at a new address is identified
// again but must show the old serial, so a mistyped address cannot switch off another machine.
func (h *Hardware) carriedOver(from, to *spec.Host) *Hardware {
	if h == nil {
		return nil
	}
	next := make(Hardware, to.Targets())
	for target := range to.Targets() {
		old, known := from.TargetOf(to.DPUName(target))
		if !known {
			continue
		}
		next[target] = h.Of(old)
		next[target].MACsAccepted = h.Of(old).MACsAccepted && slices.Equal(from.MACs, to.MACs)
		if was, is := from.Endpoint(old), to.Endpoint(target); !was.SameSystem(is) || was.TLS != is.TLS {
			next[target] = Identity{System: driver.System{Serial: h.Of(old).Serial}}
		}
	}
	return &next
}

// Access gives what a BMC client needs to reach one target.
func (h *Host) Access(target spec.Target) driver.Access {
	known := h.Hardware.Of(target)
	change := h.passwordChange(target)
	access := driver.Access{
		Endpoint: h.Spec.Endpoint(target), SystemURI: known.URI, Pin: known.Pin, OtherPassword: change.Password,
	}
	if change.Likelier {
		access.Password, access.OtherPassword = access.OtherPassword, access.Password
	}
	return access
}

// checkHardware stores what a read has identified, and turns a reading of the wrong machine into an error.
// Every write needs a good reading first, so that stops all writes.
func (t *turn) checkHardware(readings []BMCReading) []BMCReading {
	readings, before := slices.Clone(readings), t.Hardware
	for i := range readings {
		readings[i].Err = t.checkIdentity(spec.Target(i), &readings[i])
		if readings[i].System != nil {
			t.Stale = t.Stale.Without(spec.Target(i))
		}
	}
	if t.Hardware != before {
		t.noteHardwareConditions()
	}
	if own := readings[spec.HostTarget]; t.Hardware.Of(spec.HostTarget).NewSerial == "" {
		t.inheritData(own.LeftData)
	}
	return readings
}

func (t *turn) checkIdentity(target spec.Target, bmc *BMCReading) *driver.BMCError {
	known := t.Hardware.Of(target)
	serial := bmc.Serial
	if bmc.System != nil {
		serial = bmc.System.Serial
	}
	serial = spec.Printable(serial, spec.MaxLabelValueLength)
	next, bmcErr := known, bmc.Err
	switch {
	case serial != "" && known.Serial != "" && serial != known.Serial:
		next.NewSerial = serial
	case bmc.System != nil:
		next = t.identified(known, *bmc.System, serial)
	case bmcErr == nil:
		next.NewPin = ""
		if serial != "" {
			next.Serial, next.NewSerial = serial, ""
		}
	}
	next.SameAs = cmp.Or(bmc.SameAs, next.SameAs)
	switch {
	case bmcErr != nil && bmcErr.NewPin != "":
		next.NewPin = bmcErr.NewPin
		bmcErr = &driver.BMCError{Kind: driver.Refused, Message: fmt.Sprintf(
			"the BMC of %s presents certificate %s in place of the pinned %s; if that is expected, "+
				"run: reeve host accept-certificate %s",
			t.Spec.TargetName(target), next.NewPin, next.Pin, t.Name)}
	case bmcErr != nil && bmcErr.SystemGone:
		next.URI = ""
	case next.NewSerial != "":
		bmcErr = &driver.BMCError{Kind: driver.Refused, Message: fmt.Sprintf(
			"the BMC of %s reports serial %s in place of %s, so nothing is sent to it; "+
				"if the hardware was replaced, run: reeve host accept-hardware %s",
			t.Spec.TargetName(target), next.NewSerial, next.Serial, t.Name)}
	}
	if !next.equal(known) {
		t.Hardware = t.Hardware.with(target, next)
	}
	return bmcErr
}

// identified keeps of the known identity what a BMC may leave out for a while, and what an operator has accepted.
func (t *turn) identified(known Identity, found driver.System, serial string) Identity {
	next := Identity{System: found, SharedIDAccepted: known.SharedIDAccepted, MACsAccepted: known.MACsAccepted}
	next.ID, next.Serial = spec.Printable(next.ID, spec.MaxCredentialLength), serial
	next.Vendor = spec.Printable(next.Vendor, spec.MaxLabelValueLength)
	next.Model = spec.Printable(next.Model, spec.MaxLabelValueLength)
	if serial == "" {
		next.Serial, next.NewSerial = known.Serial, known.NewSerial
	}
	// 0.1.0 would drop the UUID, and leave the claim on it behind.
	if next.UUID, next.UUIDRead = "", t.env.CanStore(FormatConditions); next.UUIDRead {
		next.UUID = cmp.Or(spec.Printable(found.UUID, spec.MaxLabelValueLength), known.UUID)
	}
	// Many BMCs list no interfaces while the host is Off.
	if len(next.MACs) == 0 && next.URI == known.URI {
		next.MACs, next.MACsPartial, next.DPUsOwnMACs = known.MACs, known.MACsPartial, known.DPUsOwnMACs
	}
	return next
}
