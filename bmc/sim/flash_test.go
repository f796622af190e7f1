package sim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// midFlash is a time after an update's start at which a long flash is being written.
const midFlash = 2 * time.Second

func (b *rig) updateBIOS() response { return b.update(b.bmc, FirmwareURL(site, HostFirmware, "2.0")) }

func (b *rig) erase(drive string) response {
	return b.send(b.bmc, http.MethodPost, system+"/Storage/1/Drives/"+drive+eraseAction, "{}")
}

func (b *rig) resetBMC(bmc *BMC) int {
	target := b.send(bmc, http.MethodGet, managerPath, "").field("Actions", "#Manager.Reset", "target")
	return b.send(bmc, http.MethodPost, target, `{"ResetType":"GracefulRestart"}`).status
}

func (b *rig) interruptions() string {
	var all []string
	for _, i := range b.Interruptions() {
		all = append(all, fmt.Sprint(i.Device, ", ", i.Work, ", ", i.Cause))
	}
	return strings.Join(all, "; ")
}

func (b *rig) expectText(what string, got response, text string) {
	b.t.Helper()
	if !strings.Contains(got.body, text) {
		b.t.Errorf("%s lacks %q: %s", what, text, got.body)
	}
}

func TestScheduledWork(t *testing.T) {
	onRig(t, "an update waits for a boot", running(UpdateScheduled), func(b *rig) {
		task := b.updateBIOS().header.Get("Location")
		settle()
		expect(b, "before the boot", b.get(task).field("TaskState"), "Pending")
		expect(b, "Dell's word for it", b.get(task).field("Oem", "Dell", "JobState"), "Scheduled")
		b.expectText("the task", b.get(task), "Task successfully scheduled.")
		b.reset("ForceOff")
		settle()
		b.patch(system, "BiosSetup", "Once")
		b.reset("On")
		time.Sleep(400 * time.Millisecond)
		expect(b, "just after POST", b.get(task).field("TaskState"), "Pending")
		time.Sleep(midFlash)
		expect(b, "later", b.get(task).field("TaskState"), "Running")
		expect(b, "version meanwhile", b.bmc.Firmware()[HostFirmware], FactoryHostVersion)
		settle()
		expect(b, "in the end", b.get(task).field("TaskState"), "Completed")
		expect(b, "version", b.bmc.Firmware()[HostFirmware], "2.0")
		expect(b, "the host restarted itself into its override", b.Status(), Status{Power: On, Stage: StageSetup, Boots: 2})
		expect(b, "boot progress", b.get(system).field("BootProgress", "LastState"), "SetupEntered")
		expect(b, "interruptions", b.interruptions(), "")
	})
	onRig(t, "the BMC's own update does not", running(UpdateScheduled), func(b *rig) {
		task := b.update(b.bmc, FirmwareURL(site, BMCFirmware, "new")).header.Get("Location")
		settle()
		expect(b, "task", b.get(task).field("TaskState"), "Completed")
	})
	onRig(t, "erases wait for a boot, and outlast a restart of the BMC", running(EraseScheduled), func(b *rig) {
		task := b.erase("0").header.Get("Location")
		b.erase("1")
		b.resetBMC(b.bmc)
		settle()
		expect(b, "before the boot", b.get(task).field("TaskState"), "Pending")
		expect(b, "jobs", b.get(jobsPath).field("Members@odata.count"), "2")
		b.reset("ForceRestart")
		time.Sleep(midFlash)
		expect(b, "during the boot", b.get(task).field("TaskState"), "Running")
		expect(b, "disk meanwhile", b.Disk(), Disk{OS: "old"})
		settle()
		expect(b, "disk", b.Disk(), Disk{Blank: true})
		expect(b, "interruptions", b.interruptions(), "")
	})
}

func TestUpdateInAJob(t *testing.T) {
	for fault, want := range map[Fault]struct{ job, version string }{
		UpdateInJob: {"Completed", "2.0"}, UpdateJobFails: {"Exception", FactoryHostVersion},
	} {
		onRig(t, string(fault), running(fault), func(b *rig) {
			const job = jobsPath + "/Update-1"
			monitor := b.updateBIOS().header.Get("Location")
			expect(b, "the job during the transfer", b.get(job).status, 404)
			time.Sleep(midFlash)
			expect(b, "task", b.get(monitor).field("TaskState"), "Completed")
			b.expectText("the task", b.get(monitor),
				`"MessageArgs":["`+job+`"],"MessageId":"Update.1.0.OperationTransitionedToJob"`)
			expect(b, "job", b.get(job).field("JobState"), "Running")
			settle()
			expect(b, "the job in the end", b.get(job).field("JobState"), want.job)
			expect(b, "the task in the end", b.get(monitor).field("TaskState"), "Completed")
			expect(b, "job service", b.get(rootPath).field("JobService", "@odata.id"), jobServicePath)
			b.cycle(time.Second)
			expect(b, "version", b.bmc.Firmware()[HostFirmware], want.version)
		})
	}
}

