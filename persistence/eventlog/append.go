package eventlog

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// Entry is an event to store.
type Entry struct {
	*lifecycle.Event
	Host string
	// Subject is set in place of Host, for an event that is not about a host.
	Subject Subject
	// By is whose request caused it.
	By string
}

// SiteEntry is an event of the whole site that happens now.
func SiteEntry(kind lifecycle.EventKind, message string) Entry {
	return Entry{Subject: SubjectSite, Event: &lifecycle.Event{Time: time.Now(), Kind: kind, Message: message}}
}

// plainColumns are those that are stored and read as they are.
const plainColumns = `at, host, kind, message, detail, log, asked_by, state, holder, action, evidence,
	instance_id, tenant, status, data`

// Append queues the statements that store events. They must come last in their transaction, which
// holds the event clock from then on.
func Append(batch *pgx.Batch, all []Entry) {
	for events := range slices.Chunk(all, postgres.RowsPerStatement) {
		text := func(value func(Entry) string) []string { return postgres.Column(events, value) }
		batch.Queue(`
			WITH clock AS (UPDATE event_clock SET last_id = last_id + cardinality($1::timestamptz[]) WHERE only_row
			               RETURNING last_id - cardinality($1::timestamptz[]) AS before,
			                         pg_notify('`+postgres.EventsChannel+`', ''))
			INSERT INTO events (id, `+plainColumns+`, subject)
			SELECT before + n, `+plainColumns+`, nullif(subject, '')
			FROM clock, unnest($1::timestamptz[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
			                   $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[],
			                   $15::json[], $16::text[])
			WITH ORDINALITY AS e (`+plainColumns+`, subject, n)`,
			postgres.Column(events, func(e Entry) time.Time { return e.Time }),
			text(func(e Entry) string { return e.Host }),
			text(func(e Entry) string { return string(e.Kind) }),
			text(func(e Entry) string { return e.Message }),
			text(func(e Entry) string { return e.Detail }),
			text(func(e Entry) string { return e.Log }),
			text(func(e Entry) string { return e.By }),
			text(func(e Entry) string { return string(e.State) }),
			text(func(e Entry) string { return string(e.Holder) }),
			text(func(e Entry) string { return string(e.Command) }),
			text(func(e Entry) string { return string(e.Evidence) }),
			text(func(e Entry) string { return e.InstanceID }),
			text(func(e Entry) string { return e.Tenant }),
			text(func(e Entry) string { return string(e.Status) }),
			postgres.Column(events, func(e Entry) *Data { return dataOf(e.Event) }),
			text(func(e Entry) string { return string(e.Subject) }))
	}
}

// Commit sends a transaction's last statements, its events and its COMMIT in one pipeline, so that the event clock is
// never held across a round trip. It leaves an empty transaction open, which the caller ends as usual.
func Commit(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, events ...Entry) error {
	Append(batch, events)
	batch.Queue(`COMMIT AND CHAIN`)
	return tx.SendBatch(ctx, batch).Close()
}
