package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) restarted() time.Duration {
	s.t.Helper()
	return s.await("the token to come back", func() bool { return s.stored.Holder() != HolderOperator })
}

func TestResetBMC(t *testing.T) {
	play(t, []scenario{
		{"takes the token until the BMC is back, and changes nothing else", func(s *scene) {
			s.running()
			s.do(ResetBMC{})
			s.do(ResetBMC{})
			equal(s, s.stored.Holder(), HolderOperator)
			s.stays(AssignedReady, bmcRestartTime)
			equal(s, s.stored.Holder(), HolderOperator)
			s.restarted()
			s.wrote(driver.RestartBMC)
			s.readyOn(EvidencePhoneHome)
			equal(s, s.count(EventBMCRestarted), 1)
			equal(s, s.stored.Problem(), "")
		}},
		{"keeps a free host from tenants meanwhile", func(s *scene) {
			s.free()
			s.do(ResetBMC{})
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript}), spec.CodeNoFreeHost)
			s.restarted()
			equal(s, s.stored.Availability(), Free)
		}},
		{"reaches a BMC that cannot show its host, also before it is registered", func(s *scene) {
			s.readFault = busy
			s.enrol(spec.HostFields{})
			s.pass(time.Hour)
			s.do(ResetBMC{})
			s.about(s.awaitWrite(driver.RestartBMC), 0)
			s.readFault = nil
			s.reach(Ready)
		}},
		{"names a DPU", func(s *scene) {
			s.dpus = 2
			s.running()
			s.refuses(ResetBMC{DPU: "dpu7"}, spec.CodeInvalid)
			s.do(ResetBMC{DPU: "dpu1"})
			s.refuses(ResetBMC{}, spec.CodeWrongState)
			s.refuses(Configure{spec.HostFields{RemoveDPUs: []string{"dpu0"}}}, spec.CodeWrongState)
			s.restarted()
			equal(s, s.log[0].target, 2)
		}},
		{"makes a delete wait, and gives the release its time back", func(s *scene) {
			s.running()
			s.do(ResetBMC{})
			s.do(s.delete())
			deadline := s.stored.StateProgress.Deadline
			took := s.restarted()
			equal(s, s.stored.StateProgress.Deadline.Sub(deadline), took)
			s.reach(Ready)
			s.wrote(driver.RestartBMC, driver.GracefulOff)
		}},
		{"gives an install all of its time back, also when a pause and a lock come between", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(soon)
			deadline, began := s.stored.StateProgress.Deadline, s.now()
			s.do(ResetBMC{})
			s.pass(time.Second)
			s.do(Lock{Reason: "smoke"})
			s.pass(time.Second)
			s.setPaused(true)
			s.pass(time.Second)
			s.setPaused(false)
			s.do(Unlock{})
			s.restarted()
			equal(s, s.stored.StateProgress.Deadline.Sub(deadline), s.now().Sub(began))
		}},
		{"lets no boot request meanwhile end an install that has time left", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.pass(s.stored.StateProgress.Deadline.Sub(s.now()) - time.Second)
			s.do(ResetBMC{})
			s.pass(2 * time.Second)
			s.boots(RunScript)
			s.is(AssignedWaitingForProvisioningComplete)
		}},
		{"has an install set its override again", func(s *scene) {
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.awaitWrite(driver.BootNetwork)
			s.do(ResetBMC{})
			s.reach(AssignedWaitingForProvisioningComplete)
			s.wrote(driver.BootNetwork, driver.RestartBMC, driver.BootNetwork, driver.PowerOn)
		}},
		{"waits out a pause", func(s *scene) {
			s.free()
			s.do(ResetBMC{})
			s.setPaused(true)
			s.pass(5 * time.Hour)
			s.wrote()
			s.setPaused(false)
			s.restarted()
			s.wrote(driver.RestartBMC)
			equal(s, s.stored.Problem(), "")
		}},
		{"is sent once across a crash", func(s *scene) {
			s.free()
			s.do(ResetBMC{})
			s.await("the answer", func() bool { return s.stored.BMCRestart.Accepted })
			s.restart(time.Hour)
			s.restarted()
			s.wrote(driver.RestartBMC)
			equal(s, s.stored.Problem(), "")
		}},
		{"is refused under a flash, until an operator has given that up", func(s *scene) {
			s.taskTime = 1000 * time.Hour
			s.updating(UpdateHost, false)
			s.refuses(ResetBMC{}, spec.CodeWrongState)
			s.fails(ReprovisioningFailed, ReasonDeadline)
			s.says(s.refuses(ResetBMC{}, spec.CodeWrongState), "forget-tasks")
			s.do(ForgetTasks{})
			s.do(ResetBMC{})
			s.about(s.awaitWrite(driver.RestartBMC), 0)
		}},
		{"is not sent under somebody else's flash", func(s *scene) {
			s.free()
			s.flashBehindReevesBack()
			s.do(ResetBMC{})
			s.restarted()
			s.pass(time.Hour)
			s.wrote()
			s.says(s.stored.Problem(), "the host's BMC was not restarted")
		}},
		{"is not sent to another machine", func(s *scene) {
			s.free()
			s.serial = "other"
			s.do(ResetBMC{})
			s.restarted()
			s.wrote()
			s.refuses(ResetBMC{}, spec.CodeWrongState)
		}},
		{"says when the BMC refuses, until the next refresh", func(s *scene) {
			s.free()
			s.spoil(driver.RestartBMC, 1, writeFate{fault: refusal})
			s.do(ResetBMC{})
			s.restarted()
			equal(s, s.stored.Conditions()[0].Code, BMCResetFailed)
			s.says(s.stored.Problem(), refusal.Message)
			s.do(Refresh{})
			equal(s, s.stored.Problem(), "")
		}},
		{"gives up on a BMC that stays away", func(s *scene) {
			s.free()
			s.do(ResetBMC{})
			s.awaitWrite(driver.RestartBMC)
			s.readFault = busy
			s.restarted()
			s.says(s.stored.Problem(), "did not finish")
		}},
	})
}

