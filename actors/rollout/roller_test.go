package rollout

import (
	"context"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
)

// emptySite has no hosts, and counts how often a roll-out looks for some to update.
type emptySite struct {
	Fleet
	Store
	format   lifecycle.Format
	searches int
}

func (s *emptySite) Env() lifecycle.Env                              { return lifecycle.Env{Format: s.format} }
func (*emptySite) TakeUp(context.Context, []string)                  {}
func (*emptySite) StaleOffers(context.Context, int) ([]Offer, error) { return nil, nil }

func (s *emptySite) GrantSlots(context.Context, *Baseline, []Baseline, lifecycle.Env) ([]string, error) {
	s.searches++
	return nil, nil
}

func (s *emptySite) HostsToOffer(context.Context, *Baseline, []Baseline, int) ([]string, error) {
	s.searches++
	return nil, nil
}

func (*emptySite) RecordStatuses(context.Context, *Baseline, []HostStatus, time.Time) error {
	return nil
}

func TestARollOutWaitsWhileTheSiteHasANodeOfTheFirstRelease(t *testing.T) {
	for format, want := range map[lifecycle.Format]int{lifecycle.FormatFirstRelease: 0, lifecycle.FormatCurrent: 2} {
		site := &emptySite{format: format}
		_, err := (&Roller{Fleet: site, Store: site}).roll(t.Context(), []Baseline{{Name: "b", MaxFailures: 1}})
		if err != nil || site.searches != want {
			t.Errorf("in format %d it searched %d times (%v), want %d", format, site.searches, err, want)
		}
	}
}
