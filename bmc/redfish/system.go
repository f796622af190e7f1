package redfish

import (
	"context"
	"net/http"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/identity"
)

// maxWordBytes bounds a BMC's name for a state.
const maxWordBytes = 64

// systemState is the part of a ComputerSystem that a poll needs.
type systemState struct {
	PowerState   schemas.PowerState
	SerialNumber string
	BootProgress struct {
		LastState    schemas.BootProgressTypes
		OemLastState string
	}
	// Oem is keyed by vendor.
	Oem map[string]struct {
		link
		PostState string
		Links     struct{ PCIDevices link }
	}
}

// system is a ComputerSystem, or the settings resource of one.
type system struct {
	systemState
	ID                          string `json:"Id"`
	Manufacturer, Model, UUID   string
	Boot                        *bootSettings
	EthernetInterfaces, Storage link
	systemHardware
	Actions struct {
		Reset *action `json:"#ComputerSystem.Reset"`
	}
	Settings struct{ SettingsObject link } `json:"@Redfish.Settings"`
	BodyETag string                        `json:"@odata.etag"`

	path, headerETag string
}

// systemHardware is where a ComputerSystem says that its parts are, and its own summary of them.
type systemHardware struct {
	SystemType                                                 schemas.SystemType
	BiosVersion                                                string
	Bios, Processors, Memory, SimpleStorage, NetworkInterfaces link
	PCIeDevices                                                []link
	Links                                                      struct{ Chassis, ManagedBy []link }
	ProcessorSummary                                           struct {
		Count, CoreCount int
		Model            string
	}
	MemorySummary struct{ TotalSystemMemoryGiB float64 }
}

// systemStatus is a system's Status.
type systemStatus struct{ Health, HealthRollup string }

func (s systemStatus) health() driver.Health {
	for _, health := range []driver.Health{driver.HealthCritical, driver.HealthWarning, driver.HealthOK} {
		if strings.EqualFold(s.Health, string(health)) || strings.EqualFold(s.HealthRollup, string(health)) {
			return health
		}
	}
	return ""
}

// Read looks at a system with one GET.
func (c *Client) Read(ctx context.Context, access driver.Access) (driver.Reading, error) {
	return call(ctx, c, access, func(v *conversation) (driver.Reading, *failure) {
		var state struct {
			systemState
			Boot   struct{ BootSourceOverrideMode string }
			Status systemStatus
		}
		if _, f := v.get(access.SystemURI, &state); f != nil {
			return driver.Reading{}, markGone(f)
		}
		progress, name := state.progress()
		return driver.Reading{
			Power: state.power(), OtherPower: v.otherPower(state.systemState),
			Progress: progress, ProgressName: v.word(name),
			BootMode: v.bootMode(state.Boot.BootSourceOverrideMode), Serial: state.serial(), Health: state.Status.health(),
		}, nil
	})
}

func markGone(f *failure) *failure {
	if f != nil && (f.status == http.StatusNotFound || f.status == http.StatusGone) {
		f.Kind, f.SystemGone = driver.Temporary, true
	}
	return f
}

func (v *conversation) readSystem(uri string) (*system, *failure) {
	var s system
	answer, f := v.get(uri, &s)
	if f != nil {
		return nil, f
	}
	s.path, s.headerETag = answer.path, answer.header.Get("ETag")
	return &s, nil
}

// ownSystem reads the system that identification found.
func (v *conversation) ownSystem() (*system, *failure) {
	s, f := v.readSystem(v.access.SystemURI)
	return s, markGone(f)
}

// word makes a BMC's name for a state fit to be stored and shown.
func (v *conversation) word(name string) string {
	if name == "" {
		return ""
	}
	return spec.Printable(v.quote(name), maxWordBytes)
}

func (s systemState) power() driver.PowerState {
	switch {
	case strings.EqualFold(string(s.PowerState), string(schemas.OnPowerState)):
		return driver.On
	case strings.EqualFold(string(s.PowerState), string(schemas.OffPowerState)):
		return driver.Off
	}
	return driver.PowerUnknown
}

func (v *conversation) otherPower(s systemState) driver.OtherPower {
	if s.power() != driver.PowerUnknown {
		return ""
	}
	for _, known := range []driver.OtherPower{driver.PoweringOff, driver.PowerPaused} {
		if strings.EqualFold(strings.ReplaceAll(string(s.PowerState), " ", ""), string(known)) {
			return known
		}
	}
	return driver.OtherPower(v.word(string(s.PowerState)))
}

// bootMode keeps the standard modes from being quoted, which a short password could garble: they are sent back.
func (v *conversation) bootMode(mode string) driver.BootMode {
	if strings.EqualFold(mode, "UEFI") || strings.EqualFold(mode, "Legacy") {
		return driver.BootMode(mode)
	}
	return driver.BootMode(v.word(mode))
}

// serial never falls back on SKU or UUID: a serial that is blank for a moment, as during POST,
// would then look like other hardware.
func (s systemState) serial() string { return identity.Usable(s.SerialNumber) }
