package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) sent(command driver.Command) int {
	return len(slices.DeleteFunc(slices.Clone(s.log), func(c loggedCommand) bool { return c.action != command }))
}

func (s *scene) flashing() bool { return s.tasks[spec.HostTarget].state == driver.TaskRunning }

// scheduling starts a host update that is written for five minutes, from four minutes into the next boot.
func (s *scene) scheduling(tenant bool) {
	s.t.Helper()
	s.taskKind, s.jobDelay, s.taskTime, s.dpusKeepPower = scheduledTask, 4*time.Minute, 5*time.Minute, true
	s.updating(UpdateHost, tenant)
}

func TestScheduledUpdate(t *testing.T) {
	play(t, []scenario{
		{"gets its boot, and is followed to its end", func(s *scene) {
			s.scheduling(false)
			s.updated(UpdateHost)
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn)
		}},
		{"is not believed at its first word", func(s *scene) {
			s.scheduling(false)
			s.writing()
			s.after(2*s.BMCRetryInterval, s.tasks[spec.HostTarget].begin)
			s.about(s.awaitWrite(driver.GracefulOff), s.taskTime+soon)
		}},
		{"is not overdue while it is written", func(s *scene) {
			s.scheduling(false)
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			s.PowerSettleTimeout = time.Second
			equal(s, s.stored.OverdueAt(&s.Settings).Sub(s.stored.StateSince), s.StepTimeout*3/4)
		}},
		{"is followed across a restart of Reeve", func(s *scene) {
			s.scheduling(false)
			s.awaitWrite(driver.PowerOn)
			s.restart(time.Minute)
			s.updated(UpdateHost)
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn)
		}},
		{"fails in the BMC's words, with no second cycle", func(s *scene) {
			s.taskEnd = driver.TaskFailed
			s.scheduling(false)
			s.fails(ReprovisioningFailed, ReasonUpdate)
			s.says(s.stored.Failure.Detail, "the task says so")
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn)
		}},
		{"cannot be aborted or have its BMC reset once its boot has begun", func(s *scene) {
			s.scheduling(false)
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			s.pass(time.Minute)
			equal(s, s.flashing(), false)
			equal(s, len(s.stored.Tasks.List()), 2)
			equal(s, strings.Count(fmt.Sprint(Explain(s.host, s.env()).Waits), "scheduled for this boot"), 1)
			s.refuses(Abort{}, spec.CodeWrongState)
			s.refuses(ResetBMC{}, spec.CodeWrongState)
		}},
		{"holds a delete back until it is written", func(s *scene) {
			s.scheduling(true)
			s.reach(HostReprovisioningPoweringOffHost)
			s.do(s.delete())
			s.reach(ReleasingPoweringOff)
			equal(s, s.machine.running[spec.HostTarget], "2")
			s.reach(Ready)
		}},
		{"that never starts fails, and keeps the host from tenants until it has had a boot", func(s *scene) {
			s.skipsScheduled = true
			s.scheduling(false)
			s.fails(ReprovisioningFailed, ReasonUpdate)
			s.says(s.stored.Failure.Detail, "has not started")
			equal(s, s.sent(driver.PowerOn), 2)
			s.do(Recover{})
			equal(s, s.stored.Availability(), Busy)
			s.says(s.stored.Problem(), "scheduled")
			s.skipsScheduled = false
			s.do(PowerCycle{})
			s.await("a free host", func() bool { return s.stored.Availability() == Free })
			equal(s, s.machine.running[spec.HostTarget], "2")
		}},
		{"that outlives an abort is still safe in a tenant's reboot", func(s *scene) {
			s.scheduling(true)
			s.reach(HostReprovisioningPoweringOffHost)
			s.do(Abort{})
			s.pass(time.Minute)
			s.do(Recover{})
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.machine.running[spec.HostTarget], "2")
		}},
	})
}