func TestUpdateWithoutATask(t *testing.T) {
	for _, tt := range []struct {
		faults          []Fault
		states, version string
	}{
		{[]Fault{UpdateWithoutTask}, "Idle Uploading Writing Complete", "2.0"},
		{[]Fault{UpdateWithoutTask, UpdateFails}, "Idle Uploading Writing Error", FactoryHostVersion},
		{[]Fault{UpdateUnseen}, "<nil> <nil> <nil> <nil>", "2.0"},
	} {
		onRig(t, fmt.Sprint(tt.faults), running(tt.faults...), func(b *rig) {
			states := b.get(updatePath).field("Oem", "Hpe", "State")
			started := b.updateBIOS()
			expect(b, "answer", fmt.Sprint(started.status, started.header.Get("Location")), "200")
			for _, wait := range []time.Duration{0, midFlash, time.Minute} {
				time.Sleep(wait)
				states += " " + b.get(updatePath).field("Oem", "Hpe", "State")
				expect(b, "tasks", b.get(tasksPath).field("Members@odata.count"), "0")
			}
			expect(b, "states", states, tt.states)
			b.cycle(time.Second)
			expect(b, "version", b.bmc.Firmware()[HostFirmware], tt.version)
		})
	}
}

func TestManagerReset(t *testing.T) {
	onRig(t, "the BMC goes away, and the host runs on", running(), func(b *rig) {
		b.expectText("the system", b.get(system), `"ManagedBy":[{"@odata.id":"`+managerPath+`"}]`)
		session, lastReset := b.login(DefaultPassword), b.get(managerPath).field("LastResetTime")
		expect(b, "another type", b.send(b.bmc, http.MethodPost, managerResetPath, `{"ResetType":"On"}`).status, 400)
		expect(b, "reset", b.resetBMC(b.bmc), 204)
		expect(b, "for a moment", b.use(session), 200)
		time.Sleep(200 * time.Millisecond)
		expect(b, "away", b.use(session), 0)
		settle()
		expect(b, "back", b.use(session), 401)
		expect(b, "LastResetTime moved", b.get(managerPath).field("LastResetTime") != lastReset, true)
		expect(b, "host", b.Status(), Status{Power: On, Stage: StageRunning, Running: "old"})
	})
	onRig(t, "bmc-update-needs-reset", running(BMCUpdateNeedsReset), func(b *rig) {
		task := b.update(b.bmc, FirmwareURL(site, BMCFirmware, "new")).field("@odata.id")
		settle()
		b.expectText("the task", b.get(task),
			`["`+managerResetPath+`","GracefulRestart"],"MessageId":"Base.1.16.ResetRequired"`)
		b.cycle(time.Second)
		expect(b, "after a cold cycle", b.get(managerPath).field("FirmwareVersion"), "7.00.00")
		b.resetBMC(b.bmc)
		settle()
		expect(b, "after the reset", b.get(managerPath).field("FirmwareVersion"), "new")
		expect(b, "the task after it", b.get(task).status, 404)
	})
}

func TestALossOfPowerSpoilsAFlash(t *testing.T) {
	cuts := map[string]func(*rig){
		"ForceOff":     func(b *rig) { b.reset("ForceOff") },
		"ForceRestart": func(b *rig) { b.reset("ForceRestart") },
		"PowerCycle":   func(b *rig) { b.reset("PowerCycle") },
		CauseButton:    func(b *rig) { b.PressPowerButton() },
		CauseBMCReset:  func(b *rig) { b.resetBMC(b.bmc) },
	}
	for cause, cut := range cuts {
		for _, fault := range []Fault{UpdateHangs, UpdateScheduled, UpdateInJob, UpdateWithoutTask, UpdateUnseen} {
			onRig(t, cause+","+string(fault), running(fault), func(b *rig) {
				b.updateBIOS()
				if fault == UpdateScheduled {
					settle()
					b.Reboot()
				}
				time.Sleep(midFlash)
				cut(b)
				settle()
				b.cycle(time.Second)
				expect(b, "interruptions", b.interruptions(), "host, Firmware update, "+cause)
				expect(b, "version", b.bmc.Firmware()[HostFirmware], FactoryHostVersion)
			})
		}
		onRig(t, cause+",erase", running(), func(b *rig) {
			b.erase("0")
			cut(b)
			settle()
			expect(b, "interruptions", b.interruptions(), "host, Secure erase, "+cause)
			expect(b, "disk", b.Disk(), Disk{OS: "old"})
		})
	}
	onRig(t, "a DPU minds its own BMC and the host's power", Config{On: true, DPUs: 2}, func(b *rig) {
		for _, dpu := range b.dpus {
			b.update(dpu, FirmwareURL(site, DPUFirmware, "new"))
		}
		b.resetBMC(b.bmc)
		b.resetBMC(b.dpus[1])
		time.Sleep(100 * time.Millisecond)
		b.PressPowerButton()
		expect(b, "interruptions", b.interruptions(), "dpu1, Firmware update, Manager.Reset; dpu0, Firmware update, button")
	})
	onRig(t, "a neighbour's power is another matter", running(), func(b *rig) {
		neighbour := New(Config{On: true, Beside: b.Machine})
		defer neighbour.Close()
		b.erase("0")
		neighbour.PressPowerButton()
		settle()
		expect(b, "interruptions", len(b.Interruptions())+len(neighbour.Interruptions()), 0)
	})
}
