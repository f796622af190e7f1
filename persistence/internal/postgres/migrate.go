package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"golang.org/x/time/rate"

	"example.com/reeve/migrations"
)

// MigrationLock is the advisory lock under which nodes that start together migrate once.
const MigrationLock = 0x7265657665

// NewMigrator gives goose some migrations to run on a database.
func NewMigrator(db *sql.DB, files fs.FS) (*goose.Provider, error) {
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, fmt.Errorf("reading the migrations: %w", err)
	}
	return provider, nil
}

// Migrate brings the schema up to date, and refuses one that a later release has made.
func Migrate(ctx context.Context, config *pgx.ConnConfig, log *slog.Logger) error {
	lock, err := pgx.ConnectConfig(ctx, Session(config, NoTimeouts))
	if err != nil {
		return fmt.Errorf("cannot reach the database; check database_url: %w", err)
	}
	defer func() { _ = lock.Close(context.WithoutCancel(ctx)) }()
	if err := checkWritable(ctx, lock); err != nil {
		return err
	}
	if _, err := lock.Exec(ctx, `SELECT pg_advisory_lock($1)`, MigrationLock); err != nil {
		return fmt.Errorf("waiting for another node's migration: %w", err)
	}
	db := stdlib.OpenDB(*Session(config, NoTimeouts, `SET lock_timeout = '`+tableLockTimeout+`'`))
	defer func() { _ = db.Close() }()
	provider, err := NewMigrator(db, migrations.Files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database has schema version %d, and this Reeve knows only up to %d; "+
			"run the newer release that wrote it", stored, known)
	}
	return migrateWhenUnlocked(ctx, provider, log)
}

func checkWritable(ctx context.Context, conn *pgx.Conn) error {
	var writable bool
	if err := conn.QueryRow(ctx, `SELECT current_setting('transaction_read_only') = 'off'`).Scan(&writable); err != nil {
		return fmt.Errorf("asking whether the database takes writes: %w", err)
	}
	if !writable {
		return errors.New("the database takes no writes: it is a standby, or default_transaction_read_only is on; " +
			"have database_url lead to the primary, or turn that setting off")
	}
	return nil
}

// Every query of the running nodes queues up behind a migration that waits for a table. So a migration that meets a
// backup or a large import steps back, long before a lease could run out, and tries again later.
const (
	tableLockTimeout = "500ms"
	tableLockPause   = 2 * time.Second
)

func migrateWhenUnlocked(ctx context.Context, provider *goose.Provider, log *slog.Logger) error {
	logSometimes := rate.Sometimes{Interval: time.Minute}
	for {
		_, err := provider.Up(ctx)
		if err == nil {
			return nil
		}
		if ServerError(err).Code != lockNotAvailable {
			return fmt.Errorf("migrating the database: %w", err)
		}
		logSometimes.Do(func() { log.Warn("the migration waits for a backup, or another long transaction, to end") })
		select {
		case <-time.After(tableLockPause):
		case <-ctx.Done():
			return fmt.Errorf("migrating the database: %w", ctx.Err())
		}
	}
}