func TestUpdateWithoutATaskToFollow(t *testing.T) {
	for name, kind := range map[string]taskKind{
		"found by a search": unnamedTask, "behind a task that is done": earlyTask,
	} {
		play(t, []scenario{{name, func(s *scene) {
			s.taskKind, s.taskTime = kind, 20*time.Minute
			s.updating(UpdateHost, false)
			s.about(s.awaitWrite(driver.GracefulOff), s.taskTime)
			s.updated(UpdateHost)
		}}})
	}
	play(t, []scenario{
		{"shown nowhere, it gets half of the step's time", func(s *scene) {
			s.taskKind, s.taskTime = hiddenTask, 10*time.Minute
			s.updating(UpdateHost, false)
			s.pass(time.Minute)
			s.says(Explain(s.host, s.env()).Waits[2].For, "does not show")
			s.about(s.awaitWrite(driver.GracefulOff), s.StepTimeout/2-time.Minute)
			s.updated(UpdateHost)
		}},
		{"and longer, while the inventory reads Updating", func(s *scene) {
			s.taskKind, s.taskTime, s.showsUpdating = hiddenTask, 25*time.Minute, true
			s.updating(UpdateHost, false)
			s.about(s.awaitWrite(driver.GracefulOff), s.taskTime)
		}},
		{"a task that is lost late gets that time too", func(s *scene) {
			s.taskEnd, s.taskTime = driver.TaskMissing, s.StepTimeout-time.Minute
			s.updating(UpdateHost, false)
			s.updated(UpdateHost)
		}},
		{"a BMC that cannot list its work holds the cold cycle back", func(s *scene) {
			s.updating(UpdateHost, false)
			s.activityFault = busy
			s.about(s.awaitWrite(driver.GracefulOff), soon+s.taskTime+s.StepTimeout/2)
		}},
		{"also after a flash that took most of the step", func(s *scene) {
			s.taskTime = s.StepTimeout - 2*time.Minute
			s.updating(UpdateHost, false)
			s.activityFault = busy
			s.updated(UpdateHost)
		}},
		{"and holds a delete and an abort back for as long", func(s *scene) {
			s.taskKind, s.taskTime = earlyTask, 10*time.Minute
			s.updating(UpdateHost, true)
			s.activityFault = busy
			s.pass(time.Minute)
			s.refuses(Abort{}, spec.CodeWrongState)
			s.do(s.delete())
			s.about(s.awaitWrite(driver.GracefulOff), soon+s.StepTimeout/2-time.Minute)
		}},
		{"and the second cold cycle as long as the first", func(s *scene) {
			s.updating(UpdateHost, false)
			s.activityFault, s.coldCyclesNeeded = busy, 1
			s.awaitWrite(driver.PowerOn)
			s.stays(HostReprovisioningVerifyFirmwareVersions, s.StepTimeout/2)
		}},
		{"a DPU that is away does not hold its host's update back", func(s *scene) {
			s.dpus, s.bmcFaults[1] = 1, busy
			s.free()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.awaitWrite(driver.PowerOn)
			s.bmcFaults[1] = nil
			s.updated(UpdateHost)
		}},
		{"an operator's word on old tasks does not cover the next flash", func(s *scene) {
			s.taskTime = s.StepTimeout + time.Minute
			s.updating(UpdateHost, false)
			s.fails(ReprovisioningFailed, ReasonDeadline)
			s.readFault = busy
			s.pass(time.Hour)
			s.do(ForgetTasks{})
			s.taskKind, s.taskTime = earlyTask, 10*time.Minute
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.readFault = nil
			s.awaitWrite(driver.StartUpdate)
			s.about(s.awaitWrite(driver.GracefulOff), s.taskTime)
		}},
		{"a host with DPUs is restarted warm only once the new version runs", func(s *scene) {
			s.updating(UpdateHost, false)
			s.coldCyclesNeeded = 1
			s.updated(UpdateHost)
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn, driver.GracefulOff, driver.PowerOn,
				driver.WarmRestart)
		}},
		{"a host that may still be in its firmware is not cycled again", func(s *scene) {
			s.updating(UpdateHost, false)
			s.coldCyclesNeeded = 1
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			s.stays(HostReprovisioningVerifyFirmwareVersions, s.StepTimeout/2)
			s.updated(UpdateHost)
		}},
		{"one that has asked what to boot is", func(s *scene) {
			s.updating(UpdateHost, false)
			s.coldCyclesNeeded = 1
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			s.pass(time.Minute)
			s.boots(AskAgain)
			s.about(s.reach(HostReprovisioningPoweringOffHost), s.PowerSettleTimeout-time.Minute)
		}},
		{"work that was there before the image, and does nothing, is no part of it", func(s *scene) {
			s.idleWork = []driver.TaskReport{
				{State: driver.TaskRunning, URI: "telemetry", Unexplained: true}, {State: driver.TaskRunning, URI: "weekly",
					Idle: true}, {State: driver.TaskScheduled, URI: "old"},
			}
			s.updating(UpdateHost, true)
			s.updated(UpdateHost)
			s.do(s.reboot())
			s.about(s.awaitWrite(driver.GracefulOff), 0)
			equal(s, s.count(EventTaskFound), 0)
		}},
		{"a look that takes long is not overtaken by a quicker read", func(s *scene) {
			s.running()
			s.lookTime = 21 * s.BMCTimeout
			s.do(PowerCycle{})
			s.about(s.awaitWrite(driver.ForceOff), s.lookTime)
		}},
	})
}

