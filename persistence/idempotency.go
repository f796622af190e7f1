package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// result is the hosts that a request gave, as they were then. It is a stored format.
type result struct {
	Hosts         []resultHost              `json:"hosts"`
	InstanceSpecs []*lifecycle.InstanceSpec `json:"orders"`
}

type resultHost struct {
	Name     string             `json:"name"`
	Spec     *spec.Host         `json:"spec"`
	Status   lifecycle.Status   `json:"status"`
	Progress lifecycle.Instance `json:"progress"`

	ID           string    `json:"id,omitzero"`
	Tenant       string    `json:"tenant,omitzero"`
	InstanceName string    `json:"instanceName,omitzero"`
	CreatedAt    time.Time `json:"createdAt,omitzero"`
	// InstanceSpec is an index into the result's InstanceSpecs, which a batch shares.
	InstanceSpec int `json:"order"`
}

func resultOf(scope, key string) purpose { return purpose("result of " + scope + " " + key) }

func (s *Store) sealResult(record *actors.IdempotencyRecord, hosts []*lifecycle.Host) ([]byte, error) {
	var r result
	for _, host := range hosts {
		instance := &host.Instance
		// The specs of one request differ at most in the completion that each host's default gave.
		index := slices.IndexFunc(r.InstanceSpecs, func(o *lifecycle.InstanceSpec) bool {
			return o == instance.Spec || o != nil && instance.Spec != nil && o.Completion == instance.Spec.Completion
		})
		if index < 0 {
			index, r.InstanceSpecs = len(r.InstanceSpecs), append(r.InstanceSpecs, instance.Spec)
		}
		r.Hosts = append(r.Hosts, resultHost{
			host.Name, host.Spec, host.Status, *instance, instance.ID, instance.Tenant, instance.Name, instance.CreatedAt, index,
		})
	}
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding a result: %w", err)
	}
	return s.sealer.seal(resultOf(record.Scope, record.Key), plain), nil
}

func queueIdempotencyRecord(batch *pgx.Batch, record *actors.IdempotencyRecord, sealedResult []byte) {
	batch.Queue(`INSERT INTO receipts (scope, key, fingerprint, sealed_result) VALUES ($1, $2, $3, $4)`,
		record.Scope, record.Key, record.Fingerprint, sealedResult)
}

// claimIdempotencyRecord makes a concurrent retry wait for the first request. Otherwise it would be refused
// the very host or name that the first is taking.
func (r *reservation) claimIdempotencyRecord(ctx context.Context) error {
	record := r.caller.Idempotency
	if record == nil {
		return nil
	}
	var used bool
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`, record.Scope, record.Key)
	batch.Queue(`SELECT EXISTS (SELECT FROM receipts WHERE scope = $1 AND key = $2)`, record.Scope, record.Key).
		QueryRow(func(row pgx.Row) error { return row.Scan(&used) })
	if err := r.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("checking an idempotency key: %w", err)
	}
	if used {
		return actors.ErrRepeated
	}
	return nil
}

// Replay is what an idempotency key was first used for, and what came of it.
type Replay struct {
	Fingerprint []byte
	// Hosts are without their passwords and boot tokens.
	Hosts []lifecycle.Host
}

// Replay looks up an idempotency key, and says whether it has been used.
func (s *Store) Replay(ctx context.Context, scope, key string) (Replay, bool, error) {
	var replay Replay
	var sealed []byte
	var r result
	err := s.pool.QueryRow(ctx, `SELECT fingerprint, sealed_result FROM receipts WHERE scope = $1 AND key = $2`, scope,
		key).Scan(&replay.Fingerprint, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return Replay{}, false, nil
	}
	if err == nil {
		err = s.openJSON(resultOf(scope, key), sealed, &r)
	}
	if err != nil {
		return Replay{}, false, fmt.Errorf("reading an idempotency key: %w", err)
	}
	for _, stored := range r.Hosts {
		instance := stored.Progress
		instance.ID, instance.Tenant, instance.Name = stored.ID, stored.Tenant, stored.InstanceName
		instance.CreatedAt, instance.Spec = stored.CreatedAt, r.InstanceSpecs[stored.InstanceSpec]
		replay.Hosts = append(replay.Hosts, lifecycle.Host{
			Name: stored.Name, Spec: stored.Spec, Status: stored.Status, Instance: instance,
		})
	}
	return replay, true, nil
}
