package lifecycle

import (
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// AcceptHardware takes what is now behind the host's BMCs as its own: new serials, other MACs, and less hardware.
type AcceptHardware struct{}

// Kind names the message.
func (AcceptHardware) Kind() string { return "accept-hardware" }

func (AcceptHardware) apply(t *turn) *spec.RequestError {
	before := t.Status
	if t.Hardware.Of(spec.HostTarget).NewSerial != "" {
		t.leaveData(t.ownSerialKeys())
		t.Drives = nil
		t.forgetDisks()
		t.forgetFacts()
		t.forgetLearnedMACs()
	}
	// The doubts of a system that has been replaced are not those of the new one.
	t.acceptChange("serial", func(known Identity) (Identity, string) {
		return Identity{System: driver.System{Serial: known.NewSerial, Pin: known.Pin}}, known.NewSerial
	})
	otherMACs := t.showsOtherMACs()
	t.acceptDoubts()
	if otherMACs {
		t.forgetLearnedMACs()
	}
	t.acceptMissingDrives()
	t.acceptLoss()
	if t.LearnsMACs && t.Hardware != before.Hardware {
		t.refresh(t.Spec.AllTargets())
	}
	t.noteHardwareConditions()
	if t.Hardware == before.Hardware && t.Drives == before.Drives && t.Disks == before.Disks && t.Raised == before.Raised {
		return wrongState("no BMC of this host has shown a new serial, none is in doubt, and no hardware is lost")
	}
	return nil
}

// AcceptCertificate pins the certificates that the host's BMCs now present.
type AcceptCertificate struct{}

// Kind names the message.
func (AcceptCertificate) Kind() string { return "accept-certificate" }

func (AcceptCertificate) apply(t *turn) *spec.RequestError {
	before := t.Hardware
	t.acceptChange("certificate", func(known Identity) (Identity, string) {
		known.Pin, known.NewPin = known.NewPin, ""
		return known, known.Pin
	})
	if t.Hardware == before {
		return wrongState("no BMC of this host has shown a new certificate")
	}
	return nil
}

func (t *turn) acceptChange(what string, accept func(Identity) (next Identity, value string)) {
	before := t.Hardware
	for target := range t.Spec.Targets() {
		if next, value := accept(t.Hardware.Of(target)); value != "" {
			t.Hardware = t.Hardware.with(target, next)
			t.emitForOperator(Event{
				Kind: EventConfigured, Message: fmt.Sprintf("accepted %s %s for %s", what, value, t.Spec.TargetName(target)),
			})
		}
	}
	if t.Hardware == before {
		return
	}
	t.Live = Live{ListeningSince: t.Live.ListeningSince, Eager: true}
	t.reassessDPUs(t.Spec.AllTargets())
	t.retryPowerNow()
}
