package sim

import (
	"testing"
	"time"
)

func TestNetworkBoot(t *testing.T) {
	installed, old, blank := Disk{OS: "new", Installs: 1}, Disk{OS: "old"}, Disk{Blank: true}
	with := func(fault Fault) Config { return Config{OS: "old", Faults: []Fault{fault}} }
	tests := []struct {
		name    string
		config  Config
		script  Script
		stage   Stage
		disk    Disk
		signals string
	}{
		{"install", Config{}, Script{}, StageRunning, installed, "installed home"},
		{"install under UEFI", Config{UEFI: true, OS: "old"}, Script{}, StageRunning, installed, "installed home"},
		{"a silent install", Config{}, Script{NoSignals: true, NoPhoneHome: true}, StageRunning, installed, ""},
		{"progress", Config{}, Script{Progress: true}, StageRunning, installed, "progress progress installed home"},
		{"a live OS leaves the disk", Config{OS: "old"}, Script{Mode: Live}, StageRunning, old, "home"},
		{"wipe", Config{OS: "old"}, Script{Mode: Wipe}, StageRunning, blank, "home"},
		{"a 403 boots the old OS", Config{OS: "old"}, Script{Forbidden: 1}, StageRunning, old, ""},
		{"a 404 halts an empty machine", Config{}, Script{Broken: true}, StageHalted, blank, ""},
		{"DPUs in time", Config{DPUs: 8}, Script{}, StageRunning, installed, "installed home"},
		{"DPUs too late", Config{OS: "old", DPUs: 2, Faults: []Fault{HostBootsBeforeDPU}}, Script{}, StageRunning, old, ""},
		{"kernel-fetch-fails", with(KernelFetchFails), Script{}, StageRunning, old, ""},
		{"override-lost", with(OverrideLost), Script{}, StageRunning, old, ""},
		{"never-reaches-ipxe", with(NeverReachesIPXE), Script{}, StageRunning, old, ""},
		{"sits-in-setup", with(SitsInSetup), Script{}, StageSetup, old, ""},
		{"installer-hangs", with(InstallerHangs), Script{}, StageInstalling, Disk{}, ""},
		{"installer-fails", with(InstallerFails), Script{}, StageHalted, Disk{}, "failed"},
		{"disk-does-not-boot", with(DiskDoesNotBoot), Script{}, StageHalted, installed, "installed"},
		{"powers-off-after-install", with(PowersOffAfterInstall), Script{}, StageOff, installed, "installed"},
		{"never-phones-home", with(NeverPhonesHome), Script{}, StageRunning, installed, "installed"},
		{"erase-fails", with(EraseFails), Script{Mode: Wipe}, StageRunning, old, "failed"},
	}
	for _, tt := range tests {
		onRig(t, tt.name, tt.config, func(b *rig) {
			tt.script.OS = "new"
			b.serve(tt.script)
			b.netBoot()
			expect(b, "stage", b.Status().Stage, tt.stage)
			expect(b, "disk", b.Disk(), tt.disk)
			expect(b, "signals", b.signals(), tt.signals)
		})
	}
}

func TestBootOrder(t *testing.T) {
	onRig(t, "an override is used once", Config{OS: "old"}, func(b *rig) {
		b.netBoot()
		b.serve(Script{})
		b.Reboot()
		settle()
		expect(b, "status", b.Status(), Status{Power: On, Stage: StageRunning, Running: "old", Boots: 2})
	})
	onRig(t, "network first needs no override", Config{OS: "old", NetworkFirst: true}, func(b *rig) {
		b.serve(Script{})
		b.PressPowerButton()
		settle()
		expect(b, "running", b.Status().Running, "linux")
	})
	onRig(t, "firmware that retries finds a late script", Config{RetriesBoot: true}, func(b *rig) {
		b.netBoot()
		b.serve(Script{})
		settle()
		expect(b, "running", b.Status().Running, "linux")
	})
	for name, uefi := range map[string]bool{"OSRunning": false, "SetupEntered": true} {
		onRig(t, "exit leads to "+name, Config{OS: "old", UEFI: uefi}, func(b *rig) {
			b.put("/boot.ipxe", "#!ipxe\nexit")
			b.netBoot()
			expect(b, "progress", b.get(system).field("BootProgress", "LastState"), name)
		})
	}
	onRig(t, "a warm restart finds slow DPUs up", Config{DPUs: 1, Faults: []Fault{HostBootsBeforeDPU}}, func(b *rig) {
		b.serve(Script{})
		b.netBoot()
		expect(b, "installs after the cold boot", b.Disk().Installs, 0)
		b.netBoot()
		expect(b, "installs after the warm one", b.Disk().Installs, 1)
	})
	onRig(t, "losing power stops an install", Config{OS: "old"}, func(b *rig) {
		b.serve(Script{})
		b.patch(system, "Pxe", "Once")
		b.reset("On")
		time.Sleep(200 * time.Millisecond)
		b.reset("ForceOff")
		settle()
		expect(b, "disk", b.Disk(), Disk{})
	})
	onRig(t, "iPXE's identity", Config{Number: 7, Faults: []Fault{MultiNIC, UUIDByteOrder}}, func(b *rig) {
		b.put("/boot.ipxe", "#!ipxe\nimgfetch signal/${netX/mac:hexhyp}/${uuid}")
		b.netBoot()
		expect(b, "request", b.signals(), "02-5e-01-00-00-07/002b1a5e-0201-0443-8506-000000000007")
		expect(b, "Redfish UUID", b.get(system).field("UUID"), "5e1a2b00-0102-4304-8506-000000000007")
	})
}

func TestPhoneHome(t *testing.T) {
	const module = "#cloud-config\nphone_home:\n  url: \"" + site + "/signal/home\"\n  tries: 20\n"
	tests := []struct {
		name, user, vendor string
		outages            int
		signals            string
	}{
		{"from vendor data", "", module, 19, "home"},
		{"gives up after its tries", "", module, 20, ""},
		{"user data wins", `{"phone_home": {"url": "` + site + `/signal/$INSTANCE_ID"}}`, module, 0, "i-1"},
		{"vendor data disabled", "vendor_data:\n  enabled: false\n", module, 0, ""},
		{"from a shell script", "", "#!/bin/sh\nurl='" + site + "/signal/home'\n", 0, "home"},
	}
	for _, tt := range tests {
		onRig(t, tt.name, Config{}, func(b *rig) {
			b.outages = tt.outages
			b.put("/seed/meta-data", "instance-id: i-1\n")
			b.put("/seed/user-data", tt.user)
			b.put("/seed/vendor-data", tt.vendor)
			b.serve(Script{CloudInit: true, NoSignals: true})
			b.netBoot()
			b.Reboot() // and no second call
			settle()
			expect(b, "signals", b.signals(), tt.signals)
		})
	}
}
