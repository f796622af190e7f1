package lifecycle_test

import (
	"slices"
	"testing"

	. "example.com/reeve/actors/lifecycle"
)

// mendOtherTroubles are offered for what a host has wrong with it apart from its failure.
var mendOtherTroubles = []ActionID{
	ActionAcceptCertificate, ActionAcceptHardware, ActionClearBootOverride, ActionCorrectBMC, ActionEndMaintenance,
	ActionForgetTasks, ActionRefresh, ActionResetBMC, ActionUnlock, ActionMarkClean, ActionResumeSite,
}

func TestATypicalHostHasTheWaysOutOfARealFailure(t *testing.T) {
	failures, tally := 0, newTally()
	step := func(host *Host, message Message, env Env) *Outcome {
		outcome := Step(host, message, env)
		for _, event := range outcome.Events {
			// A later failure of a host whose update has failed keeps the ways out of that.
			if event.Kind != EventFailed || outcome.Host.State != Failed || outcome.Host.Failure.Cause != event.Cause {
				continue
			}
			failures++
			past := PastFailure{Host: host.Name, Cause: event.Cause, Reason: event.Reason, InstanceID: event.InstanceID}
			if !past.StandsOn(&outcome.Host) {
				t.Errorf("%+v does not stand on the host that has just had it", past)
			}
			typical := WaysOut(past.TypicalHost(), env)
			for _, way := range Explain(outcome.Host, env).WaysOut {
				forQueuedUpdate := way.Action == ActionApplyUpdates && event.Cause != ReprovisioningFailed
				if !slices.Contains(typical, way) && !slices.Contains(mendOtherTroubles, way.Action) && !forQueuedUpdate {
					t.Errorf("%+v has the way out %s, and its typical host only %v", past, way.Action, typical)
				}
			}
		}
		return outcome
	}
	for seed := range uint64(1000) {
		if err := simulate(seed+1, step, tally); err != nil {
			t.Fatal(err)
		}
	}
	if failures < 100 || len(tally.failures) < 4 {
		t.Errorf("the schedules had only these failures: %v", tally.failures)
	}
}

func TestEveryCauseHasAWayOutOnceItsHostIsGone(t *testing.T) {
	env := newWorld(1).env()
	for _, cause := range []Cause{
		ProvisioningFailed, RebootFailed, ReleaseFailed, ReprovisioningFailed, RegistrationFailed, InspectionFailed,
		NeverBoots,
	} {
		for _, instance := range []string{"", "some-id"} {
			past := PastFailure{Host: "gone", Cause: cause, Reason: ReasonBMC, InstanceID: instance}
			if len(WaysOut(past.TypicalHost(), env)) == 0 {
				t.Errorf("%+v has no way out", past)
			}
		}
	}
}
