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

// updating starts an update to version 2 on a running host whose desired power is on.
func (s *scene) updating(kind UpdateKind, tenant bool) {
	s.t.Helper()
	s.dpus, s.taskTime = 2, max(s.taskTime, time.Minute)
	if tenant {
		s.running()
	} else {
		s.free()
		s.do(desire(spec.DesiredOn))
		s.pass(5 * time.Minute)
	}
	s.log, s.events = nil, nil
	s.do(Reprovision{Update: update(kind, "2")})
	if tenant {
		s.do(s.applyUpdates())
	}
}

func (s *scene) failedUpdate(tenant bool) {
	s.t.Helper()
	s.taskEnd = driver.TaskFailed
	s.updating(UpdateDPUs, tenant)
	s.fails(ReprovisioningFailed, ReasonUpdate)
	s.taskEnd, s.log = driver.TaskDone, nil
}

func (s *scene) writing() {
	s.t.Helper()
	s.await("a task", func() bool { return s.stored.Tasks != nil })
}

func (s *scene) updated(kind UpdateKind) {
	s.t.Helper()
	s.await("the end of the update", func() bool { return s.count(EventUpdateFinished) > 0 })
	for _, target := range update(kind, "2").Targets(s.stored.Spec) {
		equal(s, s.machine.running[target], "2")
	}
}

func (s *scene) path() (states []State) {
	for _, event := range s.events {
		if event.Kind == EventStateChanged {
			states = append(states, event.State)
		}
	}
	return states
}

var workflows = map[UpdateKind][]State{
	UpdateDPUs: {ReprovisioningPoweringOnHost, ReprovisioningInstallDpuOs, ReprovisioningPoweringOffHost,
		ReprovisioningPowerDown, ReprovisioningWaitingForDpus, ReprovisioningVerifyFirmwareVersions,
		ReprovisioningRebootHost},
	UpdateHost: {HostReprovisioningInstallFirmware, HostReprovisioningPoweringOffHost, HostReprovisioningPowerDown,
		HostReprovisioningVerifyFirmwareVersions},
}

func TestPowerManagerStaysOutOfPowerDown(t *testing.T) {
	for kind, states := range workflows {
		for tenant, home := range map[bool]State{false: Ready, true: AssignedReady} {
			play(t, []scenario{{fmt.Sprintf("%s, tenant %t", kind, tenant), func(s *scene) {
				s.PowerPollInterval, s.PowerMismatchReadings = time.Second, 1
				s.updating(kind, tenant)
				instance := s.stored.Instance
				s.updated(kind)
				equal(s, fmt.Sprint(s.path()), fmt.Sprint(append(slices.Clone(states), home)))
				equal(s, s.stored.Instance, instance)

				on := slices.IndexFunc(s.log, func(c loggedCommand) bool { return c.action == driver.PowerOn })
				equal(s, s.log[on].at-s.offAt >= s.PowerDownWait, true)
				if kind == UpdateDPUs {
					s.wrote(driver.StartUpdate, driver.StartUpdate, driver.GracefulOff, driver.PowerOn, driver.WarmRestart)
				} else {
					s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn, driver.WarmRestart)
				}

				s.pressButton()
				s.awaitWrite(driver.PowerOn)
				equal(s, s.stored.PendingWrite.Holder, HolderPowerManager)
			}}})
		}
	}
}

