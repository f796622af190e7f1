package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var adopt = Adopt{Tenant: "a", Name: "old"}

func TestTakingInHosts(t *testing.T) {
	play(t, []scenario{
		{"a host first seen Off is free", func(s *scene) {
			s.enrol(spec.HostFields{})
			s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost)
			s.reach(Ready)
			equal(s, s.stored.Availability(), Free)
			equal(s, s.stored.Hardware.Of(spec.HostTarget).Serial, "S")
		}},
		{"a host first seen On starts in maintenance, and keeps its power", func(s *scene) {
			s.power = driver.On
			s.enrol(spec.HostFields{DesiredPower: spec.Some(spec.DesiredOff)})
			s.pass(time.Hour)
			s.wrote()
			s.says(s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost), string(InMaintenance))
		}},
		{"unless the registration says otherwise", func(s *scene) {
			s.power = driver.On
			s.free()
			equal(s, s.stored.Availability(), Free)
		}},
		{"an unknown power state is no first sight", func(s *scene) {
			s.readsUnknown = true
			s.enrol(spec.HostFields{})
			s.stays(Registering, time.Hour)
		}},
		{"a wrong password is a problem at once, a failure after a day, and mended by the right one", func(s *scene) {
			s.readFault = badPassword
			s.enrol(spec.HostFields{})
			s.pass(time.Second)
			s.says(s.stored.Problem(), badPassword.Message)
			s.about(s.fails(RegistrationFailed, ReasonBMC), 24*time.Hour-time.Second)
			s.boots(GoToDisk)
			s.refuses(PowerCycle{}, spec.CodeWrongState)
			s.readFault = nil
			s.do(Configure{spec.HostFields{BMC: spec.EndpointFields{Password: spec.Some[spec.Secret]("right")}}})
			s.about(s.reach(Ready), 0)
		}},
		{"a host whose power cannot be switched is not allocated", func(s *scene) {
			s.noPowerControl = true
			s.free()
			equal(s, s.stored.Availability(), PowerUnavailable)
		}},
		{"a running workflow finishes in maintenance", func(s *scene) {
			s.running()
			s.do(s.reboot())
			s.do(maintenance(true))
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.PowerOn)
		}},
		{"adoption writes nothing, even to a host that was to be off", func(s *scene) {
			s.power = driver.On
			s.enrol(spec.HostFields{DesiredPower: spec.Some(spec.DesiredOff)})
			s.reach(Ready)
			s.do(adopt)
			s.readyOn(EvidenceAdopted)
			s.do(maintenance(false))
			s.pass(time.Hour)
			s.wrote()
			s.boots(GoToDisk)
			equal(s, s.stored.DataOwner, "a")
			s.refuses(adopt, spec.CodeWrongState)
		}},
		{"only a running host is adopted, and not with another tenant's data", func(s *scene) {
			s.released(EraseNone)
			s.reach(Ready)
			s.refuses(adopt, spec.CodeWrongState)
			s.do(desire(spec.DesiredOn))
			s.pass(time.Minute)
			s.refuses(Adopt{Tenant: "b", Name: "old"}, spec.CodeNoFreeHost)
		}},
		{"MACs, BMC details and labels change under an instance", func(s *scene) {
			s.running()
			s.do(Configure{spec.HostFields{
				MACs: spec.Some([]string{"0200.0000.0002"}), Labels: spec.Some(spec.Labels{"rack": "1"}),
				BMC: spec.EndpointFields{Address: spec.Some("192.0.2.99"), Password: spec.Some[spec.Secret]("new")},
			}})
			equal(s, s.events[len(s.events)-1].Message, "changed macs, labels, bmc.address, bmc.password")
			s.stays(AssignedReady, time.Hour)
			s.wrote()
			equal(s, s.stored.Problem(), "")
		}},
		{"removing a host with an instance or a tenant's data needs force", func(s *scene) {
			s.running()
			s.says(s.refuses(Remove{}, spec.CodeWrongState), "has instance")
			s.do(s.delete())
			s.reach(Ready)
			s.says(s.refuses(Remove{}, spec.CodeWrongState), "data of tenant a")
			s.do(MarkClean{})
			s.do(Remove{})
			equal(s, s.removed, true)
		}},
		{"a forced removal ends the instance and changes no power", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.do(Remove{Force: true})
			equal(s, s.stored.OverdueAt(&s.Settings), time.Time{})
			s.pass(time.Hour)
			s.wrote()
			equal(s, s.count(EventInstanceEnded), 1)
		}},
	})
}

func TestWrongMachine(t *testing.T) {
	play(t, []scenario{
		{"a new serial stops writes until it is accepted", func(s *scene) {
			s.running()
			s.refuses(AcceptHardware{}, spec.CodeWrongState)
			s.serial = "2"
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			s.says(s.stored.Problem(), "reeve host accept-hardware n1")
			s.do(AcceptHardware{})
			s.pass(5 * time.Minute)
			s.wrote(driver.PowerOn)
			equal(s, s.stored.Problem(), "")
		}},
		{"a mistyped address cannot switch off another machine", func(s *scene) {
			s.running()
			s.serial = "2"
			s.do(Configure{spec.HostFields{BMC: spec.EndpointFields{Address: spec.Some("192.0.2.99")}}})
			s.do(s.delete())
			s.fails(ReleaseFailed, ReasonBMC)
			s.wrote()
		}},
		{"a new certificate is pinned only on request", func(s *scene) {
			s.free()
			s.readFault = &driver.BMCError{Kind: driver.Refused, NewPin: "sha256:new"}
			s.pass(5 * time.Minute)
			s.says(s.stored.Problem(), "reeve host accept-certificate n1")
			equal(s, s.stored.Access(spec.HostTarget).Pin, "")
			s.do(AcceptCertificate{})
			equal(s, s.stored.Access(spec.HostTarget).Pin, "sha256:new")
		}},
	})
}