func TestUpdateOfABMC(t *testing.T) {
	play(t, []scenario{
		{"restarts the BMC that asks for it, and leaves the power alone", func(s *scene) {
			s.taskKind = bmcTask
			s.updating(UpdateHost, false)
			s.updated(UpdateHost)
			s.wrote(driver.StartUpdate, driver.RestartBMC)
		}},
		{"restarts each DPU's in turn", func(s *scene) {
			s.taskKind = bmcTask
			s.updating(UpdateDPUs, false)
			s.updated(UpdateDPUs)
			s.wrote(driver.StartUpdate, driver.StartUpdate, driver.RestartBMC, driver.RestartBMC)
		}},
		{"restarts one that does not ask, when the inventory says whose firmware it is", func(s *scene) {
			s.taskKind, s.ofBMC = unnamedTask, true
			s.updating(UpdateHost, false)
			s.fails(ReprovisioningFailed, ReasonVersion)
			s.wrote(driver.StartUpdate, driver.RestartBMC)
		}},
		{"still gives a tenant the reboot that it asked for", func(s *scene) {
			s.taskKind = bmcTask
			s.updating(UpdateHost, true)
			s.updated(UpdateHost)
			s.is(AssignedRebooting)
		}},
		{"keeps a delete waiting until the BMC is back", func(s *scene) {
			s.taskKind = bmcTask
			s.updating(UpdateHost, true)
			s.writing()
			s.do(s.delete())
			s.reach(ReleasingPoweringOff)
			s.wrote(driver.StartUpdate, driver.RestartBMC)
			equal(s, s.machine.running[spec.HostTarget], "2")
		}},
		{"sends a restart again that never arrived", func(s *scene) {
			s.taskKind = bmcTask
			s.spoil(driver.RestartBMC, 1, writeFate{fault: silence, ignored: true})
			s.updating(UpdateHost, false)
			s.updated(UpdateHost)
		}},
		{"fails at once on a BMC that cannot be restarted", func(s *scene) {
			s.taskKind = bmcTask
			s.spoil(driver.RestartBMC, -1, writeFate{fault: unsupported})
			s.updating(UpdateHost, false)
			s.about(s.fails(ReprovisioningFailed, ReasonBMC), s.taskTime)
			s.says(s.stored.Failure.Full(), "the firmware is written")
			s.says(s.stored.Failure.Full(), unsupported.Message)
		}},
	})
}