func TestCapabilitiesAreReadAgain(t *testing.T) {
	for name, cause := range map[string]func(*scene){
		"on refresh": func(s *scene) { s.do(Refresh{}) },
		"with new credentials": func(s *scene) {
			s.do(Configure{spec.HostFields{BMC: spec.EndpointFields{Password: spec.Some[spec.Secret]("new")}}})
		},
		"after an update": func(s *scene) { s.do(Reprovision{Update: update(UpdateHost, "2")}); s.updated(UpdateHost) },
		"after a reset":   func(s *scene) { s.do(ResetBMC{}); s.restarted() },
		"across a crash":  func(s *scene) { s.do(Refresh{}); s.restart(time.Second) },
		"in a pause":      func(s *scene) { s.setPaused(true); s.do(Refresh{}) },
	} {
		play(t, []scenario{{name, func(s *scene) {
			s.noBootOverride, s.noPowerControl = true, true
			s.free()
			s.noBootOverride, s.noPowerControl = false, false
			s.pass(time.Hour)
			equal(s, len(s.stored.Conditions()), 2)
			cause(s)
			s.pass(time.Second)
			equal(s, s.stored.Problem(), "")
			equal(s, s.stored.Availability(), Free)
			equal(s, s.stored.Refreshing, false)
		}}})
	}
}

func TestRefreshEndsOnABMCThatIsAway(t *testing.T) {
	play(t, []scenario{{"and is made up for when it is back", func(s *scene) {
		s.noBootOverride = true
		s.free()
		s.readFault, s.noBootOverride = busy, false
		s.do(Refresh{})
		s.pass(time.Second)
		equal(s, s.stored.Refreshing, false)
		equal(s, s.stored.Conditions()[0].Code, BMCUnreachable)
		s.readFault = nil
		s.pass(2 * s.PowerPollInterval)
		equal(s, s.stored.Problem(), "")
	}}})
}

func TestRefreshesThatComeFasterThanTheBMCAnswers(t *testing.T) {
	slowBMC := func() (*driver.BMCError, time.Duration) { return nil, 3 * time.Second }
	refreshEverySecond := func(s *scene) {
		s.nextRead = slowBMC
		for at := time.Duration(0); at < 20*time.Minute; at += time.Second {
			s.after(at, func() { s.do(Refresh{}) })
		}
	}
	play(t, []scenario{
		{"hold up no power command", func(s *scene) {
			s.free()
			refreshEverySecond(s)
			s.do(desire(spec.DesiredOn))
			s.pass(time.Minute)
			equal(s, s.stored.Power, driver.On)
		}},
		{"hold up no erase", func(s *scene) {
			s.ReleaseErase, s.bootsByItself = EraseRedfish, true
			s.running()
			refreshEverySecond(s)
			s.do(s.delete())
			s.pass(15 * time.Minute)
			s.is(Ready)
		}},
		{"end on a reading that began after the last, and read the facts once", func(s *scene) {
			s.noBootOverride = true
			s.free()
			s.awaitFacts()
			s.nextRead, s.factsReads = slowBMC, 0
			s.do(Refresh{})
			s.pass(time.Second)
			s.noBootOverride = false
			s.do(Refresh{})
			s.await("the refresh to end", func() bool { return !s.stored.Refreshing })
			equal(s, s.stored.Problem(), "")
			s.awaitFacts()
			equal(s, s.factsReads, 1)
		}},
	})
}

