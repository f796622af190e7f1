package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
)

// pausedByRewind is who the site says has paused it.
const pausedByRewind = "database-rewind"

// rewindGap is added to event ids and epochs, so that none is used again that was given out in the lost history.
const rewindGap = 1_000_000_000

// connection is a pool, or one connection that no pool has taken in yet.
type connection interface {
	postgres.Querier
	Begin(context.Context) (pgx.Tx, error)
}

// checkHistory stops the site if the database has lost what this node has seen committed. It runs on every new
// connection, since a failover ends the old ones, and before every renewal.
func (s *Store) checkHistory(ctx context.Context, db connection) error {
	mark := s.history.current()
	var timeline int64
	var lost bool
	err := db.QueryRow(ctx, `
		SELECT timeline, timeline < $1 OR last_id < $2
			OR EXISTS (SELECT FROM events WHERE id = $2 AND (host, kind) <> ($3, $4))
			OR EXISTS (SELECT FROM hosts WHERE name = $5 AND version < $6)
			OR EXISTS (SELECT FROM nodes WHERE name = $7 AND process = $8 AND renewals < $9)
		FROM site, event_clock`,
		mark.Timeline, mark.Event.ID, mark.Event.Host, mark.Event.Kind, mark.host, mark.version,
		mark.node, mark.process, mark.renewals).Scan(&timeline, &lost)
	if err == nil && lost && timeline <= mark.Timeline {
		timeline, err = s.stopAfterRewind(ctx, db, mark)
	}
	if err != nil {
		return fmt.Errorf("checking that the database has lost no commit: %w", err)
	}
	s.history.enter(timeline)
	return nil
}

// stopAfterRewind leaves the site as a restore does: paused, and without nodes, so that each reads its hosts afresh.
// It gives the new timeline, which another connection may have begun meanwhile.
func (s *Store) stopAfterRewind(ctx context.Context, db connection, mark historyMark) (timeline int64, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `SELECT timeline FROM site FOR NO KEY UPDATE`).Scan(&timeline); err != nil ||
			timeline > mark.Timeline {
			return err
		}
		timeline = max(mark.Timeline+1, time.Now().UnixMicro())
		batch := &pgx.Batch{}
		batch.Queue(`UPDATE shards SET owner = NULL, epoch = epoch + $1,
			served_until = coalesce((SELECT renewed_at FROM nodes WHERE name = owner), served_until)`, rewindGap)
		batch.Queue(`DELETE FROM nodes`)
		batch.Queue(`
			WITH clock AS (UPDATE event_clock SET last_id = greatest(last_id, $1) + $2 WHERE only_row RETURNING last_id)
			UPDATE site SET timeline = $3, paused = true, paused_by = $4, paused_at = now(), rewound_at = now(),
				events_resume_from = (SELECT last_id FROM clock)`, mark.Event.ID, rewindGap, timeline, pausedByRewind)
		batch.Queue(postgres.NotifySite)
		const message = "the database has lost changes that were committed, so the site is paused"
		s.log.Error(message)
		return eventlog.Commit(ctx, tx, batch, eventlog.SiteEntry(eventlog.KindDatabaseRewound, message))
	})
	return timeline, err
}
