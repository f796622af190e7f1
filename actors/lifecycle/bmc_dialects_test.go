package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const callingScript Script = "#!ipxe\nkernel linux done=${installed-url}\nboot\n"

func (s *scene) servedScript(script Script, completion Completion) {
	s.t.Helper()
	s.free()
	s.do(allocate("a", InstanceSpec{Script: script, Completion: completion}))
	s.reach(AssignedWaitingForProvisioningComplete)
	s.log = nil
	s.boots(RunScript)
	s.pass(soon)
}

func TestNextBootOfAnInstaller(t *testing.T) {
	for _, completion := range []Completion{CompletionPhoneHome, CompletionQuiet} {
		play(t, []scenario{
			{"goes to the network until the call, under " + string(completion), func(s *scene) {
				s.servedScript(callingScript, completion)
				equal(s, s.nextBoot, driver.BootNetwork)
				s.rebootItself()
				s.boots(RunScript)
				s.pass(soon)
				equal(s, s.nextBoot, driver.BootNetwork)
				s.signal(SignalInstalled)
				s.pass(soon)
				equal(s, s.nextBoot, driver.BootDisk)
			}},
			{"goes to the disk after a continuous override, under " + string(completion), func(s *scene) {
				s.continuous = true
				s.servedScript(tenantScript, completion)
				s.wrote(driver.BootDisk)
			}},
		})
	}
	play(t, []scenario{
		{"is not steered by a comment", func(s *scene) {
			s.servedScript("#!ipxe\n # ${installed-url}\n", CompletionPhoneHome)
			s.wrote(driver.BootDisk)
		}},
		{"needs no second continuous override", func(s *scene) {
			s.continuous = true
			s.servedScript(callingScript, CompletionPhoneHome)
			s.wrote()
			s.signal(SignalInstalled)
			s.pass(soon)
			s.wrote(driver.BootDisk)
		}},
		{"is asked for again from a BMC that was in POST", func(s *scene) {
			s.waiting(CompletionPhoneHome)
			s.spoil(driver.BootDisk, 2, writeFate{fault: busy})
			s.boots(RunScript)
			s.pass(time.Minute)
			s.wrote(driver.BootDisk)
		}},
		{"goes back to the network when the installer reports a failure", func(s *scene) {
			s.servedScript(tenantScript, CompletionPhoneHome)
			s.do(Signal{What: SignalFailed, Token: s.token, Log: "no disk"})
			s.pass(soon)
			s.wrote(driver.BootDisk, driver.BootNetwork)
		}},
		{"is taken back when the OS phones home without the call", func(s *scene) {
			s.servedScript(callingScript, CompletionPhoneHome)
			s.signal(SignalPhoneHome)
			s.pass(time.Hour)
			s.wrote(driver.BootNetwork, driver.BootDisk)
		}},
	})
}

func TestAnOverrideThatIsGoneAtItsReadBack(t *testing.T) {
	play(t, []scenario{
		{"is no failure if a boot has used it up", func(s *scene) {
			s.servedScript(callingScript, CompletionPhoneHome)
			s.log = nil
			s.spoil(driver.BootDisk, 1, writeFate{replies: 5 * time.Second})
			s.signal(SignalInstalled)
			s.await("the override", func() bool { return s.nextBoot == driver.BootDisk })
			s.rebootItself()
			s.pass(soon)
			equal(s, s.count(EventCommandFailed), 0)
			s.wrote(driver.BootDisk, driver.BootDisk)
		}},
		{"is one if the BMC drops it again", func(s *scene) {
			s.servedScript(callingScript, CompletionPhoneHome)
			s.spoil(driver.BootDisk, -1, writeFate{fault: overrideGone})
			s.signal(SignalInstalled)
			s.pass(5 * time.Minute)
			equal(s, s.count(EventCommandFailed), 1)
		}},
	})
}

