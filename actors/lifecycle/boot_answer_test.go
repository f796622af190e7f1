package lifecycle_test

import (
	"net/netip"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) readyOnNone(wanted InstanceSpec) {
	s.t.Helper()
	s.free()
	s.do(allocate("a", wanted))
	s.reach(AssignedReady)
	s.readyOn(EvidenceNone)
	s.wrote(driver.BootNetwork, driver.PowerOn)
}

var (
	noneSpec      = InstanceSpec{Script: tenantScript, Completion: CompletionNone}
	alwaysPXESpec = InstanceSpec{Script: tenantScript, AlwaysPXE: true}
)

// everyState has a way to each row of the table of states.
var everyState = []struct {
	name   string
	reach  func(*scene)
	holder Holder
	status InstanceStatus
	answer BootKind
}{
	{"Registering", func(s *scene) { s.enrol(spec.HostFields{}) }, HolderNone, "", GoToDisk},
	{"Ready", (*scene).free, HolderPowerManager, "", AskAgain},
	{"Ready in maintenance", func(s *scene) { s.free(); s.do(maintenance(true)) }, HolderPowerManager, "", GoToDisk},
	{"PowerCycling", func(s *scene) { s.free(); s.do(PowerCycle{}) }, HolderReboot, "", AskAgain},
	{"WaitingForReboot", func(s *scene) {
		s.running()
		s.do(s.reinstall())
	}, HolderProvisioning, StatusProvisioning, AskAgain},
	{"WaitingForProvisioning", func(s *scene) {
		s.waiting(CompletionQuiet)
	}, HolderProvisioning, StatusProvisioning, RunScript},
	{"Assigned/Ready", (*scene).running, HolderPowerManager, StatusReady, GoToDisk},
	{"Rebooting", func(s *scene) { s.running(); s.do(s.reboot()) }, HolderReboot, StatusRebooting, GoToDisk},
	{"Reprovisioning", func(s *scene) { s.updating(UpdateDPUs, true) }, HolderDPUReprovisioning, StatusUpdating, AskAgain},
	{"HostReprovisioning", func(s *scene) {
		s.updating(UpdateHost, true)
	}, HolderHostReprovisioning, StatusUpdating, AskAgain},
	{"Releasing", func(s *scene) { s.running(); s.do(s.delete()) }, HolderRelease, StatusTerminating, AskAgain},
	{"Erasing", (*scene).wiping, HolderRelease, "", RunScript},
	{"ProvisioningFailed", (*scene).failedInstall, HolderPowerManager, StatusFailed, GoToDisk},
	{"ReprovisioningFailed with an instance", func(s *scene) { s.failedUpdate(true) }, HolderNone, StatusFailed, GoToDisk},
	{"ReprovisioningFailed", func(s *scene) { s.failedUpdate(false) }, HolderNone, "", AskAgain},
}

func TestStateTable(t *testing.T) {
	for _, row := range everyState {
		play(t, []scenario{
			{row.name, func(s *scene) {
				row.reach(s)
				equal(s, s.stored.Holder(), row.holder)
				if s.stored.HasInstance() {
					equal(s, s.stored.InstanceStatus(), row.status)
				}
				commits := s.commits
				peeked, _ := s.deliver(BootRequest{Source: machineAddress, Peek: true})
				equal(s, peeked, BootAnswer{Host: "n1", Kind: row.answer})
				s.boots(row.answer)
				// An update notes that the machine has come through its firmware.
				equal(s, s.commits > commits, row.answer == RunScript || row.status == StatusUpdating)
			}},
			{row.name + " under an override", func(s *scene) {
				row.reach(s)
				s.do(SetOverride{Script: overrideScript})
				serves := s.stored.Instance.Attempt.Serves
				equal(s, s.boots(RunOverride).Script, overrideScript)
				equal(s, s.stored.Instance.Attempt.Serves, serves)
				s.do(ClearOverride{})
				s.boots(row.answer)
			}},
		})
	}
}

func TestCompletionNone(t *testing.T) {
	play(t, []scenario{
		{"is the default on an unmanaged network, where the script is optional", func(s *scene) {
			s.free()
			s.refuses(allocate("a", InstanceSpec{}), spec.CodeInvalid)
			s.do(Configure{spec.HostFields{UnmanagedNetwork: spec.Some(true)}})
			s.readyOnNone(InstanceSpec{})
			s.boots(GoToDisk)
		}},
		{"the script is consumed by its first serve", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.boots(RunScript)
			s.boots(GoToDisk)
			equal(s, s.count(EventDisarmed), 0)
		}},
		{"a host that is never seen again stays Ready, and is disarmed", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.about(s.await("disarming", func() bool { return !s.stored.Instance.Attempt.Armed }), s.BootTimeout)
			s.stays(AssignedReady, 3*time.Hour)
			s.wrote()
			s.boots(GoToDisk)
		}},
		{"an outage does not keep the script armed", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.restart(s.BootTimeout)
			s.boots(GoToDisk)
		}},
		{"a reboot disarms it", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.do(s.reboot())
			s.boots(GoToDisk)
		}},
		{"a power cycle disarms it", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.do(PowerCycle{})
			s.boots(GoToDisk)
		}},
		{"an update disarms it", func(s *scene) {
			s.readyOnNone(noneSpec)
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(s.applyUpdates())
			equal(s, s.stored.Instance.Attempt.Armed, false)
		}},
	})
}

