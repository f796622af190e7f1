package persistence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// RecordUnknownMachines adds to the list, which keeps the most recent.
func (s *Store) RecordUnknownMachines(ctx context.Context, machines []actors.UnknownMachine) error {
	// In one order on every node, so that two cannot deadlock.
	slices.SortFunc(machines, func(a, b actors.UnknownMachine) int { return cmp.Compare(a.MAC, b.MAC) })
	batch := &pgx.Batch{}
	batch.Queue(`
		INSERT INTO unknown_machines AS u (mac, address, first_seen, last_seen, requests, uuid, serial)
		SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[], $3::timestamptz[], $4::bigint[],
			$5::text[], $6::text[])
		ON CONFLICT (mac) DO UPDATE SET address = excluded.address, last_seen = excluded.last_seen,
			requests = u.requests + excluded.requests, uuid = excluded.uuid, serial = excluded.serial`,
		postgres.Column(machines, func(m actors.UnknownMachine) string { return string(m.MAC) }),
		postgres.Column(machines, func(m actors.UnknownMachine) string { return m.Address.String() }),
		postgres.Column(machines, func(m actors.UnknownMachine) time.Time { return m.LastSeen }),
		postgres.Column(machines, func(m actors.UnknownMachine) int64 { return m.Requests }),
		postgres.Column(machines, func(m actors.UnknownMachine) string { return m.UUID }),
		postgres.Column(machines, func(m actors.UnknownMachine) string { return m.Serial }))
	batch.Queue(`
		DELETE FROM unknown_machines WHERE mac IN (
			SELECT mac FROM unknown_machines WHERE mac IN (SELECT mac FROM unknown_machines ORDER BY last_seen DESC OFFSET $1)
			FOR UPDATE SKIP LOCKED)`, actors.MaxUnknownMachines)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("recording unknown machines: %w", err)
	}
	return nil
}

// UnknownMachine is a MAC that asked what to boot and belongs to no host.
type UnknownMachine struct {
	MAC, Address        string
	FirstSeen, LastSeen time.Time
	Requests            int64
	UUID, Serial        string
	// Host is the only one whose system has this UUID or serial; nil if there is none.
	Host *KnownMachine `db:"-"`
}

// KnownMachine is a host that an unknown machine may be.
type KnownMachine struct {
	Name, UUID, Serial string
	MACs               []string
}

// UnknownMachines reads a page of them by MAC, without those that have been registered since.
func (s *Store) UnknownMachines(ctx context.Context, page Page) (machines []UnknownMachine, next string, err error) {
	machines, next, err = postgres.ListByKey(ctx, s.pool, `
		SELECT * FROM (SELECT mac, address, first_seen, last_seen, requests, uuid, serial FROM unknown_machines
		               WHERE NOT EXISTS (SELECT FROM claims WHERE key = 'mac ' || mac)) unregistered`,
		"mac", "", page, func(m UnknownMachine) string { return m.MAC })
	if err != nil || len(machines) == 0 {
		return machines, next, err
	}
	return machines, next, s.recognise(ctx, machines)
}

// recognise never goes by a value that is empty, or that two hosts have.
func (s *Store) recognise(ctx context.Context, machines []UnknownMachine) error {
	var uuids, serials []string
	for _, machine := range machines {
		uuids, serials = append(uuids, machine.UUID, spec.InOtherByteOrder(machine.UUID)), append(serials, machine.Serial)
	}
	rows, _ := s.pool.Query(ctx, `
		WITH alike AS (
			SELECT name, uuid, serial, count(*) OVER (PARTITION BY uuid) AS with_uuid,
			       count(*) OVER (PARTITION BY serial) AS with_serial
			FROM hosts WHERE uuid <> '' AND uuid IN (SELECT unnest($1::text[]))
			              OR serial <> '' AND serial IN (SELECT unnest($2::text[])))
		SELECT name, CASE WHEN with_uuid = 1 THEN alike.uuid ELSE '' END,
		       CASE WHEN with_serial = 1 THEN alike.serial ELSE '' END, spec->'macs'
		FROM alike JOIN hosts USING (name) WHERE with_uuid = 1 OR with_serial = 1`, uuids, serials)
	hosts, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[KnownMachine])
	if err != nil {
		return fmt.Errorf("recognising unknown machines: %w", err)
	}
	byUUID, bySerial := map[string]*KnownMachine{}, map[string]*KnownMachine{}
	for _, host := range hosts {
		byUUID[host.UUID], bySerial[host.Serial] = host, host
	}
	delete(byUUID, "")
	delete(bySerial, "")
	for i, machine := range machines {
		machines[i].Host = cmp.Or(byUUID[machine.UUID], byUUID[spec.InOtherByteOrder(machine.UUID)], bySerial[machine.Serial])
	}
	return nil
}
