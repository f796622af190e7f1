package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// LeftData gives what removed hosts have left under some keys. One that ends in a space stands for all that begin so.
func (s *Store) LeftData(ctx context.Context, keys []string) ([]lifecycle.LeftData, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT DISTINCT found.* FROM unnest($1::text[]) AS wanted,
		LATERAL (SELECT key, owner FROM left_data WHERE `+keyMatchesWanted+` OFFSET 0) found
		ORDER BY key, owner`, keys)
	left, err := pgx.CollectRows(rows, pgx.RowToStructByPos[lifecycle.LeftData])
	if err != nil {
		return nil, fmt.Errorf("looking for data on removed hosts: %w", err)
	}
	return left, nil
}

// checkLeftData covers the moment between a host's gain of MACs and the reading that finds what was left under them.
func (r *reservation) checkLeftData(ctx context.Context, hosts []actors.Record, tenant string) error {
	var keys []string
	for i := range hosts {
		keys = append(keys, hosts[i].Host.UncheckedLeftDataKeys()...)
	}
	if keys == nil {
		return nil
	}
	var others bool
	err := r.QueryRow(ctx, `SELECT EXISTS (SELECT FROM left_data WHERE key = ANY($1) AND owner <> $2)`, keys, tenant).
		Scan(&others)
	switch {
	case err != nil:
		return fmt.Errorf("looking for data on removed hosts: %w", err)
	case others:
		return &spec.RequestError{
			Code: spec.CodeNoFreeHost, Message: "no free host: one that matches holds another tenant's data; ask again",
		}
	}
	return nil
}

func queueLeftData(batch *pgx.Batch, outcome *lifecycle.Outcome) {
	for _, data := range outcome.InheritedData {
		batch.Queue(`DELETE FROM left_data WHERE key = $1 AND owner = $2`, data.Key, data.Owner)
	}
	for _, data := range outcome.LeftData {
		batch.Queue(`INSERT INTO left_data (key, owner) VALUES ($1, $2) ON CONFLICT DO NOTHING`, data.Key, data.Owner)
	}
}
