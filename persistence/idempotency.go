package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// queueResult adds the statement that stores a key with a result that leaves out some payloads.
func queueResult(batch *pgx.Batch, record *actors.IdempotencyRecord, sealedResult []byte, payloads payloadIDs) {
	idempotency.Queue(batch, record, sealedResult,
		idempotency.Payloads{Script: string(payloads.script), Labels: string(payloads.labels)})
}

// Replay is what an idempotency key was first used for, and what came of it.
type Replay struct {
	// Fingerprint is empty, not nil, if secret_key has been changed since. See [Store.EarlierFingerprint].
	Fingerprint []byte
	// Hosts are without what no answer shows, such as passwords, boot tokens and user data.
	Hosts []lifecycle.Host
}

// Replay looks up an idempotency key, and says whether it has been used.
func (s *Store) Replay(ctx context.Context, scope, key string) (Replay, bool, error) {
	var replay Replay
	var sealed []byte
	var payloads payloadIDs
	err := s.pool.QueryRow(ctx, `
		SELECT fingerprint, sealed_result, coalesce(script_payload, ''), coalesce(labels_payload, '')
		FROM receipts WHERE scope = $1 AND key = $2`, scope, key).
		Scan(&replay.Fingerprint, &sealed, &payloads.script, &payloads.labels)
	if errors.Is(err, pgx.ErrNoRows) {
		return Replay{}, false, nil
	}
	var r result
	if err == nil {
		err = s.openResult(scope, key, sealed, &r)
	}
	if err != nil {
		return Replay{}, false, fmt.Errorf("reading an idempotency key: %w", err)
	}
	incomplete := incompleteSpecs{}
	for _, stored := range r.InstanceSpecs {
		incomplete[stored] = payloads
	}
	damaged, err := s.complete(ctx, s.pool, incomplete)
	if err = errors.Join(append(slices.Collect(maps.Values(damaged)), err)...); err != nil {
		return Replay{}, false, fmt.Errorf("reading an idempotency key: %w", err)
	}
	replay.Hosts, err = r.hosts()
	return replay, err == nil, err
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
		err = s.openResult(scope, key, sealed, &idempotency.Answer{Value: answer})
	}
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherType {
		return nil, fmt.Errorf("reading an idempotency key: %w", err)
	}
	return fingerprint, nil
}

// EarlierFingerprint is that of a request from before a change of secret_key.
type EarlierFingerprint = idempotency.EarlierFingerprint

// EarlierFingerprint looks up an idempotency key whose replay had an empty fingerprint. It gives nil for any other.
func (s *Store) EarlierFingerprint(ctx context.Context, scope, key string) (*EarlierFingerprint, error) {
	var sealed []byte
	err := s.pool.QueryRow(ctx, `
		SELECT sealed_fingerprint FROM receipts WHERE scope = $1 AND key = $2 AND sealed_fingerprint IS NOT NULL`,
		scope, key).Scan(&sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	var earlier EarlierFingerprint
	if err == nil {
		err = s.sealer.OpenJSON(seal.FingerprintOf(scope, key), sealed, &earlier)
	}
	if err != nil {
		return nil, fmt.Errorf("reading an idempotency key: %w", err)
	}
	return &earlier, nil
}

// PruneIdempotencyRecords forgets the idempotency keys that are older than the retention.
func (s *Store) PruneIdempotencyRecords(ctx context.Context, retention time.Duration) error {
	const prunedAtOnce = 5000
	err := postgres.Prune(ctx, s.pool, retention, prunedAtOnce, `
		DELETE FROM receipts WHERE (scope, key) IN (
			SELECT scope, key FROM receipts WHERE created_at < now() - $1::interval ORDER BY created_at LIMIT $2)`)
	if err != nil {
		return fmt.Errorf("pruning idempotency keys: %w", err)
	}
	return nil
}

// TrimIdempotencyRecords forgets the oldest keys of each tenant that is near its storage limit.
func (s *Store) TrimIdempotencyRecords(ctx context.Context) error {
	return s.storage.TrimRecords(ctx, s.pool)
}
