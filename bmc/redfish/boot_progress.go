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
		return driver.ProgressNone, string(last)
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
	case schemas.SystemHardwareInitializationCompleteBootProgressTypes:
		return driver.ProgressHardwareReady, string(last)
	case schemas.OSBootStartedBootProgressTypes:
		return driver.ProgressOSStarting, string(last)
	}
	return driver.ProgressBooting, string(last)
}

// oemProgress reads a vendor's POST state, which never moves on to a running OS.
func (s systemState) oemProgress() (driver.BootProgress, string) {
	for _, vendor := range slices.Sorted(maps.Keys(s.Oem)) {
		switch state := s.Oem[vendor].PostState; strings.ToLower(state) {
		case "", "null", "unknown":
		case "inpost", "inpostdiscoverystart":
			return driver.ProgressPOST, state
		case "inpostdiscoverycomplete":
			return driver.ProgressHardwareReady, state
		case "finishedpost":
			return driver.ProgressOSStarting, state
		default:
			return driver.ProgressUnreported, state
		}
	}
	return driver.ProgressUnreported, ""
}
