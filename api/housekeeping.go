package api

import (
	"context"
	"time"
)

// runHousekeeping prunes what is past its retention, and logs each site warning when it arises.
func (s *Server) runHousekeeping(ctx context.Context) {
	const often, seldom = 100 * time.Millisecond, time.Minute
	interval := seldom
	if retention := s.options.EventRetention; retention > 0 {
		interval = min(max(retention/2, often), seldom)
	}
	pruning, checking := time.NewTicker(interval), time.NewTicker(seldom)
	defer pruning.Stop()
	defer checking.Stop()
	active := s.logWarnings(ctx, nil)
	for {
		select {
		case <-ctx.Done():
			return
		case <-checking.C:
			s.rates.forgetIdle()
			active = s.logWarnings(ctx, active)
		case <-pruning.C:
			if s.fleet.Leads() {
				s.prune(ctx)
			}
		}
	}
}

func (s *Server) prune(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.store.PruneIdempotencyRecords(ctx, keyRetention)
	if err == nil && s.options.EventRetention > 0 {
		err = s.store.Events.Prune(ctx, s.options.EventRetention)
	}
	if err != nil {
		s.warnThrottled("pruning goes on later", err)
	}
}

// logWarnings logs the warnings that did not stand before, and gives the codes of all that do now.
func (s *Server) logWarnings(ctx context.Context, before map[string]bool) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	warnings, err := s.warnings(ctx)
	if err != nil {
		s.warnThrottled("could not look for site warnings", err)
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
