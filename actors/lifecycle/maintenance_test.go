package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func maintenanceFor(reason string) Message {
	return Configure{spec.HostFields{MaintenanceReason: spec.Some(reason)}}
}

func burnIn() Message {
	wanted := &InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome}
	return Allocate{Tenant: "default", Name: "burn-in", Spec: wanted, NamedByOperator: true}
}

func TestMaintenance(t *testing.T) {
	play(t, []scenario{
		{"the tenant hears that it is on, and not why", func(s *scene) {
			s.running()
			s.events = nil
			s.do(maintenanceFor(" ticket 7 "))
			s.do(maintenance(true))
			equal(s, s.stored.MaintenanceReason, "ticket 7")
			told := slices.DeleteFunc(s.events, func(event Event) bool { return event.Tenant == "" })
			equal(s, len(told), 1)
			s.says(told[0].Message, "in maintenance")
			equal(s, strings.Contains(fmt.Sprint(told, s.stored.InstanceProblem()), "ticket"), false)
			s.do(maintenance(false))
			equal(s, s.stored.MaintenanceReason, "")
		}},
		{"a reason is one line, and goes only with maintenance", func(s *scene) {
			s.free()
			s.refuses(maintenanceFor("a\nb"), spec.CodeInvalid)
			s.refuses(maintenanceFor(strings.Repeat("x", spec.MaxReasonBytes+1)), spec.CodeInvalid)
			s.refuses(Configure{spec.HostFields{Maintenance: spec.Some(false), MaintenanceReason: spec.Some("x")}},
				spec.CodeInvalid)
			equal(s, s.stored.Maintenance, false)
		}},
		{"a reason and a pool wait for the last node of 0.1.0", func(s *scene) {
			s.format = FormatFirstRelease
			s.free()
			s.refuses(maintenanceFor("x"), spec.CodeUnavailable)
			s.refuses(Configure{spec.HostFields{Pool: spec.Some("h100")}}, spec.CodeUnavailable)
			s.do(Configure{spec.HostFields{Pool: spec.Some(spec.DefaultPool), Maintenance: spec.Some(true)}})
		}},
		{"an operator's burn-in runs, and leaves the host in maintenance", func(s *scene) {
			s.bootsByItself = true
			s.free()
			s.do(maintenanceFor("new GPU"))
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript}), spec.CodeNoFreeHost)
			s.do(burnIn())
			s.reach(AssignedReady)
			s.readyOn(EvidencePhoneHome)
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.stored.Availability(), InMaintenance)
			equal(s, s.stored.MaintenanceReason, "new GPU")
		}},
		{"but not on what may be somebody's server, until an operator has chosen maintenance", func(s *scene) {
			s.power = driver.On
			s.enrol(spec.HostFields{})
			s.reach(Ready)
			s.says(s.stored.MaintenanceReason, "first seen On")
			s.says(s.refuses(burnIn(), spec.CodeNoFreeHost), "reeve host maintenance n1 on")
			s.do(maintenance(true))
			s.do(burnIn())
		}},
		{"nor under a lock or a boot override", func(s *scene) {
			s.free()
			s.do(maintenance(true))
			s.do(SetOverride{Script: overrideScript})
			s.says(s.refuses(burnIn(), spec.CodeNoFreeHost), "boot-override")
			s.do(ClearOverride{})
			s.do(Lock{Reason: "smoke"})
			s.says(s.refuses(burnIn(), spec.CodeNoFreeHost), "locked")
		}},
	})
}
