package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
)

// startsAgain is a scenario in which something, late in a quiet window, makes it begin anew.
func startsAgain(name string, happen func(*scene)) scenario {
	return scenario{"starts again " + name, func(s *scene) {
		s.served(CompletionQuiet)
		s.pass(s.QuietWindow - time.Minute)
		happen(s)
		s.about(s.reach(AssignedReady), s.QuietWindow)
	}}
}

// voids is a scenario after which silence proves nothing until the script is served again.
func voids(name string, happen func(*scene)) scenario {
	return scenario{"a serve is void " + name, func(s *scene) {
		s.ProvisioningDeadline = 3 * time.Hour
		s.served(CompletionQuiet)
		happen(s)
		s.fails(ProvisioningFailed, ReasonNeverBooted)
	}}
}

func TestQuietWindow(t *testing.T) {
	play(t, []scenario{
		{"passes after a serve, and not a moment earlier", func(s *scene) {
			s.served(CompletionQuiet)
			s.stays(AssignedWaitingForProvisioningComplete, s.QuietWindow)
			s.pass(time.Second)
			s.readyOn(EvidenceQuiet)
			equal(s, s.stored.Instance.Attempt.Armed, false)
			s.wrote()
		}},
		{"needs a serve", func(s *scene) {
			s.BootTimeout = 2 * s.ProvisioningDeadline
			s.waiting(CompletionQuiet)
			s.fails(ProvisioningFailed, ReasonDeadline)
		}},
		voids("after a reported failure", func(s *scene) {
			s.pass(time.Minute)
			s.signal(SignalFailed)
			s.about(s.reach(AssignedWaitingForRebootToReady), s.BootTimeout)
		}),
		voids("when the host is seen Off", func(s *scene) {
			s.pressButton()
			s.pass(soon)
			s.wrote(driver.BootNetwork, driver.PowerOn)
		}),
		voids("when the host is seen Off during a pause", func(s *scene) {
			s.setPaused(true)
			s.pressButton()
			s.pass(2 * time.Minute)
			s.pressButton()
			s.setPaused(false)
		}),
		voids("when the machine is sent to its disk during a pause", func(s *scene) {
			s.setPaused(true)
			s.boots(GoToDisk)
			s.setPaused(false)
		}),
		voids("when the machine boots an override", func(s *scene) {
			s.do(SetOverride{Script: overrideScript, Once: true})
			s.boots(RunOverride)
		}),
		voids("when it boots one while Reeve is starting it from its disk", func(s *scene) {
			s.signal(SignalInstalled)
			s.pressButton()
			s.reach(AssignedWaitingForRebootToReady)
			s.do(SetOverride{Script: overrideScript, Once: true})
			s.boots(RunOverride)
		}),
		voids("when Reeve went down as it answered, for longer than the machine asks", func(s *scene) {
			s.restart(EntryRetryTime + time.Second)
		}),
		voids("after outages that are too close together for the machine to get through", func(s *scene) {
			for range 3 {
				s.restart(EntryRetryTime / 3)
				s.pass(time.Second)
			}
		}),
		{"a serve stands through a short outage as Reeve answered", func(s *scene) {
			s.served(CompletionQuiet)
			s.restart(EntryRetryTime / 2)
			s.about(s.reach(AssignedReady), s.QuietWindow)
		}},
		startsAgain("at a boot request", func(s *scene) { s.boots(RunScript) }),
		startsAgain("at a boot request that goes to the disk", func(s *scene) {
			s.signal(SignalInstalled)
			s.pass(time.Minute)
			s.boots(GoToDisk)
		}),
		startsAgain("at a power-on", func(s *scene) {
			s.readsUnknown = true
			s.pass(soon)
			s.readsUnknown = false
		}),
		startsAgain("when Reeve restarts", func(s *scene) { s.restart(10 * time.Minute) }),
		startsAgain("when Reeve has refused requests", func(s *scene) { s.refusedAt = s.now() }),
		startsAgain("after a pause", func(s *scene) {
			s.setPaused(true)
			s.pass(2 * time.Hour)
			s.setPaused(false)
		}),
		startsAgain("once an override is cleared", func(s *scene) {
			s.do(SetOverride{Script: overrideScript})
			s.stays(AssignedWaitingForProvisioningComplete, 10*time.Minute)
			s.do(ClearOverride{})
		}),
		{"ends only on a reading", func(s *scene) {
			s.served(CompletionQuiet)
			s.pass(s.QuietWindow - time.Minute)
			s.readFault = busy
			s.stays(AssignedWaitingForProvisioningComplete, 10*time.Minute)
			s.readFault = nil
			s.reach(AssignedReady)
		}},
		{"does not end on a reading that began before it", func(s *scene) {
			s.served(CompletionQuiet)
			s.pass(s.QuietWindow - soon)
			s.nextRead = func() (*driver.BMCError, time.Duration) { return nil, soon }
			s.pass(soon - time.Second)
			s.inSetup = true
			s.stays(AssignedWaitingForProvisioningComplete, 10*time.Minute)
		}},
		{"does not end while the power is unknown", func(s *scene) {
			s.served(CompletionQuiet)
			s.readsUnknown = true
			s.fails(ProvisioningFailed, ReasonDeadline)
		}},
		{"does not end in firmware setup", func(s *scene) {
			s.served(CompletionQuiet)
			s.inSetup = true
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Message, "firmware setup")
		}},
		{"wins when it ends with the deadline", func(s *scene) {
			s.quietUntilTheDeadline()
			s.reach(AssignedReady)
		}},
		{"loses then to a late reading of Off, though the host is On again", func(s *scene) {
			s.quietUntilTheDeadline()
			s.pass(s.QuietWindow - soon/2)
			s.pressButton()
			s.nextRead = func() (*driver.BMCError, time.Duration) { return nil, soon }
			s.pass(soon / 2)
			s.pressButton()
			s.fails(ProvisioningFailed, ReasonDeadline)
			equal(s, s.count(EventRestarted), 0)
		}},
	})
}

