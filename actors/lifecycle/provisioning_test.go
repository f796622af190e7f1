package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestArming(t *testing.T) {
	play(t, []scenario{
		{"a running host is restarted by steps into the network", func(s *scene) {
			s.power = driver.On
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.is(AssignedWaitingForRebootToReady)
			equal(s, s.stored.DesiredPower, spec.DesiredOn)
			s.boots(AskAgain)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.ForceOff, driver.BootNetwork, driver.PowerOn)
			equal(s, s.stored.Instance.Attempt.Serves, 0)
			equal(s, s.stored.Instance.Attempt.Completion, CompletionQuiet)
		}},
		{"every boot request is served and counted, and the request stays armed", func(s *scene) {
			s.served(CompletionQuiet)
			s.pass(time.Minute)
			equal(s, s.boots(RunScript).Script, tenantScript)
			attempt := s.stored.Instance.Attempt
			equal(s, attempt.Serves, 2)
			equal(s, attempt.LastServedAt, s.now())
			equal(s, attempt.Armed, true)
			equal(s, s.stored.InstanceStatus(), StatusProvisioning)
			equal(s, s.stored.Instance.LastSeenAddress, machineAddress)
		}},
		{"a reinstall starts afresh, gracefully, with a new token and seed", func(s *scene) {
			s.running()
			before := s.stored
			s.do(s.reinstall())
			attempt := s.stored.Instance.Attempt
			equal(s, attempt, Attempt{
				Number: 2, Completion: CompletionPhoneHome, ArmedAt: s.now(), Armed: true,
				Token: attempt.Token, SeedID: attempt.SeedID,
			})
			equal(s, s.stored.Instance.Evidence, "")
			equal(s, attempt.SeedID == before.Instance.Attempt.SeedID || bootToken(s.stored) == bootToken(before), false)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.GracefulOff, driver.BootNetwork, driver.PowerOn)
		}},
		{"a new completion counts from the next attempt", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.do(ChangeInstance{InstanceID: s.id(), Completion: spec.Some(CompletionQuiet)})
			s.stays(AssignedWaitingForProvisioningComplete, 2*s.QuietWindow)
			s.do(s.reinstall())
			equal(s, s.stored.Instance.Attempt.Completion, CompletionQuiet)
		}},
		{"an armed script cannot be removed", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.refuses(ChangeInstance{InstanceID: s.id(), Script: spec.Some[Script]("")}, spec.CodeInvalid)
		}},
		{"a 403 is retried to Ready with two serves, by a machine on its own", func(s *scene) {
			s.bootsByItself, s.networkFirst = true, true
			next := failsToDownload
			s.nextInstaller = func() (kind installer) { kind, next = next, installs; return kind }
			s.waiting(CompletionPhoneHome)
			s.reach(AssignedReady)
			equal(s, s.stored.Instance.Attempt.Serves, 2)
			equal(s, s.osRunning, true)
		}},
	})
}