func TestAlwaysPXE(t *testing.T) {
	play(t, []scenario{
		{"is served on every boot, without a budget", func(s *scene) {
			s.readyOnNone(alwaysPXESpec)
			for range 2 * s.MaxServes {
				s.boots(RunScript)
			}
		}},
		{"under phone-home has no budget, and is never pointed at the disk", func(s *scene) {
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript, AlwaysPXE: true, Completion: CompletionPhoneHome}))
			s.reach(AssignedWaitingForProvisioningComplete)
			for range 2 * s.MaxServes {
				s.boots(RunScript)
				s.signal(SignalInstalled)
				s.pass(soon)
			}
			s.wrote(driver.BootNetwork, driver.PowerOn)
		}},
		{"gets the network override before every boot that Reeve starts", func(s *scene) {
			s.readyOnNone(alwaysPXESpec)
			s.boots(RunScript)
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.BootNetwork, driver.PowerOn)
			s.pressButton()
			s.pass(5 * time.Minute)
			s.wrote(driver.BootNetwork, driver.PowerOn)
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(s.applyUpdates())
			s.reach(AssignedReady)
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.BootNetwork, driver.PowerOn)
		}},
	})
}

func TestReboot(t *testing.T) {
	play(t, []scenario{
		{"arms nothing", func(s *scene) {
			s.running()
			before := s.stored
			s.do(s.reboot())
			s.refuses(s.reboot(), spec.CodeWrongState)
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.PowerOn)
			equal(s, s.stored.Instance, before.Instance)
			equal(s, bootToken(s.stored), bootToken(before))
		}},
		{"that the BMC fails leaves the instance Ready, with a problem", func(s *scene) {
			s.running()
			s.readFault = busy
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.says(s.stored.InstanceProblem(), "the reboot did not happen")
			s.readFault = nil
			s.do(s.reboot())
			s.reach(AssignedReady)
			equal(s, s.stored.Problem()+s.stored.InstanceProblem(), "")
		}},
		{"may be asked for again after an abort", func(s *scene) {
			s.running()
			s.do(s.reboot())
			s.do(Abort{})
			s.fails(RebootFailed, ReasonAborted)
			s.do(s.reboot())
			s.reach(AssignedReady)
		}},
	})
}

func TestOverride(t *testing.T) {
	play(t, []scenario{
		{"lasts until it is cleared, and keeps the host from allocation", func(s *scene) {
			s.free()
			s.refuses(SetOverride{Script: "shell"}, spec.CodeInvalid)
			s.do(SetOverride{Script: overrideScript})
			s.boots(RunOverride)
			s.boots(RunOverride)
			s.says(s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost), string(Overridden))
			s.do(ClearOverride{})
			s.boots(AskAgain)
		}},
		{"is booted by a power cycle", func(s *scene) {
			s.running()
			s.do(SetOverride{Script: overrideScript})
			s.do(PowerCycle{})
			s.reach(AssignedReady)
			s.wrote(driver.ForceOff, driver.BootNetwork, driver.PowerOn)
		}},
		{"is cleared by a release", func(s *scene) {
			s.running()
			s.do(SetOverride{Script: overrideScript})
			s.do(s.delete())
			s.boots(AskAgain)
		}},
	})
}

func TestBootAddresses(t *testing.T) {
	play(t, []scenario{
		{"a stranger gets no script, spends no serve, and costs one commit", func(s *scene) {
			s.served(CompletionQuiet)
			s.do(Configure{spec.HostFields{BootAddresses: spec.Some([]string{"198.51.100.0/24"})}})
			s.pass(time.Minute)
			commits := s.commits
			for range 3 {
				answer, _ := s.deliver(BootRequest{Source: strangerAddress})
				equal(s, answer.Kind, GoToDisk)
			}
			equal(s, s.commits, commits+1)
			equal(s, s.stored.Instance.Attempt.Serves, 1)
			s.says(s.stored.Problem(), strangerAddress.String())
			s.about(s.reach(AssignedReady), s.QuietWindow-time.Minute)
		}},
		{"an IPv4 source on an IPv6 listener is the same source", func(s *scene) {
			s.free()
			s.do(Configure{spec.HostFields{BootAddresses: spec.Some([]string{machineAddress.String()})}})
			answer, _ := s.deliver(BootRequest{Source: netip.AddrFrom16(machineAddress.As16())})
			equal(s, answer.Kind, AskAgain)
		}},
	})
}
