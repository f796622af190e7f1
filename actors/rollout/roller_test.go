package rollout

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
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

// siteWithoutDatabase leads, and fails every pass.
type siteWithoutDatabase struct {
	Fleet
	Store
}

func (siteWithoutDatabase) Leads() bool { return true }

func (siteWithoutDatabase) Env() lifecycle.Env {
	return lifecycle.Env{Settings: &lifecycle.Settings{BMCRetryInterval: time.Second}}
}

func (siteWithoutDatabase) Baselines(context.Context) ([]Baseline, error) {
	return nil, errors.New("the database is down")
}

func TestFailingPassesAreLoggedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		site := siteWithoutDatabase{}
		ctx, cancel := context.WithTimeout(t.Context(), 150500*time.Millisecond)
		defer cancel()
		(&Roller{Fleet: site, Store: site, Logger: slog.New(slog.NewTextHandler(&log, nil))}).Run(ctx)
		if lines := strings.Count(log.String(), "the database is down"); lines != 3 {
			t.Errorf("two and a half minutes logged %d lines, want 3", lines)
		}
	})
}
