package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestAnImageIsReadyOnlyOnceItIsOnTheDisk(t *testing.T) {
	play(t, []scenario{
		{"by the new OS's phone-home, with its host keys", func(s *scene) {
			s.imageServed("")
			equal(s, s.stored.Progress(), Progress{Phase: PhaseStarting})
			equal(s, s.greets(machineDisks...).Image, debian)
			s.pass(soon)
			s.reports(PhaseWriting, PhaseFinishing, PhaseInstalled)
			s.stays(AssignedWaitingForProvisioningComplete, 10*time.Minute)
			s.wrote(driver.BootNetwork, driver.BootDisk)
			s.boots(GoToDisk)
			s.do(Signal{What: SignalPhoneHome, Token: s.token, HostKeys: HostKeys{"ssh-ed25519 A"}})
			s.readyOn(EvidencePhoneHome)
			s.do(Signal{What: SignalPhoneHome, Token: s.token, HostKeys: HostKeys{"ssh-ed25519 B"}})
			alike(s, s.stored.Instance.HostKeys.List(), []string{"ssh-ed25519 A"})
			s.do(s.reinstall())
			s.reach(AssignedWaitingForProvisioningComplete)
			s.boots(RunScript)
			s.greets(machineDisks...)
			equal(s, len(s.stored.Instance.HostKeys.List()), 1)
			s.reports(PhaseWriting)
			equal(s, s.stored.Instance.HostKeys, nil)
		}},
		{"no call and no tenant can vouch for a half-written disk", func(s *scene) {
			s.writingImage("")
			s.signal(SignalInstalled)
			s.signal(SignalPhoneHome)
			s.says(s.refuses(Accept{InstanceID: s.id()}, spec.CodeWrongState), "holds no OS")
			s.refuses(s.agentReport(PhaseInstalled, 0), spec.CodeWrongState)
			s.is(AssignedWaitingForProvisioningComplete)
			s.boots(RunScript)
		}},
		{"nor for one whose first sectors could not be written", func(s *scene) {
			s.writingImage("")
			s.reports(PhaseFinishing)
			s.do(s.failure(AgentFailure{}))
			s.is(Failed)
			s.refuses(Accept{InstanceID: s.id()}, spec.CodeWrongState)
		}},
		{"nor after another attempt that has left it so, until a rescue may have mended it", func(s *scene) {
			s.writingImage("")
			s.do(s.reinstall())
			s.do(Abort{})
			s.refuses(Accept{InstanceID: s.id()}, spec.CodeWrongState)
			s.rescued()
			s.do(s.unrescue())
			s.reach(Failed)
			s.do(Accept{InstanceID: s.id()})
		}},
		{"a restored database may be behind the disk, also after its pause", func(s *scene) {
			s.writingImage("")
			s.pauseAsRestored()
			s.do(Abort{})
			s.setPaused(false)
			s.do(Accept{InstanceID: s.id()})
		}},
		{"a phone-home proves nothing until the agent has reported that the disk boots", func(s *scene) {
			s.writingImage("")
			s.reports(PhaseFinishing)
			s.signal(SignalPhoneHome)
			s.is(AssignedWaitingForProvisioningComplete)
			s.reports(PhaseInstalled)
			s.signal(SignalPhoneHome)
			s.readyOn(EvidencePhoneHome)
		}},
		{"an image whose last report was lost is written again", func(s *scene) {
			s.writingImage("")
			s.reports(PhaseFinishing)
			s.signal(SignalPhoneHome)
			s.awaitWrite(driver.PowerOn)
			s.reach(AssignedWaitingForProvisioningComplete)
			equal(s, s.boots(RunScript).Agent, true)
		}},
		{"a quiet window begins when the image is installed", func(s *scene) {
			s.writingImage(CompletionQuiet)
			for range 20 {
				s.stays(AssignedWaitingForProvisioningComplete, time.Minute)
				s.reports(PhaseWriting)
			}
			s.reports(PhaseFinishing, PhaseInstalled)
			s.about(s.reach(AssignedReady), s.QuietWindow)
		}},
		{"completion none waits for the agent, and arms nothing more", func(s *scene) {
			s.writingImage(CompletionNone)
			s.reports(PhaseFinishing, PhaseInstalled)
			s.readyOn(EvidenceNone)
			s.reports(PhaseInstalled)
			s.boots(GoToDisk)
			equal(s, s.stored.InstanceProblem(), "")
		}},
		{"a disk that the BIOS does not boot first is reached through the network", func(s *scene) {
			s.writingImage("")
			s.reports(PhaseFinishing)
			installed := s.agentReport(PhaseInstalled, 0)
			installed.BIOSDrive = 0x81
			s.do(installed)
			s.pass(soon)
			s.wrote(driver.BootNetwork)
			equal(s, s.boots(GoToDisk).BIOSDrive, 0x81)
			s.signal(SignalPhoneHome)
			s.do(s.reboot())
			s.awaitWrite(driver.BootNetwork)
			s.reach(AssignedReady)
			equal(s, s.boots(GoToDisk).BIOSDrive, 0x81)
		}},
	})
}

