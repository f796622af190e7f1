package persistence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
)

// Caller is who requests a reservation, and when.
type Caller struct {
	// Env comes from the fleet.
	Env lifecycle.Env
	actors.Caller
}

// reservation is one transaction that changes hosts outside their actors.
type reservation struct {
	pgx.Tx
	store   *Store
	caller  Caller
	changes []*encoded
	// payloads are those of the instances that it creates.
	payloads payloadIDs
	// firstOfBatch, once set, is the host of the instance to which the audit entries of further changes refer.
	firstOfBatch *lifecycle.Host
	// earlyEvents are those of the changes that writeEarly has written.
	earlyEvents []eventlog.Entry
	// answered is set once the idempotency key is stored with an answer, which takes the place of the hosts.
	answered bool
}

// errNothingStored ends a reservation that has nothing to store.
var errNothingStored = errors.New("nothing stored")

// reserve stores what decide has added, all or nothing, and gives those hosts. The caller then
// tells the fleet to take them up; if it dies first, their owners find them by themselves.
func (s *Store) reserve(
	ctx context.Context, caller Caller, decide func(*reservation) error,
) (hosts []*lifecycle.Host, err error) {
	err = postgres.RetryRaces(func() (err error) {
		hosts, err = s.reserveOnce(ctx, caller, decide)
		s.noteReservation(ctx, err)
		return err
	})
	return hosts, err
}

// noteReservation passes over a caller whose own time has run out, as it may while it waits for locks.
func (s *Store) noteReservation(ctx context.Context, err error) {
	if err == nil || ctx.Err() == nil {
		s.health.reserved(err)
	}
}

func (s *Store) reserveOnce(
	ctx context.Context, caller Caller, decide func(*reservation) error,
) ([]*lifecycle.Host, error) {
	tx, err := s.pool.Begin(ctx)
	if err != nil {
		return nil, fmt.Errorf("beginning a reservation: %w", err)
	}
	committed := false
	defer func() {
		// After the commit below, this only gives the connection back.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), postgres.ConnectTimeout)
		defer cancel()
		if _ = tx.Rollback(ending); committed {
			signal(s.events)
		}
	}()
	r := &reservation{Tx: tx, store: s, caller: caller}
	if err := idempotency.Claim(ctx, tx, caller.Idempotency); err != nil {
		return nil, err
	}
	if err := decide(r); err != nil {
		return nil, err
	}
	hosts := postgres.Column(r.changes, func(e *encoded) *lifecycle.Host { return e.host })
	batch := &pgx.Batch{}
	queueChanges(batch, r.changes)
	queueReservations(batch, r.changes)
	if caller.Idempotency != nil && !r.answered {
		result, err := s.sealResult(caller.Idempotency, hosts, r.payloads, caller.Env.Format)
		if err != nil {
			return nil, err
		}
		queueResult(batch, caller.Idempotency, result, r.payloads)
	}
	// A pipeline is buffered whole, so a large one goes statement by statement.
	for ; len(r.changes) > postgres.RowsPerStatement && batch.Len() > 0; batch.QueuedQueries = batch.QueuedQueries[1:] {
		if _, err := tx.Exec(ctx, batch.QueuedQueries[0].SQL, batch.QueuedQueries[0].Arguments...); err != nil {
			return nil, fmt.Errorf("storing a reservation: %w", err)
		}
	}
	if err := r.queueEarlyEvents(ctx, batch); err != nil {
		return nil, err
	}
	queueEvents(batch, r.changes)
	mark := historyMark{Timeline: s.history.current().Timeline}
	mark.Event.queueRead(batch)
	if err := eventlog.Commit(ctx, tx, batch); err != nil {
		return nil, fmt.Errorf("storing a reservation: %w", err)
	}
	committed = true
	s.history.advance(mark)
	return hosts, nil
}