// quietUntilTheDeadline serves a script, and starts a quiet window that ends with the attempt's deadline.
func (s *scene) quietUntilTheDeadline() {
	s.t.Helper()
	s.served(CompletionQuiet)
	for s.stored.StateProgress.Deadline.Sub(s.now()) > s.QuietWindow {
		s.pass(min(s.QuietWindow-time.Minute, s.stored.StateProgress.Deadline.Sub(s.now())-s.QuietWindow))
		s.refusedAt = s.now()
	}
}

func TestOutages(t *testing.T) {
	play(t, []scenario{
		{"a deadline is moved so that a waiting phone-home gets in", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(time.Minute)
			s.restart(2 * time.Hour)
			s.stays(AssignedWaitingForProvisioningComplete, s.QuietWindow-time.Second)
			s.signal(SignalPhoneHome)
			s.readyOn(EvidencePhoneHome)
		}},
		{"it is moved only once", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(time.Minute)
			s.restart(2 * time.Hour)
			s.restart(2 * time.Hour)
			s.is(Failed)
		}},
		{"a distant deadline stays", func(s *scene) {
			s.served(CompletionPhoneHome)
			deadline := s.stored.StateProgress.Deadline
			s.restart(time.Second)
			equal(s, s.stored.StateProgress.Deadline, deadline)
		}},
		{"the boot timeout does not count an outage", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.restart(s.BootTimeout)
			s.about(s.reach(AssignedWaitingForRebootToReady), s.BootTimeout)
		}},
		{"a failed commit serves nothing and counts nothing", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.nextCommit = func() (commitFate, time.Duration) { return commitFailed, time.Second }
			_, err := s.ask()
			equal(s, err, errUnavailable)
			s.nextCommit = nil
			s.pass(soon)
			equal(s, s.boots(RunScript).Note, "serve 1 of 4")
		}},
		{"after a restart, Reeve looks before it repeats a write", func(s *scene) {
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.awaitWrite(driver.PowerOn)
			s.restart(time.Second)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.PowerOn)
		}},
	})
}

func TestPause(t *testing.T) {
	play(t, []scenario{
		{"sends every boot to the disk, even under an override", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.do(SetOverride{Script: overrideScript})
			s.setPaused(true)
			s.boots(GoToDisk)
		}},
		{"stops writes, and the workflow goes on afterwards", func(s *scene) {
			s.running()
			s.setPaused(true)
			s.do(s.delete())
			s.stays(ReleasingPoweringOff, 5*time.Hour)
			s.wrote()
			s.setPaused(false)
			s.reach(Ready)
		}},
		{"leaves an installed host's serve standing", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalInstalled)
			s.setPaused(true)
			s.boots(GoToDisk)
			s.setPaused(false)
			s.about(s.reach(AssignedReady), s.QuietWindow)
		}},
		{"stops the power manager", func(s *scene) {
			s.running()
			s.setPaused(true)
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			equal(s, s.stored.Power, driver.Off)
		}},
		{"stops the deadline's clock", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			left := s.stored.StateProgress.Deadline.Sub(s.now())
			s.setPaused(true)
			s.pass(5 * time.Hour)
			s.setPaused(false)
			s.about(s.fails(ProvisioningFailed, ReasonDeadline), left)
		}},
		{"a boot request that overtakes the resume finds the deadline moved", func(s *scene) {
			s.waiting(CompletionPhoneHome)
			s.setPaused(true)
			s.pass(5 * time.Hour)
			s.setPaused(false)
			s.boots(RunScript)
		}},
		{"does not stop a registration", func(s *scene) {
			s.setPaused(true)
			s.free()
			s.wrote()
		}},
	})
}
