package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
)

// RaiseFormat moves the site to the newest format that every node reads. A node whose lease has run out counts
// until it is expelled, because it may yet renew. Stored hosts take the format with their next change.
func (s *Store) RaiseFormat(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, s.leasePool, func(tx pgx.Tx) error {
		// A node that joins holds this row, so the statement after the lock sees every node that got in.
		var before, after lifecycle.Format
		if err := tx.QueryRow(ctx, `SELECT format FROM site FOR NO KEY UPDATE`).Scan(&before); err != nil {
			return err
		}
		var hasHistory bool
		err := tx.QueryRow(ctx, `
			UPDATE site SET format = greatest(format, (SELECT min(format) FROM nodes))
			RETURNING format, (SELECT last_id > 0 FROM event_clock)`).Scan(&after, &hasHistory)
		if err != nil || after == before {
			return err
		}
		batch := &pgx.Batch{}
		batch.Queue(postgres.NotifySite)
		// A new site also begins in the first format, and has had no upgrade.
		if !hasHistory {
			return eventlog.Commit(ctx, tx, batch)
		}
		return eventlog.Commit(ctx, tx, batch, eventlog.SiteEntry(eventlog.KindSiteUpgraded,
			fmt.Sprintf("every node is upgraded, and hosts are now stored in format %d", after)))
	})
	if err != nil {
		return fmt.Errorf("raising the site's format: %w", err)
	}
	return nil
}
