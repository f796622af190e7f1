package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// forgetfulIPMI is a machine that boots its old disk unless its BMC still has the override.
func (s *scene) forgetfulIPMI() {
	s.ipmi, s.expiresFlags, s.clearsFlags = true, true, true
	s.bootsByItself, s.diskBoots = true, true
}

// overrideIsSet brings a new instance to between its override and its power-on.
func (s *scene) overrideIsSet() {
	s.forgetfulIPMI()
	s.free()
	s.do(allocate("a", InstanceSpec{Script: callingScript, Completion: CompletionPhoneHome}))
	s.await("the override", func() bool { return s.stored.StateProgress.Sequence.Step == "on" })
}

// bootsAtFirstTry checks the writes up to the first serve.
func (s *scene) bootsAtFirstTry(writes ...driver.Command) {
	s.t.Helper()
	s.await("a serve", func() bool { return s.stored.Instance.Attempt.Serves > 0 })
	equal(s, s.stored.Instance.Attempt.Restarts, 0)
	s.wrote(writes...)
}

func TestIPMIBootFlagsAreFreshAtEachStart(t *testing.T) {
	const network, on, wait = driver.BootNetwork, driver.PowerOn, 3 * time.Minute
	play(t, []scenario{
		{"an undisturbed start sets them once", func(s *scene) {
			s.overrideIsSet()
			s.bootsAtFirstTry(network, on)
		}},
		{"after a pause", func(s *scene) {
			s.overrideIsSet()
			s.setPaused(true)
			s.pass(wait)
			s.setPaused(false)
			s.bootsAtFirstTry(network, network, on)
		}},
		{"after a lock", func(s *scene) {
			s.overrideIsSet()
			s.do(Lock{Reason: "smoke"})
			s.pass(wait)
			s.do(Unlock{})
			s.bootsAtFirstTry(network, network, on)
		}},
		{"after a crash", func(s *scene) {
			s.overrideIsSet()
			s.restart(wait)
			s.bootsAtFirstTry(network, network, on)
		}},
		{"after a lost power-on", func(s *scene) {
			s.overrideIsSet()
			s.spoil(on, 1, writeFate{fault: silence, ignored: true})
			s.bootsAtFirstTry(network, network, on)
		}},
		{"with tries of their own, after two lost power-ons", func(s *scene) {
			s.overrideIsSet()
			lost := map[driver.Command]int{on: 2}
			s.nextWrite = func(write *Write) writeFate {
				if lost[write.Command] == 0 {
					return writeFate{}
				}
				lost[write.Command]--
				if write.Command == on {
					lost[network] = 2
				}
				return writeFate{fault: silence, ignored: true}
			}
			s.bootsAtFirstTry(network, network, network, on)
		}},
		{"after a long shutdown", func(s *scene) {
			s.overrideIsSet()
			s.reach(AssignedReady)
			s.pass(soon)
			s.log, s.shutdownTime = nil, wait
			s.do(s.reinstall())
			s.bootsAtFirstTry(driver.GracefulOff, network, on)
		}},
		{"a slow BMC is started all the same", func(s *scene) {
			s.nextRead = func() (*driver.BMCError, time.Duration) { return nil, 25 * time.Second }
			s.overrideIsSet()
			s.bootsAtFirstTry(network, on)
		}},
		{"and so is its warm restart", func(s *scene) {
			s.dpus = 1
			s.nextRead = func() (*driver.BMCError, time.Duration) { return nil, 18 * time.Second }
			s.overrideIsSet()
			s.bootsAtFirstTry(network, on, network, driver.WarmRestart)
		}},
		{"setting them again adds no tries", func(s *scene) {
			s.overrideIsSet()
			s.spoil(on, -1, writeFate{ignored: true})
			s.fails(ProvisioningFailed, ReasonBMC)
			s.says(s.stored.Failure.Message, `"on"`)
			s.wrote(network, network, network)
		}},
	})
}

func TestALostSoftOffIsSentOnceMore(t *testing.T) {
	rebootLosing := func(s *scene, count int) {
		s.overrideIsSet()
		s.reach(AssignedReady)
		s.pass(soon)
		s.log, s.events = nil, nil
		s.spoil(driver.GracefulOff, count, writeFate{fault: silence, ignored: true})
		s.do(s.reboot())
		s.reach(AssignedReady)
	}
	play(t, []scenario{
		{"so that the OS shuts down", func(s *scene) {
			rebootLosing(s, 1)
			equal(s, s.sent(driver.GracefulOff), 1)
			equal(s, s.sent(driver.ForceOff), 0)
		}},
		{"and no more", func(s *scene) {
			rebootLosing(s, -1)
			equal(s, s.count(EventCommandFailed), 2)
			equal(s, s.sent(driver.ForceOff), 1)
		}},
	})
}

func TestIPMIBootFlagsThatAreLostBeforeASelfRestart(t *testing.T) {
	play(t, []scenario{
		{"an installer that has called is sent to its disk", func(s *scene) {
			s.networkFirst = true
			s.overrideIsSet()
			s.reach(AssignedReady)
			s.readyOn(EvidencePhoneHome)
			equal(s, s.stored.Instance.Attempt.Serves, 1)
			equal(s, s.count(EventSentToDisk), 1)
		}},
		{"an erase whose agent crashes is started again by Reeve", func(s *scene) {
			s.ReleaseErase = EraseAgent
			s.overrideIsSet()
			s.reach(AssignedReady)
			s.nextAgent = func() agentFate {
				s.nextAgent = func() agentFate { return agentWorks }
				s.after(2*agentBootTime, func() { s.diskBoots = true })
				return agentCrashes
			}
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.count(EventRestarted), 1)
			equal(s, s.dataOn, [2]string{})
		}},
	})
}

