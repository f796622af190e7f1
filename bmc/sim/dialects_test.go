package sim

import (
	"net/http"
	"testing"
	"time"
)

func (b *rig) shownPower() string { return b.get(system).field("PowerState") }

func TestLaggingPower(t *testing.T) {
	onRig(t, "power-lags", running(PowerLags), func(b *rig) {
		for _, step := range [][3]string{{"ForceOff", "On", "Off"}, {"On", "Off", "On"}} {
			b.reset(step[0])
			time.Sleep(999 * time.Millisecond)
			expect(b, "just before", b.shownPower(), step[1])
			time.Sleep(2 * time.Millisecond)
			expect(b, "just after", b.shownPower(), step[2])
		}
	})
	onRig(t, "a restart reads Off first", running(PowerPending), func(b *rig) {
		b.reset("GracefulRestart")
		time.Sleep(999 * time.Millisecond)
		expect(b, "at first", b.shownPower(), "Off")
		time.Sleep(11 * time.Second)
		expect(b, "later", b.shownPower(), "On")
	})
	onRig(t, "a later command replaces a pending one", running(PowerPending), func(b *rig) {
		b.reset("ForceOff")
		expect(b, "at first", b.shownPower(), "On")
		b.reset("ForceRestart")
		settle()
		expect(b, "later", b.shownPower(), "On")
		b.reset("ForceOff")
		time.Sleep(3 * time.Second)
		b.reset("ForceOff")
		time.Sleep(10 * time.Second)
		expect(b, "a repeated command starts the wait again", b.shownPower(), "On")
	})
	onRig(t, "a command for the present state does not", running(PowerPending), func(b *rig) {
		b.reset("ForceOff")
		b.reset("On")
		settle()
		expect(b, "later", b.shownPower(), "Off")
	})
}

func TestResetDialects(t *testing.T) {
	onRig(t, "in a task", running(ResetTask, ResetTaskFails), func(b *rig) {
		for boots, state := range []string{"Exception", "Completed"} {
			started := b.send(b.bmc, http.MethodPost, b.bmc.resetTarget(), `{"ResetType":"ForceRestart"}`)
			expect(b, "answer", started.status, 202)
			expect(b, "boots at first", b.Status().Boots, 0)
			settle()
			expect(b, "task", b.taskState(b.bmc, started), state)
			expect(b, "boots", b.Status().Boots, boots)
		}
	})
	onRig(t, "stuck-powering-off", running(StuckPoweringOff), func(b *rig) {
		for _, kind := range []string{"On", "GracefulShutdown", "ForceRestart"} {
			b.reset(kind)
			settle()
			expect(b, "after "+kind, b.shownPower(), "PoweringOff")
		}
		b.cycle(time.Second)
		expect(b, "after a forced cycle", b.shownPower(), "On")
	})
	onRig(t, "no-reset-action", running(NoResetAction), func(b *rig) {
		expect(b, "actions", b.get(system).field("Actions"), "map[]")
		expect(b, "a guess", b.send(b.bmc, http.MethodPost, b.bmc.resetTarget(), `{"ResetType":"ForceOff"}`).status, 404)
		b.Clear(NoResetAction)
		expect(b, "once it is gained", b.reset("ForceOff"), 204)
	})
}

func TestSushyTools(t *testing.T) {
	onRig(t, "what it lacks", running(SushyTools), func(b *rig) {
		got := b.get(system)
		expect(b, "serial", got.field("SerialNumber"), "<nil>")
		expect(b, "boot progress", got.field("BootProgress"), "<nil>")
		expect(b, "values", got.field("Boot", "BootSourceOverrideEnabled@Redfish.AllowableValues"), "<nil>")
		expect(b, "sessions", b.get(sessionsPath).status, 404)
		expect(b, "None", b.patch(system, "None", "Disabled"), 400)
		expect(b, "Disabled alone", b.patch(system, "", "Disabled"), 400)
		b.Clear(SushyTools)
		expect(b, "sessions once it is cleared", b.get(sessionsPath).status, 200)
	})
	onRig(t, "Once stays", running(SushyTools), func(b *rig) {
		expect(b, "at first", b.get(system).field("Boot", "BootSourceOverrideTarget"), "Hdd")
		b.patch(system, "Pxe", "Once")
		expect(b, "read back", b.get(system).field("Boot", "BootSourceOverrideEnabled"), "Continuous")
		for range 2 {
			b.serve(Script{Mode: Live, OS: "live"})
			b.Reboot()
			settle()
			expect(b, "running", b.Status().Running, "live")
		}
		b.patch(system, "Hdd", "Once")
		b.serve(Script{Mode: Live, OS: "live"})
		b.Reboot()
		settle()
		expect(b, "pointed at the disk", b.Status().Running, "old")
	})
}

func TestLegacyFallback(t *testing.T) {
	onRig(t, "a UEFI machine", Config{UEFI: true, Faults: []Fault{LegacyFallback}}, func(b *rig) {
		b.serve(Script{Mode: Live, OS: "live"})
		b.netBoot()
		expect(b, "mode", b.get(system).field("Boot", "BootSourceOverrideMode"), "Legacy")
		expect(b, "without a mode", b.Status().Stage, StageHalted)
		b.send(b.bmc, http.MethodPatch, system,
			`{"Boot":{"BootSourceOverrideTarget":"Pxe","BootSourceOverrideEnabled":"Once","BootSourceOverrideMode":"UEFI"}}`)
		b.Reboot()
		settle()
		expect(b, "with its mode", b.Status().Running, "live")
	})
}

func TestSlowReplies(t *testing.T) {
	onRig(t, "a read", running(SlowReplies), func(b *rig) {
		began := time.Now()
		expect(b, "power", b.shownPower(), "On")
		expect(b, "time", time.Since(began), 11*time.Second)
	})
}

func TestDPUDialects(t *testing.T) {
	const dpuSystem = systemsPath + "/Bluefield"
	onRig(t, "dpu-without-os", Config{On: true, DPUs: 1, Faults: []Fault{DPUWithoutOS}}, func(b *rig) {
		expect(b, "host", b.shownPower(), "On")
		expect(b, "DPU", b.send(b.dpus[0], http.MethodGet, dpuSystem, "").field("PowerState"), "Paused")
		b.update(b.dpus[0], FirmwareURL(site, DPUOS, "new"))
		settle()
		b.cycle(time.Second)
		expect(b, "DPU with an OS", b.send(b.dpus[0], http.MethodGet, dpuSystem, "").field("PowerState"), "On")
	})
	onRig(t, "dpu-other-password", Config{DPUs: 1, Faults: []Fault{DPUOtherPassword}}, func(b *rig) {
		expect(b, "host", b.get(system).status, 200)
		expect(b, "DPU", b.send(b.dpus[0], http.MethodGet, dpuSystem, "").status, 401)
		login := b.send(b.dpus[0], http.MethodPost, sessionsPath, `{"UserName":"admin","Password":"`+OtherPassword+`"}`)
		expect(b, "DPU with its own password", login.status, 201)
	})
}

func TestInstallerCrashes(t *testing.T) {
	onRig(t, "the firmware stops at the disk", faulty(InstallerCrashes), func(b *rig) {
		b.serve(Script{})
		b.netBoot()
		expect(b, "calls", b.signals(), "")
		b.serve(Script{})
		b.Reboot()
		settle()
		expect(b, "from the disk", b.Status().Stage, StageHalted)
		b.netBoot()
		expect(b, "from the network", b.Status().Running, "linux")
	})
}
