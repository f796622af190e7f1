package idempotency

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Claim gives [actors.ErrRepeated] if a key has been used. It makes a concurrent retry wait for the
// first request, which would otherwise be refused the very host or name that the first is taking.
// The record may be nil.
func Claim(ctx context.Context, tx pgx.Tx, record *actors.IdempotencyRecord) error {
	if record == nil {
		return nil
	}
	var used bool
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`, record.Scope, record.Key)
	batch.Queue(`SELECT EXISTS (SELECT FROM receipts WHERE scope = $1 AND key = $2)`, record.Scope, record.Key).
		QueryRow(func(row pgx.Row) error { return row.Scan(&used) })
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("checking an idempotency key: %w", err)
	}
	if used {
		return actors.ErrRepeated
	}
	return nil
}

// Payloads are the ids of the texts that a result leaves out. An id is empty if that text is not left out.
type Payloads struct{ Script, Labels string }

// Queue adds the statement that stores a key with its sealed result.
func Queue(batch *pgx.Batch, record *actors.IdempotencyRecord, sealedResult []byte, leftOut Payloads) {
	batch.Queue(`
		INSERT INTO receipts (scope, key, fingerprint, sealed_result, script_payload, labels_payload, format)
		VALUES ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), $7)`,
		record.Scope, record.Key, record.Fingerprint, sealedResult, leftOut.Script, leftOut.Labels, lifecycle.FormatCurrent)
}

// EarlierFingerprint is what a change of secret_key makes of a fingerprint. The request is not stored, so only the key
// that was used then can tell its retry. That key is kept, sealed, for as long as the record. It is a stored format.
type EarlierFingerprint struct {
	SecretKey   []byte `json:"secretKey"`
	Fingerprint []byte `json:"fingerprint"`
}

// Answer is the result of a request that does not answer with hosts. It is a stored format.
type Answer struct {
	Value any `json:"answer"`
}

// StoreAnswer stores a key with any answer that has a JSON form, and gives its size. The record may be nil.
func StoreAnswer(
	ctx context.Context, tx pgx.Tx, sealer seal.Sealer, record *actors.IdempotencyRecord, answer any,
) (bytes int, err error) {
	if record == nil {
		return 0, nil
	}
	plain, err := json.Marshal(Answer{answer})
	if err != nil {
		return 0, fmt.Errorf("encoding an answer: %w", err)
	}
	batch := &pgx.Batch{}
	Queue(batch, record, sealer.Seal(seal.ResultOf(record.Scope, record.Key), plain), Payloads{})
	return len(plain), tx.SendBatch(ctx, batch).Close()
}

// Once runs one transaction, and stores the key in it with what answer then points to. The record may be nil.
func Once(
	ctx context.Context, pool *postgres.Pools, sealer seal.Sealer, record *actors.IdempotencyRecord, answer any,
	do func(pgx.Tx) error,
) error {
	return postgres.RetryRaces(func() error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if err := Claim(ctx, tx, record); err != nil {
				return err
			}
			if err := do(tx); err != nil {
				return err
			}
			_, err := StoreAnswer(ctx, tx, sealer, record, answer)
			return err
		})
	})
}

// Forget deletes the keys of one scope.
func Forget(ctx context.Context, tx pgx.Tx, scope string) error {
	_, err := tx.Exec(ctx, `DELETE FROM receipts WHERE scope = $1`, scope)
	return err
}
