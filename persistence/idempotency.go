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
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/seal"
)

// result is the hosts that a request gave, as they were then. It is a stored format.
type result struct {
	Hosts         []resultHost              `json:"hosts"`
	InstanceSpecs []*lifecycle.InstanceSpec `json:"orders"`
}

type resultHost struct {
	Name     string             `json:"name"`
	Spec     *spec.Host         `json:"spec"`
	Status   json.RawMessage    `json:"status"`
	Progress lifecycle.Instance `json:"progress"`

	ID           string    `json:"id,omitzero"`
	Tenant       string    `json:"tenant,omitzero"`
	InstanceName string    `json:"instanceName,omitzero"`
	CreatedAt    time.Time `json:"createdAt,omitzero"`
	// InstanceSpec is an index into the result's InstanceSpecs, which a batch shares.
	InstanceSpec int `json:"order"`
}

func (s *Store) sealResult(
	record *actors.IdempotencyRecord, hosts []*lifecycle.Host, format lifecycle.Format,
) ([]byte, error) {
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
		status, err := lifecycle.EncodeStatus(&host.Status, format)
		if err != nil {
			return nil, fmt.Errorf("encoding a result: %w", err)
		}
		r.Hosts = append(r.Hosts, resultHost{
			host.Name, host.Spec, status, *instance, instance.ID, instance.Tenant, instance.Name, instance.CreatedAt, index,
		})
	}
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding a result: %w", err)
	}
	return s.sealer.Seal(seal.ResultOf(record.Scope, record.Key), plain), nil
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
		err = s.sealer.OpenJSON(seal.ResultOf(scope, key), sealed, &r)
	}
	if err != nil {
		return Replay{}, false, fmt.Errorf("reading an idempotency key: %w", err)
	}
	for _, stored := range r.Hosts {
		status, err := lifecycle.DecodeStatus(stored.Status)
		if err != nil {
			return Replay{}, false, fmt.Errorf("the answer for this idempotency key cannot be read: %w", err)
		}
		instance := stored.Progress
		instance.ID, instance.Tenant, instance.Name = stored.ID, stored.Tenant, stored.InstanceName
		instance.CreatedAt, instance.Spec = stored.CreatedAt, r.InstanceSpecs[stored.InstanceSpec]
		replay.Hosts = append(replay.Hosts, lifecycle.Host{
			Name: stored.Name, Spec: stored.Spec, Status: status, Instance: instance,
		})
	}
	return replay, true, nil
}

// ReplayAnswer looks up an idempotency key, and gives its fingerprint, or nil if it is unused. What
// its request was answered goes into answer, if it is of that type.
func (s *Store) ReplayAnswer(ctx context.Context, scope, key string, answer any) (fingerprint []byte, err error) {
	var sealed []byte
	err = s.pool.QueryRow(ctx, `SELECT fingerprint, sealed_result FROM receipts WHERE scope = $1 AND key = $2`, scope,
		key).Scan(&fingerprint, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		err = s.sealer.OpenJSON(seal.ResultOf(scope, key), sealed, &idempotency.Answer{Value: answer})
	}
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherType {
		return nil, fmt.Errorf("reading an idempotency key: %w", err)
	}
	return fingerprint, nil
}

// PruneIdempotencyRecords forgets the idempotency keys that are older than the retention.
func (s *Store) PruneIdempotencyRecords(ctx context.Context, retention time.Duration) error {
	// Short transactions hold up no request.
	const prunedAtOnce = 5000
	for {
		deleted, err := s.pool.Exec(ctx, `
			DELETE FROM receipts WHERE (scope, key) IN (
				SELECT scope, key FROM receipts WHERE created_at < now() - $1::interval ORDER BY created_at LIMIT $2)`, retention,
			prunedAtOnce)
		if err != nil {
			return fmt.Errorf("pruning idempotency keys: %w", err)
		}
		if deleted.RowsAffected() < prunedAtOnce {
			return nil
		}
	}
}
