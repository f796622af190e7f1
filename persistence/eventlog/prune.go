package eventlog

import (
	"context"
	"fmt"
	"time"
)

// prunedAtOnce keeps each of the transactions that prune short.
const prunedAtOnce = 5000

// Prune deletes the oldest events, up to the first that is younger than the retention. So
// what is left has no gaps, and a reader can tell from the clock whether it has missed any.
func (l *Log) Prune(ctx context.Context, retention time.Duration) error {
	for {
		marked, err := l.pool.Exec(ctx, `
			WITH oldest AS (
				SELECT id, at, kind FROM events WHERE id > (SELECT events_pruned_to FROM site) ORDER BY id LIMIT $2),
			edge AS (SELECT coalesce(min(id) FILTER (WHERE at >= now() - $1::interval) - 1, max(id)) AS id FROM oldest),
			noted AS (
				INSERT INTO pruned_kinds (kind, last_id)
				SELECT kind, max(oldest.id) FROM oldest, edge WHERE oldest.id <= edge.id GROUP BY kind ORDER BY kind
				ON CONFLICT (kind) DO UPDATE SET last_id = greatest(pruned_kinds.last_id, excluded.last_id))
			UPDATE site SET events_pruned_to = edge.id FROM edge WHERE edge.id > events_pruned_to`, retention, prunedAtOnce)
		if err == nil {
			_, err = l.pool.Exec(ctx, `DELETE FROM events WHERE id BETWEEN 1 AND (SELECT events_pruned_to FROM site)`)
		}
		if err != nil {
			return fmt.Errorf("pruning events: %w", err)
		}
		if marked.RowsAffected() == 0 {
			return nil
		}
	}
}
