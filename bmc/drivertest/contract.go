package drivertest

import (
	"maps"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

// Subject is a driver under test. Both functions clean up when the test ends.
type Subject struct {
	// Open makes a driver that has not spoken to any BMC.
	Open func(t *testing.T) driver.Driver
	// Serve offers a simulated BMC on loopback in the driver's protocol, and returns its address.
	Serve func(t *testing.T, bmc *sim.BMC) (address string)
}

// Run tests the required capabilities, the optional ones that the driver has, and the rules of package driver.
func Run(t *testing.T, subject Subject) {
	tests := map[string]func(*testing.T, Subject){
		"identify":                     testIdentify,
		"capabilities are read again":  testCapabilities,
		"power":                        testPower,
		"boot from the network":        testNetworkBoot,
		"boot from the disk":           testDiskBoot,
		"error kinds":                  testErrorKinds,
		"write without a reply":        testLostReply,
		"context ends before the call": testEndedContext,
		"context ends during a write":  testContextEndsDuringWrite,
	}
	opened := subject.Open(t)
	if _, has := opened.(driver.FirmwareUpdater); has {
		tests["firmware"], tests["image that cannot be fetched"] = testFirmware, testMissingImage
	}
	if _, has := opened.(driver.DriveEraser); has {
		tests["erase"], tests["erase that fails"] = testErase, testFailedErase
	}
	if _, has := opened.(driver.BMCResetter); has {
		tests["BMC reset"] = testBMCReset
	}
	if _, has := opened.(driver.FactsReader); has {
		tests["facts"], tests["part that cannot be read"] = testFacts, testUnreadablePart
	}
	if _, has := opened.(driver.PasswordChanger); has {
		maps.Copy(tests, passwordTests)
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, subject)
		})
	}
}
