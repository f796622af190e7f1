package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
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
}

const selectEvents = `SELECT id, at, host, kind, message, detail, log, asked_by, state, holder, action, evidence, instance_id, tenant, status FROM events`

// EventFilter picks events. An empty field picks all.
type EventFilter struct{ Host, InstanceID, Tenant string }

// Picks says whether the filter picks an event that has been read without it.
func (f EventFilter) Picks(e *Event) bool {
	return (f.Host == "" || f.Host == e.Host) && (f.InstanceID == "" || f.InstanceID == e.InstanceID) &&
		(f.Tenant == "" || f.Tenant == e.Tenant)
}

// EventRange is at most Limit events with ids above After and up to Until, from one end.
type EventRange struct {
	After, Until int64
	Limit        int
	NewestFirst  bool
}

// Events reads events.
func (s *Store) Events(ctx context.Context, filter EventFilter, span EventRange) ([]Event, error) {
	c := &conditions{}
	c.add("id > ? AND id <= ?", span.After, span.Until)
	c.equal("host", filter.Host)
	c.equal("instance_id", filter.InstanceID)
	c.equal("tenant", filter.Tenant)
	order := "id"
	if span.NewestFirst {
		order = "id DESC"
	}
	events, err := pgx.CollectRows(c.query(ctx, s.pool, selectEvents, order, span.Limit), pgx.RowToStructByPos[Event])
	if err != nil {
		return nil, fmt.Errorf("reading events: %w", err)
	}
	return events, nil
}

// EventClock is how far the events reach.
type EventClock struct {
	// Last is the newest event. It and all before it are committed.
	Last int64
	// PrunedTo is the newest event that may be gone.
	PrunedTo int64
	// Revocations rises whenever a token ends.
	Revocations int64
}

const selectEventClock = `SELECT last_id, events_pruned_to, revocations FROM event_clock, site`

// EventClock reads the clock.
func (s *Store) EventClock(ctx context.Context) (clock EventClock, err error) {
	if err := s.pool.QueryRow(ctx, selectEventClock).Scan(&clock.Last, &clock.PrunedTo, &clock.Revocations); err != nil {
		return EventClock{}, fmt.Errorf("reading the events' position: %w", err)
	}
	return clock, nil
}

// NextEvents reads the events that follow one, and then the clock, in one round trip.
func (s *Store) NextEvents(ctx context.Context, after int64, limit int) (events []Event, clock EventClock, err error) {
	batch := &pgx.Batch{}
	batch.Queue(selectEvents+` WHERE id > $1 ORDER BY id LIMIT $2`, after, limit).Query(func(rows pgx.Rows) (err error) {
		events, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Event])
		return err
	})
	batch.Queue(selectEventClock).QueryRow(func(row pgx.Row) error {
		return row.Scan(&clock.Last, &clock.PrunedTo, &clock.Revocations)
	})
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, EventClock{}, fmt.Errorf("reading new events: %w", err)
	}
	return events, clock, nil
}
