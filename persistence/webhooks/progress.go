package webhooks

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
)

// Progress is how far a webhook's deliveries have come. Its lengths of time are by the database's clock.
type Progress struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Kinds is empty for all.
	Kinds []lifecycle.EventKind `json:"kinds"`
	// Position is the event up to which nothing is left to send.
	Position int64 `json:"position"`
	// Timeline is that of the position, and SiteTimeline the site's.
	Timeline     int64 `json:"timeline"`
	SiteTimeline int64 `json:"siteTimeline"`
	// Paused lasts from a restore until the site is resumed, because a restore may be a trial on a copy.
	Paused bool `json:"paused"`
	// Disabled says that the receiver has answered 410.
	Disabled bool `json:"disabled"`

	// Failures counts the failed tries in a row, the first of them at FailingSince.
	Failures     int           `json:"failures"`
	FailingSince *time.Time    `json:"failingSince"`
	FailingFor   time.Duration `json:"failingFor"`
	// Wait is what is left of the back-off.
	Wait time.Duration `json:"wait"`
	// Lag is the age of the event that is being sent.
	Lag time.Duration `json:"lag"`
}

// progressColumns takes the time of the event that is being sent. A back-off that seems to begin in the future is over,
// so that a clock that steps back does not lengthen it.
func progressColumns(waitingSince string) string {
	return `name, revision, kinds, position, w.timeline, site.timeline, paused AND paused_by = 'restore', disabled,
		failures, failing_since, greatest(now() - failing_since, '0'),
		CASE WHEN last_error_at > clock_timestamp() THEN '0' ELSE greatest(next_try - now(), '0') END,
		greatest(now() - ` + waitingSince + `, '0')`
}

// UntoldGap is what the receiver must be told before any more events, given the newest event that it has missed. It is
// nil if there is nothing.
func (p *Progress) UntoldGap(missedUntil int64) *Gap {
	switch {
	case p.Timeline != p.SiteTimeline:
		return &Gap{HistoryLost: true, After: p.Position, Until: p.Position}
	case missedUntil > p.Position:
		return &Gap{After: p.Position, Until: missedUntil}
	}
	return nil
}

// overdueEvent is the time of the event after a webhook's position, if that has been there for over a minute. Even an
// idle webhook moves on sooner, so this shows one that is held up by something that no sender has stored.
const overdueEvent = `(
	SELECT at FROM (SELECT at FROM events WHERE id > position ORDER BY id LIMIT 1) next
	WHERE at < now() - interval '1 minute')`

// Survey reads the progress of every webhook, and then the id of the newest event. It searches no events.
func (s *Store) Survey(ctx context.Context) (all []Progress, lastEvent int64, err error) {
	batch := &pgx.Batch{}
	columns := progressColumns(`coalesce(waiting_since, ` + overdueEvent + `)`)
	batch.Queue(`SELECT ` + columns + ` FROM webhooks w, site ORDER BY name`).
		Query(func(rows pgx.Rows) (err error) {
			all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Progress])
			return err
		})
	batch.Queue(`SELECT last_id FROM event_clock`).QueryRow(func(row pgx.Row) error { return row.Scan(&lastEvent) })
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, 0, fmt.Errorf("reading the webhooks: %w", err)
	}
	return all, lastEvent, nil
}
