// Package usage reads the records of which tenant had which host, and for how long. Triggers on the table of instances
// write them.
package usage

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

// Records outlive their instances.
type Records struct{ pool *postgres.Pools }

// New makes a reader.
func New(pool *postgres.Pools) *Records { return &Records{pool: pool} }

// Record is the life of one instance. A time that had not come when its list began is nil.
type Record struct {
	InstanceID, Name, Tenant, Host, Pool string
	// TenantDeleted also holds when another tenant has the name now.
	TenantDeleted               bool
	StartedAt                   time.Time
	ReadyAt, DeletedAt, EndedAt *time.Time
	// Seconds is the part of its life that is within the filter's period.
	Seconds int64 `db:"-"`
}

// Filter picks the records of instances that existed at some moment of a period.
type Filter struct {
	// From is in the period, and To is not. A zero time leaves its end open.
	From, To time.Time
	// Tenant is empty for all.
	Tenant string
	// TenantEventsAfter, if set, leaves out the other tenants that have had the name.
	TenantEventsAfter *int64
}

// List reads records in the order of their start. It gives the cursor for the rest, or nil.
func (r *Records) List(ctx context.Context, filter Filter, cursor Cursor, limit int) ([]Record, *Cursor, error) {
	var records []Record
	for _, part := range filter.parts(cursor) {
		found, err := pgx.CollectRows(part.read(ctx, r.pool, limit+1-len(records)), pgx.RowToStructByPos[Record])
		if err != nil {
			return nil, nil, fmt.Errorf("reading usage records: %w", err)
		}
		if records = append(records, found...); len(records) > limit {
			break
		}
	}
	for i := range records {
		records[i].count(filter, cursor.AsOf)
	}
	if len(records) <= limit {
		return records, nil, nil
	}
	last := &records[limit-1]
	return records[:limit], &Cursor{AsOf: cursor.AsOf, startedAt: last.StartedAt, instanceID: last.InstanceID}, nil
}

// count makes the record what it was at a moment, and gives it its seconds.
func (r *Record) count(period Filter, asOf time.Time) {
	for _, moment := range []**time.Time{&r.ReadyAt, &r.DeletedAt, &r.EndedAt} {
		if *moment != nil && (*moment).After(asOf) {
			*moment = nil
		}
	}
	// Each end is cut to its whole second, and not their difference, so that periods add up wherever they meet.
	end := asOf.Unix()
	if r.EndedAt != nil {
		end = r.EndedAt.Unix()
	}
	if !period.To.IsZero() {
		end = min(end, period.To.Unix())
	}
	r.Seconds = end - max(r.StartedAt.Unix(), period.From.Unix())
}