func TestTheAgentFails(t *testing.T) {
	play(t, []scenario{
		{"at once and in its own words, if no retry can help", func(s *scene) {
			s.writingImage("")
			s.do(s.failure(AgentFailure{Reason: "wrong-digest", Message: "bad\x1b[2J " + string(s.token), Log: "the log"}))
			equal(s, s.fails(ProvisioningFailed, "wrong-digest"), 0)
			equal(s, s.stored.Failure.Message, "bad [2J [redacted]")
			equal(s, s.lastEvent(EventFailureReported).Log, "the log")
		}},
		{"and restarts into the old OS, once no lock is in the way", func(s *scene) {
			s.imageServed("")
			s.greets(machineDisks...)
			s.do(Lock{Reason: "smoke"})
			s.isHeldAt(PhaseFailed)
			s.isHeldAt(PhaseFailed)
			s.do(Unlock{})
			s.isDismissed(s.failure(AgentFailure{}), true)
			s.boots(GoToDisk)
		}},
		{"with its own cause once the budget is spent", func(s *scene) {
			s.imageServed("")
			for serve := 1; ; serve++ {
				s.greets(machineDisks...)
				s.do(s.failure(AgentFailure{Reason: "download-cut", Message: "cut", Retryable: true}))
				if serve == s.MaxServes {
					break
				}
				s.refuses(s.agentReport(PhaseWriting, 0), spec.CodeWrongState)
				s.boots(RunScript)
			}
			equal(s, s.fails(ProvisioningFailed, "download-cut"), 0)
		}},
		{"with no reason that metrics do not know", func(s *scene) {
			s.writingImage("")
			s.do(s.failure(AgentFailure{Reason: "anything"}))
			s.fails(ProvisioningFailed, ReasonAgentError)
		}},
		{"on another machine", func(s *scene) {
			s.imageServed("")
			hello := s.hello(machineDisks...)
			hello.MACs = []spec.MAC{"02:00:00:00:00:ee"}
			s.do(hello)
			equal(s, s.agentAnswer.Task, nil)
			s.fails(ProvisioningFailed, ReasonWrongMachine)
			equal(s, s.stored.Disks, nil)
		}},
		{"in another version", func(s *scene) {
			s.imageServed("")
			s.do(AgentHello{Token: s.token, OtherProtocol: true})
			s.says(s.agentAnswer.Stop, "reeve agent build")
			s.fails(ProvisioningFailed, ReasonAgentVersion)
		}},
		{"by never calling", func(s *scene) {
			s.imageServed("")
			s.about(s.reach(AssignedWaitingForRebootToReady), s.BootTimeout)
			s.says(s.stored.InstanceProblem(), "never asked for its job")
		}},
		{"by silence, and keeps its power for a boot timeout more", func(s *scene) {
			s.writingImage("")
			s.about(s.await("a void serve", func() bool { return s.count(EventServeVoid) == 1 }), 2*time.Minute)
			s.says(s.stored.InstanceProblem(), "silent in its phase writing")
			s.about(s.reach(AssignedWaitingForRebootToReady), s.BootTimeout)
			s.isDismissed(s.agentReport(PhaseFinishing, 0), false)
		}},
		{"not if it is heard again", func(s *scene) {
			s.writingImage("")
			s.pass(5 * time.Minute)
			s.reports(PhaseFinishing, PhaseInstalled)
			s.stays(AssignedWaitingForProvisioningComplete, 2*s.BootTimeout)
			equal(s, s.stored.InstanceProblem(), "")
		}},
		{"not by the time that Reeve was away", func(s *scene) {
			s.writingImage("")
			s.pass(time.Minute)
			s.reports(PhaseWriting)
			s.restart(10 * time.Minute)
			s.pass(time.Minute)
			equal(s, s.count(EventServeVoid), 0)
		}},
	})
}

