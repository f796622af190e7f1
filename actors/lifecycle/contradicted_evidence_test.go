package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) readyOnQuiet() {
	s.t.Helper()
	s.served(CompletionQuiet)
	s.reach(AssignedReady)
	s.pass(soon)
	s.log = nil
}

func TestWithdrawnEvidence(t *testing.T) {
	play(t, []scenario{
		{"a failure after the quiet window ends Ready, and installs nothing", func(s *scene) {
			s.readyOnQuiet()
			s.signal(SignalFailed)
			s.fails(ProvisioningFailed, ReasonEvidenceWithdrawn)
			equal(s, s.stored.Instance.Evidence, "")
			s.says(s.stored.InstanceProblem(), "403")
			s.boots(GoToDisk)
			s.stays(Failed, time.Hour)
			s.wrote()
			s.refuses(s.reboot(), spec.CodeWrongState)
			s.do(Accept{InstanceID: s.id()})
			s.readyOn(EvidenceManual)
		}},
		{"and ends a reboot", func(s *scene) {
			s.readyOnQuiet()
			s.do(s.reboot())
			s.signal(SignalFailed)
			s.fails(ProvisioningFailed, ReasonEvidenceWithdrawn)
		}},
		{"an update runs to its end first", func(s *scene) {
			s.readyOnQuiet()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(s.applyUpdates())
			s.awaitWrite(driver.StartUpdate)
			s.signal(SignalFailed)
			s.fails(ProvisioningFailed, ReasonEvidenceWithdrawn)
			equal(s, s.machine.running[spec.HostTarget], "2")
		}},
		{"an OS that has phoned home stays Ready, with a problem until the next install", func(s *scene) {
			s.running()
			s.signal(SignalFailed)
			s.readyOn(EvidencePhoneHome)
			s.says(s.stored.InstanceProblem(), "reported a failed install")
			s.do(s.reinstall())
			equal(s, s.stored.InstanceProblem(), "")
		}},
	})
}

func TestBootLoop(t *testing.T) {
	comesBack := func(s *scene, times int, every time.Duration) {
		for range times {
			s.pass(every)
			s.boots(GoToDisk)
		}
	}
	play(t, []scenario{
		{"the third request in a row after a quiet Ready is a problem, until a quiet window has passed", func(s *scene) {
			s.readyOnQuiet()
			comesBack(s, 2, time.Minute)
			equal(s, s.stored.Problem(), "")
			comesBack(s, 1, time.Minute)
			s.says(s.stored.InstanceProblem(), "keeps asking what to boot")
			comesBack(s, 30, time.Minute)
			equal(s, s.count(EventProblem), 1)
			s.pass(s.QuietWindow - time.Minute)
			equal(s, s.stored.HasRaised(BootLoop), true)
			s.pass(3 * time.Minute)
			equal(s, s.stored.Problem(), "")
		}},
		{"the owner's word ends it", func(s *scene) {
			s.readyOnQuiet()
			comesBack(s, 3, time.Minute)
			s.do(Accept{InstanceID: s.id()})
			comesBack(s, 3, time.Minute)
			s.readyOn(EvidenceManual)
			equal(s, s.stored.Problem(), "")
		}},
		{"boots that are far apart, or that Reeve starts, are no loop", func(s *scene) {
			s.readyOnQuiet()
			comesBack(s, 4, s.QuietWindow)
			for range 4 {
				s.do(s.reboot())
				s.reach(AssignedReady)
				s.boots(GoToDisk)
			}
			equal(s, s.count(EventProblem), 0)
		}},
	})
}

func TestAMachineThatCannotBeHeardIsNotQuiet(t *testing.T) {
	changed := func(name string, fields spec.HostFields) scenario {
		return scenario{name, func(s *scene) {
			s.served(CompletionQuiet)
			s.do(Configure{fields})
			equal(s, s.count(EventServeVoid), 1)
			s.signal(SignalInstalled)
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.InstanceProblem(), "MACs or boot addresses had changed")
		}}
	}
	play(t, []scenario{
		changed("other boot addresses", spec.HostFields{BootAddresses: spec.Some([]string{strangerAddress.String()})}),
		changed("another MAC", spec.HostFields{MACs: spec.Some([]string{"02:00:00:00:00:02"})}),
		{"a change that still lets it in keeps the serve", func(s *scene) {
			s.served(CompletionQuiet)
			s.do(Configure{spec.HostFields{
				MACs:          spec.Some([]string{"02:00:00:00:00:01", "02:00:00:00:00:02"}),
				BootAddresses: spec.Some([]string{machineAddress.String()}),
			}})
			s.about(s.reach(AssignedReady), s.QuietWindow)
		}},
	})
}

func TestAScriptThatWasNotServed(t *testing.T) {
	armed := InstanceSpec{Script: tenantScript, Completion: CompletionNone}
	play(t, []scenario{
		{"a pause during the restart has it made again", func(s *scene) {
			s.free()
			s.do(allocate("a", armed))
			s.awaitWrite(driver.PowerOn)
			s.setPaused(true)
			s.pass(soon)
			s.boots(GoToDisk)
			s.log = nil
			s.setPaused(false)
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.BootNetwork, driver.PowerOn)
			s.boots(RunScript)
		}},
		{"a pause after it is a problem, until the script is served", func(s *scene) {
			s.free()
			s.do(allocate("a", armed))
			s.reach(AssignedReady)
			s.setPaused(true)
			s.boots(GoToDisk)
			s.says(s.stored.InstanceProblem(), "did not get its script")
			s.setPaused(false)
			s.boots(RunScript)
			equal(s, s.stored.InstanceProblem(), "")
		}},
		{"so is a machine that never asks", func(s *scene) {
			s.free()
			s.do(allocate("a", armed))
			s.pass(s.BootTimeout + time.Minute)
			s.says(s.stored.InstanceProblem(), "did not get its script")
			s.do(s.delete())
			equal(s, s.stored.Problem(), "")
		}},
	})
}

func TestAFailedRebootIsForgottenAtTheNextStart(t *testing.T) {
	play(t, []scenario{{"by a reinstall", func(s *scene) {
		s.running()
		s.readFault = busy
		s.do(s.reboot())
		s.reach(AssignedReady)
		s.says(s.stored.Problem(), "the reboot did not happen")
		s.readFault = nil
		s.do(s.reinstall())
		s.reach(AssignedWaitingForProvisioningComplete)
		equal(s, s.stored.Problem(), "")
	}}})
}

func TestAHostIsOverdueBeforeItsDeadline(t *testing.T) {
	play(t, []scenario{{"also when its attempt was restarted late", func(s *scene) {
		s.served(CompletionPhoneHome)
		s.pass(20 * time.Minute)
		s.pressButton()
		s.reach(AssignedWaitingForRebootToReady)
		s.reach(AssignedWaitingForProvisioningComplete)
		s.about(s.stored.StateProgress.Deadline.Sub(s.stored.OverdueAt(&s.Settings)), s.ProvisioningDeadline/4)
	}}})
}
