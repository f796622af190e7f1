package api

import (
	"context"
	"time"
)

// keepHouse prunes what is past its retention, and logs each standing warning when it arises.
func (s *Server) keepHouse(ctx context.Context) {
	const often, seldom = 100 * time.Millisecond, time.Minute
	interval := seldom
	if retention := s.options.EventRetention; retention > 0 {
		interval = min(max(retention/2, often), seldom)
	}
	pruning, looking := time.NewTicker(interval), time.NewTicker(seldom)
	defer pruning.Stop()
	defer looking.Stop()
	standing := s.logWarnings(ctx, nil)
	for {
		select {
		case <-ctx.Done():
			return
		case <-looking.C:
			s.rates.forgetIdle()
			standing = s.logWarnings(ctx, standing)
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
		err = s.store.PruneEvents(ctx, s.options.EventRetention)
	}
	if err != nil {
		s.complain("pruning goes on later", err)
	}
}

// logWarnings logs the warnings that did not stand before, and gives the codes of all that do now.
func (s *Server) logWarnings(ctx context.Context, before map[string]bool) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	warnings, err := s.warnings(ctx)
	if err != nil {
		s.complain("could not look for standing warnings", err)
		return before
	}
	standing := map[string]bool{}
	for _, warning := range warnings {
		if standing[warning.Code] = true; !before[warning.Code] {
			s.log.Warn(warning.Message, "warning", warning.Code)
		}
	}
	return standing
}
