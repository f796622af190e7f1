package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) released(mode EraseMode) {
	s.t.Helper()
	s.ReleaseErase = mode
	s.running()
	s.do(s.delete())
}

func (s *scene) wiping() {
	s.t.Helper()
	s.released(EraseScript)
	s.reach(ReleasingErasing)
}

// staysDirty checks that a failed erase keeps the host from everyone.
func (s *scene) staysDirty(reason Reason) {
	s.t.Helper()
	s.fails(ReleaseFailed, reason)
	equal(s, s.stored.DataOwner, "a")
	equal(s, s.stored.HasInstance(), false)
	s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost)
}

func TestRelease(t *testing.T) {
	play(t, []scenario{
		{"revokes the token at once, powers off and ends the instance", func(s *scene) {
			s.released(EraseNone)
			s.refuses(Signal{What: SignalPhoneHome, Token: s.token}, spec.CodeStaleToken)
			s.refuses(s.reinstall(), spec.CodeWrongState)
			s.do(s.delete())
			s.reach(Ready)
			s.wrote(driver.GracefulOff)
			equal(s, s.stored.HasInstance(), false)
			equal(s, s.stored.DesiredPower, spec.DesiredOff)
			equal(s, s.count(EventInstanceEnded), 1)
		}},
		{"with a dead BMC the instance still ends, and recover releases again", func(s *scene) {
			s.running()
			s.readFault = busy
			s.do(s.delete())
			s.staysDirty(ReasonBMC)
			s.readFault = nil
			s.do(Recover{})
			s.reach(Ready)
			equal(s, s.power, driver.Off)
		}},
		{"the host goes only to the same tenant until it is marked clean", func(s *scene) {
			s.released(EraseNone)
			s.refuses(MarkClean{}, spec.CodeWrongState)
			s.reach(Ready)
			s.says(s.refuses(allocate("b", noneSpec), spec.CodeNoFreeHost), "another tenant's data")
			s.released(EraseNone)
			s.reach(Ready)
			s.do(MarkClean{})
			s.do(allocate("b", noneSpec))
			s.refuses(MarkClean{}, spec.CodeWrongState)
		}},
		{"release_hold lands it in maintenance", func(s *scene) {
			s.ReleaseHold = true
			s.released(EraseNone)
			s.reach(Ready)
			equal(s, s.stored.Availability(), InMaintenance)
		}},
	})
}

func TestRedfishErase(t *testing.T) {
	spoiled := func(name string, reason Reason, spoil func(*scene)) scenario {
		return scenario{name + " keeps the host out of the pool", func(s *scene) {
			spoil(s)
			s.released(EraseRedfish)
			s.staysDirty(reason)
		}}
	}
	play(t, []scenario{
		{"erases every drive before another tenant gets the host", func(s *scene) {
			s.released(EraseRedfish)
			s.reach(ReleasingErasingDrives)
			equal(s, s.stored.Availability(), BeingCleaned)
			s.refuses(MarkClean{}, spec.CodeWrongState)
			s.reach(Ready)
			s.wrote(driver.GracefulOff, driver.BootNetwork, driver.PowerOn, driver.EraseDrive, driver.EraseDrive,
				driver.ForceOff)
			s.do(allocate("b", noneSpec))
		}},
		spoiled("a failed task", ReasonErase, func(s *scene) { s.taskEnd = driver.TaskFailed }),
		spoiled("a task that vanishes", ReasonErase, func(s *scene) { s.taskEnd = driver.TaskMissing }),
		spoiled("a task that takes too long", ReasonDeadline, func(s *scene) { s.taskTime = 2 * time.Hour }),
		spoiled("a lost answer", ReasonErase, func(s *scene) { s.spoil(driver.EraseDrive, 1, writeFate{fault: silence}) }),
		spoiled("a refused command", ReasonErase, func(s *scene) {
			s.spoil(driver.EraseDrive, 1, writeFate{fault: refusal})
		}),
		spoiled("a drive without secure erase", ReasonErase, func(s *scene) { s.drivesUnerasable = true }),
		spoiled("an empty list of drives", ReasonErase, func(s *scene) { s.noDrives = true }),
		{"an answer that came while the store was away still counts", func(s *scene) {
			s.released(EraseRedfish)
			s.awaitWrite(driver.EraseDrive)
			s.goDown(10 * time.Minute)
			s.reach(Ready)
		}},
		{"a busy BMC is asked again", func(s *scene) {
			s.spoil(driver.EraseDrive, 2, writeFate{fault: busy})
			s.released(EraseRedfish)
			s.reach(Ready)
			s.do(allocate("b", noneSpec))
		}},
		{"each drive has the whole time", func(s *scene) {
			s.taskTime = s.ProvisioningDeadline * 3 / 4
			s.released(EraseRedfish)
			s.reach(Ready)
		}},
	})
}

