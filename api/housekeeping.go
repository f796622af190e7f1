package api

import (
	"context"
	"errors"
	"time"

	"example.com/reeve/api/auth"
)

// housekeeper does the API's periodic work.
type housekeeper struct {
	*service
	site      *siteService
	tokens    *auth.Authenticator
	throttled *throttledLog
	// These two are zero for what is kept for good.
	eventRetention, auditRetention time.Duration
	keyRetention                   time.Duration
}

// run prunes what is past its retention, and logs each site warning when it arises.
func (s *housekeeper) run(ctx context.Context) {
	const often, seldom = 100 * time.Millisecond, time.Minute
	interval := seldom
	for _, retention := range []time.Duration{s.eventRetention, s.auditRetention} {
		if retention > 0 {
			interval = min(max(retention/2, often), interval)
		}
	}
	pruning, checking := time.NewTicker(interval), time.NewTicker(seldom)
	defer pruning.Stop()
	defer checking.Stop()
	s.measureStorage(ctx)
	active := s.logWarnings(ctx, nil)
	for {
		select {
		case <-ctx.Done():
			return
		case <-checking.C:
			s.tokens.ForgetIdleTokens()
			s.measureStorage(ctx)
			active = s.logWarnings(ctx, active)
		case <-pruning.C:
			if s.fleet.Leads() {
				s.prune(ctx)
			}
		}
	}
}

func (s *housekeeper) prune(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.store.PruneIdempotencyRecords(ctx, s.keyRetention)
	if err == nil && s.eventRetention > 0 {
		err = errors.Join(s.store.Events.Prune(ctx, s.eventRetention), s.store.PruneConsolePages(ctx, s.eventRetention))
	}
	if err == nil && s.auditRetention > 0 {
		err = s.store.Audit.Prune(ctx, s.auditRetention)
	}
	if err != nil {
		s.throttled.warn("pruning goes on later", err)
	}
}

// measureStorage first frees what tenants need no more.
func (s *housekeeper) measureStorage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var err error
	if s.fleet.Leads() {
		err = errors.Join(s.store.TrimIdempotencyRecords(ctx), s.store.PrunePayloads(ctx))
	}
	if err = errors.Join(err, s.store.MeasureStorage(ctx)); err != nil {
		s.throttled.warn("could not bring tenants' use of storage up to date", err)
	}
}

// logWarnings logs the warnings that are new since before, and gives the codes of all that are active.
func (s *housekeeper) logWarnings(ctx context.Context, before map[string]bool) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	warnings, err := s.site.warnings(ctx)
	if err != nil {
		s.throttled.warn("could not look for site warnings", err)
		return before
	}
	active := map[string]bool{}
	for _, warning := range warnings {
		if active[warning.Code] = true; !before[warning.Code] {
			s.log.Warn(warning.Message, "warning", warning.Code)
		}
	}
	return active
}
