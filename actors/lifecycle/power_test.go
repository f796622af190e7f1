package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestPowerManager(t *testing.T) {
	play(t, []scenario{
		{"only watches until a desired state is set", func(s *scene) {
			s.free()
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			equal(s, s.stored.Power, driver.On)
		}},
		{"applies a changed desired state at once", func(s *scene) {
			s.free()
			s.do(desire(spec.DesiredOn))
			s.pass(time.Second)
			s.wrote(driver.PowerOn)
		}},
		{"corrects drift after two readings in a row, and not after one", func(s *scene) {
			s.running()
			for range 2 {
				s.pass(5 * time.Minute)
				s.pressButton()
				s.await("a reading of Off", func() bool { return s.stored.Power == driver.Off })
				s.pressButton()
			}
			s.pass(5 * time.Minute)
			s.wrote()
			s.pressButton()
			s.await("a reading of Off", func() bool { return s.stored.Power == driver.Off })
			s.about(s.awaitWrite(driver.PowerOn), s.PowerPollInterval)
		}},
		{"takes an unknown power state for neither On nor Off", func(s *scene) {
			s.running()
			s.readsUnknown = true
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			equal(s, s.stored.Problem(), "")
		}},
		{"reports no unknown power on the way from Off to On", func(s *scene) {
			s.showsSwitching = true
			s.free()
			s.events = nil
			s.do(desire(spec.DesiredOn))
			s.pass(time.Minute)
			equal(s, s.count(EventPowerChanged), 1)
		}},
		{"switches off gracefully, and by force after the timeout", func(s *scene) {
			s.running()
			s.ignoresGrace = true
			s.do(ChangeInstance{InstanceID: s.id(), DesiredPower: spec.Some(spec.DesiredOff)})
			s.about(s.awaitWrite(driver.ForceOff), s.GracefulShutdownTimeout)
			s.pass(time.Hour)
			s.wrote(driver.GracefulOff, driver.ForceOff)
		}},
		{"forces at once where the BMC has no graceful shutdown", func(s *scene) {
			s.running()
			s.spoil(driver.GracefulOff, -1, writeFate{fault: unsupported})
			s.do(desire(spec.DesiredOff))
			s.about(s.awaitWrite(driver.ForceOff), 0)
		}},
		{"reports commands that do nothing, and then tries hourly", func(s *scene) {
			s.free()
			s.spoil(driver.PowerOn, 4, writeFate{ignored: true})
			s.do(desire(spec.DesiredOn))
			s.await("a problem", func() bool { return s.stored.Problem() != "" })
			equal(s, s.count(EventPowerCommand), s.PowerMaxAttempts)
			s.pass(time.Hour - time.Second)
			equal(s, s.count(EventPowerCommand), s.PowerMaxAttempts)
			s.pass(time.Hour)
			equal(s, s.count(EventPowerCommand), s.PowerMaxAttempts+1)
			s.pass(time.Hour)
			equal(s, s.power, driver.On)
			equal(s, s.stored.Problem(), "")
		}},
		{"does not fight for ever with something that switches back", func(s *scene) {
			s.running()
			s.pressButton()
			for s.runUntil(10*time.Minute, func() bool { return s.power == driver.On }) && len(s.log) < 10 {
				s.pass(soon)
				s.pressButton()
			}
			s.wrote(driver.PowerOn, driver.PowerOn, driver.PowerOn)
			s.says(s.stored.Problem(), "keeps switching it back")
			s.do(desire(spec.DesiredOn))
			equal(s, s.stored.Problem(), "")
			s.about(s.awaitWrite(driver.PowerOn), 0)
		}},
		{"power-manager-disabled outlasts allocation, reboot and release", func(s *scene) {
			s.free()
			s.do(desire(spec.DesiredUnmanaged))
			s.running()
			s.refuses(ChangeInstance{InstanceID: s.id(), DesiredPower: spec.Some(spec.DesiredOn)}, spec.CodeWrongState)
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.do(s.delete())
			s.reach(Ready)
			s.log = nil
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			equal(s, s.stored.DesiredPower, spec.DesiredUnmanaged)
		}},
		{"a tenant cannot disable it", func(s *scene) {
			s.running()
			s.refuses(ChangeInstance{InstanceID: s.id(), DesiredPower: spec.Some(spec.DesiredUnmanaged)}, spec.CodeInvalid)
		}},
		{"a reboot sets on", func(s *scene) {
			s.running()
			s.do(desire(spec.DesiredOff))
			s.pass(time.Minute)
			s.do(s.reboot())
			equal(s, s.stored.DesiredPower, spec.DesiredOn)
		}},
		{"a desired state set in a workflow waits for the token", func(s *scene) {
			s.served(CompletionQuiet)
			s.do(desire(spec.DesiredOff))
			s.reach(AssignedReady)
			s.wrote()
			s.pass(time.Second)
			s.wrote(driver.GracefulOff)
		}},
		{"maintenance holds it back until it ends", func(s *scene) {
			s.running()
			s.do(maintenance(true))
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			s.do(maintenance(false))
			s.pass(time.Second)
			s.wrote(driver.PowerOn)
		}},
		{"keeps the power of a failed install", func(s *scene) {
			s.failedInstall()
			s.pressButton()
			s.pass(5 * time.Minute)
			s.wrote(driver.PowerOn)
		}},
		{"a resting host's polls and boot answers store nothing", func(s *scene) {
			s.running()
			s.pass(s.BootTimeout + 5*time.Minute)
			commits, reads := s.commits, s.reads
			for range 60 {
				s.boots(GoToDisk)
				s.pass(s.PowerPollInterval)
			}
			equal(s, s.commits, commits)
			equal(s, s.reads, reads+60)
		}},
		{"a dead BMC costs one commit, and one more when it is back", func(s *scene) {
			s.free()
			s.pass(soon)
			commits := s.commits
			s.readFault = busy
			s.pass(5 * time.Hour)
			equal(s, s.stored.Availability(), Unreachable)
			equal(s, s.stored.Power, driver.PowerUnknown)
			s.readFault = nil
			s.pass(5 * time.Minute)
			equal(s, s.stored.Availability(), Free)
			equal(s, s.commits, commits+2)
		}},
	})
}

