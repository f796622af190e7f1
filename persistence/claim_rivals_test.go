package persistence

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// No actor runs here, so none of these addresses is dialled.

func rowAt(n int, address, console string) ImportRow {
	row := benchRow(n)
	row.Fields.BMC.Address, row.Fields.BMC.Console = spec.Some(address), spec.Some(console)
	return row
}

func (b *bench) identify(name string, system driver.System) *actors.Change {
	observed := seen(driver.Off)
	system.URI, system.Can = "/"+system.ID, driver.CanSwitchPower|driver.CanOverrideBoot
	observed.BMCs[0].System = &system
	var err error
	observed.BMCs[0].LeftData, err = b.LeftData(b.t.Context(), lifecycle.LeftDataKeys(nil, false, observed.BMCs))
	b.must(err)
	return b.turn(name, observed)
}

func TestAnAddressGivesOneMachineAway(t *testing.T) {
	b := newBench(t)
	chosen := rowAt(1, "one.invalid", "")
	chosen.Fields.BMC.SystemID = spec.Some("1")
	b.importRows(KnownKept, false, rowAt(0, "zero.invalid", "console.invalid"), chosen, rowAt(2, "ipmi://192.0.2.2", ""))
	b.must(b.Commit(b.identify("h1", driver.System{ID: "1", Peer: "192.0.2.1:443"})))

	for _, c := range []struct{ address, console, want string }{
		{"ipmi://zero.invalid", "", "bmc.address h0"},
		{"ipmi://console.invalid:623", "", "bmc.address h0"},
		{"ipmi://192.0.2.1", "", "bmc.address h1"},
		{"http://192.0.2.2", "", "bmc.address h2"},
		{"new.invalid", "console.invalid", "bmc.console h0"},
		{"new.invalid", "zero.invalid", "bmc.console h0"},
		{"new.invalid", "192.0.2.1", "bmc.console h1"},
		{"new.invalid", "192.0.2.2", "bmc.console h2"},
		{"new.invalid", "new.invalid", ""},
		{"ipmi://192.0.2.1:6230", "", ""},
		{"192.0.2.2:8443", "192.0.2.2:6231", ""},
	} {
		got := ""
		for _, refusal := range b.importRows(KnownKept, true, rowAt(9, c.address, c.console)).RowErrors {
			got += refusal.Field + " " + refusal.Message[len(refusal.Message)-len("h0"):]
		}
		if got != c.want {
			t.Errorf("%s with the console %q is refused as %q, want %q", c.address, c.console, got, c.want)
		}
	}

	// One file may hand a machine from one host to another.
	out := b.importRows(KnownUpdated, false, rowAt(2, "ipmi://192.0.2.1", ""), rowAt(1, "other.invalid", ""))
	if len(out.Updated) != 2 {
		t.Errorf("the move gave %+v", out)
	}
}

func TestIdentificationGivesOneMachineAway(t *testing.T) {
	const uuid = "00112233-4455-6677-8899-aabbccddeeff"
	for name, systems := range map[string][2]driver.System{
		"peer": {{ID: "1", Peer: "192.0.2.1:443"}, {ID: "ipmi", Peer: "192.0.2.1:623"}},
		"UUID": {{ID: "1", UUID: uuid, Serial: "S"}, {ID: "ipmi", UUID: uuid, Serial: "S"}},
		"UUID in the other byte order": {
			{ID: "1", UUID: uuid, Serial: "S"}, {ID: "ipmi", UUID: spec.InOtherByteOrder(uuid), Serial: "S"},
		},
	} {
		for _, order := range [][]int{{0, 1}, {1, 0}, nil} {
			t.Run(fmt.Sprint(name, order), func(t *testing.T) {
				b := newBench(t)
				b.importRows(KnownKept, false, rowAt(0, "a.invalid", ""), rowAt(1, "ipmi://b.invalid", ""))
				changes, errs := []*actors.Change{b.identify("h0", systems[0]), b.identify("h1", systems[1])}, make([]error, 2)
				for _, i := range order {
					errs[i] = b.Commit(changes[i])
				}
				if order == nil {
					var together sync.WaitGroup
					for i := range changes {
						together.Go(func() { errs[i] = b.Commit(changes[i]) })
					}
					together.Wait()
				}
				first := slices.Index(errs, nil)
				taken, refused := errors.AsType[*actors.TakenError](errors.Join(errs...))
				if first < 0 || !refused || taken.Owner != fmt.Sprint("h", first) || taken.Claim.OfMachine() != (name != "peer") {
					t.Errorf("the commits gave %v", errs)
				}
			})
		}
	}
}

func TestLeftDataIsFoundByTheOtherProtocol(t *testing.T) {
	b := newBench(t)
	b.exec(`INSERT INTO left_data VALUES ('serial S 1', 'blue'), ('serial S2 1', 'red')`)
	b.importRows(KnownKept, false, rowAt(0, "a.invalid", ""), rowAt(1, "ipmi://b.invalid", ""), rowAt(2, "c.invalid", ""))
	ownerOnceIdentified := func(name, id string) string {
		b.must(b.Commit(b.identify(name, driver.System{ID: id, Serial: "S"})))
		return b.record(name).Host.DataOwner
	}
	if owner := ownerOnceIdentified("h0", "2"); owner != "" {
		t.Errorf("another node of the chassis has the data of %s", owner)
	}
	if owner := ownerOnceIdentified("h1", "ipmi"); owner != "blue" {
		t.Errorf("by IPMI the machine has the data of %q", owner)
	}
	b.must(b.Commit(b.turn("h1", lifecycle.Remove{Force: true})))
	if owner := ownerOnceIdentified("h2", "1"); owner != "blue" {
		t.Errorf("by Redfish again the machine has the data of %q", owner)
	}
}
