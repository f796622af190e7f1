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
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/identity"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/seal"
)

// recordOverhead is about what a record takes in the database beside its key and result.
const recordOverhead = 200

// recordBytes is what a row of receipts counts for.
var recordBytes = fmt.Sprintf(`octet_length(sealed_result) + octet_length(key) + %d`, recordOverhead)

// checkRoomFor refuses a new key of a tenant whose records have reached their limit. The record may be nil.
func (s *Store) checkRoomFor(record *actors.IdempotencyRecord) error {
	if record == nil || !record.OfTenant || s.recordUse.addWithin(record.Scope, 0, s.tenantBytes) {
		return nil
	}
	return &spec.RequestError{Code: spec.CodeOverQuota, Field: "Idempotency-Key", Message: fmt.Sprintf(
		"the tenant's idempotency keys have reached their limit of %d MiB; make fewer changes, "+
			"try again within an hour, or ask an operator to raise tenant_storage_mib", s.tenantBytes>>20)}
}

// queueResult adds the statement that stores a key with a result that leaves out some payloads.
func queueResult(batch *pgx.Batch, record *actors.IdempotencyRecord, sealedResult []byte, payloads payloadIDs) {
	idempotency.Queue(batch, record, sealedResult,
		idempotency.Payloads{Script: string(payloads.script), Labels: string(payloads.labels)})
}

// storeAnswer stores a key with an answer that is not hosts, and counts it. The record may be nil.
func (s *Store) storeAnswer(ctx context.Context, tx pgx.Tx, record *actors.IdempotencyRecord, answer any) error {
	bytes, err := idempotency.StoreAnswer(ctx, tx, s.sealer, record, answer)
	if bytes > 0 {
		s.recordUse.addWithin(record.Scope, int64(bytes+len(record.Key)+recordOverhead), 0)
	}
	return err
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

// TrimIdempotencyRecords forgets the oldest keys of each tenant that is near its limit, so that one which is merely
// busy is never refused. It keeps every key for at least an hour.
func (s *Store) TrimIdempotencyRecords(ctx context.Context) error {
	kept := s.tenantBytes / 4 * 3
	for _, scope := range s.recordUse.ownersAbove(kept) {
		if s.tenantBytes == 0 || !identity.IsTenantLabel(scope) {
			continue
		}
		_, err := s.pool.Exec(ctx, `
			DELETE FROM receipts WHERE scope = $1 AND created_at < now() - interval '1 hour' AND created_at <= (
				SELECT max(created_at) FROM (
					SELECT created_at, sum(`+recordBytes+`) OVER (ORDER BY created_at DESC) AS with_newer
					FROM receipts WHERE scope = $1) sums
				WHERE with_newer > $2)`, scope, kept)
		if err != nil {
			return fmt.Errorf("trimming idempotency keys: %w", err)
		}
	}
	return nil
}
