package persistence

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/identity"
	"example.com/reeve/persistence/internal/postgres"
)

// CapacityFilter picks free hosts. An empty field picks all.
type CapacityFilter struct {
	// Tenant is empty for the operators' view: that of the default tenant, if it had every pool and no quota.
	Tenant   string
	Pool     string
	Requires spec.Requirements
}

// Capacity is a page of what could be rented now.
type Capacity struct {
	Free []FreeHosts
	// Next is the key to go on from, if there are more.
	Next string
	// QuotaLeft is nil for no limit.
	QuotaLeft *int
	// Paused says why there is nothing.
	Paused bool
}

// FreeHosts are those of one pool and kind.
type FreeHosts struct {
	Pool, KindID string
	Kind         spec.Kind
	Count        int
}

// Capacity counts the hosts that an allocation could take, by pool and kind.
func (s *Store) Capacity(ctx context.Context, filter CapacityFilter, page Page) (Capacity, error) {
	tenant := admission{tenant: cmp.Or(filter.Tenant, identity.DefaultTenant)}
	if err := tenant.read(ctx, s.pool); err != nil {
		return Capacity{}, err
	}
	if !tenant.known {
		return Capacity{}, tenant.refusal()
	}
	capacity := Capacity{Paused: tenant.paused}
	var pools, kindIDs []string
	if filter.Tenant != "" {
		if pools = tenant.pools; tenant.quota != nil {
			capacity.QuotaLeft = new(max(0, *tenant.quota-*tenant.used))
		}
	}
	if capacity.Paused {
		return capacity, nil
	}
	if len(filter.Requires) > 0 {
		kinds, err := readKinds(ctx, s.pool)
		if err != nil {
			return Capacity{}, err
		}
		kindIDs = kinds.where(filter.Requires.MetBy)
	}
	afterPool, afterKind, _ := strings.Cut(page.After, "/")
	rows, _ := s.pool.Query(ctx, `
		SELECT pool, kind, coalesce((SELECT summary FROM hardware_kinds WHERE id = kind), '{}'), count(*) FROM hosts
		WHERE availability = 'free' AND data_owner IN ($1, '') AND `+postgres.ReadableHost+` AND $2 IN ('', pool)
			AND ($3::text[] IS NULL OR pool = ANY($3)) AND ($4::text[] IS NULL OR kind = ANY($4)) AND (pool, kind) > ($5, $6)
		GROUP BY pool, kind ORDER BY pool, kind LIMIT $7`, pgx.QueryExecModeCacheDescribe,
		tenant.tenant, filter.Pool, pools, kindIDs, afterPool, afterKind, page.Limit+1)
	free, err := pgx.CollectRows(rows, pgx.RowToStructByPos[FreeHosts])
	if err != nil {
		return Capacity{}, fmt.Errorf("counting free hosts: %w", err)
	}
	capacity.Free, capacity.Next = postgres.Cut(free, page, func(f FreeHosts) string { return f.Pool + "/" + f.KindID })
	return capacity, nil
}