func TestPollsAreSpreadEvenly(t *testing.T) {
	w := newWorld(1)
	const hosts, slots = 12_000, 60
	var polls [slots]int
	for i := range hosts {
		host := Host{Name: fmt.Sprintf("r%d-n%d", i/40, i%40), Spec: &spec.Host{}, Status: Status{State: Ready}}
		outcome := Step(&host, Loaded{DownSince: dawn.Add(-time.Hour)}, w.env())
		if outcome.Read != nil || outcome.Changed {
			t.Fatalf("loading resting host %s reads or stores at once", host.Name)
		}
		polls[(outcome.Host.Live.Wake.Sub(dawn)-1)*slots/w.PowerPollInterval]++
	}
	if least, most := slices.Min(polls[:]), slices.Max(polls[:]); least < hosts/slots*7/10 || most > hosts/slots*13/10 {
		t.Errorf("a second has %d to %d polls, want about %d", least, most, hosts/slots)
	}
}

func TestToken(t *testing.T) {
	play(t, []scenario{
		{"a write made outside the rules is not permitted", func(s *scene) {
			s.free()
			s.do(desire(spec.DesiredOn))
			s.awaitWrite(driver.PowerOn)
			equal(s, s.stored.Permits(&Write{ID: s.stored.PendingWrite.ID, Command: driver.PowerOn}), false)
		}},
		{"a write is permitted only while its holder has the token", func(s *scene) {
			var write *Write
			s.nextWrite = func(w *Write) writeFate { write = w; return writeFate{} }
			s.free()
			s.do(desire(spec.DesiredOn))
			s.awaitWrite(driver.PowerOn)
			equal(s, s.stored.Permits(write), true)
			s.do(PowerCycle{})
			equal(s, s.stored.Permits(write), false)
		}},
		{"a command that times out and lands later is waited out", func(s *scene) {
			s.running()
			s.spoil(driver.GracefulOff, 1, writeFate{
				fault: silence, replies: s.BMCTimeout - time.Second, lands: s.PowerSettleTimeout,
			})
			s.do(desire(spec.DesiredOff))
			s.awaitWrite(driver.GracefulOff)
			s.do(s.reinstall())
			s.is(AssignedWaitingForRebootToReady)
			s.about(s.awaitWrite(driver.BootNetwork), s.BMCTimeout+s.PowerSettleTimeout)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.GracefulOff, driver.BootNetwork, driver.PowerOn)
		}},
		{"an unanswered graceful shutdown is not overtaken by a forced one", func(s *scene) {
			s.GracefulShutdownTimeout, s.ignoresGrace = soon, true
			s.running()
			s.spoil(driver.GracefulOff, 1, writeFate{fault: silence, lands: time.Minute})
			s.do(desire(spec.DesiredOff))
			s.about(s.awaitWrite(driver.ForceOff), s.PowerSettleTimeout)
		}},
		{"a reading of Off ends no step while an On may still land", func(s *scene) {
			s.running()
			s.spoil(driver.PowerOn, 1, writeFate{fault: silence, lands: time.Minute})
			s.pressButton()
			s.awaitWrite(driver.PowerOn)
			s.do(s.delete())
			s.reach(Ready)
			s.wrote(driver.PowerOn, driver.GracefulOff)
		}},
		{"a changed desired state stays urgent while the old one's command may land", func(s *scene) {
			s.PowerMismatchReadings = 10
			s.running()
			s.spoil(driver.GracefulOff, 1, writeFate{fault: silence, lands: time.Minute})
			s.do(desire(spec.DesiredOff))
			s.awaitWrite(driver.GracefulOff)
			s.do(desire(spec.DesiredOn))
			s.about(s.awaitWrite(driver.PowerOn), s.PowerSettleTimeout)
		}},
		{"a stale result is dropped", func(s *scene) {
			s.free()
			s.do(desire(spec.DesiredOn))
			commits := s.commits
			s.do(Observed{
				Read: Read{ID: s.host.Live.Reading + 2}, BMCs: []BMCReading{{Reading: driver.Reading{Power: driver.On}}},
			})
			equal(s, s.commits, commits)
			s.awaitWrite(driver.PowerOn)
			s.do(Written{ID: s.stored.PendingWrite.ID + 2, Err: refusal})
			equal(s, s.commits, commits+1)
		}},
		{"a command that is accepted and ignored is sent again", func(s *scene) {
			s.spoil(driver.PowerOn, 1, writeFate{ignored: true})
			s.free()
			s.do(allocate("a", noneSpec))
			s.about(s.reach(AssignedReady), s.PowerSettleTimeout)
		}},
		{"no write leaves in the turn that gives its step up", func(s *scene) {
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome, Deadline: bmcLatency}))
			s.clock += bmcLatency
			s.do(s.sample(Read{ID: s.host.Live.Reading}, nil))
			s.is(Failed)
			equal(s, s.count(EventPowerCommand), 0)
		}},
	})
}

