package drivertest

import (
	"maps"
	"testing"

	"example.com/reeve/actors/driver"
)

// Run tests the required capabilities, the optional ones that the driver has, and the rules of package driver.
func Run(t *testing.T, subject Subject) {
	tests := map[string]func(*testing.T, Subject){
		"identify":                     testIdentify,
		"boot override comes and goes": testBootCapability,
		"power control comes and goes": testPowerCapability,
		"commands that the BMC lacks":  testUnsupported,
		"power":                        testPower,
		"boot from the network":        testNetworkBoot,
		"boot from the disk":           testDiskBoot,
		"BMC that is away":             testUnreachable,
		"wrong password":               testWrongPassword,
		"BMC forgets its sessions":     testForgottenSession,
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
	if _, has := opened.(driver.ConsoleOpener); has {
		maps.Copy(tests, consoleTests)
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, subject)
		})
	}
}