func TestUpdateSteps(t *testing.T) {
	for kind, states := range workflows {
		powerDown := states[slices.IndexFunc(states, inPowerDown)]
		scenarios := []scenario{
			{"the manager's On is still in flight", func(s *scene) {
				s.dpus = 1
				s.free()
				s.spoil(driver.PowerOn, 1, writeFate{fault: silence, lands: s.PowerSettleTimeout - soon})
				s.do(desire(spec.DesiredOn))
				s.awaitWrite(driver.PowerOn)
				s.do(Reprovision{Update: update(kind, "2")})
				s.is(states[0])
				s.about(s.awaitWrite(driver.StartUpdate), s.PowerSettleTimeout)
				s.updated(kind)
			}},
			{"the power-off times out and lands later", func(s *scene) {
				s.updating(kind, false)
				s.spoil(driver.GracefulOff, 1, writeFate{fault: silence, lands: time.Minute})
				s.awaitWrite(driver.GracefulOff)
				s.about(s.reach(powerDown), time.Minute)
				s.updated(kind)
			}},
			{"the desired state changes in the middle", func(s *scene) {
				s.updating(kind, false)
				s.reach(powerDown)
				s.do(desire(spec.DesiredOff))
				s.updated(kind)
				equal(s, s.power, driver.On)
				s.about(s.awaitWrite(driver.GracefulOff), 0)
			}},
			{"the host is Off at the start", func(s *scene) {
				s.dpus = 1
				s.free()
				s.do(Reprovision{Update: update(kind, "2")})
				s.updated(kind)
				equal(s, s.log[0].action,
					map[UpdateKind]driver.Command{UpdateDPUs: driver.PowerOn, UpdateHost: driver.StartUpdate}[kind])
			}},
			{"the button is pressed during PowerDown", func(s *scene) {
				s.updating(kind, false)
				for range 3 {
					s.reach(powerDown)
					s.pass(time.Minute)
					s.pressButton()
					s.about(s.awaitWrite(driver.ForceOff), 0)
				}
				s.about(s.awaitWrite(driver.PowerOn), s.PowerDownWait)
				s.updated(kind)
			}},
			{"it is pressed a fourth time", func(s *scene) {
				s.updating(kind, false)
				s.reach(powerDown)
				for range 4 {
					s.pass(time.Minute)
					s.pressButton()
				}
				s.fails(ReprovisioningFailed, ReasonPoweredOn)
			}},
			{"PowerDown starts again after a gap in the readings", func(s *scene) {
				s.updating(kind, false)
				s.reach(powerDown)
				s.pass(time.Minute)
				s.readFault = busy
				s.pass(soon)
				s.readFault = nil
				equal(s, s.stored.Power, driver.PowerUnknown)
				s.await("a reading of Off", func() bool { return s.stored.Power == driver.Off })
				s.about(s.awaitWrite(driver.PowerOn), s.PowerDownWait)
			}},
			{"a step times out while firmware is being written", func(s *scene) {
				s.taskTime = 2 * s.StepTimeout
				s.updating(kind, false)
				s.writing()
				s.refuses(Abort{}, spec.CodeWrongState)
				s.about(s.fails(ReprovisioningFailed, ReasonDeadline), s.StepTimeout)
				s.log = nil
				s.refuses(PowerCycle{}, spec.CodeWrongState)
				s.refuses(Recover{}, spec.CodeWrongState)
				s.refuses(Remove{}, spec.CodeWrongState)
				s.pass(2 * s.StepTimeout)
				s.wrote()
				s.do(Recover{})
				s.is(Ready)
			}},
			{"a mismatch gets one more cold cycle", func(s *scene) {
				s.updating(kind, false)
				s.coldCyclesNeeded = 1
				s.updated(kind)
			}},
			{"a second mismatch fails with expected and actual", func(s *scene) {
				s.updating(kind, false)
				s.coldCyclesNeeded = 2
				s.fails(ReprovisioningFailed, ReasonVersion)
				s.says(s.stored.Failure.Message, "expected 2, actual 1")
			}},
			{"a task that vanishes is judged by the running version", func(s *scene) {
				s.taskEnd = driver.TaskMissing
				s.updating(kind, false)
				s.about(s.awaitWrite(driver.GracefulOff), s.taskTime+s.StepTimeout/2)
				s.updated(kind)
			}},
			{"an update whose answer is lost is found, and not sent twice", func(s *scene) {
				s.taskTime = 10 * time.Minute
				s.spoil(driver.StartUpdate, 1, writeFate{fault: silence})
				s.updating(kind, false)
				s.updated(kind)
				equal(s, len(slices.DeleteFunc(s.log, func(c loggedCommand) bool {
					return c.action != driver.StartUpdate
				})), len(update(kind, "2").Targets(s.stored.Spec)))
			}},
			{"an update that never arrived is sent again", func(s *scene) {
				s.spoil(driver.StartUpdate, 1, writeFate{fault: silence, ignored: true})
				s.updating(kind, false)
				s.updated(kind)
			}},
			{"an upload outlasts an outage of the store", func(s *scene) {
				s.spoil(driver.StartUpdate, 1, writeFate{lands: 10 * time.Minute, replies: 10 * time.Minute})
				s.updating(kind, false)
				s.awaitWrite(driver.StartUpdate)
				s.goDown(time.Second)
				s.updated(kind)
			}},
			{"an upload that ends with Reeve is sent again", func(s *scene) {
				s.spoil(driver.StartUpdate, 1, writeFate{lands: 10 * time.Minute, replies: 10 * time.Minute})
				s.updating(kind, false)
				s.awaitWrite(driver.StartUpdate)
				s.restart(time.Second)
				s.updated(kind)
			}},
			{"a delete after a timeout leaves the power alone while firmware is being written", func(s *scene) {
				s.taskTime = s.StepTimeout + 5*time.Minute
				s.updating(kind, true)
				s.fails(ReprovisioningFailed, ReasonDeadline)
				s.do(s.delete())
				s.about(s.awaitWrite(driver.GracefulOff), 5*time.Minute)
			}},
			{"a task that never ends blocks the power until an operator forgets it", func(s *scene) {
				s.taskTime = 1000 * time.Hour
				s.updating(kind, true)
				s.writing()
				s.says(s.refuses(ForgetTasks{}, spec.CodeWrongState), "still has time")
				s.fails(ReprovisioningFailed, ReasonDeadline)
				s.log = nil
				s.stays(Failed, time.Hour)
				s.says(s.refuses(Recover{}, spec.CodeWrongState), "forget-tasks")
				s.says(s.refuses(PowerCycle{}, spec.CodeWrongState), "forget-tasks")
				equal(s, s.explain().WaysOut[0].Action, ActionForgetTasks)
				s.do(ForgetTasks{})
				s.stays(Failed, time.Hour)
				s.wrote()
				s.says(s.refuses(ForgetTasks{}, spec.CodeWrongState), "no task")
				// The operator was right, so the referee may let power commands pass.
				clear(s.tasks[:])
				s.do(PowerCycle{})
				s.awaitWrite(driver.PowerOn)
				s.reach(Failed)
				s.do(Recover{})
				s.is(AssignedReady)
			}},
			{"tasks cannot be forgotten while an upload may still start one", func(s *scene) {
				s.spoil(driver.StartUpdate, 1, writeFate{lands: s.StepTimeout + time.Minute, replies: s.StepTimeout + time.Minute})
				s.updating(kind, false)
				s.fails(ReprovisioningFailed, ReasonDeadline)
				s.says(s.refuses(ForgetTasks{}, spec.CodeWrongState), "may still reach")
			}},
			{"a BMC that is back from its own update must answer three times", func(s *scene) {
				s.updating(kind, false)
				s.pass(soon)
				s.readFault = busy
				s.pass(5 * time.Minute)
				s.readFault = nil
				reads := s.reads
				s.awaitWrite(driver.GracefulOff)
				// The fourth is the look for firmware that is being written.
				equal(s, s.reads-reads, 4)
			}},
			{"a version that shows late costs no second cold cycle", func(s *scene) {
				s.updating(kind, false)
				s.coldCyclesNeeded = 2
				s.reach(states[slices.Index(states, powerDown)+1])
				s.pass(s.PowerSettleTimeout - soon)
				s.coldCyclesNeeded = 0
				s.activateFirmware()
				s.updated(kind)
				equal(s, len(s.path()), len(states)+1)
			}},
			{"an update that never arrives is sent only twice", func(s *scene) {
				s.spoil(driver.StartUpdate, -1, writeFate{fault: silence, ignored: true})
				s.updating(kind, false)
				s.fails(ReprovisioningFailed, ReasonVersion)
			}},
			{"an unknown component fails before the image is sent", func(s *scene) {
				s.dpus, s.power = 1, driver.On
				s.free()
				s.do(Reprovision{Update: &Update{Kind: kind, ImageURI: imageBase, Versions: map[string]string{"other": "2"}}})
				s.fails(ReprovisioningFailed, ReasonUpdate)
				s.says(s.stored.Problem(), "it has: "+component)
				s.wrote()
			}},
		}
		for _, state := range states {
			scenarios = append(scenarios, scenario{"Reeve restarts in " + string(state), func(s *scene) {
				s.updating(kind, true)
				s.await(string(state), func() bool { return slices.Contains(s.path(), state) })
				s.restart(time.Minute)
				s.updated(kind)
				s.readyOn(EvidencePhoneHome)
			}})
		}
		t.Run(string(kind), func(t *testing.T) { play(t, scenarios) })
	}
	play(t, []scenario{
		{"a DPU whose OS does not boot can be reinstalled", func(s *scene) {
			s.dpus, s.dpuBootTime = 1, 100*time.Hour
			s.free()
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.about(s.awaitWrite(driver.StartUpdate), s.StepTimeout/4)
		}},
		{"one DPU's failure waits for the other's write", func(s *scene) {
			s.taskEnd = driver.TaskFailed
			s.updating(UpdateDPUs, false)
			s.writing()
			s.taskEnd, s.taskTime = driver.TaskDone, 10*time.Minute
			s.about(s.fails(ReprovisioningFailed, ReasonUpdate), s.taskTime)
			s.says(s.stored.Problem(), "dpu0")
		}},
		{"a host without DPUs refuses a DPU update", func(s *scene) {
			s.free()
			s.says(s.refuses(Reprovision{Update: update(UpdateDPUs, "2")}, spec.CodeInvalid), "no DPUs")
		}},
		{"DPUs cannot be changed under an update", func(s *scene) {
			s.updating(UpdateDPUs, false)
			s.refuses(Configure{spec.HostFields{DPUs: spec.Some([]spec.DPUFields{})}}, spec.CodeWrongState)
		}},
	})
}

func TestPowerDownEndsOnTimeBetweenRareReadings(t *testing.T) {
	for kind, states := range workflows {
		play(t, []scenario{{string(kind), func(s *scene) {
			s.BMCRetryInterval, s.PowerDownWait = time.Minute, 10*time.Second
			s.updating(kind, false)
			s.reach(states[slices.IndexFunc(states, inPowerDown)])
			s.about(s.awaitWrite(driver.PowerOn), s.PowerDownWait)
		}}})
	}
}
