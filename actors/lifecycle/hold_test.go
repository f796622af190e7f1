package lifecycle_test

import (
	"testing"
	"time"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// inheritUpdate leaves the host as a node of 0.1.0 may hand it over: in an update of which nothing has been sent.
func (s *scene) inheritUpdate(kind UpdateKind, tenant bool) {
	s.t.Helper()
	s.updating(kind, tenant)
	s.format = FormatFirstRelease
}

func TestBesideANodeOfTheFirstRelease(t *testing.T) {
	const longerThanAnyDeadline = 12 * time.Hour
	waitsForTheUpgrade := func(s *scene) {
		s.t.Helper()
		s.stays(s.stored.State, longerThanAnyDeadline)
		s.wrote()
		equal(s, s.explain().Waits[0].Code, WaitSiteUpgrade)
	}
	for _, kind := range []UpdateKind{UpdateHost, UpdateDPUs} {
		play(t, []scenario{
			{"an update of " + string(kind) + " waits for the upgrade, and then has its whole time", func(s *scene) {
				s.inheritUpdate(kind, true)
				waitsForTheUpgrade(s)
				s.format = FormatCurrent
				s.reach(AssignedReady)
				equal(s, s.count(EventUpdateFinished), 1)
			}},
			{"an update of " + string(kind) + " that has begun goes on", func(s *scene) {
				s.updating(kind, true)
				s.writing()
				s.format = FormatFirstRelease
				s.reach(AssignedReady)
				equal(s, s.count(EventUpdateFinished), 1)
			}},
		})
	}
	play(t, []scenario{
		{"a delete does not wait for a held update", func(s *scene) {
			s.inheritUpdate(UpdateHost, true)
			s.do(s.delete())
			s.await("the end of the instance", func() bool { return !s.stored.HasInstance() })
		}},
		{"what that node could not store is refused", func(s *scene) {
			s.inheritUpdate(UpdateHost, false)
			s.do(Abort{})
			s.says(s.refuses(Refresh{}, spec.CodeUnavailable), "once every node is upgraded")
			s.says(s.refuses(ResetBMC{}, spec.CodeUnavailable), "once every node is upgraded")
			s.format = FormatCurrent
			s.do(Refresh{})
			s.do(ResetBMC{})
		}},
		{"a free host keeps a new update in its queue until the upgrade", func(s *scene) {
			s.format = FormatFirstRelease
			s.updating(UpdateHost, false)
			s.stays(Ready, longerThanAnyDeadline)
			s.says(s.explain().Deferred[0], "until every node of the site is upgraded")
			s.format = FormatCurrent
			s.await("the update", func() bool { return s.count(EventUpdateFinished) == 1 })
		}},
		{"such an update can be withdrawn", func(s *scene) {
			s.format = FormatFirstRelease
			s.updating(UpdateHost, false)
			s.do(WithdrawUpdates{})
			s.format = FormatCurrent
			s.stays(Ready, longerThanAnyDeadline)
			s.wrote()
		}},
		{"a tenant's machine is not taken into an update that would only wait", func(s *scene) {
			s.running()
			s.format = FormatFirstRelease
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.refuses(s.applyUpdates(), spec.CodeUnavailable)
			s.is(AssignedReady)
		}},
		{"a failed update is not tried again", func(s *scene) {
			s.failedUpdate(true)
			s.format = FormatFirstRelease
			s.refuses(s.applyUpdates(), spec.CodeUnavailable)
			s.refuses(Reprovision{Update: update(UpdateHost, "2")}, spec.CodeUnavailable)
		}},
		{"a held update can be aborted", func(s *scene) {
			s.inheritUpdate(UpdateHost, false)
			s.do(Abort{})
			s.is(Failed)
		}},
		{"an erase of the drives waits, through a pause and a restart", func(s *scene) {
			s.format = FormatFirstRelease
			s.released(EraseRedfish)
			s.reach(ReleasingErasingDrives)
			s.log = nil
			s.setPaused(true)
			s.restart(time.Hour)
			s.setPaused(false)
			waitsForTheUpgrade(s)
			s.format = FormatCurrent
			s.reach(Ready)
			equal(s, s.stored.DataOwner, "")
		}},
	})
}
