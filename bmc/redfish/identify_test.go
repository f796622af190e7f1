package redfish

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func TestIdentifyThroughFaults(t *testing.T) {
	for _, fault := range []sim.Fault{
		sim.SeveralSystems, sim.MACSpellings, sim.BlueFieldDialect, sim.NoSessionService, sim.NoBootOverride,
		sim.UnusableIdentity,
	} {
		t.Run(string(fault), func(t *testing.T) {
			s := simulate(t, sim.Config{Faults: []sim.Fault{fault}})
			s.access.SystemURI = ""
			found, err := s.Identify(t.Context(), s.access)
			ok(t, err)
			equal(t, "URI", found.URI, systemPath)
			equal(t, "no override", !found.Can.Has(driver.CanOverrideBoot), fault == sim.NoBootOverride)
			macs := join(s.machine.MACs())
			if fault == sim.UnusableIdentity {
				macs = ""
			}
			equal(t, "MACs", join(found.MACs), macs)
			equal(t, "no UUID", found.UUID == "", fault == sim.UnusableIdentity)
		})
	}
}

func TestBMCThatIsNotReadyOnlyEverFailsForNow(t *testing.T) {
	s := simulate(t, sim.Config{Faults: []sim.Fault{sim.NotReady}})
	s.access.SystemURI = ""
	for s.machine.BMC().Pending(sim.NotReady) {
		wantError(t, errorOf(s.Identify(t.Context(), s.access)), driver.Temporary, "the BMC")
	}
	ok(t, errorOf(s.Identify(t.Context(), s.access)))
}

func TestChoosingASystem(t *testing.T) {
	p, ctx := newPlain(t), t.Context()
	p.access.SystemURI = ""
	p.collection("/redfish/v1/Systems")
	wantError(t, errorOf(p.Identify(ctx, p.access)), driver.Temporary, "lists no systems")

	p.resource("/redfish/v1/Systems",
		`{"Members": [{"@odata.id": "`+systemPath+`"}], "Members@odata.nextLink": "/page?n=2"}`)
	p.resource("/page?n=2", `{"Members": [{"@odata.id": "/second"}]}`)
	// The system that cannot be read might be the host.
	wantError(t, errorOf(p.Identify(ctx, p.access)), driver.Temporary, "several systems")

	p.resource("/second", `{"Id": "B", "Actions": {"#ComputerSystem.Reset": {}}}`)
	wantError(t, errorOf(p.Identify(ctx, p.access)), driver.Refused, "systemId: 1, B")
	p.access.SystemID = "C"
	wantError(t, errorOf(p.Identify(ctx, p.access)), driver.Refused, `no system "C"`)
	p.access.SystemID = "B"
	found, err := p.Identify(ctx, p.access)
	ok(t, err)
	equal(t, "URI", found.URI, "/second")
}

func TestKnownSystemIsReadAgainAndNoOtherChosen(t *testing.T) {
	p := newPlain(t)
	p.collection("/redfish/v1/Systems", "2")
	p.resource("/redfish/v1/Systems/2", `{}`)
	found, err := p.Identify(t.Context(), p.access)
	ok(t, err)
	equal(t, "URI", found.URI, systemPath)

	p.on("GET "+systemPath, http.NotFound)
	equal(t, "gone", wantError(t, errorOf(p.Identify(t.Context(), p.access)), driver.Temporary, "404").SystemGone, true)
}

func TestSystemThatCanOnlyBeWatched(t *testing.T) {
	p := newPlain(t)
	p.resource(systemPath, `{"PowerState": "On", "EthernetInterfaces": {"@odata.id": "/dangling"}}`)
	found, err := p.Identify(t.Context(), p.access)
	ok(t, err)
	equal(t, "lacks both", found.Can, 0)
	wantError(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)), driver.Unsupported, "offers no reset")
	wantError(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")), driver.Unsupported,
		"offers no boot override")
	equal(t, "writes", len(p.written()), 0)
}

func TestOnlyTheSystemsOwn404MeansGone(t *testing.T) {
	p := newPlain(t)
	p.on("GET "+systemPath, http.NotFound)
	equal(t, "gone", wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Temporary, "404").SystemGone, true)

	p = newPlain(t)
	p.on("GET "+rootPath, http.NotFound)
	equal(t, "gone", wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Temporary,
		"no Redfish service").SystemGone, false)
}

