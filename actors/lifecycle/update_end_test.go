package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestAnUpdatedHostMustBoot(t *testing.T) {
	updatingTo := func(s *scene, version string) {
		s.free()
		s.do(GrantSlot{Update: baselineUpdate(UpdateHost, version)})
	}
	canaryOf := func(s *scene, version string) {
		s.free()
		canary := baselineUpdate(UpdateHost, version)
		canary.Canary = true
		s.do(GrantSlot{Update: canary})
	}
	play(t, []scenario{
		{"one that stays in setup fails, and counts against its baseline", func(s *scene) {
			s.showsProgress = true
			updatingTo(s, badFirmware)
			s.fails(ReprovisioningFailed, ReasonNeverBooted)
			s.says(s.stored.Problem(), "SetupEntered")
			equal(s, s.lastEvent(EventUpdateFailed).Result, UpdateFailed)
		}},
		{"one that came on while Reeve was down has all its time in POST", func(s *scene) {
			s.coldCyclesNeeded = 1
			s.updating(UpdateHost, false)
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			s.pass(time.Second)
			s.restart(10 * time.Minute)
			s.about(s.reach(HostReprovisioningPoweringOffHost), s.StepTimeout/2)
		}},
		{"and so has one that came on late, just before Reeve went down", func(s *scene) {
			s.coldCyclesNeeded = 1
			s.updating(UpdateHost, false)
			s.reach(HostReprovisioningPowerDown)
			s.spoil(driver.PowerOn, 1, writeFate{lands: 5 * time.Minute, replies: 5 * time.Minute})
			s.await("power", func() bool { return s.stored.Power == driver.On })
			s.restart(time.Second)
			s.about(s.reach(HostReprovisioningPoweringOffHost), s.StepTimeout/2)
		}},
		{"a delete waits for the POST of a power-on that is slow to land", func(s *scene) {
			s.taskKind, s.StepTimeout = stagedTask, 8*time.Minute
			s.updating(UpdateHost, true)
			s.reach(HostReprovisioningPowerDown)
			s.spoil(driver.PowerOn, 1, writeFate{lands: 5 * time.Minute, replies: 5 * time.Minute})
			s.await("the answer", func() bool {
				return s.stored.PendingWrite.Command == driver.PowerOn && s.stored.PendingWrite.Answer != ""
			})
			s.do(s.delete())
			s.await("the flash in POST", func() bool { return s.postFlashEnds > s.clock })
			s.stays(HostReprovisioningVerifyFirmwareVersions, s.postFlashEnds-s.clock)
		}},
		{"one that stays in POST fails", func(s *scene) {
			s.inPOST = true
			updatingTo(s, "2")
			s.fails(ReprovisioningFailed, ReasonDeadline)
		}},
		{"and one that has been heard from before, and is not heard from again", func(s *scene) {
			s.released(EraseNone)
			s.reach(Ready)
			s.bootsByItself, s.log = true, nil
			updatingTo(s, badFirmware)
			s.fails(ReprovisioningFailed, ReasonNeverBooted)
			equal(s, s.sent(driver.BootNetwork), 2)
		}},
		{"a boot request is enough, and a host that was Off is switched off again", func(s *scene) {
			s.bootsByItself, s.showsProgress = true, true
			updatingTo(s, "2")
			s.updated(UpdateHost)
			s.wrote(driver.StartUpdate, driver.PowerOn, driver.ForceOff)
			equal(s, s.lastEvent(EventUpdateFinished).Note, "")
		}},
		{"a canary that has never been heard is started first, so that its silence afterwards counts", func(s *scene) {
			s.bootsByItself = true
			canaryOf(s, badFirmware)
			s.fails(ReprovisioningFailed, ReasonNeverBooted)
		}},
		{"one that is silent on its old firmware too is updated, and left Off", func(s *scene) {
			canaryOf(s, "2")
			s.about(s.awaitWrite(driver.StartUpdate), s.BootTimeout)
			s.updated(UpdateHost)
			s.says(s.lastEvent(EventUpdateFinished).Note, "nothing showed")
			equal(s, s.power, driver.Off)
		}},
		{"where nothing can show it, the event says so", func(s *scene) {
			updatingTo(s, "2")
			s.updated(UpdateHost)
			s.says(s.lastEvent(EventUpdateFinished).Detail, "nothing showed")
		}},
	})
}