func TestAnIPMIAddressThatHasMovedSwitchesNoOtherMachineOff(t *testing.T) {
	play(t, []scenario{{"until it is back", func(s *scene) {
		s.ipmi = true
		s.running()
		s.pass(soon)
		s.log, s.serial = nil, "other"
		s.do(desire(spec.DesiredOff))
		s.pass(time.Minute)
		s.wrote()
		s.says(s.stored.Problem(), "reports serial Sother in place of S")
		s.serial = ""
		s.await("the host to be off", func() bool { return s.power == driver.Off })
	}}})
}

func address(text string) Message {
	return Configure{spec.HostFields{BMC: spec.EndpointFields{Address: spec.Some(text)}}}
}

func TestWhatIPMICannotDo(t *testing.T) {
	toIPMI := address("ipmi://192.0.2.10")
	play(t, []scenario{
		{"is refused by name", func(s *scene) {
			s.ipmi = true
			s.free()
			for _, message := range []Message{
				Reprovision{Update: update(UpdateHost, "2")}, Reprovision{Update: update(UpdateDPUs, "2")},
				GrantSlot{Update: baselineUpdate(UpdateHost, "2")}, Erase{Method: EraseRedfish},
			} {
				s.says(s.refuses(message, spec.CodeInvalid), "IPMI")
			}
			s.says(s.rotate(spec.Optional[spec.Secret]{}).Error(), "IPMI")
		}},
		{"its Redfish DPUs are still updated", func(s *scene) {
			s.ipmi, s.dpus = true, 1
			s.free()
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.reach(Ready)
			equal(s, s.machine.running[1], "2")
		}},
		{"a site that erases by Redfish keeps it from tenants", func(s *scene) {
			s.ipmi, s.ReleaseErase = true, EraseRedfish
			s.free()
			equal(s, s.stored.Availability(), Blocked)
			s.says(s.stored.Problem(), "set release_erase to agent")
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript}), spec.CodeNoFreeHost)
			s.ReleaseErase = EraseAgent
			s.restart(time.Second)
			equal(s, s.stored.Availability(), Free)
		}},
		{"a host that was rented before is not called clean", func(s *scene) {
			s.overrideIsSet()
			s.reach(AssignedReady)
			s.ReleaseErase = EraseRedfish
			s.do(s.delete())
			s.fails(ReleaseFailed, ReasonErase)
			s.says(s.stored.Failure.Full(), "reeve host erase n1 --method agent")
			equal(s, s.stored.DataOwner, "a")
			s.do(Erase{Method: EraseAgent})
			s.reach(Ready)
			equal(s, s.stored.DataOwner, "")
		}},
		{"facts and MACs are not asked for again and again", func(s *scene) {
			s.ipmi, s.power = true, driver.On
			s.enrol(spec.HostFields{MACs: spec.Some([]string{})})
			s.reach(Ready)
			s.says(s.stored.Problem(), "IPMI shows none; give them with: reeve host update n1 --mac")
			s.step = func(host *Host, message Message, env Env) *Outcome {
				outcome := Step(host, message, env)
				equal(s, outcome.Read != nil && outcome.Read.Refreshes(spec.HostTarget), false)
				return outcome
			}
			s.pass(time.Hour)
			s.pressButton()
			s.pass(time.Hour)
			s.pressButton()
			s.pass(time.Hour)
			equal(s, s.factsReads, 1)
		}},
		{"a host stays on Redfish while it is updated", func(s *scene) {
			s.free()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.says(s.refuses(toIPMI, spec.CodeWrongState), "update of its firmware")
		}},
		{"a change of protocol forgets the health", func(s *scene) {
			s.health = driver.HealthCritical
			s.free()
			s.ipmi = true
			s.do(toIPMI)
			s.pass(soon)
			equal(s, s.stored.Health, "")
			equal(s, s.stored.Availability(), Free)
		}},
		{"a console bounds a new password", func(s *scene) {
			s.free()
			console := Configure{spec.HostFields{BMC: spec.EndpointFields{Console: spec.Some("192.0.2.10")}}}
			noConsole := Configure{spec.HostFields{BMC: spec.EndpointFields{Console: spec.Some("")}}}
			long := spec.Some(spec.Secret(strings.Repeat("p", 21)))
			s.do(console)
			s.says(s.rotate(long).Error(), "20 bytes")
			s.do(noConsole)
			equal(s, s.rotate(long), nil)
			s.says(s.refuses(console, spec.CodeWrongState), "too long for IPMI")
		}},
		{"a node of 0.1.0 keeps it out", func(s *scene) {
			s.format = FormatFirstRelease
			s.free()
			s.refuses(toIPMI, spec.CodeUnavailable)
			s.refuses(Configure{spec.HostFields{BMC: spec.EndpointFields{Console: spec.Some("a")}}}, spec.CodeUnavailable)
		}},
	})
}
