package api

import (
	"context"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

// addLiveProgress gives a stored host the percent that only its actor knows. A host that has no progress costs
// nothing, and one whose actor does not answer soon keeps its stored phase.
func (s *service) addLiveProgress(ctx context.Context, c *call, stored *lifecycle.Host) {
	const timeout = time.Second
	if stored.Progress().Phase == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	live, _, err := s.explain(ctx, c, stored.Name)
	if err == nil && live.Instance.ID == stored.Instance.ID && live.State == stored.State {
		stored.Live = live.Live
	}
}

func showProgress(h *lifecycle.Host) *wire.Progress {
	progress := h.Progress()
	if progress.Phase == "" {
		return nil
	}
	return &wire.Progress{Phase: string(progress.Phase), Percent: progress.Percent}
}
