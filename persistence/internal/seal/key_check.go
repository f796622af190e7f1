package seal

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

var errKeyChanging = errors.New("`reeve rotate-key` is changing the site's secret_key; " +
	"once it has ended, start this node with the new key")

// Fits says whether this is the key that sealed a site's key_check.
func (s Sealer) Fits(keyCheck []byte) bool {
	_, err := s.Open(KeyCheck, keyCheck)
	return err == nil
}

// Check makes this key the database's if it has none, and refuses any other.
func (s Sealer) Check(ctx context.Context, db postgres.Querier) error {
	var keyCheck []byte
	err := db.QueryRow(ctx, `UPDATE site SET key_check = coalesce(key_check, $1) RETURNING key_check`,
		s.Seal(KeyCheck, nil)).Scan(&keyCheck)
	if err != nil {
		return fmt.Errorf("checking secret_key: %w", err)
	}
	if !s.Fits(keyCheck) {
		return ErrWrongKey
	}
	return nil
}

// HoldKey refuses a connection unless this is the database's key, which then cannot change while the connection lasts.
// So however long a node is frozen, nothing that it has sealed with a replaced key gets in.
func (s Sealer) HoldKey(ctx context.Context, conn *pgx.Conn) error {
	var held bool
	var keyCheck []byte
	// Two statements, so that the second sees a change that was committed just before the lock was had.
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_try_advisory_lock_shared($1)`, postgres.KeyLock).
		QueryRow(func(row pgx.Row) error { return row.Scan(&held) })
	batch.Queue(`SELECT key_check FROM site`).QueryRow(func(row pgx.Row) error { return row.Scan(&keyCheck) })
	switch err := conn.SendBatch(ctx, batch).Close(); {
	case err != nil:
		return err
	case !held:
		return errKeyChanging
	case keyCheck != nil && !s.Fits(keyCheck):
		return ErrWrongKey
	}
	return nil
}
