package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) rescue() Message   { return Rescue{InstanceID: s.id()} }
func (s *scene) unrescue() Message { return Unrescue{InstanceID: s.id()} }

func (s *scene) rescued() {
	s.t.Helper()
	s.do(s.rescue())
	s.reach(AssignedRescue)
	equal(s, s.boots(RunScript).Script, rescueScript)
	s.pass(soon)
	s.log = nil
}

func TestARescueReturnsToWhatItWas(t *testing.T) {
	play(t, []scenario{
		{"Ready, after any number of boots and days", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			s.do(Signal{What: SignalPhoneHome, Token: s.token, Source: machineAddress.Next()})
			before := s.stored.Instance
			s.rescued()
			equal(s, s.stored.InstanceStatus(), StatusRescue)
			for range 2 * s.MaxServes {
				s.boots(RunScript)
				s.signal(SignalInstalled)
				s.signal(SignalPhoneHome)
				s.stays(AssignedRescue, 6*time.Hour)
				s.wrote(driver.BootNetwork)
			}
			s.do(s.unrescue())
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.BootDisk, driver.PowerOn)
			equal(s, s.stored.Instance, before)
			s.boots(GoToDisk)
			s.refuses(Signal{What: SignalPhoneHome, Token: s.token}, spec.CodeStaleToken)
		}},
		{"Failed, with its failure", func(s *scene) {
			s.failedInstall()
			failure := s.stored.Failure
			s.rescued()
			s.signal(SignalPhoneHome)
			s.refuses(Accept{InstanceID: s.id()}, spec.CodeWrongState)
			s.do(s.unrescue())
			equal(s, s.stored.InstanceStatus(), StatusRebooting)
			s.reach(Failed)
			equal(s, s.stored.Failure, failure)
		}},
		{"off, without booting the disk", func(s *scene) {
			s.running()
			s.do(ChangeInstance{InstanceID: s.id(), DesiredPower: spec.Some(spec.DesiredOff)})
			s.await("off", func() bool { return s.stored.Power == driver.Off })
			s.rescued()
			s.do(s.unrescue())
			s.reach(AssignedReady)
			s.pass(time.Hour)
			s.wrote(driver.GracefulOff, driver.BootDisk)
		}},
		{"at once, if the machine is still in its firmware", func(s *scene) {
			s.running()
			s.inPOST = true
			s.do(s.rescue())
			s.reach(AssignedRescue)
			s.pass(soon)
			s.log = nil
			s.do(s.unrescue())
			s.reach(AssignedReady)
			s.wrote(driver.ForceOff, driver.BootDisk, driver.PowerOn)
		}},
		{"with a problem, if it never starts", func(s *scene) {
			s.running()
			s.do(s.rescue())
			s.reach(AssignedReady)
			s.says(s.stored.InstanceProblem(), "the rescue did not start")
			// The machine may have booted its own OS each time.
			equal(s, s.sent(driver.GracefulOff), 3)
			equal(s, s.sent(driver.ForceOff), 0)
		}},
	})
}

func TestInARescue(t *testing.T) {
	play(t, []scenario{
		{"the tenant's script is served, with its keys and without its user data", func(s *scene) {
			s.running()
			keys := []SSHKey{"ssh-ed25519 A"}
			s.do(ChangeInstance{InstanceID: s.id(), SSHKeys: spec.Some(keys), UserData: spec.Some[spec.Secret]("#!/bin/sh")})
			s.RescueScript = ""
			s.says(s.refuses(s.rescue(), spec.CodeInvalid), "no rescue_script")
			s.do(Rescue{InstanceID: s.id(), Script: "\ufeff" + rescueScript})
			s.reach(AssignedRescue)
			equal(s, s.boots(RunScript).Script, rescueScript)
			seed, _ := s.stored.Seed(s.token)
			alike(s, seed, Seed{InstanceID: s.stored.Rescue.SeedID, Hostname: "web", Tenant: "a", SSHKeys: keys})
			s.do(s.unrescue())
			equal(s, s.stored.Instance.Spec.RescueScript, "")
		}},
		{"a reboot that fails does not end it", func(s *scene) {
			s.running()
			s.rescued()
			s.spoil(driver.PowerOn, -1, writeFate{fault: refusal})
			s.do(s.reboot())
			s.reach(AssignedRescue)
			s.stays(AssignedRescue, 3*time.Hour)
			s.says(s.stored.InstanceProblem(), "the reboot did not happen")
		}},
		{"a host that goes off is started twice, and then left", func(s *scene) {
			s.running()
			s.rescued()
			for range 3 {
				s.pressButton()
				s.pass(5 * time.Minute)
				if s.power == driver.On {
					s.boots(RunScript)
				}
			}
			s.stays(AssignedRescue, 3*time.Hour)
			equal(s, s.count(EventRestarted), 2)
			equal(s, s.power, driver.Off)
		}},
		{"a boot that a pause has sent to the disk is made good", func(s *scene) {
			s.running()
			s.rescued()
			s.setPaused(true)
			s.boots(GoToDisk)
			s.setPaused(false)
			s.reach(AssignedRebootingToRescue)
			s.reach(AssignedRescue)
			s.boots(RunScript)
		}},
		{"an outage restarts nothing", func(s *scene) {
			s.running()
			s.rescued()
			s.boots(RunScript)
			s.restart(time.Hour)
			s.stays(AssignedRescue, 3*time.Hour)
		}},
		{"a lock outranks the tenant, and its end starts the host again", func(s *scene) {
			s.running()
			s.rescued()
			s.do(Lock{Reason: "smoke", Off: spec.Some(true)})
			s.refuses(s.unrescue(), spec.CodeWrongState)
			s.pass(time.Hour)
			equal(s, s.power, driver.Off)
			s.do(Unlock{})
			s.await("on", func() bool { return s.power == driver.On && s.stored.State == AssignedRescue })
			s.boots(RunScript)
		}},
		{"a delete or a reinstall ends it", func(s *scene) {
			s.running()
			s.rescued()
			s.do(s.reinstall())
			s.refuses(s.rescue(), spec.CodeWrongState)
			s.reach(AssignedWaitingForProvisioningComplete)
			equal(s, s.boots(RunScript).Script, tenantScript)
			s.signal(SignalPhoneHome)
			s.rescued()
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.stored.Rescue, Attempt{})
		}},
		{"no firmware is written", func(s *scene) {
			s.running()
			s.rescued()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.refuses(s.applyUpdates(), spec.CodeWrongState)
			s.stays(AssignedRescue, time.Hour)
		}},
	})
}
