package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

// Trail reads and prunes the entries.
type Trail struct{ pool *postgres.Pools }

// NewTrail makes a trail.
func NewTrail(pool *postgres.Pools) *Trail { return &Trail{pool: pool} }

// Position is an entry's place in the trail.
type Position struct {
	At time.Time
	ID int64
}

// Record is a stored entry.
type Record struct {
	Position
	By, Address, ForwardedFor, Action string
	Subject, Related                  Subject
	Changes                           []Change
	// Omitted counts the changes that did not fit.
	Omitted int
}

// Filter picks entries. An empty field picks all.
type Filter struct {
	// By also picks the named tokens of a tenant.
	By      string
	Subject Subject
	// From is the first moment, and To the one after the last.
	From, To time.Time
}

// Range is at most Limit entries from one end, or from past a position.
type Range struct {
	Past        *Position
	Limit       int
	NewestFirst bool
}

// List reads entries.
func (t *Trail) List(ctx context.Context, filter Filter, span Range) ([]Record, error) {
	where := &postgres.Conditions{}
	where.Add("at >= ?", filter.From)
	if !filter.To.IsZero() {
		where.Add("at < ?", filter.To)
	}
	if by := filter.By; by != "" {
		// "0" is the byte after "/".
		where.Add("(asked_by = ? OR asked_by > ? AND asked_by < ?)", by, by+"/", by+"0")
	}
	if filter.Subject != "" {
		where.Add("(subject = ? OR related = ?)", filter.Subject, filter.Subject)
	}
	order, past := "at, id", ">"
	if span.NewestFirst {
		order, past = "at DESC, id DESC", "<"
	}
	if span.Past != nil {
		where.Add("(at, id) "+past+" (?, ?)", span.Past.At, span.Past.ID)
	}
	rows := where.Query(ctx, t.pool, `
		SELECT at, id, asked_by, address, forwarded_for, action, subject, related, changes, omitted FROM audit`,
		order, span.Limit)
	records, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Record])
	if err != nil {
		return nil, fmt.Errorf("reading the audit trail: %w", err)
	}
	return records, nil
}

// Prune deletes the entries that are older than the retention.
func (t *Trail) Prune(ctx context.Context, retention time.Duration) error {
	const prunedAtOnce = 5000
	err := postgres.Prune(ctx, t.pool, retention, prunedAtOnce, `
		DELETE FROM audit WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM audit WHERE at < now() - $1::interval ORDER BY at LIMIT $2))`)
	if err != nil {
		return fmt.Errorf("pruning the audit trail: %w", err)
	}
	return nil
}
