package persistence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
)

// RecordUnknownMachines adds to the list of strangers, which keeps the most recent.
func (s *Store) RecordUnknownMachines(ctx context.Context, machines []actors.UnknownMachine) error {
	// In one order on every node, so that two cannot deadlock.
	slices.SortFunc(machines, func(a, b actors.UnknownMachine) int { return cmp.Compare(a.MAC, b.MAC) })
	batch := &pgx.Batch{}
	batch.Queue(`
		INSERT INTO unknown_machines AS u (mac, address, first_seen, last_seen, requests)
		SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[], $3::timestamptz[], $4::bigint[])
		ON CONFLICT (mac) DO UPDATE SET address = excluded.address, last_seen = excluded.last_seen,
			requests = u.requests + excluded.requests`,
		postgres.Column(machines, func(m actors.UnknownMachine) string { return string(m.MAC) }),
		postgres.Column(machines, func(m actors.UnknownMachine) string { return m.Address.String() }),
		postgres.Column(machines, func(m actors.UnknownMachine) time.Time { return m.LastSeen }),
		postgres.Column(machines, func(m actors.UnknownMachine) int64 { return m.Requests }))
	batch.Queue(`
		DELETE FROM unknown_machines WHERE mac IN (
			SELECT mac FROM unknown_machines WHERE mac IN (SELECT mac FROM unknown_machines ORDER BY last_seen DESC OFFSET $1)
			FOR UPDATE SKIP LOCKED)`, actors.MaxUnknownMachines)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("recording unknown machines: %w", err)
	}
	return nil
}
