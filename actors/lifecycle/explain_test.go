package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) explain() Explanation { return Explain(s.host, s.env()) }

func (s *scene) offers(want ...ActionID) {
	s.t.Helper()
	var offered []ActionID
	for _, way := range s.explain().WaysOut {
		offered = append(offered, way.Action)
	}
	equal(s, fmt.Sprint(offered), fmt.Sprint(want))
}

func TestExplain(t *testing.T) {
	for _, row := range everyState {
		play(t, []scenario{{row.name + " has a summary and a wait", func(s *scene) {
			row.reach(s)
			s.pass(time.Second)
			explanation := s.explain()
			equal(s, explanation.Summary != "" && len(explanation.Waits) > 0, true)
			equal(s, s.stored.OverdueAt(&s.Settings).IsZero(), atRest(s.stored.State))
		}}})
	}
	play(t, []scenario{
		{"the time that it names is when the rules act", func(s *scene) {
			s.served(CompletionQuiet)
			s.pass(time.Minute)
			wait := s.explain().Waits[0]
			equal(s, wait.Code, WaitQuietWindow)
			s.reach(AssignedReady)
			equal(s, s.now(), wait.Until.Add(bmcLatency))
		}},
		{"says what the token defers", func(s *scene) {
			s.updating(UpdateDPUs, false)
			s.reach(ReprovisioningPowerDown)
			s.pass(soon)
			s.says(fmt.Sprint(s.explain().Deferred), "keeping the host on, until the power token returns")
			equal(s, s.explain().Waits[0].Code, WaitPowerDown)
			s.offers(ActionAbort)
		}},
		{"offers no abort during a firmware write", func(s *scene) {
			s.updating(UpdateHost, false)
			s.writing()
			s.offers()
		}},
		{"gives a failed install's error and ways out", func(s *scene) {
			s.failedInstall()
			s.says(s.explain().LastError, "HTTP 403")
			equal(s, s.explain().Waits[0].Code, WaitWayOut)
			s.offers(ActionCorrectInstall, ActionReinstall, ActionAccept, ActionRescue, ActionDelete)
			equal(s, s.host.PartToCorrect(), InstallScript)
			explanation := s.explain()
			equal(s, len(explanation.TenantWaysOut()), 5)
		}},
		{"offers a restart last where an install has run out of time", func(s *scene) {
			s.served(CompletionPhoneHome)
			s.reach(Failed)
			equal(s, s.host.Failure.Reason, ReasonDeadline)
			s.offers(ActionCorrectInstall, ActionReinstall, ActionAccept, ActionRescue, ActionDelete, ActionPowerCycle)
		}},
		{"gives a failed update's ways out", func(s *scene) {
			s.failedUpdate(true)
			s.offers(ActionRecover, ActionPowerCycle, ActionApplyUpdates, ActionDelete)
		}},
		{"offers nothing for a host that is being registered", func(s *scene) {
			s.enrol(spec.HostFields{})
			s.offers()
		}},
		{"names the pause", func(s *scene) {
			s.running()
			s.setPaused(true)
			equal(s, s.explain().Waits[0].Code, WaitSiteResume)
			s.offers(ActionResumeSite)
		}},
	})
}

// The simulation supplies the hosts, so that every wait that the rules can note is met.
func TestEveryWaitHasACodeAndTenantsHearOfNoBMC(t *testing.T) {
	step := func(host *Host, message Message, env Env) *Outcome {
		outcome := Step(host, message, env)
		if !outcome.Changed || outcome.Removed {
			return outcome
		}
		env.Random = func() uint64 { return 1 }
		explanation := Explain(outcome.Host, env)
		for _, wait := range explanation.Waits {
			if wait.Code == "" || wait.For == "" || wait.Then == "" {
				t.Fatalf("in %s, a wait is incomplete: %+v", outcome.Host.State, wait)
			}
		}
		for _, wait := range explanation.TenantWaits() {
			if strings.Contains(wait.For, "BMC") {
				t.Fatalf("in %s, the tenant is shown: %+v", outcome.Host.State, wait)
			}
		}
		return outcome
	}
	for seed := range uint64(100) {
		if err := simulate(seed, step, newTally()); err != nil {
			t.Fatal(err)
		}
	}
}