func TestUpdateSaysWhyItStops(t *testing.T) {
	play(t, []scenario{
		{"a reading that is refused for good ends the step at once", func(s *scene) {
			s.free()
			s.readFault = unlicensed
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.about(s.fails(ReprovisioningFailed, ReasonBMC), 0)
			s.says(s.stored.Failure.Detail, unlicensed.Message)
		}},
		{"a mismatch shows what the BMC lists, what it concerns first", func(s *scene) {
			s.updating(UpdateHost, false)
			s.coldCyclesNeeded = 2
			s.fails(ReprovisioningFailed, ReasonVersion)
			equal(s, s.stored.Failure.Detail, "the host's BMC now lists NIC 1, Staged 2, CPLD 7")
		}},
		{"a DPU without an OS is updated, and need not have one afterwards", func(s *scene) {
			s.dpus, s.dpusPaused = 1, true
			s.free()
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.about(s.awaitWrite(driver.StartUpdate), s.PowerSettleTimeout)
			s.updated(UpdateDPUs)
		}},
		{"a DPU that has lost its OS to the update fails it", func(s *scene) {
			s.updating(UpdateDPUs, false)
			s.reach(ReprovisioningPowerDown)
			s.dpusPaused = true
			s.fails(ReprovisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Detail, "Paused")
		}},
	})
}

func TestSomebodyElsesFlash(t *testing.T) {
	for name, ask := range map[string]func(*scene) Message{
		"reboot": (*scene).reboot, "reinstall": (*scene).reinstall, "delete": (*scene).delete,
		"power cycle": func(*scene) Message { return PowerCycle{} },
		"desired off": func(*scene) Message { return desire(spec.DesiredOff) },
	} {
		play(t, []scenario{{"holds back a " + name, func(s *scene) {
			s.running()
			s.taskTime = 8 * time.Minute
			s.flashBehindReevesBack()
			s.do(ask(s))
			s.pass(soon)
			equal(s, s.stored.Conditions()[0].Code, BMCTaskPending)
			s.about(s.await("the host to go Off", func() bool { return s.power == driver.Off }), s.taskTime-soon)
		}}})
	}
	play(t, []scenario{
		{"that never ends can be forgotten, and a new one cannot hide behind it", func(s *scene) {
			s.running()
			s.taskTime = 1000 * time.Hour
			s.flashBehindReevesBack()
			s.do(PowerCycle{})
			s.reach(AssignedReady)
			s.says(s.stored.Problem(), "has not ended")
			s.do(ForgetTasks{})
			s.do(PowerCycle{})
			s.about(s.awaitWrite(driver.ForceOff), 0)
			s.reach(AssignedReady)
			clear(s.tasks[:])
			s.pass(2 * s.PowerPollInterval)
			equal(s, s.stored.Forgotten, nil)
		}},
		{"cannot be ruled out on a BMC whose task service is broken, which delays the power only a little", func(s *scene) {
			s.running()
			s.activityFault = busy
			s.do(PowerCycle{})
			s.about(s.awaitWrite(driver.ForceOff), time.Duration(s.PowerMaxAttempts)*s.BMCRetryInterval)
		}},
	})
}

func TestScheduledErase(t *testing.T) {
	erasing := func(s *scene) {
		s.ReleaseErase, s.taskKind = EraseRedfish, scheduledTask
		s.running()
		s.do(s.delete())
		s.reach(ReleasingErasingDrives)
		s.log = nil
	}
	play(t, []scenario{
		{"gets a restart for each drive", func(s *scene) {
			erasing(s)
			s.reach(Ready)
			equal(s, s.dataOn, [2]string{})
			equal(s, s.stored.DataOwner, "")
			s.wrote(driver.BootNetwork, driver.PowerOn, driver.EraseDrive, driver.ForceOff, driver.BootNetwork, driver.PowerOn,
				driver.EraseDrive, driver.ForceOff, driver.BootNetwork, driver.PowerOn, driver.ForceOff)
		}},
		{"of several drives is not given a boot that could start the old OS", func(s *scene) {
			s.noBootOverride = true
			erasing(s)
			s.fails(ReleaseFailed, ReasonErase)
			s.wrote(driver.EraseDrive)
			equal(s, s.stored.DataOwner, "a")
		}},
		{"that never starts fails with a way out", func(s *scene) {
			s.skipsScheduled = true
			erasing(s)
			s.fails(ReleaseFailed, ReasonErase)
			s.says(s.stored.Failure.Detail, "has not started")
			s.skipsScheduled = false
			s.do(Recover{})
			s.reach(Ready)
			equal(s, s.dataOn, [2]string{})
		}},
	})
}