func TestAnImageIsCheckedAsItIsSent(t *testing.T) {
	failedUnderTenant := func(s *scene) {
		s.running()
		s.taskEnd = driver.TaskFailed
		s.do(Reprovision{Update: baselineUpdate(UpdateHost, "2")})
		s.do(s.applyUpdates())
		s.fails(ReprovisioningFailed, ReasonUpdate)
		s.taskEnd, s.log = driver.TaskDone, nil
	}
	var scenarios []scenario
	for _, standing := range []BaselineStanding{BaselinePaused, BaselineHalted, BaselineWithdrawn} {
		scenarios = append(scenarios, scenario{"a tenant only reboots once it is " + string(standing), func(s *scene) {
			s.running()
			s.do(Reprovision{Update: baselineUpdate(UpdateHost, "2")})
			s.standing = standing
			s.do(s.applyUpdates())
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.PowerOn)
		}})
	}
	play(t, append(scenarios, []scenario{
		{"a host that was woken for it is switched off again", func(s *scene) {
			s.dpus = 1
			s.free()
			s.do(GrantSlot{Update: baselineUpdate(UpdateDPUs, "2")})
			s.standing = BaselinePaused
			s.reach(Ready)
			s.wrote(driver.PowerOn, driver.ForceOff)
		}},
		{"nothing is sent while the baseline cannot be read", func(s *scene) {
			s.free()
			s.standing = ""
			s.do(GrantSlot{Update: baselineUpdate(UpdateHost, "2")})
			s.pass(10 * time.Minute)
			s.wrote()
		}},
		{"a retry of a withdrawn image fails again, and counts against nothing", func(s *scene) {
			failedUnderTenant(s)
			s.standing = BaselineWithdrawn
			s.do(s.applyUpdates())
			s.fails(ReprovisioningFailed, ReasonUpdate)
			s.wrote()
			equal(s, s.lastEvent(EventUpdateFailed).Rollout, Rollout{})
		}},
		{"a halt lets the host that failed try again", func(s *scene) {
			failedUnderTenant(s)
			s.standing = BaselineHalted
			s.do(s.applyUpdates())
			s.updated(UpdateHost)
		}},
		{"an operator's withdrawal ends the retries", func(s *scene) {
			failedUnderTenant(s)
			s.do(WithdrawUpdates{})
			s.says(s.refuses(s.applyUpdates(), spec.CodeWrongState), "stopped it")
		}},
		{"a delete during a retry does not free a host that may be half flashed", func(s *scene) {
			failedUnderTenant(s)
			s.standing = BaselineWithdrawn
			s.do(s.applyUpdates())
			s.do(s.delete())
			s.fails(ReprovisioningFailed, ReasonUpdate)
		}},
	}...))
}

func TestRollOutSlots(t *testing.T) {
	play(t, []scenario{
		{"a host whose DPUs are of another model is unsuitable, and is left as it was", func(s *scene) {
			s.dpus = 1
			s.free()
			other := baselineUpdate(UpdateDPUs, "2")
			other.Versions = map[string]string{"OTHER_NIC": "2"}
			s.do(GrantSlot{Update: other})
			s.reach(Ready)
			equal(s, s.lastEvent(EventUpdateWithdrawn).Result, UpdateUnsuitable)
			equal(s, s.power, driver.Off)
		}},
		{"a failed erase frees the slot of an update that a delete has interrupted", func(s *scene) {
			s.ReleaseErase, s.drivesUnerasable = EraseRedfish, true
			s.running()
			s.do(Reprovision{Update: baselineUpdate(UpdateHost, "2")})
			s.do(s.applyUpdates())
			s.writing()
			s.do(s.delete())
			s.reach(ReleasingPoweringOff)
			equal(s, s.stored.RolloutSlot().Baseline, "base")
			s.fails(ReleaseFailed, ReasonErase)
			equal(s, s.stored.RolloutSlot().Baseline, "")
		}},
	})
}
