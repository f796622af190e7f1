package lifecycle_test

import (
	"testing"
	"time"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const secondMAC = "02:00:00:00:00:02"

func (s *scene) freeWithoutMACs() {
	s.t.Helper()
	s.enrol(spec.HostFields{MACs: spec.Some([]string{}), Maintenance: spec.Some(false)})
	s.reach(Ready)
}

func TestLearningMACs(t *testing.T) {
	play(t, []scenario{
		{"a host has its BMC's MACs when it becomes Ready, and later ones are added", func(s *scene) {
			s.showsMACs = []spec.MAC{machineMAC}
			s.freeWithoutMACs()
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC})
			equal(s, s.stored.Availability(), Free)
			s.showsMACs = []spec.MAC{secondMAC, machineMAC}
			s.refreshed()
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC, secondMAC})
		}},
		{"one whose BMC shows none says what to do, and learns them once it runs", func(s *scene) {
			s.showsMACs, s.macsAfterPOST = []spec.MAC{machineMAC}, true
			s.freeWithoutMACs()
			equal(s, s.stored.Availability(), Blocked)
			s.says(s.stored.Problem(), "reeve host update n1 --mac MAC")
			s.says(s.stored.Problem(), "--desired-power-state on")
			order := Allocate{Tenant: "a", Name: "web", Spec: &InstanceSpec{Script: tenantScript}, NamedByOperator: true}
			s.says(s.refuses(order, spec.CodeNoFreeHost), "no MACs")
			s.says(s.refuses(Inspect{}, spec.CodeWrongState), "no MACs")
			s.says(s.refuses(Adopt{Tenant: "a", Name: "web"}, spec.CodeWrongState), "no MACs")
			s.do(desire(spec.DesiredOn))
			s.pass(5 * time.Minute)
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC})
			equal(s, s.stored.Availability(), Free)
		}},
		{"an operator's MACs end the learning", func(s *scene) {
			s.freeWithoutMACs()
			s.do(Configure{spec.HostFields{MACs: spec.Some([]string{machineMAC})}})
			s.showsMACs = []spec.MAC{machineMAC, secondMAC}
			s.refreshed()
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC})
			s.refuses(Configure{spec.HostFields{MACs: spec.Some([]string{})}}, spec.CodeInvalid)
		}},
		{"a BMC that shows only other MACs is doubted, and teaches none until it is accepted", func(s *scene) {
			s.showsMACs = []spec.MAC{machineMAC}
			s.freeWithoutMACs()
			s.showsMACs = []spec.MAC{secondMAC}
			s.refreshed()
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC})
			equal(s, s.stored.Availability(), Blocked)
			s.do(AcceptHardware{})
			s.pass(soon)
			alike(s, s.stored.Spec.MACs, []spec.MAC{secondMAC})
		}},
		{"a machine that replaces another has only its own", func(s *scene) {
			s.showsMACs = []spec.MAC{secondMAC}
			s.freeWithoutMACs()
			s.serial, s.showsMACs = "other", []spec.MAC{machineMAC}
			s.pass(5 * time.Minute)
			alike(s, s.stored.Spec.MACs, []spec.MAC{secondMAC})
			s.do(AcceptHardware{})
			equal(s, s.stored.Availability() == Free, false)
			s.pass(soon)
			alike(s, s.stored.Spec.MACs, []spec.MAC{machineMAC})
			equal(s, s.stored.Availability(), Free)
		}},
	})
}