func TestWipeScript(t *testing.T) {
	play(t, []scenario{
		{"blanks the disks before another tenant gets the host", func(s *scene) {
			s.wiping()
			s.log, s.bootsByItself = nil, true
			s.runEntryScript(s.clock, false)
			s.reach(Ready)
			s.wrote(driver.ForceOff)
			s.do(allocate("b", noneSpec))
		}},
		{"has a token and a seed of its own", func(s *scene) {
			s.wiping()
			tenants := s.token
			equal(s, s.boots(RunScript).Script, wipeScript)
			s.refuses(Signal{What: SignalPhoneHome, Token: tenants}, spec.CodeStaleToken)
			seed, _ := s.stored.Seed(s.token)
			alike(s, seed, Seed{InstanceID: s.stored.Wipe.SeedID, Hostname: "n1"})
		}},
		{"a phone-home counts while the host is being restarted", func(s *scene) {
			s.wiping()
			s.boots(RunScript)
			s.pressButton()
			s.reach(ReleasingRebootingToErase)
			s.signal(SignalPhoneHome)
			s.is(ReleasingPoweringOffAfterErase)
		}},
		{"may repeat its phone-home until the host is off", func(s *scene) {
			s.wiping()
			s.boots(RunScript)
			s.signal(SignalPhoneHome)
			s.signal(SignalPhoneHome)
			s.reach(Ready)
			s.refuses(Signal{What: SignalPhoneHome, Token: s.token}, spec.CodeStaleToken)
		}},
		{"silence and installed prove nothing", func(s *scene) {
			s.wiping()
			s.boots(RunScript)
			s.signal(SignalInstalled)
			s.boots(RunScript)
			s.staysDirty(ReasonDeadline)
			s.refuses(Signal{What: SignalPhoneHome, Token: s.token}, spec.CodeStaleToken)
		}},
		{"a phone-home after a reported failure proves nothing", func(s *scene) {
			s.wiping()
			s.boots(RunScript)
			s.signal(SignalFailed)
			s.signal(SignalPhoneHome)
			s.is(ReleasingErasing)
		}},
		{"has the serve budget, and recover runs it again", func(s *scene) {
			s.wiping()
			for range s.MaxServes {
				s.boots(RunScript)
			}
			s.boots(AskAgain)
			s.staysDirty(ReasonServeBudget)
			s.says(s.stored.Problem(), "the wipe script did not finish")
			s.do(Recover{})
			s.reach(ReleasingErasing)
			s.boots(RunScript)
		}},
	})
}

func TestNoBootFailures(t *testing.T) {
	failUnasked := func(s *scene, wanted InstanceSpec) {
		s.free()
		s.do(allocate("a", wanted))
		s.reach(Failed)
		s.do(s.delete())
		s.await("the end of the release", func() bool { return atRest(s.stored.State) })
	}
	wanted := InstanceSpec{Script: tenantScript}
	play(t, []scenario{
		{"three instances in a row without a boot request take the host out, until recover", func(s *scene) {
			for range 3 {
				failUnasked(s, wanted)
			}
			s.fails(NeverBoots, ReasonNeverBooted)
			s.do(Recover{})
			failUnasked(s, wanted)
			s.is(Ready)
		}},
		{"a serve in between clears them", func(s *scene) {
			failUnasked(s, wanted)
			failUnasked(s, wanted)
			s.waiting(CompletionQuiet)
			s.reach(Failed)
			s.do(s.reinstall())
			s.reach(AssignedWaitingForProvisioningComplete)
			s.boots(RunScript)
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.stored.NoBootFailures, 0)
		}},
		{"a broken script is not the host's fault", func(s *scene) {
			s.failedInstall()
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.stored.NoBootFailures, 0)
		}},
		{"nor is a deadline that gives it no time to boot", func(s *scene) {
			failUnasked(s, InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome, Deadline: time.Second})
			equal(s, s.stored.NoBootFailures, 0)
		}},
	})
}