func TestContinuousOverride(t *testing.T) {
	play(t, []scenario{
		{"stays until a script under none has been fetched", func(s *scene) {
			s.continuous = true
			s.free()
			s.readyOnNone(InstanceSpec{Script: tenantScript, Completion: CompletionNone})
			s.pass(time.Minute)
			equal(s, s.nextBoot, driver.BootNetwork)
			s.boots(RunScript)
			s.pass(soon)
			equal(s, s.nextBoot, driver.BootDisk)
		}},
		{"stays for the boot timeout where another network answers", func(s *scene) {
			s.continuous = true
			s.free()
			s.readyOnNone(InstanceSpec{Completion: CompletionNone})
			s.about(s.awaitWrite(driver.BootDisk), s.BootTimeout)
		}},
		{"stays under always-PXE, and not after the release", func(s *scene) {
			s.continuous = true
			s.free()
			s.readyOnNone(InstanceSpec{Script: tenantScript, Completion: CompletionNone, AlwaysPXE: true})
			s.boots(RunScript)
			s.pass(time.Hour)
			equal(s, s.nextBoot, driver.BootNetwork)
			s.do(s.delete())
			s.pass(time.Minute)
			equal(s, s.nextBoot, driver.BootDisk)
		}},
		{"that cannot be taken back is a problem, until a refresh finds that it can", func(s *scene) {
			s.continuous = true
			s.spoil(driver.BootDisk, -1, writeFate{fault: refusal})
			s.running()
			s.pass(time.Hour)
			equal(s, s.stored.Conditions()[0].Code, NetworkBootLeft)
			commits := s.commits
			s.pass(time.Hour)
			equal(s, s.commits, commits)
			s.nextWrite = nil
			s.do(Refresh{})
			s.pass(soon)
			equal(s, s.nextBoot, driver.BootDisk)
			equal(s, s.stored.Problem(), "")
		}},
	})
}

func TestBootModeOutlivesALostOverride(t *testing.T) {
	play(t, []scenario{{"and a crash", func(s *scene) {
		s.bootMode = "UEFI"
		s.free()
		var modes []string
		s.nextWrite = func(write *Write) writeFate {
			modes, s.bootMode = append(modes, string(write.BootMode)), "Legacy"
			return writeFate{}
		}
		s.do(allocate("a", InstanceSpec{Script: tenantScript}))
		s.awaitWrite(driver.BootNetwork)
		s.restart(time.Second)
		s.awaitWrite(driver.PowerOn)
		equal(s, strings.Join(modes[:2], " "), "UEFI UEFI")
	}}})
}

func TestOneTimeScriptsSurviveReevesOwnRestart(t *testing.T) {
	asksUntil := func(s *scene, want BootKind) {
		s.awaitWrite(driver.PowerOn)
		s.await("the script", func() bool {
			answer, _ := s.deliver(BootRequest{Source: machineAddress, Peek: true})
			return answer.Kind == want
		})
		s.boots(want)
		equal(s, s.sent(driver.WarmRestart), 1)
		s.log = nil
		s.pass(time.Minute)
		s.wrote()
	}
	play(t, []scenario{
		{"an override, through a power cycle", func(s *scene) {
			s.dpus = 1
			s.running()
			s.do(SetOverride{Script: overrideScript, Once: true})
			s.do(PowerCycle{})
			asksUntil(s, RunOverride)
		}},
		{"an override, through a DPU update", func(s *scene) {
			s.updating(UpdateDPUs, false)
			s.do(SetOverride{Script: overrideScript, Once: true})
			asksUntil(s, RunOverride)
		}},
		{"a script under none, when the power manager switches the host on", func(s *scene) {
			s.dpus = 1
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: CompletionNone}))
			s.reach(AssignedReady)
			s.log = nil
			s.pressButton()
			asksUntil(s, RunScript)
		}},
	})
}

