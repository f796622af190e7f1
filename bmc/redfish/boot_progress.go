package redfish

import (
	"maps"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// progress gives the stage of the boot, and the BMC's own word for it.
func (s systemState) progress() (driver.BootProgress, string) {
	last, oem := s.BootProgress.LastState, s.BootProgress.OemLastState
	switch last {
	case "":
		return s.oemProgress()
	case schemas.NoneBootProgressTypes:
		if progress, name := s.oemProgress(); progress == driver.ProgressPOST {
			return progress, name
		}
	case schemas.PrimaryProcessorInitializationStartedBootProgressTypes, schemas.BusInitializationStartedBootProgressTypes,
		schemas.MemoryInitializationStartedBootProgressTypes,
		schemas.SecondaryProcessorInitializationStartedBootProgressTypes,
		schemas.PCIResourceConfigStartedBootProgressTypes:
		return driver.ProgressPOST, string(last)
	case schemas.SetupEnteredBootProgressTypes:
		return driver.ProgressSetup, string(last)
	case schemas.OSRunningBootProgressTypes:
		return driver.ProgressRunning, string(last)
	case schemas.OEMBootProgressTypes:
		switch strings.ToLower(oem) {
		case "":
			return s.oemProgress()
		case "osisrunning", "osrunning":
			return driver.ProgressRunning, oem
		}
		return driver.ProgressBooting, oem
	case schemas.SystemHardwareInitializationCompleteBootProgressTypes, schemas.OSBootStartedBootProgressTypes:
	}
	return driver.ProgressBooting, string(last)
}

// oemProgress reads a vendor's POST state. That never moves on to a running OS, so once the hardware
// is set up it gives no stage: as ProgressBooting, the machine would seem to boot for ever.
func (s systemState) oemProgress() (driver.BootProgress, string) {
	for _, vendor := range slices.Sorted(maps.Keys(s.Oem)) {
		switch state := s.Oem[vendor].PostState; strings.ToLower(state) {
		case "", "null", "unknown":
		case "inpost", "inpostdiscoverystart":
			return driver.ProgressPOST, state
		default:
			return driver.ProgressUnreported, state
		}
	}
	return driver.ProgressUnreported, ""
}
