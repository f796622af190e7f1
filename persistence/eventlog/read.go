package eventlog

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// Event is a stored event.
type Event struct {
	ID                       int64
	Time                     time.Time
	Host                     string
	Kind                     lifecycle.EventKind
	Message, Detail, Log, By string
	State                    lifecycle.State
	Holder                   lifecycle.Holder
	Action                   driver.Command
	Evidence                 lifecycle.Evidence
	// InstanceID, Tenant and Status are empty on the events that only operators see.
	InstanceID, Tenant string
	Status             lifecycle.InstanceStatus

	// Data is nil for an event that has none, and for all that 0.1.0 stored.
	Data    *Data
	Subject Subject
}

const selectEvents = `SELECT id, ` + plainColumns + `, coalesce(subject, 'host:' || host) FROM events`

// Filter picks events. An empty field picks all.
type Filter struct{ Host, InstanceID, Tenant string }

// Picks says whether the filter picks an event that has been read without it.
func (f Filter) Picks(e *Event) bool {
	return (f.Host == "" || f.Host == e.Host) && (f.InstanceID == "" || f.InstanceID == e.InstanceID) &&
		(f.Tenant == "" || f.Tenant == e.Tenant)
}

// Range is at most Limit events with ids above After and up to Until, from one end.
type Range struct {
	After, Until int64
	Limit        int
	NewestFirst  bool
	// Kinds, unless it is empty, picks among them. No index helps with that, so the ids must bound the search.
	Kinds []lifecycle.EventKind
}

// List reads events.
func (l *Log) List(ctx context.Context, filter Filter, span Range) ([]Event, error) {
	c := &postgres.Conditions{}
	c.Add("id > ? AND id <= ?", span.After, span.Until)
	c.Equal("host", filter.Host)
	c.Equal("instance_id", filter.InstanceID)
	c.Equal("tenant", filter.Tenant)
	if len(span.Kinds) > 0 {
		c.Add("kind = ANY(?)", span.Kinds)
	}
	order := "id"
	if span.NewestFirst {
		order = "id DESC"
	}
	events, err := pgx.CollectRows(c.Query(ctx, l.pool, selectEvents, order, span.Limit), pgx.RowToStructByPos[Event])
	if err != nil {
		return nil, fmt.Errorf("reading events: %w", err)
	}
	return events, nil
}

// Clock is how far the events reach.
type Clock struct {
	// Last is the newest event. It and all before it are committed.
	Last int64
	// PrunedTo is the newest event that may be gone.
	PrunedTo int64
	// Revocations rises whenever a token ends.
	Revocations int64
	// ResumeFrom rises past every earlier id when the database is found to have lost commits.
	ResumeFrom int64
}

func (c *Clock) scan(row pgx.Row) error {
	return row.Scan(&c.Last, &c.PrunedTo, &c.Revocations, &c.ResumeFrom)
}

const selectClock = `SELECT last_id, events_pruned_to, revocations, events_resume_from FROM event_clock, site`

// Clock reads the clock.
func (l *Log) Clock(ctx context.Context) (clock Clock, err error) {
	if err := clock.scan(l.pool.QueryRow(ctx, selectClock)); err != nil {
		return Clock{}, fmt.Errorf("reading the events' position: %w", err)
	}
	return clock, nil
}

// Next reads the events that follow one, and then the clock, in one round trip.
func (l *Log) Next(ctx context.Context, after int64, limit int) (events []Event, clock Clock, err error) {
	batch := &pgx.Batch{}
	batch.Queue(selectEvents+` WHERE id > $1 ORDER BY id LIMIT $2`, after, limit).Query(func(rows pgx.Rows) (err error) {
		events, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Event])
		return err
	})
	batch.Queue(selectClock).QueryRow(clock.scan)
	if err := l.pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, Clock{}, fmt.Errorf("reading new events: %w", err)
	}
	return events, clock, nil
}
