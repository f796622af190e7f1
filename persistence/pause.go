package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/audit"
)

// SetPaused pauses or resumes the site. It returns once every node with a lease has
// followed, which for one that hangs is when its lease runs out.
func (s *Store) SetPaused(ctx context.Context, caller actors.Caller, paused bool) error {
	entry := audit.NewEntry(caller, audit.Edit{
		Subject: audit.Site, Before: audit.Fields{"paused": audit.Plain(!paused)},
		After: audit.Fields{"paused": audit.Plain(paused)},
	})
	err := s.changeSite(ctx, "changing the pause", func(batch *pgx.Batch) {
		audit.QueueIf(batch, fmt.Sprintf(`(SELECT paused <> %t FROM site FOR NO KEY UPDATE)`, paused), entry)
		batch.Queue(`UPDATE site SET paused = $1, paused_by = CASE WHEN $1 THEN $2 ELSE '' END,
			paused_at = CASE WHEN $1 THEN now() END, rewound_at = NULL
			WHERE paused <> $1`, paused, caller.By)
	})
	if err != nil {
		return err
	}
	s.log.Warn("the site's pause has changed", "paused", paused, "by", caller.By)
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for {
		var behind bool
		err := s.pool.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM nodes n, site WHERE n.paused <> site.paused AND n.expires_at >= clock_timestamp())`).
			Scan(&behind)
		if err != nil {
			return fmt.Errorf("the change is stored, but not every node is known to have followed: %w", err)
		}
		if !behind {
			return nil
		}
		<-poll.C
	}
}
