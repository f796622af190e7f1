package lifecycle_test

import (
	"slices"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var anothersMACs = []spec.MAC{"02:00:00:00:00:ff"}

func namedByOperator() Message {
	return Allocate{Tenant: "a", Name: "web", Spec: &noneSpec, NamedByOperator: true}
}

func TestABMCThatShowsOtherMACs(t *testing.T) {
	play(t, []scenario{
		{"blocks tenants, erases and images until it is accepted", func(s *scene) {
			s.showsMACs = anothersMACs
			s.free()
			equal(s, s.stored.Availability(), Blocked)
			s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost)
			s.says(s.refuses(Erase{Method: EraseRedfish}, spec.CodeWrongState), "accept-hardware")
			s.refuses(Reprovision{Update: update(UpdateHost, "2")}, spec.CodeWrongState)
			s.do(AcceptHardware{})
			s.do(Refresh{})
			s.pass(soon)
			equal(s, s.stored.Availability(), Free)
		}},
		{"lets an operator name the host, whose release then erases nothing", func(s *scene) {
			s.showsMACs, s.ReleaseErase = anothersMACs, EraseScript
			s.free()
			s.do(namedByOperator())
			s.reach(AssignedReady)
			equal(s, s.stored.InstanceProblem(), "")
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.do(s.delete())
			s.staysDirty(ReasonErase)
		}},
		{"only after POST is found out before the first drive is erased", func(s *scene) {
			s.showsMACs, s.macsAfterPOST = anothersMACs, true
			s.free()
			s.do(Erase{Method: EraseRedfish})
			s.fails(ReleaseFailed, ReasonErase)
			equal(s, s.sent(driver.EraseDrive), 0)
		}},
		{"is no doubt if a DPU has the host's MAC", func(s *scene) {
			s.showsMACs, s.dpus = anothersMACs, 1
			s.free()
			host := s.stored
			hardware := slices.Clone(*host.Hardware)
			hardware[1].MACs, host.Hardware = []spec.MAC{machineMAC}, &hardware
			equal(s, host.Availability(), Free)
		}},
	})
}

func TestOneMachineBehindTwoHosts(t *testing.T) {
	play(t, []scenario{{"the second is blocked and not switched, until the first has gone", func(s *scene) {
		s.duplicateOf = "n0"
		s.free()
		s.says(s.stored.Problem(), "host n0")
		s.refuses(namedByOperator(), spec.CodeNoFreeHost)
		s.do(desire(spec.DesiredOn))
		s.pass(time.Hour)
		s.wrote()
		s.duplicateOf = ""
		s.awaitWrite(driver.PowerOn)
		equal(s, s.stored.Availability(), Free)
	}}})
}

func TestDataOnARemovedHost(t *testing.T) {
	removed := func(s *scene) {
		s.running()
		s.do(Remove{Force: true})
		s.pass(time.Minute)
	}
	stillA := func(s *scene) {
		s.enrol(spec.HostFields{Maintenance: spec.Some(false)})
		s.reach(Ready)
		s.refuses(allocate("b", noneSpec), spec.CodeNoFreeHost)
		s.do(MarkClean{})
		s.do(Refresh{})
		s.pass(soon)
		s.do(allocate("b", noneSpec))
	}
	play(t, []scenario{
		{"is known by its MAC", func(s *scene) {
			removed(s)
			s.serial = "of a new board"
			stillA(s)
		}},
		{"and by its serial", func(s *scene) {
			removed(s)
			delete(s.leftData, MACClaimKey(machineMAC))
			stillA(s)
		}},
	})
}

func TestAdoptionAndOperatorsChoices(t *testing.T) {
	play(t, []scenario{
		{"a host with a boot override is refused", func(s *scene) {
			s.power = driver.On
			s.free()
			s.do(SetOverride{Script: overrideScript})
			s.says(s.refuses(Adopt{Tenant: "a", Name: "db"}, spec.CodeWrongState), "boot override")
		}},
		{"a tenant is told when maintenance holds its wish back", func(s *scene) {
			s.running()
			s.do(maintenance(true))
			equal(s, s.stored.InstanceProblem(), "")
			s.do(s.tenantDesires(spec.DesiredOff))
			s.says(s.stored.InstanceProblem(), "in maintenance, so it is not switched off")
		}},
	})
}
