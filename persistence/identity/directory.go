package identity

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Directory holds the tenants and the operators' tokens. Each change is committed with its audit entry.
type Directory struct {
	pool    *postgres.Pools
	sealer  seal.Sealer
	digests audit.Digests
}

// New makes a directory. The sealer encrypts the new tokens that are kept with idempotency keys.
func New(pool *postgres.Pools, sealer seal.Sealer, digests audit.Digests) *Directory {
	return &Directory{pool: pool, sealer: sealer, digests: digests}
}

// change runs one transaction.
func (d *Directory) change(ctx context.Context, do func(pgx.Tx) error) error {
	return postgres.RetryRaces(func() error { return pgx.BeginFunc(ctx, d.pool, do) })
}

// changeOnce is change for a request that may have an idempotency key.
func (d *Directory) changeOnce(
	ctx context.Context, record *actors.IdempotencyRecord, answer any, do func(pgx.Tx) error,
) error {
	return idempotency.Once(ctx, d.pool, d.sealer, record, answer, do)
}

// oneRow runs a statement about one named row, and gives the refusal when there is none.
func oneRow[T any](
	ctx context.Context, db postgres.Querier, none *spec.RequestError, sql, name string, args ...any,
) (T, error) {
	if spec.CheckName("name", name) != nil {
		return *new(T), none
	}
	rows, _ := db.Query(ctx, sql, append([]any{name}, args...)...)
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		return row, none
	}
	return row, err
}
