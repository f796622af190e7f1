package lifecycle

import (
	"cmp"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// LeftData is a tenant's data on a machine that no host stands for any more. It is stored once for each key by
// which the machine may be known again.
type LeftData struct{ Key, Owner string }

// LeftDataKeys gives the keys under which data may have been left on a host's machine, with those of the MACs that
// it is about to learn. It is nil for readings that tell nothing new of which machine this is.
func LeftDataKeys(macs []spec.MAC, learnsMACs bool, readings []BMCReading) []string {
	var shown []spec.MAC
	for _, reading := range readings {
		if learnsMACs && reading.System != nil {
			shown = append(shown, reading.System.MACs...)
		}
	}
	if readings[spec.HostTarget].System == nil && shown == nil {
		return nil
	}
	system := cmp.Or(readings[spec.HostTarget].System, &driver.System{})
	serial := spec.Printable(system.Serial, spec.MaxLabelValueLength)
	id := spec.Printable(system.ID, spec.MaxCredentialLength)
	// A host whose BMC address has changed no longer knows the id of the system that it leaves.
	return slices.Concat(macKeys(macs), macKeys(shown), serialKeys(serial, id), serialKeys(serial, ""))
}

func macKeys(macs []spec.MAC) (keys []string) {
	for _, mac := range macs {
		keys = append(keys, MACClaimKey(mac))
	}
	return keys
}

// serialKeys has the system's id, because the nodes of one chassis may share a serial.
func serialKeys(serial, systemID string) []string {
	if serial == "" {
		return nil
	}
	return []string{serialKey(serial, systemID)}
}

func serialKey(serial, systemID string) string { return "serial " + serial + " " + systemID }

func (h *Host) ownSerialKeys() []string {
	system := h.Hardware.Of(spec.HostTarget)
	if h.speaksIPMI() {
		return serialKeys(system.Serial, "")
	}
	return serialKeys(system.Serial, system.ID)
}

// isOfAnotherSystem is true of what another node of the host's chassis has left. The store gives all that was left
// under a serial, since IPMI shows no id to tell by.
func (h *Host) isOfAnotherSystem(data LeftData) bool {
	system := h.Hardware.Of(spec.HostTarget)
	id, bySerial := strings.CutPrefix(data.Key, serialKey(system.Serial, ""))
	return bySerial && id != "" && id != system.ID && !h.speaksIPMI()
}

// leaveData has the commit remember whose data is on a machine that the host gives up.
func (t *turn) leaveData(keys []string) {
	if t.DataOwner == "" {
		return
	}
	for _, key := range keys {
		t.leftData = append(t.leftData, LeftData{Key: key, Owner: t.DataOwner})
	}
}

// leaveDataIfMoved covers a registration that may come to mean another machine. If it still means this one, the
// host takes the data back when it is identified.
func (t *turn) leaveDataIfMoved(next *spec.Host) {
	kept := macKeys(next.MACs)
	dropped := slices.DeleteFunc(macKeys(t.Spec.MACs), func(key string) bool { return slices.Contains(kept, key) })
	switch {
	case !t.Spec.BMC.SameSystem(next.BMC):
		t.leaveData(append(dropped, t.ownSerialKeys()...))
	case len(dropped) == len(t.Spec.MACs):
		t.leaveData(dropped)
	}
}

// UncheckedLeftDataKeys is nil unless the host is yet to be identified again, as it is after a gain of MACs. Until
// then, data may have been left under these keys that the host knows nothing of.
func (h *Host) UncheckedLeftDataKeys() []string {
	if !h.Stale.Has(spec.HostTarget) {
		return nil
	}
	return macKeys(h.Spec.MACs)
}

// ownerSeparator joins several owners into what is no tenant's name, so that none of them gets the host.
const ownerSeparator = " and "

// inheritData takes over what was left on the machine. A rented host leaves that of other tenants until it is free.
func (t *turn) inheritData(left []LeftData) {
	for _, data := range left {
		if t.HasInstance() && data.Owner != t.DataOwner || t.isOfAnotherSystem(data) {
			continue
		}
		t.inheritedData = append(t.inheritedData, data)
		switch {
		case slices.Contains(strings.Split(t.DataOwner, ownerSeparator), data.Owner) || t.DataOwner == data.Owner:
			continue
		case t.DataOwner == "":
			t.DataOwner = data.Owner
		default:
			t.DataOwner += ownerSeparator + data.Owner
		}
		t.emitForOperator(Event{
			Kind:    EventConfigured,
			Message: "the machine was registered before, and its disks still hold data of tenant " + data.Owner,
			Detail:  "known by " + data.Key,
		})
	}
}