func TestPowerCommandsWithTasks(t *testing.T) {
	withDPU := func(s *scene) {
		s.dpus = 1
		s.running()
		s.do(s.reboot())
	}
	play(t, []scenario{
		{"a restart whose task fails is tried again", func(s *scene) {
			withDPU(s)
			s.spoil(driver.WarmRestart, 1, writeFate{ignored: true, task: driver.TaskFailed})
			s.reach(AssignedReady)
			equal(s, s.sent(driver.WarmRestart), 1)
			equal(s, s.stored.Problem(), "")
		}},
		{"a restart whose task ends well is not", func(s *scene) {
			withDPU(s)
			s.spoil(driver.WarmRestart, -1, writeFate{task: driver.TaskDone})
			s.reach(AssignedReady)
			equal(s, s.sent(driver.WarmRestart), 1)
		}},
		{"a restart whose task always fails is given up in its words", func(s *scene) {
			withDPU(s)
			s.spoil(driver.WarmRestart, -1, writeFate{ignored: true, task: driver.TaskFailed})
			s.reach(AssignedReady)
			s.says(s.stored.Problem(), `"restart": its task failed: the command's task says so`)
			equal(s, s.count(EventCommandFailed), s.PowerMaxAttempts)
		}},
		{"a restart whose task never ends is no restart", func(s *scene) {
			withDPU(s)
			s.spoil(driver.WarmRestart, -1, writeFate{ignored: true, task: driver.TaskRunning})
			s.reach(AssignedReady)
			s.says(s.stored.Problem(), "did not end")
		}},
		{"a restart whose task ended while Reeve was away is not sent again", func(s *scene) {
			withDPU(s)
			s.spoil(driver.WarmRestart, -1, writeFate{task: driver.TaskDone})
			s.await("the answer", func() bool { return s.stored.PendingWrite.Task != "" })
			s.restart(10 * time.Minute)
			s.reach(AssignedReady)
			equal(s, s.sent(driver.WarmRestart), 1)
			equal(s, s.stored.Problem(), "")
		}},
		{"a power-on whose task fails does not wait to be seen", func(s *scene) {
			s.free()
			s.spoil(driver.PowerOn, 1, writeFate{ignored: true, task: driver.TaskFailed})
			s.do(PowerCycle{})
			s.about(s.reach(Ready), 0)
		}},
		{"a shutdown whose task fails is asked for once more, and keeps its time", func(s *scene) {
			s.running()
			s.spoil(driver.GracefulOff, -1, writeFate{ignored: true, task: driver.TaskFailed})
			s.do(s.reboot())
			s.about(s.awaitWrite(driver.ForceOff), s.GracefulShutdownTimeout)
			equal(s, s.count(EventCommandFailed), 2)
		}},
		{"a refusal that no retry mends is not tried again", func(s *scene) {
			s.free()
			s.spoil(driver.PowerOn, -1, writeFate{fault: unlicensed})
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.fails(ProvisioningFailed, ReasonBMC)
			equal(s, s.count(EventCommandFailed), 1)
			s.says(s.stored.Failure.Detail, unlicensed.Message)
		}},
	})
}

func TestSomebodyElsesShutdownHangs(t *testing.T) {
	for name, ask := range map[string]func(*scene) Message{
		"delete": (*scene).delete, "reboot": (*scene).reboot, "reinstall": (*scene).reinstall,
		"power cycle": func(*scene) Message { return PowerCycle{} },
	} {
		play(t, []scenario{{name, func(s *scene) {
			s.running()
			s.hangsInShutdown = true
			s.do(ask(s))
			s.about(s.awaitWrite(driver.ForceOff), s.GracefulShutdownTimeout)
			s.wrote()
		}}})
	}
	play(t, []scenario{
		{"the power manager ends it, and switches the host on", func(s *scene) {
			s.running()
			s.hangsInShutdown = true
			s.pass(s.GracefulShutdownTimeout)
			s.wrote()
			s.pass(3 * s.PowerPollInterval)
			s.wrote(driver.ForceOff, driver.PowerOn)
		}},
		{"the power manager leaves any other unknown state alone", func(s *scene) {
			s.running()
			s.readsUnknown = true
			s.pass(time.Hour)
			s.wrote()
		}},
		{"a new host is taken in as one that runs", func(s *scene) {
			s.power, s.hangsInShutdown = driver.On, true
			s.enrol(spec.HostFields{})
			s.about(s.reach(Ready), s.GracefulShutdownTimeout)
			equal(s, s.stored.Maintenance, true)
		}},
		{"a failure names the state", func(s *scene) {
			s.ProvisioningDeadline = s.GracefulShutdownTimeout / 2
			s.running()
			s.hangsInShutdown = true
			s.do(s.reinstall())
			s.fails(ProvisioningFailed, ReasonDeadline)
			equal(s, s.stored.Failure.Detail, "the BMC shows the power as PoweringOff")
		}},
	})
}

