package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// OtherPools stands for the pools that [Store.CountPools] does not name. No pool can have this name.
const OtherPools = "(other)"

// PoolCount is the hosts of one pool that have one availability.
type PoolCount struct {
	Pool         string
	Availability lifecycle.Availability
	Hosts        int
	// WithData counts those whose disks hold a tenant's data.
	WithData int
}

// CountPools counts every host. It names up to limit pools, the largest ones, and adds the rest up as [OtherPools].
func (s *Store) CountPools(ctx context.Context, limit int) ([]PoolCount, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH counts AS (
			SELECT pool, availability, count(*) AS hosts, count(*) FILTER (WHERE data_owner <> '') AS with_data
			FROM hosts WHERE `+postgres.ReadableHost+` GROUP BY 1, 2),
		largest AS (SELECT pool FROM counts GROUP BY 1 ORDER BY sum(hosts) DESC, pool LIMIT $1)
		SELECT coalesce(largest.pool, $2), availability, sum(hosts)::bigint, sum(with_data)::bigint
		FROM counts LEFT JOIN largest USING (pool) GROUP BY 1, 2`, limit, OtherPools)
	counts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[PoolCount])
	if err != nil {
		return nil, fmt.Errorf("counting the pools' hosts: %w", err)
	}
	return counts, nil
}
