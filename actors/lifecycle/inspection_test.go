package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// inspected needs a machine that boots by itself.
func (s *scene) inspected() {
	s.t.Helper()
	s.do(Inspect{})
	s.reach(Ready)
	s.awaitFacts()
}

// agentHears speaks for an inspection in which the NIC hears of a switch port.
func (s *scene) agentHears(port string) {
	s.t.Helper()
	s.do(Inspect{})
	s.reach(InspectingWaitingForAgent)
	s.boots(RunScript)
	equal(s, s.greets().Job, InspectJob)
	report := s.agentReport(PhaseInspected, 100)
	report.Facts = &driver.Facts{NICs: []driver.NIC{{MAC: machineMAC, Switch: driver.SwitchPort{Port: port}}}}
	s.do(report)
	s.reach(Ready)
}

func TestInspection(t *testing.T) {
	play(t, []scenario{
		{"it boots the agent, stores its facts, and leaves the host Off with its data", func(s *scene) {
			s.running()
			s.do(s.delete())
			s.reach(Ready)
			s.bootsByItself = true
			s.do(Inspect{})
			equal(s, s.stored.Holder(), HolderInspection)
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript}), spec.CodeNoFreeHost)
			s.reach(Ready)
			equal(s, s.power, driver.Off)
			equal(s, s.stored.DataOwner, "a")
			equal(s, len(s.storedFacts.Agent.GPUs), fullGPUs)
			equal(s, s.stored.Inspection, Attempt{})
		}},
		{"a host that should be on is switched on again", func(s *scene) {
			s.bootsByItself = true
			s.free()
			s.do(desire(spec.DesiredOn))
			s.inspected()
			s.pass(soon)
			equal(s, s.power, driver.On)
		}},
		{"a switch port outlasts an install that hears none, but not an inspection", func(s *scene) {
			s.free()
			s.agentHears("7")
			s.imageServed("")
			hello := s.hello(machineDisks...)
			hello.Facts = &driver.Facts{NICs: []driver.NIC{{MAC: machineMAC}}}
			s.do(hello)
			equal(s, s.storedFacts.Shown().NICs[0].Switch.Port, "7")
			s.do(s.delete())
			s.reach(Ready)
			s.agentHears("")
			equal(s, s.storedFacts.Shown().NICs[0].Switch.Port, "")
		}},
		{"an agent that never calls fails it, and both ways out work", func(s *scene) {
			s.bootsByItself, s.nextAgent = true, func() agentFate { return agentNeverCalls }
			s.free()
			s.do(Inspect{})
			s.fails(InspectionFailed, ReasonNeverBooted)
			s.do(Inspect{})
			s.do(Abort{})
			s.fails(InspectionFailed, ReasonAborted)
			s.do(Recover{})
			s.is(Ready)
		}},
		{"it stands still under a pause and a lock, and goes on after a crash", func(s *scene) {
			s.bootsByItself = true
			s.free()
			s.setPaused(true)
			s.do(Inspect{})
			s.stays(InspectingRebooting, 3*time.Hour)
			s.do(Lock{Reason: "smoke"})
			s.setPaused(false)
			s.stays(InspectingRebooting, 3*time.Hour)
			s.wrote()
			s.do(Unlock{})
			s.await("the agent", func() bool { return s.stored.Inspection.Agent.Run != "" })
			s.restart(time.Minute)
			s.reach(Ready)
			equal(s, s.stored.Inspection, Attempt{})
		}},
		{"a BMC that says nothing of the hardware does not keep the host on", func(s *scene) {
			s.bootsByItself, s.factsTime = true, 20*time.Hour
			s.free()
			s.do(Inspect{})
			s.reach(InspectingWaitingForBMC)
			s.about(s.reach(InspectingPoweringOff), s.CallTimeout())
			s.reach(Ready)
		}},
		{"it leaves alone what may be somebody's server", func(s *scene) {
			s.power = driver.On
			s.enrol(spec.HostFields{})
			s.reach(Ready)
			s.says(s.refuses(Inspect{}, spec.CodeWrongState), "reeve host maintenance n1 on")
		}},
		{"it is refused where it would cut somebody off", func(s *scene) {
			s.running()
			s.says(s.refuses(Inspect{}, spec.CodeWrongState), "reeve host refresh n1")
			s.do(s.delete())
			s.refuses(Inspect{}, spec.CodeWrongState)
			s.reach(Ready)
			s.do(Lock{Reason: "smoke"})
			s.says(s.refuses(Inspect{}, spec.CodeWrongState), "smoke")
		}},
	})
}