func TestPace(t *testing.T) {
	play(t, []scenario{
		{"Reeve adds at most half of a BMC's own delay to a restart", func(s *scene) {
			s.running()
			s.do(PowerCycle{})
			if took := s.reach(AssignedReady); took > 3*switchTime+time.Second {
				s.t.Fatalf("two commands of %s each took %s", switchTime, took)
			}
		}},
		{"a command that takes long costs few readings more", func(s *scene) {
			s.running()
			s.ignoresGrace = true
			s.do(s.reboot())
			reads := s.reads
			s.pass(time.Minute)
			if got, steady := s.reads-reads, int(time.Minute/s.BMCRetryInterval); got > steady+10 {
				s.t.Fatalf("%d readings in a minute", got)
			}
		}},
		{"a reading of many slow requests counts, however late", func(s *scene) {
			s.nextRead = func() (*driver.BMCError, time.Duration) { return nil, 25 * s.BMCTimeout }
			s.enrol(spec.HostFields{})
			s.about(s.reach(Ready), 25*s.BMCTimeout)
		}},
		{"a write of many slow requests is sent once", func(s *scene) {
			s.free()
			s.nextWrite = func(write *Write) writeFate {
				equal(s, write.Expires.Sub(s.now()) > 10*s.BMCTimeout, true)
				return writeFate{lands: 5 * s.BMCTimeout, replies: 6 * s.BMCTimeout}
			}
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.PowerOn)
		}},
	})
}

func TestBootProgressIsTold(t *testing.T) {
	play(t, []scenario{
		{"firmware setup is not blamed on DHCP", func(s *scene) {
			s.inSetup = true
			s.waiting(CompletionPhoneHome)
			s.says(Explain(s.host, s.env()).Summary, "firmware setup (SetupEntered)")
			s.fails(ProvisioningFailed, ReasonNeverBooted)
			s.says(s.stored.Failure.Message, "firmware setup (SetupEntered)")
			equal(s, strings.Contains(s.stored.Problem(), "DHCP"), false)
		}},
		{"a deadline names it too", func(s *scene) {
			s.inPOST, s.ProvisioningDeadline = true, 10*time.Minute
			s.waiting(CompletionPhoneHome)
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Message, "still in POST (MemoryInitializationStarted)")
		}},
		{"also when a late turn finds a restart due as well", func(s *scene) {
			s.inSetup, s.ProvisioningDeadline = true, s.BootTimeout
			s.waiting(CompletionPhoneHome)
			s.clock += s.BootTimeout
			s.do(Tick{})
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Message, "firmware setup (SetupEntered)")
			equal(s, s.count(EventRestarted), 0)
		}},
		{"a vendor's own word is for operators only", func(s *scene) {
			s.oemProgress = "Stage 7 at 192.0.2.10"
			s.waiting(CompletionPhoneHome)
			s.fails(ProvisioningFailed, ReasonNeverBooted)
			s.says(s.stored.Failure.Detail, s.oemProgress)
			for _, event := range s.events {
				equal(s, strings.Contains(event.Message+Explain(s.host, s.env()).Summary, s.oemProgress), false)
			}
		}},
		{"and so does the host that is taken out of the pool", func(s *scene) {
			s.inSetup = true
			for range 3 {
				s.waiting(CompletionPhoneHome)
				s.reach(Failed)
				s.do(s.delete())
				s.await("the release", func() bool { return !s.stored.ReleaseDue })
			}
			equal(s, s.stored.Failure.Cause, NeverBoots)
			s.says(s.stored.Failure.Full(), "SetupEntered")
		}},
	})
}