func TestPhoneHome(t *testing.T) {
	play(t, []scenario{
		{"makes the instance Ready and disarms it", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.stays(AssignedWaitingForProvisioningComplete, 2*s.QuietWindow)
			s.signal(SignalPhoneHome)
			s.readyOn(EvidencePhoneHome)
			s.boots(GoToDisk)
			commits := s.commits
			s.signal(SignalPhoneHome)
			equal(s, s.commits, commits)
		}},
		{"counts only after a serve", func(s *scene) {
			s.waiting(CompletionPhoneHome)
			s.refuses(Signal{What: SignalPhoneHome, Token: bootToken(s.stored)}, spec.CodeWrongState)
		}},
		{"the previous attempt's token is refused", func(s *scene) {
			s.served(CompletionPhoneHome)
			old := s.token
			s.do(s.reinstall())
			s.reach(AssignedWaitingForProvisioningComplete)
			s.boots(RunScript)
			s.refuses(Signal{What: SignalPhoneHome, Token: old}, spec.CodeStaleToken)
			_, err := s.stored.Seed(old)
			equal(s, err.Code, spec.CodeStaleToken)
			seed, _ := s.stored.Seed(s.token)
			alike(s, seed, Seed{InstanceID: s.stored.Instance.Attempt.SeedID, Hostname: "web", PhoneHome: true,
				Tenant: "a"})
		}},
		{"an empty token is never the current one", func(s *scene) {
			s.free()
			s.refuses(Signal{What: SignalPhoneHome}, spec.CodeStaleToken)
		}},
		{"is no evidence for a tenant who chose quiet", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalPhoneHome)
			s.is(AssignedWaitingForProvisioningComplete)
		}},
		{"a late one is recorded and heals nothing", func(s *scene) {
			s.failedInstall()
			s.signal(SignalPhoneHome)
			equal(s, s.count(EventPhoneHome), 1)
			s.stays(Failed, 2*time.Hour)
		}},
		{"is judged before a deadline that has just passed", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			s.clock = s.stored.StateProgress.Deadline.Sub(dawn)
			s.signal(SignalPhoneHome)
			s.readyOn(EvidencePhoneHome)
		}},
		{"points the next boot at the disk after a serve, at best effort", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			s.wrote(driver.BootDisk)
			s.spoil(driver.BootDisk, -1, writeFate{fault: refusal})
			s.boots(RunScript)
			s.stays(AssignedWaitingForProvisioningComplete, 10*time.Minute)
			equal(s, s.count(EventCommandFailed), 1)
		}},
	})
}

func TestInstalled(t *testing.T) {
	play(t, []scenario{
		{"a network-first host goes to its disk, uncounted, after a good install", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalInstalled)
			s.boots(GoToDisk)
			equal(s, s.stored.Instance.Attempt.Serves, 1)
			s.about(s.reach(AssignedReady), s.QuietWindow)
			s.wrote()
		}},
		{"a disk that does not boot gets the script again", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalInstalled)
			for range 3 {
				s.boots(GoToDisk)
			}
			s.boots(RunScript)
			s.says(s.stored.InstanceProblem(), "does not boot")
			s.boots(RunScript)
		}},
		{"does not undo a reported failure", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalFailed)
			s.signal(SignalInstalled)
			s.boots(RunScript)
		}},
		{"a host that then goes Off is started from its disk", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalInstalled)
			s.pass(10 * time.Minute)
			s.pressButton()
			s.about(s.reach(AssignedReady), s.QuietWindow+switchTime)
			s.wrote(driver.BootDisk, driver.PowerOn)
		}},
		{"that comes during a restart turns it to the disk", func(s *scene) {
			s.served(CompletionQuiet)
			s.spoil(driver.BootNetwork, -1, writeFate{fault: busy})
			s.pressButton()
			s.pass(soon)
			s.signal(SignalInstalled)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootDisk, driver.PowerOn)
		}},
		{"a failure that comes during that restart turns it back to the network", func(s *scene) {
			s.served(CompletionQuiet)
			s.signal(SignalInstalled)
			s.spoil(driver.BootDisk, -1, writeFate{fault: busy})
			s.pressButton()
			s.pass(soon)
			s.signal(SignalFailed)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.PowerOn)
		}},
		{"a log is cut to its end, and loses the token", func(s *scene) {
			s.served(CompletionQuiet)
			s.do(Signal{
				What: SignalFailed, Token: s.token,
				Log: strings.Repeat("x", 2*MaxLogBytes) + "\x1b[2J\n" + string(s.token) + " end",
			})
			log := s.events[len(s.events)-2].Log
			equal(s, len(log), MaxLogBytes)
			equal(s, strings.HasSuffix(log, " [2J\n[redacted] end"), true)
		}},
		{"a flood of reports is not stored", func(s *scene) {
			s.served(CompletionQuiet)
			for i := range 10 {
				s.do(Signal{What: SignalFailed, Token: s.token, Log: strings.Repeat("x", i+1)})
			}
			equal(s, s.count(EventFailureReported), 3)
		}},
	})
}

