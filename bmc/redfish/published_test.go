package redfish

import (
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/redfish/redfishtest"
)

func publishedAccess(tree *redfishtest.Tree) driver.Access {
	return driver.Access{Endpoint: spec.Endpoint{
		Address: tree.URL, Username: redfishtest.Username, Password: redfishtest.Password, TLS: spec.TLSFirstUse,
	}}
}

func TestPublishedTrees(t *testing.T) {
	for _, want := range redfishtest.Systems {
		t.Run(want.Tree+"/"+want.ID, func(t *testing.T) {
			tree, ctx := redfishtest.Serve(t, "../..", want.Tree), t.Context()
			c, access := newClient(t, driver.Options{}), publishedAccess(tree)
			if want.NeedsID {
				wantError(t, errorOf(c.Identify(ctx, access)), driver.Refused, want.ID)
				access.SystemID = want.ID
			}
			found, err := c.Identify(ctx, access)
			ok(t, err)
			equal(t, "id", found.ID, want.ID)
			equal(t, "serial", found.Serial, want.Serial)
			equal(t, "peer", "https://"+found.Peer, tree.URL)
			equal(t, "no power control", !found.Can.Has(driver.CanSwitchPower), false)
			equal(t, "no override", !found.Can.Has(driver.CanOverrideBoot), want.NoBootOverride)
			equal(t, "has its MAC", slices.Contains(found.MACs, spec.MAC(want.MAC)), want.MAC != "")
			access.SystemURI, access.Pin = found.URI, found.Pin

			report, err := c.Check(ctx, access.Endpoint, CheckOptions{})
			ok(t, err)
			equal(t, "usable", report.Usable && report.Systems[0].Chosen && report.Systems[0].ID == want.ID, true)
			equal(t, "writes of a check", tree.Writes(), 0)
			report, err = c.Check(ctx, access.Endpoint, CheckOptions{Write: true})
			ok(t, err)
			equal(t, "usable after a write: "+join(report.Problems), report.Usable, true)
			equal(t, "override taken", report.Write != nil && report.Write.Taken, !want.NoBootOverride)

			inventory, err := c.Firmware(ctx, access, driver.Update{
				ImageURI: "https://images.example/a", Components: []string{want.Component},
			})
			ok(t, err)
			equal(t, "version", inventory.Versions[want.Component], want.Version)
			equal(t, "obstacle", inventory.Obstacle, "")

			reset := func(action driver.Command, power driver.PowerState) {
				t.Helper()
				ok(t, errorOf(c.Reset(ctx, access, action)))
				reading, err := c.Read(ctx, access)
				ok(t, err)
				equal(t, "power after "+string(action), reading.Power, power)
				equal(t, "serial of a reading", reading.Serial, want.Serial)
			}
			unless := func(lacks bool, err error) {
				t.Helper()
				if lacks {
					wantError(t, err, driver.Unsupported, "offers no")
				} else {
					ok(t, err)
				}
			}
			reset(driver.ForceOff, driver.Off)
			unless(want.NoBootOverride, errorOf(c.SetBoot(ctx, access, driver.BootNetwork, "")))
			reset(driver.PowerOn, driver.On)
			unless(want.NoDiskOverride, errorOf(c.SetBoot(ctx, access, driver.BootDisk, "")))
			unless(want.NoWarmRestart, errorOf(c.Reset(ctx, access, driver.WarmRestart)))
			reset(driver.GracefulOff, driver.Off)
			boots := "Pxe Hdd"
			switch {
			case want.NoBootOverride:
				boots = "None"
			case want.NoDiskOverride:
				boots = "Pxe None"
			}
			equal(t, "boots", strings.Join(tree.Boots(want.ID), " "), boots)

			c.Close(ctx)
			equal(t, "sessions left open", tree.OpenSessions(), 0)
		})
	}
}

func TestPublishedFirmwareNames(t *testing.T) {
	for _, row := range []struct{ tree, key, version string }{
		{"dell-idrac9-r750", "BIOS", "1.13.2"},
		{"dell-idrac9-r750", "Installed-159-1.6.5__BIOS.Setup.1-1", "1.13.2"},
		{"dell-idrac9-r750", "Previous-159-1.6.5__BIOS.Setup.1-1", ""},
		{"dell-idrac9-r750", "iDRAC.Embedded.1-1", "7.10.30.00"},
		{"dell-idrac9-r750", "NIC", "22.00.6 and 32.41.1000"},
		{"hpe-ilo5-dl385", "System ROM", "A42 v2.60 (08/11/2022)"},
		{"supermicro-sys821ge", "Golden_BMC", "01.00.26"},
		{"openbmc-stock", "5d0869c4", "2.15.0-dev-686-g100c36de90"},
		{"nvidia-bluefield3", "DPU", ""},
	} {
		t.Run(row.tree+"/"+row.key, func(t *testing.T) {
			access := publishedAccess(redfishtest.Serve(t, "../..", row.tree))
			inventory, err := newClient(t, driver.Options{}).Firmware(t.Context(), access, driver.Update{
				Components: []string{row.key},
			})
			ok(t, err)
			equal(t, "version", inventory.Versions[row.key], row.version)
			equal(t, "spare slots listed", slices.ContainsFunc(inventory.Known, spareSlot.MatchString), false)
		})
	}
}

func TestPublishedManagers(t *testing.T) {
	for _, row := range []struct{ tree, manager, own, other string }{
		{"dmtf-rackmount1", "BMC", "BMC", "BIOS"},
		{"dell-idrac9-r750", "iDRAC.Embedded.1", "iDRAC.Embedded.1-1", "BIOS"},
		{"hpe-ilo5-dl385", "1", "iLO 5", "System ROM"},
		{"supermicro-sys821ge", "1", "BMC", "CPLD_Motherboard"},
		{"nvidia-bluefield3", "Bluefield_BMC", "BMC_Firmware", "DPU_NIC"},
		{"nvidia-gb200", "BMC_0", "FW_BMC_0", "HGX_FW_BMC_0"},
		{"cray-ex425", "BMC", "BMC", "Node0.BIOS"},
		{"openbmc-stock", "bmc", "BMC image", "absent"},
	} {
		t.Run(row.tree, func(t *testing.T) {
			c, access, ctx := newClient(t, driver.Options{}),
				publishedAccess(redfishtest.Serve(t, "../..", row.tree)), t.Context()
			m, err := call(ctx, c.Client, access, (*conversation).ownManager)
			ok(t, err)
			equal(t, "manager", m.id(), row.manager)
			for key, want := range map[string]bool{row.own: true, row.other: false} {
				inventory, err := c.Firmware(ctx, access, driver.Update{Components: []string{key}})
				ok(t, err)
				equal(t, key+" is the BMC's", inventory.OfBMC, want)
			}
			work, err := c.Activity(ctx, access)
			ok(t, err)
			equal(t, "work", len(work), 0)
		})
	}
}
