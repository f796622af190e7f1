package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
)

// storedAnswer is the result of a request that does not answer with hosts. It is a stored format.
type storedAnswer struct {
	Answer any `json:"answer"`
}

// reserveAnswered is reserve, with an idempotency record that keeps what answer gives in place of the hosts.
func (s *Store) reserveAnswered(
	ctx context.Context, caller Caller, answer func() any, decide func(*reservation) error,
) ([]*lifecycle.Host, error) {
	record := caller.Idempotency
	if record == nil || answer == nil {
		return s.reserve(ctx, caller, decide)
	}
	caller.Idempotency = nil
	return s.reserve(ctx, caller, func(r *reservation) error {
		r.caller.Idempotency = record
		if err := r.claimIdempotencyRecord(ctx); err != nil {
			return err
		}
		if err := decide(r); err != nil {
			return err
		}
		plain, err := json.Marshal(storedAnswer{answer()})
		if err != nil {
			return fmt.Errorf("encoding an answer: %w", err)
		}
		batch := &pgx.Batch{}
		queueIdempotencyRecord(batch, record, s.sealer.seal(resultOf(record.Scope, record.Key), plain))
		return r.SendBatch(ctx, batch).Close()
	})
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
		err = s.openJSON(resultOf(scope, key), sealed, &storedAnswer{answer})
	}
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherType {
		return nil, fmt.Errorf("reading an idempotency key: %w", err)
	}
	return fingerprint, nil
}