func TestBounds(t *testing.T) {
	play(t, []scenario{
		{"the request after the last serve fails the instance, naming the error", func(s *scene) {
			s.failedInstall()
			s.fails(ProvisioningFailed, ReasonServeBudget)
			s.says(s.stored.Failure.Message, "HTTP 403")
			equal(s, s.stored.Instance.Attempt.Serves, 4)
			equal(s, s.stored.Instance.Attempt.Armed, false)
			s.says(s.boots(GoToDisk).Note, "ProvisioningFailed")
		}},
		{"with no error, it says how to stop a reinstall loop", func(s *scene) {
			s.MaxServes = 1
			s.served(CompletionQuiet)
			s.boots(GoToDisk)
			s.says(s.stored.Failure.Message, "installed-url before it reboots, or use completion phone-home")
			s.do(ChangeInstance{InstanceID: s.id(), Completion: spec.Some(CompletionPhoneHome), Reinstall: true})
			s.reach(AssignedWaitingForProvisioningComplete)
			s.boots(RunScript)
			s.boots(GoToDisk)
			s.says(s.stored.Failure.Message, "call the phone-home-url")
		}},
		{"the budget is judged before the deadline", func(s *scene) {
			s.MaxServes = 1
			s.served(CompletionPhoneHome)
			s.pass(soon)
			s.clock = s.stored.StateProgress.Deadline.Sub(dawn)
			s.boots(GoToDisk)
			s.fails(ProvisioningFailed, ReasonServeBudget)
		}},
		{"no script is served past the deadline", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			s.clock = s.stored.StateProgress.Deadline.Sub(dawn)
			s.boots(GoToDisk)
			s.fails(ProvisioningFailed, ReasonDeadline)
		}},
		{"never served: two restarts, then never-booted", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.about(s.reach(AssignedWaitingForRebootToReady), s.BootTimeout)
			s.fails(ProvisioningFailed, ReasonNeverBooted)
			s.wrote(driver.ForceOff, driver.BootNetwork, driver.PowerOn, driver.ForceOff, driver.BootNetwork, driver.PowerOn)
			s.says(s.stored.Failure.Message, "DHCP")
		}},
		{"a host that keeps going Off spends the same budget", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.reach(AssignedWaitingForRebootToReady)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.pressButton()
			s.reach(AssignedWaitingForRebootToReady)
			s.reach(AssignedWaitingForProvisioningComplete)
			s.pressButton()
			s.about(s.fails(ProvisioningFailed, ReasonNeverBooted), 0)
		}},
		{"the deadline", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.fails(ProvisioningFailed, ReasonDeadline)
			equal(s, s.now().Sub(s.stored.Instance.Attempt.ArmedAt), s.ProvisioningDeadline)
			s.says(s.stored.Failure.Message, "never phoned home")
		}},
		{"an instance's own deadline", func(s *scene) {
			s.free()
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript, Deadline: s.QuietWindow}), spec.CodeInvalid)
			s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome, Deadline: time.Minute}))
			s.about(s.fails(ProvisioningFailed, ReasonDeadline), time.Minute)
		}},
		{"a BMC that stays busy until the deadline is named to the tenant", func(s *scene) {
			s.free()
			s.spoil(driver.PowerOn, -1, writeFate{fault: busy})
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Message, "BMC was busy or failing")
		}},
		{"a deadline in the middle of a further restart names what the attempt waited for", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.reach(AssignedWaitingForRebootToReady)
			s.clock = s.stored.StateProgress.Deadline.Sub(dawn)
			s.do(Tick{})
			s.fails(ProvisioningFailed, ReasonDeadline)
			s.says(s.stored.Failure.Message, "never asked for its script")
		}},
		{"a BMC that refuses a command for good", func(s *scene) {
			s.free()
			s.spoil(driver.PowerOn, -1, writeFate{fault: refusal})
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.fails(ProvisioningFailed, ReasonBMC)
			equal(s, s.count(EventCommandFailed), s.PowerMaxAttempts)
			s.says(s.stored.Problem(), refusal.Message)
			equal(s, strings.Contains(s.stored.InstanceProblem(), refusal.Message), false)
		}},
		{"a BMC that refuses its password", func(s *scene) {
			s.free()
			s.readFault = badPassword
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.about(s.fails(ProvisioningFailed, ReasonBMC), 0)
		}},
		{"a busy BMC is tried until it gives way", func(s *scene) {
			s.spoil(driver.PowerOn, 10, writeFate{fault: busy})
			s.waiting(CompletionQuiet)
			equal(s, s.count(EventCommandFailed), 1)
		}},
	})
}

