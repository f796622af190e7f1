package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
)

// Edit is what a change does to one subject.
type Edit struct {
	Subject Subject
	// Related, if set, is a second subject under which the entry is found.
	Related       Subject
	Before, After Fields
	// Acts says that the change does something even if no field shows it.
	Acts bool
}

// Entry is an edit as it will be stored.
type Entry struct {
	by               string
	origin           *actors.Origin
	subject, related Subject
	changes          string
	omitted          int
}

// NewEntry gives nil for a caller that is not the API's, and for an edit that changes nothing.
func NewEntry(caller actors.Caller, edit Edit) *Entry {
	if caller.Origin == nil {
		return nil
	}
	changes, omitted := compare(edit.Before, edit.After)
	if len(changes)+omitted == 0 && !edit.Acts && (edit.Before == nil) == (edit.After == nil) {
		return nil
	}
	return &Entry{
		by: caller.By, origin: caller.Origin, subject: edit.Subject, related: edit.Related, changes: encode(changes),
		omitted: omitted,
	}
}

// Write stores the entry of an edit, if it has one, in the edit's own transaction.
func Write(ctx context.Context, tx pgx.Tx, caller actors.Caller, edit Edit) error {
	batch := &pgx.Batch{}
	if Queue(batch, NewEntry(caller, edit)); batch.Len() == 0 {
		return nil
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("writing the audit trail: %w", err)
	}
	return nil
}

// Queue adds the statements that store entries, and passes over those that are nil.
func Queue(batch *pgx.Batch, entries ...*Entry) { QueueIf(batch, "true", entries...) }

// QueueIf is [Queue] under an SQL condition, for a change that is sent without first reading what it changes.
func QueueIf(batch *pgx.Batch, condition string, all ...*Entry) {
	all = slices.DeleteFunc(all, func(e *Entry) bool { return e == nil })
	for entries := range slices.Chunk(all, postgres.RowsPerStatement) {
		text := func(value func(*Entry) string) []string { return postgres.Column(entries, value) }
		batch.Queue(`
			INSERT INTO audit (asked_by, address, forwarded_for, action, subject, related, changes, omitted)
			SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::json[],
				$8::integer[])
			WHERE `+condition,
			text(func(e *Entry) string { return e.by }),
			text(func(e *Entry) string { return e.origin.Address }),
			text(func(e *Entry) string { return e.origin.ForwardedFor }),
			text(func(e *Entry) string { return e.origin.Action }),
			text(func(e *Entry) string { return string(e.subject) }),
			text(func(e *Entry) string { return string(e.related) }),
			text(func(e *Entry) string { return e.changes }),
			postgres.Column(entries, func(e *Entry) int32 { return int32(e.omitted) }))
	}
}