func TestTheAgentAsksBeforeItWrites(t *testing.T) {
	play(t, []scenario{
		{"a pause holds each step back, and is no silence", func(s *scene) {
			s.imageServed("")
			s.greets(machineDisks...)
			for _, phase := range []Phase{PhaseWriting, PhaseFinishing} {
				s.setPaused(true)
				s.isHeldAt(phase)
				s.pass(2 * time.Hour)
				s.setPaused(false)
				s.pass(time.Second)
				s.reports(phase)
			}
			equal(s, s.count(EventServeVoid), 0)
		}},
		{"a lock also holds its restart back", func(s *scene) {
			s.writingImage("")
			s.reports(PhaseFinishing)
			s.do(Lock{Reason: "smoke"})
			s.isHeldAt(PhaseInstalled)
			s.isHeldAt(PhaseInstalled)
			s.do(Unlock{})
			s.reports(PhaseInstalled)
		}},
		{"a delete, a reinstall and an abort each end its job", func(s *scene) {
			for _, end := range []func() Message{s.delete, s.reinstall, func() Message { return Abort{} }} {
				s.writingImage("")
				s.do(end())
				s.isDismissed(s.agentReport(PhaseFinishing, 0), s.stored.State == Failed)
				s.do(s.delete())
				s.reach(Ready)
			}
		}},
		{"the agent of an earlier serve has no say", func(s *scene) {
			s.imageServed("")
			s.greets(machineDisks[0])
			commits := s.commits
			s.greets(machineDisks...)
			another := s.hello(machineDisks...)
			another.Run = "run-2"
			s.refuses(another, spec.CodeWrongState)
			equal(s, s.commits, commits)
			s.reports(PhaseWriting)
			s.refuses(s.hello(), spec.CodeWrongState)
			s.boots(RunScript)
			s.refuses(s.agentReport(PhaseFinishing, 0), spec.CodeWrongState)
		}},
		{"a tenant's script is no agent", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.refuses(s.hello(), spec.CodeStaleToken)
		}},
	})
}

func TestChangingAnImage(t *testing.T) {
	change := func(s *scene, reinstall bool) Message {
		return ChangeInstance{InstanceID: s.id(), Image: spec.Some(fedora), Reinstall: reinstall}
	}
	nextTask := func(s *scene) *AgentTask {
		s.reach(AssignedWaitingForProvisioningComplete)
		s.boots(RunScript)
		return s.greets(machineDisks...)
	}
	play(t, []scenario{
		{"counts from the next reinstall, which knows the last disk", func(s *scene) {
			s.writingImage("")
			s.do(change(s, false))
			equal(s, nextTask(s).Image, debian)
			s.do(s.reinstall())
			task := nextTask(s)
			equal(s, task.Image, fedora)
			equal(s, *task.LastDisk, machineDisks[1])
			equal(s, task.LastImageErased, false)

			s.do(s.delete())
			s.reach(Ready)
			s.do(MarkClean{})
			s.imageServed("")
			equal(s, s.greets(machineDisks...).LastImageErased, true)
		}},
		{"knows the last disk after the host's board has been replaced", func(s *scene) {
			s.runningImage()
			s.serial = "other"
			s.pass(2 * s.PowerPollInterval)
			s.do(AcceptHardware{})
			s.do(s.reinstall())
			equal(s, *nextTask(s).LastDisk, machineDisks[1])
		}},
		{"in place of a script brings the completion of images", func(s *scene) {
			s.served(CompletionQuiet)
			s.refuses(change(s, false), spec.CodeWrongState)
			s.do(change(s, true))
			equal(s, s.stored.Instance.Attempt.Completion, CompletionPhoneHome)
			equal(s, s.stored.Instance.Spec.Script, "")
		}},
		{"for a script drops the hints", func(s *scene) {
			s.runningImage()
			s.do(ChangeInstance{InstanceID: s.id(), RootDisk: spec.Some(RootDiskHints{MinGiB: 1})})
			s.do(ChangeInstance{InstanceID: s.id(), Script: spec.Some(tenantScript), Reinstall: true})
			s.reach(AssignedWaitingForProvisioningComplete)
			equal(s, s.boots(RunScript).Script, tenantScript)
		}},
		{"waits for the last node of 0.1.0", func(s *scene) {
			s.format = FormatFirstRelease
			s.free()
			s.refuses(allocate("a", InstanceSpec{Image: debian}), spec.CodeUnavailable)
			s.running()
			s.refuses(change(s, false), spec.CodeUnavailable)
			s.refuses(Rescue{InstanceID: s.id()}, spec.CodeUnavailable)
		}},
	})
}

func TestAnImageIsCheckedWithItsSpec(t *testing.T) {
	for field, refused := range map[string]InstanceSpec{
		"image":           {Image: debian, Script: tenantScript},
		"rootDisk":        {Script: tenantScript, RootDisk: RootDiskHints{Serial: "D0"}},
		"rootDisk.model":  {Image: debian, RootDisk: RootDiskHints{Model: "a\nb"}},
		"rootDisk.serial": {Image: debian, RootDisk: RootDiskHints{Serial: " "}},
		"rootDisk.minGiB": {Image: debian, RootDisk: RootDiskHints{MinGiB: -1}},
		"sshKeys":         {Image: debian, SSHKeys: make([]SSHKey, MaxSSHKeys+1)},
	} {
		if _, err := refused.Check(); err == nil || err.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
