package usage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

const selectRecords = `
	SELECT instance_id, name, tenant, host, pool,
	       (SELECT events_after FROM tenants t WHERE t.name = u.tenant) IS DISTINCT FROM tenant_events_after,
	       started_at, ready_at, deleted_at, ended_at
	FROM usage_records u`

// part is one query for some of a list's records.
type part struct {
	postgres.Conditions
	order string
}

func (p *part) read(ctx context.Context, db postgres.Querier, limit int) pgx.Rows {
	return p.Query(ctx, db, selectRecords, p.order, limit)
}

// parts gives the queries for what follows the cursor, in the list's order: the records that were running as the period
// began, of which there is at most one for each host, and then those that start within it. Each has its own index, so
// neither reads the records of other periods.
func (f Filter) parts(cursor Cursor) []*part {
	to := cursor.AsOf.Add(time.Microsecond)
	if !f.To.IsZero() && f.To.Before(to) {
		to = f.To
	}
	if !f.From.Before(to) {
		return nil
	}
	var parts []*part
	if cursor.startedAt.Before(f.From) {
		// No index has this spelling of the order. The planner would otherwise walk one from the first record ever.
		const key = `started_at AT TIME ZONE 'UTC', instance_id`
		running := f.partOfTenant(key)
		running.Add(`started_at < ? AND tstzrange(started_at, ended_at, '()') @> ?::timestamptz`, f.From, f.From)
		running.Add(`(`+key+`) > (?::timestamptz AT TIME ZONE 'UTC', ?)`, cursor.startedAt, cursor.instanceID)
		parts = append(parts, running)
		cursor.startedAt, cursor.instanceID = f.From, ""
	}
	starting := f.partOfTenant(`started_at, instance_id`)
	starting.Add(`(started_at, instance_id) > (?, ?) AND started_at < ?`, cursor.startedAt, cursor.instanceID, to)
	return append(parts, starting)
}

func (f Filter) partOfTenant(order string) *part {
	p := &part{order: order}
	p.Equal("tenant", f.Tenant)
	if f.TenantEventsAfter != nil {
		p.Add("tenant_events_after = ?", *f.TenantEventsAfter)
	}
	return p
}