func queueReservations(batch *pgx.Batch, changes []*encoded) {
	versionAfter := func(e *encoded) int64 {
		if e.isNew() {
			return e.Version
		}
		return e.Version + 1
	}
	queueFor(changes, func(*encoded) bool { return true }, func(changes []*encoded) {
		batch.Queue(`
			INSERT INTO reservations (host, shard, version, format)
			SELECT *, $4::smallint FROM unnest($1::text[], $2::smallint[], $3::bigint[])
			ON CONFLICT (host) DO UPDATE SET version = excluded.version`,
			postgres.Column(changes, hostName), postgres.Column(changes, hostShard), postgres.Column(changes, versionAfter),
			lifecycle.FormatCurrent)
	})
	// One host's actor is told directly.
	if len(changes) > 1 {
		batch.Queue(postgres.NotifySite)
	}
}

// lockHosts reads the hosts whose names a query selects and locks.
func (r *reservation) lockHosts(ctx context.Context, query string, args ...any) ([]actors.Record, error) {
	rows, _ := r.Query(ctx, query, args...)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("locking hosts: %w", err)
	}
	return r.readLocked(ctx, names)
}

// readLocked is a statement of its own, so that it sees what the lock has waited for.
func (r *reservation) readLocked(ctx context.Context, names []string) ([]actors.Record, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return r.store.queryHosts(ctx, r, `WHERE h.name = ANY($1) ORDER BY h.name`, names)
}

// apply adds a reservation on a locked host, unless it changes nothing. Its error may be a refusal.
func (r *reservation) apply(record *actors.Record, what lifecycle.Reservation) error {
	outcome := lifecycle.Reserve(record.Host, what, r.caller.Env)
	if outcome.Err != nil {
		return outcome.Err
	}
	if !outcome.Changed {
		return nil
	}
	return r.add(&actors.Change{Before: &record.Host, Outcome: &outcome, Version: record.Version})
}

// writeEarly writes the changes so far and forgets them, for a reservation that is too large to hold. Their events
// wait for the commit.
func (r *reservation) writeEarly(ctx context.Context) error {
	batch := &pgx.Batch{}
	queueChanges(batch, r.changes)
	queueReservations(batch, r.changes)
	batch.Queue(postgres.NotifySite)
	// Most hosts have the same event, which is kept once.
	last := map[lifecycle.EventKind]*lifecycle.Event{}
	for _, change := range r.changes {
		for _, event := range change.Outcome.Events {
			if last[event.Kind] == nil || *last[event.Kind] != event {
				last[event.Kind] = new(event)
			}
			r.earlyEvents = append(r.earlyEvents, eventlog.Entry{Event: last[event.Kind], Host: change.host.Name, By: change.By})
		}
	}
	r.changes = nil
	return r.send(ctx, batch)
}

// queueEarlyEvents sends many events ahead in parts, because a pipeline is buffered whole. So only a very large
// reservation holds the event clock across round trips.
func (r *reservation) queueEarlyEvents(ctx context.Context, batch *pgx.Batch) error {
	for events := range slices.Chunk(r.earlyEvents, eventsPerRoundTrip) {
		if len(r.earlyEvents) > eventsPerRoundTrip {
			if err := r.send(ctx, batch); err != nil {
				return err
			}
			*batch = pgx.Batch{}
		}
		eventlog.Append(batch, events)
	}
	return nil
}

const eventsPerRoundTrip = 10_000

func (r *reservation) send(ctx context.Context, batch *pgx.Batch) error {
	if err := r.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("storing a reservation: %w", err)
	}
	return nil
}

// add encodes a change in the caller's name.
func (r *reservation) add(change *actors.Change) error {
	change.By, change.Format = r.caller.By, r.caller.Env.Format
	if r.firstOfBatch == nil {
		change.Origin = r.caller.Origin
	}
	e, err := r.store.encode(change, r.payloads)
	if err != nil {
		return err
	}
	if r.firstOfBatch != nil {
		e.auditEntry = auditEntryOfBatch(r.caller.Caller, e.host, r.firstOfBatch)
	}
	r.changes = append(r.changes, e)
	return nil
}