func TestConditionsOfADPU(t *testing.T) {
	blocked := func(s *scene, code ConditionCode) {
		s.t.Helper()
		equal(s, s.stored.Availability(), Unreachable)
		condition := s.stored.Conditions()[0]
		equal(s, Condition{Code: condition.Code, DPU: condition.DPU}, Condition{Code: code, DPU: "dpu1"})
		equal(s, condition.Blocking(), true)
		s.says(s.stored.Problem(), "dpu1: ")
	}
	play(t, []scenario{
		{"a wrong password blocks the host from its registration on, until it is mended", func(s *scene) {
			s.dpus, s.bmcFaults[2] = 2, badPassword
			s.free()
			blocked(s, BMCCredentials)
			s.pass(5 * s.PowerPollInterval)
			commits := s.commits
			s.bmcFaults[2] = &driver.BMCError{Kind: driver.Credentials, Message: "the same in other words"}
			s.pass(time.Hour)
			equal(s, s.commits, commits)
			s.bmcFaults[2] = nil
			s.pass(s.PowerPollInterval + time.Second)
			equal(s, s.stored.Availability(), Free)
		}},
		{"a wrong password that an import sets is found at once", func(s *scene) {
			s.dpus = 2
			s.free()
			s.bmcFaults[2] = badPassword
			s.do(Configure{
				spec.HostFields{
					KeepOtherDPUs: true, DPUs: spec.Some([]spec.DPUFields{
						{Name: "dpu1", BMC: spec.EndpointFields{Password: spec.Some[spec.Secret]("new")}},
					}),
				},
			})
			s.pass(time.Second)
			blocked(s, BMCCredentials)
		}},
		{"a password that changes later is found by the polls", func(s *scene) {
			s.dpus = 2
			s.free()
			s.bmcFaults[2] = badPassword
			s.pass(7 * s.PowerPollInterval)
			blocked(s, BMCCredentials)
		}},
		{"a BMC that has no power while its host is Off is no condition", func(s *scene) {
			s.dpus, s.bmcFaults[2] = 2, busy
			s.free()
			s.pass(time.Hour)
			equal(s, s.stored.Problem(), "")
			s.pressButton()
			s.pass(8 * s.PowerPollInterval)
			blocked(s, BMCUnreachable)
		}},
		{"a wrong password that shows only once the host is On costs one tenant a minute, and no strike", func(s *scene) {
			s.dpus, s.bmcFaults[2] = 2, busy
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.awaitWrite(driver.PowerOn)
			s.bmcFaults[2] = badPassword
			s.about(s.fails(ProvisioningFailed, ReasonDPU), 0)
			s.says(s.stored.Failure.Detail, "dpu1: "+badPassword.Message)
			s.do(s.delete())
			s.reach(Ready)
			s.bmcFaults[2] = busy
			s.pass(time.Hour)
			blocked(s, BMCCredentials)
			equal(s, s.stored.NoBootFailures, 0)
			s.do(Configure{
				spec.HostFields{
					KeepOtherDPUs: true, DPUs: spec.Some([]spec.DPUFields{
						{Name: "dpu1", BMC: spec.EndpointFields{Password: spec.Some[spec.Secret]("new")}},
					}),
				},
			})
			s.pass(soon)
			equal(s, s.stored.Availability(), Free)
		}},
		{"a BMC that never answers stays a problem after the release, until the DPU is removed", func(s *scene) {
			s.dpus, s.bmcFaults[2] = 2, busy
			s.free()
			s.do(allocate("a", InstanceSpec{Script: tenantScript}))
			s.fails(ProvisioningFailed, ReasonDPU)
			s.do(s.delete())
			s.pass(time.Hour)
			blocked(s, BMCUnreachable)
			s.do(Configure{spec.HostFields{RemoveDPUs: []string{"dpu1"}}})
			equal(s, s.stored.Availability(), Free)
		}},
	})
}
