package api

import (
	"context"
	"net/http"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/usage"
)

func (s *service) addUsageRoute(rt *router) {
	handle(rt, route{
		id: "listUsage", method: http.MethodGet, path: "/usage",
		permission: auth.ReadUsage, heavy: always,
		summary: "List the instances that existed within a period, and for how long",
		description: "They are in the order of their start. A record outlives its instance, host and tenant. " +
			"Its seconds over adjoining periods add up to those of the whole. A tenant sees only its own.",
	}, s.listUsage)
}

type usageListing struct {
	Period
	Tenant string `query:"tenant" doc:"Only the records of tenants that have had this name."`
	Paging
}

func (in *usageListing) filter(c *call) (filter usage.Filter, err error) {
	if err := checkFilters("tenant", in.Tenant); err != nil {
		return filter, err
	}
	if filter.Tenant = c.TenantFilter(in.Tenant); c.Tenant {
		filter.TenantEventsAfter = &c.EventsAfter
	}
	filter.From, filter.To, err = in.parse()
	return filter, err
}

func (s *service) listUsage(ctx context.Context, c *call, in *usageListing) (wire.Usage, error) {
	filter, err := in.filter(c)
	if err != nil {
		return wire.Usage{}, err
	}
	var cursor usage.Cursor
	list, err := page(ctx, s, "usage", in.Paging,
		func(page persistence.Page, _ int64) (_ []wire.UsageRecord, next string, err error) {
			if cursor, err = s.usageCursor(ctx, page.After); err != nil {
				return nil, "", err
			}
			records, rest, err := s.store.Usage.List(ctx, filter, cursor, page.Limit)
			if rest != nil {
				next = rest.String()
			}
			return each(records, showUsageRecord), next, err
		})
	return wire.Usage{List: list, AsOf: cursor.AsOf.UTC()}, err
}

func (s *service) usageCursor(ctx context.Context, after string) (usage.Cursor, error) {
	if after == "" {
		return s.store.Usage.Begin(ctx)
	}
	cursor, ok := usage.ParseCursor(after)
	if !ok {
		return usage.Cursor{}, badCursor()
	}
	return cursor, nil
}

func showUsageRecord(r usage.Record) wire.UsageRecord {
	return wire.UsageRecord{
		InstanceID: r.InstanceID, Name: r.Name, Tenant: r.Tenant, TenantDeleted: r.TenantDeleted, Host: r.Host,
		Pool: r.Pool, StartedAt: r.StartedAt.UTC(), ReadyAt: inUTC(r.ReadyAt), DeletedAt: inUTC(r.DeletedAt),
		EndedAt: inUTC(r.EndedAt), Seconds: r.Seconds,
	}
}