func TestReadings(t *testing.T) {
	const unknown = driver.PowerUnknown
	p := newPlain(t)
	for body, want := range map[string]driver.Reading{
		`{}`:                           {Power: unknown},
		`{"PowerState": null}`:         {Power: unknown},
		`{"PowerState": "PoweringOn"}`: {Power: unknown, OtherPower: "PoweringOn"},
		"\ufeff" + `{"SerialNumber": 7, "BootProgress": "x", "PowerState": "on"}`: {Power: driver.On},
		`{"PowerState": "Off", "SerialNumber": " AB12 "}`:                         {Power: driver.Off, Serial: "AB12"},
		`{"SerialNumber": "To Be Filled By O.E.M.", "SKU": "X1"}`:                 {Power: unknown},
		`{"SerialNumber": "00000000"}`:                                            {Power: unknown},
		`{"PowerState": "powering off"}`: {Power: unknown,
			OtherPower: driver.PoweringOff},
		`{"PowerState": "PAUSED"}`: {Power: unknown,
			OtherPower: driver.PowerPaused},
		`{"PowerState": "\u001b` + sim.DefaultPassword + `"}`: {Power: unknown, OtherPower: "***"},

		`{"PowerState": "` + strings.Repeat("x", 99) + `"}`: {Power: unknown,
			OtherPower: driver.OtherPower(strings.Repeat("x", 61) + "...")},

		`{"Boot": {"BootSourceOverrideMode": "UEFI"}}`: {Power: unknown, BootMode: "UEFI"},
	} {
		p.resource(systemPath, body)
		got, err := p.Read(t.Context(), p.access)
		ok(t, err)
		equal(t, body, got, want)
	}
}

func TestShortPasswordGarblesNoWordThatIsActedOn(t *testing.T) {
	p := newPlain(t)
	p.access.Password = "e"
	p.system("Paused", `, "Boot": {"BootSourceOverrideMode": "Legacy"}`)
	got, err := p.Read(t.Context(), p.access)
	ok(t, err)
	equal(t, "reading", got, driver.Reading{
		Power: driver.PowerUnknown, OtherPower: driver.PowerPaused, BootMode: "Legacy",
	})
}

func TestBootProgress(t *testing.T) {
	p := newPlain(t)
	for _, row := range []struct {
		last, oemLast, postState string
		want                     driver.BootProgress
		name                     string
	}{
		{"None", "", "", driver.ProgressNone, "None"},
		{"MemoryInitializationStarted", "", "", driver.ProgressPOST, "MemoryInitializationStarted"},
		{"SystemHardwareInitializationComplete", "", "", driver.ProgressHardwareReady,
			"SystemHardwareInitializationComplete"},
		{"OSBootStarted", "", "", driver.ProgressOSStarting, "OSBootStarted"},
		{"SetupEntered", "", "InPost", driver.ProgressSetup, "SetupEntered"},
		{"OEM", "OsIsRunning", "", driver.ProgressRunning, "OsIsRunning"},
		{"OEM", "OsStarting", "", driver.ProgressBooting, "OsStarting"},
		{"OEM", "", "", driver.ProgressUnreported, ""},
		{"", "", "InPost", driver.ProgressPOST, "InPost"},
		{"None", "", "InPost", driver.ProgressPOST, "InPost"},
		{"", "", "FinishedPost", driver.ProgressOSStarting, "FinishedPost"},
		{"", "", "InPostDiscoveryComplete", driver.ProgressHardwareReady, "InPostDiscoveryComplete"},
	} {
		p.system("On", `, "BootProgress": {"LastState": "`+row.last+`", "OemLastState": "`+row.oemLast+`"},
			"Oem": {"@odata.type": "#Oem", "Any": {"PostState": "`+row.postState+`"}}`)
		got, err := p.Read(t.Context(), p.access)
		ok(t, err)
		equal(t, "reading", got, driver.Reading{Power: driver.On, Progress: row.want, ProgressName: row.name})
	}
}
