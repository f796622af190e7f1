package rollout_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/baselines"
	"example.com/reeve/persistence/pgtest"
)

var (
	schedules = flag.Uint64("schedules", 12, "how many schedules the simulation runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of the simulation's first schedule")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// TestSimulation rolls images through several hosts while operators and tenants get in the way. Then a good image
// must reach every host.
func TestSimulation(t *testing.T) {
	var images, halts int
	for seed := *firstSeed; seed < *firstSeed+*schedules && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSite(t, seed)
			s.disturbRollout()
			s.finishRollout()
			images, halts = images+s.referee.images, halts+s.referee.halts
		})
	}
	t.Logf("%d schedules, %d images sent, %d halts", *schedules, images, halts)
	if *schedules >= 10 && halts == 0 && !t.Failed() {
		t.Error("no roll-out was halted")
	}
}

func (s *site) disturbRollout() {
	s.referee.pace = rollout.Baseline{
		Name: baselineName, MaxConcurrent: 1 + s.random.IntN(3), MaxFailures: 1 + s.random.IntN(2),
		Canary: s.random.IntN(3), StageBy: pick(s, "", "rack"),
	}
	for range 3 {
		s.runRound(func() {})
	}
	for _, h := range s.hosts[:3] {
		s.adopt(h)
	}
	s.setImage(pick(s, goodImage, goodImage, corruptImage, fatalImage), spec.Optional[bool]{})
	calm := pick(s, 5, 10, 30)
	for range 150 {
		s.runRound(func() {
			if s.random.IntN(calm) == 0 {
				s.move(pick(s, s.hosts...))
			}
			s.raceTheRoller()
		})
	}
}

// raceTheRoller has a tenant apply an update that has been stopped, before the roller has taken it back.
func (s *site) raceTheRoller() {
	h := pick(s, s.hosts...)
	if stored := h.stored(); (s.referee.paused || s.referee.halted) && stored.Queue != nil && stored.HasInstance() {
		s.ask(h, lifecycle.ChangeInstance{InstanceID: stored.Instance.ID, ApplyUpdates: true})
	}
}

func (s *site) move(h *host) {
	r := &s.referee
	instance := h.stored().Instance.ID
	switch s.random.IntN(16) {
	case 0:
		s.setImage(pick(s, goodImage, corruptImage, fatalImage), spec.Optional[bool]{})
	case 1:
		// Neither a larger allowance nor a field that is left out lifts a stop.
		r.pace.MaxFailures += s.random.IntN(2)
		s.setImage(cmp.Or(r.wanted, goodImage), spec.Optional[bool]{})
	case 2:
		s.setPaused(true)
	case 3, 4:
		s.setPaused(false)
	case 5:
		s.deleteBaseline()
	case 6:
		s.ask(h, lifecycle.WithdrawUpdates{})
	case 7, 8, 9:
		s.ask(h, lifecycle.ChangeInstance{InstanceID: instance, ApplyUpdates: true})
	case 10:
		s.ask(h, pick[lifecycle.Message](s, lifecycle.Lock{Reason: "a test", Off: spec.Some(true)}, lifecycle.Unlock{}))
	case 11:
		s.ask(h, lifecycle.Recover{})
	case 12:
		s.ask(h, lifecycle.Delete{InstanceID: instance})
	case 13:
		s.adopt(h)
	case 14:
		h.flaky = true
	default:
		s.note("%s: its node crashes", h.name)
		s.load(h, lifecycle.Loaded{DownSince: s.now})
	}
	s.baseline()
}

func (s *site) ask(h *host, message lifecycle.Message) {
	s.note("%s is asked: %s %+v", h.name, message.Kind(), s.deliver(h, message))
}

func (s *site) adopt(h *host) {
	_, err := s.store.Adopt(s.t.Context(), s.caller(), h.name, lifecycle.Adopt{Tenant: "default", Name: h.name})
	if _, refused := errors.AsType[*spec.RequestError](err); !refused {
		s.must(err)
		s.note("%s is adopted", h.name)
		s.load(h, lifecycle.Loaded{})
	}
}

// baseline gives the stored baseline, once the referee has judged it; nil if there is none.
func (s *site) baseline() *rollout.Baseline {
	all, err := s.store.Rollouts.Baselines(s.t.Context())
	if s.must(err); len(all) == 0 {
		return nil
	}
	s.referee.judgeStore(&all[0])
	return &all[0]
}

func (s *site) setImage(wanted image, paused spec.Optional[bool]) {
	b := s.referee.pace
	s.note("the baseline is set to %s: %+v", wanted, b)
	b.Firmware = wanted.update()
	b.Firmware.ImageURI += fmt.Sprint("?signature=", len(s.story))
	s.must(s.store.Rollouts.PutBaseline(s.t.Context(), baselines.Change{Baseline: b, Pause: paused}))
	s.referee.set(wanted, b, paused)
	s.referee.pace.Revision = s.baseline().Revision
}

func (s *site) setPaused(paused bool) {
	if r := &s.referee; r.wanted != "" {
		s.note("the baseline's pause is set to %t", paused)
		s.must(s.store.Rollouts.SetBaselinePaused(s.t.Context(), s.caller().Caller, baselineName, paused))
		r.set(r.wanted, r.pace, spec.Some(paused))
	}
}

func (s *site) deleteBaseline() {
	if r := &s.referee; r.wanted != "" {
		s.note("the baseline is deleted")
		s.must(s.store.Rollouts.DeleteBaseline(s.t.Context(), s.caller().Caller, baselineName))
		r.set("", r.pace, spec.Some(false))
		r.pace.Revision = 0
	}
}

// finishRollout has an operator mend every host, and tenants take what they are offered. A slot that is never freed
// keeps the roll-out from its end.
func (s *site) finishRollout() {
	for _, h := range s.hosts {
		h.flaky = false
		s.ask(h, lifecycle.Unlock{})
	}
	s.setImage(betterImage, spec.Some(false))
	// Canaries must be free hosts.
	for _, h := range s.hosts[:2] {
		s.ask(h, lifecycle.Delete{InstanceID: h.stored().Instance.ID})
	}
	for range 600 {
		s.runRound(func() {})
		done := true
		for _, h := range s.hosts {
			switch stored := h.stored(); {
			case stored.State == lifecycle.Failed:
				s.ask(h, lifecycle.Recover{})
			case stored.State == lifecycle.AssignedReady && stored.Queue != nil:
				s.ask(h, lifecycle.ChangeInstance{InstanceID: stored.Instance.ID, ApplyUpdates: true})
			}
			done = done && h.running == betterImage && !isUpdating(h.stored())
		}
		if done {
			var progress rollout.Progress
			s.must(s.store.Rollouts.Snapshot(s.t.Context(), func(now *baselines.Snapshot) (err error) {
				progress, err = now.Progress(s.t.Context(), &now.Baselines[0], 0)
				return err
			}))
			s.referee.require(progress.Counts[rollout.UpToDate] == len(s.hosts), "all are updated, but: %v", progress.Counts)
			return
		}
	}
	s.referee.require(false, "a good image did not reach every host")
}