func TestPowerOnStep(t *testing.T) {
	play(t, []scenario{
		{"waits for DPUs that were down, sets the override again and restarts warm", func(s *scene) {
			s.dpus, s.dpuBootTime = 2, 5*time.Minute
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.about(s.awaitWrite(driver.WarmRestart), s.dpuBootTime)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.PowerOn, driver.BootNetwork, driver.WarmRestart)
		}},
		{"notices DPUs that are up again before the host reads On", func(s *scene) {
			s.dpus, s.dpuBootTime = 1, 0
			s.free()
			s.do(desire(spec.DesiredOn))
			s.pass(time.Minute)
			s.wrote(driver.PowerOn, driver.WarmRestart)
		}},
		{"does not restart for DPUs that kept their power", func(s *scene) {
			s.dpus, s.dpusKeepPower = 2, true
			s.readyOnNone(noneSpec)
		}},
		{"gives up on a DPU that stays down, and names it", func(s *scene) {
			s.dpus, s.dpuBootTime = 1, 100*time.Hour
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.about(s.fails(ProvisioningFailed, ReasonDPU), s.StepTimeout)
			s.says(s.stored.Problem(), "dpu0")
		}},
		{"sets the override again after a warm restart whose answer was lost", func(s *scene) {
			s.dpus = 1
			s.spoil(driver.WarmRestart, 1, writeFate{fault: silence})
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.PowerOn, driver.BootNetwork, driver.WarmRestart, driver.BootNetwork,
				driver.WarmRestart)
		}},
		{"leaves the boot order to a host whose BMC has no override", func(s *scene) {
			s.noBootOverride = true
			s.served(CompletionPhoneHome)
			s.pass(time.Minute)
			equal(s, s.count(EventPowerCommand), 1)
			s.says(s.stored.Problem(), "no boot override")
		}},
	})
}

func TestOperatorsPower(t *testing.T) {
	play(t, []scenario{
		{"abort ends a workflow in Failed, and needs one", func(s *scene) {
			s.free()
			s.refuses(Abort{}, spec.CodeWrongState)
			s.waiting(CompletionQuiet)
			s.do(Abort{})
			s.fails(ProvisioningFailed, ReasonAborted)
		}},
		{"power-cycle is refused while a workflow has the token", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.says(s.refuses(PowerCycle{}, spec.CodeWrongState), string(HolderProvisioning))
		}},
		{"a power-cycled failed host is still Failed", func(s *scene) {
			s.failedInstall()
			s.do(PowerCycle{})
			s.boots(GoToDisk)
			s.fails(ProvisioningFailed, ReasonServeBudget)
			s.wrote(driver.ForceOff, driver.PowerOn)
		}},
	})
}
