package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// hostGroup is the hosts of one pool and kind that are kept from an allocation by one obstacle, or are free.
type hostGroup struct {
	Pool, Kind string
	Obstacle   lifecycle.Availability
	// Count is for operators. It may be zero in a tenant's census.
	Count int
}

// census groups the hosts that have the name or the labels that are asked for. A tenant's has only its own pools.
func (s *search) census(ctx context.Context, db postgres.Querier) ([]hostGroup, error) {
	rows, _ := db.Query(ctx, s.censusQuery(), s.arguments())
	groups, err := pgx.CollectRows(rows, pgx.RowToStructByPos[hostGroup])
	if err != nil {
		return nil, fmt.Errorf("counting hosts: %w", err)
	}
	return groups, nil
}

func (s *search) censusQuery() string {
	switch {
	case s.ByOperator:
		return s.counting(s.selected())
	case s.Host != "":
		return s.counting(s.selected() + ` AND pool = ANY(@tenantPools)`)
	case len(s.Selector) > 0:
		return s.counting(s.selected() + ` AND pool = ANY(@pools)`)
	}
	// A tenant is told no counts, so one entry of hosts_by_kind stands for each group. Only the hosts that suit and are
	// free have to be read, since more than their availability may be in the way.
	const byKind = `shard >= 0 AND `
	first := func(condition string) string {
		return `(SELECT pool, kind, availability FROM hosts WHERE ` + byKind + condition + ` ORDER BY 1, 2, 3 LIMIT 1)`
	}
	return `
		WITH RECURSIVE found AS (
			SELECT first.* FROM unnest(@pools::text[]) own (pool), LATERAL ` + first(`pool = own.pool`) + ` first
			UNION ALL
			SELECT next.* FROM found, LATERAL (` +
		first(`pool = found.pool AND kind = found.kind AND availability > found.availability`) + ` UNION ALL ` +
		first(`pool = found.pool AND kind > found.kind`) + ` LIMIT 1) next)
		SELECT *, 0 FROM found
		UNION ALL
		SELECT free.* FROM found, LATERAL (` +
		s.counting(byKind+`pool = found.pool AND kind = found.kind AND availability = found.availability`) + `) free
		WHERE found.availability = 'free' AND (@kinds::text[] IS NULL OR found.kind = ANY(@kinds))`
}

func (s *search) counting(condition string) string {
	return `
		SELECT pool, kind,
		       CASE WHEN NOT ` + postgres.ReadableHost + ` THEN '` + string(newerRelease) + `'
		            WHEN ` + s.available() + ` AND data_owner NOT IN (@tenant, '') THEN '` + string(othersData) + `'
		            WHEN availability = 'free' AND ` + s.cannotReport() + ` THEN '` + string(unmanagedNetwork) + `'
		            ELSE availability END, count(*)
		FROM hosts WHERE ` + condition + ` GROUP BY 1, 2, 3`
}
