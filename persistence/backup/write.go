package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"example.com/reeve/persistence/internal/postgres"
)

var errNoSite = errors.New(
	"no Reeve has used this database, so there is nothing to back up: check data_dir and database_url")

// Write writes the database as it is at one moment, while nodes go on using it. It changes nothing and
// migrates nothing. Secrets stay encrypted, and the secret key is not in it.
func Write(ctx context.Context, url, release string, w io.Writer) (Info, error) {
	session, err := connect(ctx, url)
	if err != nil {
		return Info{}, err
	}
	defer session.close()
	conn := session.pgx()
	manifest, err := beginSnapshot(ctx, conn)
	if err != nil {
		return Info{}, err
	}
	manifest.Release = release
	err = writeBackup(w, manifest, func(table table, w io.Writer) error {
		_, err := conn.PgConn().CopyTo(ctx, w, `COPY `+table.copyTarget()+` TO STDOUT`)
		return err
	})
	if err != nil {
		return Info{}, fmt.Errorf("writing the backup: %w", err)
	}
	return manifest.Info, nil
}

// beginSnapshot leaves the connection in a transaction that sees what the manifest describes.
func beginSnapshot(ctx context.Context, conn *pgx.Conn) (*manifest, error) {
	// Migrations are kept out by their own lock until the tables' locks do it, so that nodes can start meanwhile.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1)`, postgres.MigrationLock); err != nil {
		return nil, fmt.Errorf("waiting for a migration: %w", err)
	}
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, err
	}
	var m manifest
	if m.Tables, err = catalogTables(ctx, tx); err != nil {
		return nil, fmt.Errorf("listing the tables: %w", err)
	}
	if !slices.ContainsFunc(m.Tables, func(t table) bool { return t.Name == "shards" }) {
		return nil, errNoSite
	}
	if _, err := tx.Exec(ctx, `LOCK `+tableList(m.Tables)+` IN ACCESS SHARE MODE`); err != nil {
		return nil, fmt.Errorf("opening the tables: %w", err)
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_unlock_shared($1)`, postgres.MigrationLock); err != nil {
		return nil, err
	}
	err = tx.QueryRow(ctx, `
		SELECT date_trunc('second', now()), key_check, (SELECT max(version_id) FROM `+goose.DefaultTablename+`),
		       (SELECT count(*) FROM hosts), (SELECT count(*) FROM instances) FROM site`).
		Scan(&m.CreatedAt, &m.KeyCheck, &m.Schema, &m.Hosts, &m.Instances)
	if err != nil {
		return nil, fmt.Errorf("reading the site: %w", err)
	}
	if m.KeyCheck == nil {
		return nil, errNoSite
	}
	m.CreatedAt = m.CreatedAt.UTC()
	if m.Sequences, err = catalogSequences(ctx, tx); err != nil {
		return nil, fmt.Errorf("reading the sequences: %w", err)
	}
	return &m, nil
}
