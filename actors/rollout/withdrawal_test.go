package rollout_test

import (
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
)

func (s *site) runUntil(what string, reached func() bool) {
	for range 200 {
		if reached() {
			return
		}
		s.runRound(func() {})
	}
	s.referee.require(false, "it never came to this: %s", what)
}

// What becomes of an earlier image on a host must not undo an operator's withdrawal from the present one.
func TestAWithdrawalOutlastsAnEarlierImage(t *testing.T) {
	hasFailed := func(h *host) bool { return h.stored().State == lifecycle.Failed }
	isFlashing := func(h *host) bool { return !h.flashEnds.IsZero() }
	for name, earlier := range map[string]struct {
		image   image
		reached func(*host) bool
	}{
		"that has failed":    {corruptImage, hasFailed},
		"that is to fail":    {corruptImage, isFlashing},
		"that is to succeed": {goodImage, isFlashing},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, 1)
			h, others := s.hosts[0], s.hosts[1:]
			s.referee.pace = rollout.Baseline{Name: baselineName, MaxConcurrent: len(s.hosts), MaxFailures: 100}
			s.setImage(earlier.image, spec.Optional[bool]{})
			s.runUntil("the host has the earlier image", func() bool { return earlier.reached(h) })

			s.setImage(betterImage, spec.Optional[bool]{})
			s.ask(h, lifecycle.WithdrawUpdates{})
			for range 100 {
				s.runRound(func() {})
				for _, each := range s.hosts {
					if hasFailed(each) {
						s.ask(each, lifecycle.Recover{})
					}
				}
			}
			s.referee.require(h.running != betterImage, "the host got the image that was withdrawn")
			for _, other := range others {
				s.referee.require(other.running == betterImage, "%s was passed over too", other.name)
			}

			s.setPaused(false)
			s.runUntil("a resume ends the withdrawal", func() bool { return h.running == betterImage })
		})
	}
}
