package eventlog

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
)

// ScannedAtOnce is the most events that one search for some kinds goes through.
const ScannedAtOnce = 10_000

// Excerpt is all the events of some kinds in a stretch of the log.
type Excerpt struct {
	Events []Event
	// Until ends the stretch. Complete says that the log ended there too.
	Until    int64
	Complete bool
	// MissedUntil is the newest event of those kinds that was pruned before it could be read, or zero.
	MissedUntil int64
}

// OfKinds reads at most limit of the events that follow one. No kinds are all.
func (l *Log) OfKinds(ctx context.Context, kinds []lifecycle.EventKind, after int64, limit int) (Excerpt, error) {
	const picked = ` (coalesce(cardinality($1::text[]), 0) = 0 OR kind = ANY($1)) `
	var excerpt Excerpt
	// Ids have a gap after a loss of commits, so the stretch is measured in rows.
	err := l.pool.QueryRow(ctx, `
		SELECT coalesce(edge, last_id), edge IS NULL FROM event_clock
		LEFT JOIN (SELECT id AS edge FROM events WHERE id > $1 ORDER BY id OFFSET $2 LIMIT 1) stretch ON true`,
		after, ScannedAtOnce-1).Scan(&excerpt.Until, &excerpt.Complete)
	if err != nil {
		return Excerpt{}, fmt.Errorf("reading the events' position: %w", err)
	}
	batch := &pgx.Batch{}
	batch.Queue(selectEvents+` WHERE`+picked+`AND id > $2 AND id <= $3 ORDER BY id LIMIT $4`,
		kinds, after, excerpt.Until, limit).Query(func(rows pgx.Rows) (err error) {
		excerpt.Events, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Event])
		return err
	})
	// This is read last, so that it shows any pruning that could have cut into the events.
	batch.Queue(`SELECT coalesce(max(last_id), 0) FROM pruned_kinds WHERE`+picked+`AND last_id > $2`, kinds, after).
		QueryRow(func(row pgx.Row) error { return row.Scan(&excerpt.MissedUntil) })
	if err := l.pool.SendBatch(ctx, batch).Close(); err != nil {
		return Excerpt{}, fmt.Errorf("reading events: %w", err)
	}
	if len(excerpt.Events) == limit {
		excerpt.Until, excerpt.Complete = excerpt.Events[limit-1].ID, false
	}
	return excerpt, nil
}

// NewestOfEachKind gives the newest event of each kind that there has been after one event and up to another. A kind
// whose events have been pruned since is there too.
func (l *Log) NewestOfEachKind(ctx context.Context, after, until int64) (map[lifecycle.EventKind]int64, error) {
	var newest map[lifecycle.EventKind]int64
	err := l.pool.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(kind, id), '{}') FROM (
			SELECT kind, max(id) AS id FROM (
				SELECT kind, id FROM events WHERE id > $1 AND id <= $2
				UNION ALL SELECT kind, last_id FROM pruned_kinds WHERE last_id > $1) found
			GROUP BY kind) newest`, pgx.QueryExecModeCacheDescribe, after, until).Scan(&newest)
	if err != nil {
		return nil, fmt.Errorf("reading the kinds of new events: %w", err)
	}
	return newest, nil
}