func TestChangesThatCross(t *testing.T) {
	vetted := func(s *scene, change ChangeInstance) ChangeInstance {
		change.InstanceID = s.id()
		change.Vetted = change.SeedOf(&s.stored.Instance).Digest()
		return change
	}
	userData, phoneHome := ChangeInstance{UserData: spec.Some[spec.Secret]("new")}, ChangeInstance{
		Completion: spec.Some(CompletionPhoneHome),
	}
	crossing := func(first, second ChangeInstance) func(*scene) {
		return func(s *scene) {
			s.waiting(CompletionQuiet)
			late := vetted(s, second)
			s.do(vetted(s, first))
			s.says(s.refuses(late, spec.CodeWrongState), "send it again")
			s.do(vetted(s, second))
		}
	}
	play(t, []scenario{
		{"user data that was not checked for phone-home is refused", crossing(phoneHome, userData)},
		{"phone-home that was checked against other user data is refused", crossing(userData, phoneHome)},
		{"two changes of user data alone both pass", func(s *scene) {
			s.waiting(CompletionPhoneHome)
			late := vetted(s, userData)
			s.do(vetted(s, ChangeInstance{UserData: spec.Some[spec.Secret]("other")}))
			s.do(late)
		}},
	})
}

func TestWaysOutOfAnInstall(t *testing.T) {
	for name, begin := range map[string]func(*scene){
		"restarting": func(s *scene) { s.free(); s.do(allocate("a", InstanceSpec{Script: tenantScript})) },
		"waiting":    func(s *scene) { s.served(CompletionPhoneHome) },
		"failed":     (*scene).failedInstall,
	} {
		play(t, []scenario{
			{name + ": a reinstall acts at once", func(s *scene) {
				begin(s)
				s.do(ChangeInstance{InstanceID: s.id(), Script: spec.Some[Script]("#!ipxe\nfixed"), Reinstall: true})
				s.is(AssignedWaitingForRebootToReady)
				equal(s, s.stored.Failure, Failure{})
				s.reach(AssignedWaitingForProvisioningComplete)
				answer := s.boots(RunScript)
				equal(s, answer.Script, "#!ipxe\nfixed")
				equal(s, answer.Note, "serve 1 of 4")
			}},
			{name + ": a delete acts at once", func(s *scene) {
				begin(s)
				s.do(s.delete())
				s.is(ReleasingPoweringOff)
				s.reach(Ready)
			}},
			{name + ": accept makes it Ready", func(s *scene) {
				begin(s)
				s.do(Accept{InstanceID: s.id()})
				s.readyOn(EvidenceManual)
				s.boots(GoToDisk)
				s.do(Accept{InstanceID: s.id()})
			}},
			{name + ": a plain reboot and recover are refused", func(s *scene) {
				begin(s)
				s.says(s.refuses(s.reboot(), spec.CodeWrongState), "rebootWithCustomIpxe")
				s.refuses(s.applyUpdates(), spec.CodeWrongState)
				s.refuses(Recover{}, spec.CodeWrongState)
			}},
		})
	}
	play(t, []scenario{
		{"recover names the tenant's ways out", func(s *scene) {
			s.failedInstall()
			s.says(s.refuses(Recover{}, spec.CodeWrongState), "accept the instance")
		}},
		{"a late request for a replaced instance is refused", func(s *scene) {
			s.running()
			late := []Message{s.reinstall(), s.delete(), Accept{InstanceID: s.id()}}
			s.do(s.delete())
			s.reach(Ready)
			s.waiting(CompletionQuiet)
			for _, message := range late {
				s.refuses(message, spec.CodeNotFound)
			}
		}},
		{"a refused request changes nothing, not even its valid part", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.refuses(ChangeInstance{InstanceID: s.id(), Labels: spec.Some(spec.Labels{"a": "b"}), Reboot: true},
				spec.CodeWrongState)
			equal(s, len(s.host.Instance.Spec.Labels), 0)
		}},
	})
}
