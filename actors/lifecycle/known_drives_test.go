package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) lastEvent(kind EventKind) Event {
	s.t.Helper()
	for i := len(s.events) - 1; i >= 0; i-- {
		if s.events[i].Kind == kind {
			return s.events[i]
		}
	}
	s.t.Fatalf("there is no event %s", kind)
	return Event{}
}

func TestTheListOfDrives(t *testing.T) {
	erasedAfter := func(name string, wait time.Duration, prepare func(*scene)) scenario {
		return scenario{"counts " + name, func(s *scene) {
			s.free()
			s.lateDrive, s.dataOn = true, [2]string{"a", "a"}
			prepare(s)
			s.do(Erase{Method: EraseRedfish})
			s.about(s.awaitWrite(driver.EraseDrive), wait)
			s.reach(Ready)
			equal(s, s.dataOn, [2]string{})
		}}
	}
	play(t, []scenario{
		erasedAfter("after a boot request", postTime+15*time.Second, func(s *scene) { s.bootsByItself = true }),
		erasedAfter("after the BMC's word", postTime+15*time.Second, func(s *scene) { s.showsProgress = true }),
		erasedAfter("after a long wait, with neither", 15*time.Minute, func(*scene) {}),
		{"the long wait is in the event", func(s *scene) {
			s.released(EraseRedfish)
			s.reach(Ready)
			s.says(s.lastEvent(EventErased).Message, "nothing showed the end of POST")
		}},
		{"never counts from a machine that is turned away, and so may restart at any time", func(s *scene) {
			s.released(EraseRedfish)
			s.bootsByItself = true
			s.await("a boot request", func() bool { return !s.stored.Erase.AskedAt.IsZero() })
			s.do(Configure{HostFields: spec.HostFields{BootAddresses: spec.Some([]string{"192.0.2.0/24"})}})
			s.staysDirty(ReasonErase)
			s.says(s.stored.Problem(), "bootAddresses")
		}},
		{"never counts from a host that stays in POST", func(s *scene) {
			s.released(EraseRedfish)
			s.inPOST = true
			s.staysDirty(ReasonDeadline)
			equal(s, s.sent(driver.EraseDrive), 0)
		}},
		{"a drive that was seen once is missed, until an operator accepts that", func(s *scene) {
			s.released(EraseRedfish)
			s.hiddenDrive = true
			s.staysDirty(ReasonErase)
			s.says(s.stored.Problem(), "no longer lists second")
			s.do(Recover{})
			s.staysDirty(ReasonErase)
			s.do(AcceptHardware{})
			s.do(Recover{})
			s.reach(Ready)
			s.do(allocate("b", noneSpec))
		}},
		{"or until it is back", func(s *scene) {
			s.released(EraseRedfish)
			s.hiddenDrive = true
			s.staysDirty(ReasonErase)
			s.hiddenDrive = false
			s.do(Recover{})
			s.reach(Ready)
			equal(s, s.stored.Problem(), "")
		}},
		{"a host without a boot override stays Off if its drives are known", func(s *scene) {
			s.noBootOverride = true
			s.released(EraseRedfish)
			s.reach(Ready)
			s.wrote(driver.GracefulOff, driver.EraseDrive, driver.EraseDrive)
		}},
		{"but not from a list that was taken as the installer restarted it", func(s *scene) {
			s.ReleaseErase, s.noBootOverride, s.lateDrive = EraseRedfish, true, true
			s.served(CompletionPhoneHome)
			s.signal(SignalInstalled)
			s.rebootItself()
			s.await("a list of drives", func() bool { return s.host.Live.DrivesListed })
			equal(s, len(s.stored.Drives.List), 1)
			s.do(s.delete())
			s.await("the end of the release", func() bool { return s.stored.State == Ready || s.stored.State == Failed })
			equal(s, s.stored.DataOwner == "", s.dataOn == [2]string{})
		}},
		{"and otherwise must be heard from", func(s *scene) {
			s.noBootOverride, s.lateDrive, s.showsProgress = true, true, true
			s.released(EraseRedfish)
			s.staysDirty(ReasonErase)
			s.says(s.stored.Problem(), "may be running the old OS")
		}},
	})
}

func TestEraseOnRequest(t *testing.T) {
	play(t, []scenario{
		{"cleans a host that a release has left dirty", func(s *scene) {
			s.released(EraseNone)
			s.reach(Ready)
			s.says(s.refuses(Erase{}, spec.CodeInvalid), "release_erase is none")
			s.do(Erase{Method: EraseRedfish})
			equal(s, s.stored.Availability(), BeingCleaned)
			s.reach(Ready)
			s.do(allocate("b", noneSpec))
			s.refuses(Erase{Method: EraseRedfish}, spec.CodeWrongState)
		}},
		{"runs on a host with no known data, and again after a recover", func(s *scene) {
			s.free()
			s.do(Erase{Method: EraseScript})
			s.reach(ReleasingErasing)
			s.do(Abort{})
			s.do(Recover{})
			s.reach(ReleasingErasing)
		}},
		{"takes another method after a failed release", func(s *scene) {
			s.drivesUnerasable = true
			s.released(EraseRedfish)
			s.staysDirty(ReasonErase)
			s.bootsByItself = true
			s.do(Erase{Method: EraseScript})
			s.reach(Ready)
			s.do(allocate("b", noneSpec))
		}},
		{"names what is wrong with a method", func(s *scene) {
			s.free()
			s.EraseScript = ""
			s.says(s.refuses(Erase{Method: EraseScript}, spec.CodeInvalid), "release_erase_script")
			s.says(s.refuses(Erase{Method: "fire"}, spec.CodeInvalid), "none of agent, redfish and script")
		}},
	})
}

func TestARestoredRelease(t *testing.T) {
	restored := func(s *scene) {
		s.wiping()
		s.setPaused(true)
		s.pass(time.Minute)
		s.log = nil
	}
	leftAlone := func(s *scene) {
		s.setPaused(false)
		s.pass(2 * time.Hour)
		s.wrote()
		s.boots(GoToDisk)
	}
	play(t, []scenario{
		{"is cancelled, and the host adopted by its new tenant", func(s *scene) {
			restored(s)
			s.do(CancelRelease{})
			equal(s, s.stored.Availability(), InMaintenance)
			s.says(s.refuses(Adopt{Tenant: "b", Name: "db"}, spec.CodeNoFreeHost), "marked clean")
			s.do(MarkClean{})
			s.do(Adopt{Tenant: "b", Name: "db"})
			s.do(maintenance(false))
			leftAlone(s)
		}},
		{"gives way to an adoption after an abort", func(s *scene) {
			restored(s)
			s.do(Abort{})
			s.do(Adopt{Tenant: "a", Name: "db"})
			leftAlone(s)
			s.readyOn(EvidenceAdopted)
		}},
		{"but not while it runs", func(s *scene) {
			s.wiping()
			s.refuses(Adopt{Tenant: "a", Name: "db"}, spec.CodeWrongState)
		}},
	})
}
