package backup

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/migrations"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// File is a backup that has been read through once, and is whole, of a known schema, and opened by the key.
type File struct {
	Info
	file       io.ReadSeeker
	sealer     seal.Sealer
	migrations fs.FS
}

// Restored is what a restore has put into the database.
type Restored struct {
	Hosts []lifecycle.Host
	// Warnings name what was in the backup and is not in use now.
	Warnings []string
}

// Open checks a backup without touching any database.
func Open(file io.ReadSeeker, secretKey string) (*File, error) {
	reader, err := newBackupReader(file)
	if err != nil {
		return nil, err
	}
	if err := reader.eachTable(func(table, io.Reader) error { return nil }); err != nil {
		return nil, err
	}
	b := &File{Info: reader.manifest.Info, file: file, sealer: seal.New(secretKey), migrations: migrations.Files}
	if newest := migrations.Newest(); b.Schema < 1 || b.Schema > newest {
		return nil, fmt.Errorf("the backup has schema version %d, and this Reeve knows only up to %d: "+
			"restore it with Reeve %q or later", b.Schema, newest, b.Release)
	}
	if !b.sealer.Fits(reader.manifest.KeyCheck) {
		return nil, &WrongKeyError{CreatedAt: b.CreatedAt, keyCheck: reader.manifest.KeyCheck}
	}
	return b, nil
}

// WrongKeyError refuses a backup that is whole, but was made under another secret key.
type WrongKeyError struct {
	CreatedAt time.Time
	keyCheck  []byte
}

func (e *WrongKeyError) Error() string {
	return "the backup needs the secret_key of the site that it was made from, and this is missing or another: " +
		"give that key (REEVE_SECRET_KEY), or copy the site's file secret-key into data_dir; " +
		"if `reeve rotate-key` has run since " + e.CreatedAt.Format(time.RFC3339) + ", give the key from before that"
}

// Fits says whether another key opens the backup.
func (e *WrongKeyError) Fits(secretKey string) bool { return seal.New(secretKey).Fits(e.keyCheck) }

// Restore fills an empty database, migrates it, and leaves the site paused and without nodes. It does all or nothing.
func (b *File) Restore(ctx context.Context, url string) (Restored, error) {
	session, err := connect(ctx, url)
	if err != nil {
		return Restored{}, err
	}
	defer session.close()
	db := sql.OpenDB(session)
	defer db.Close()
	migrator, err := postgres.NewMigrator(db, b.migrations)
	if err != nil {
		return Restored{}, err
	}
	tx, err := session.pgx().BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return Restored{}, err
	}
	var restored Restored
	if err := b.restore(ctx, tx, migrator, &restored); err != nil {
		return Restored{}, fmt.Errorf("nothing was restored: %w", err)
	}
	if err := tx.Commit(ctx); err != nil {
		return Restored{},
			fmt.Errorf("committing the restore: %w; run it again, and it is refused if this one did get through", err)
	}
	return restored, nil
}

func (b *File) restore(ctx context.Context, tx pgx.Tx, migrator *goose.Provider, restored *Restored) error {
	// A node that starts meanwhile waits here, and then finds the restored site.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, postgres.MigrationLock); err != nil {
		return err
	}
	if tables, err := catalogTables(ctx, tx); err != nil {
		return err
	} else if len(tables) > 0 {
		return fmt.Errorf("the database is not empty (it has the table %s): restore into a new data_dir or a new database, "+
			"before any `reeve serve` has used it", tableList(tables[:1]))
	}
	// A start that failed before its first migration leaves this table in an otherwise empty database.
	if _, err := tx.Exec(ctx, `DROP TABLE IF EXISTS `+goose.DefaultTablename); err != nil {
		return err
	}
	if _, err := migrator.UpTo(ctx, b.Schema); err != nil {
		return fmt.Errorf("making the backup's schema: %w", err)
	}
	if err := withoutConstraints(ctx, tx, func() error { return b.fill(ctx, tx, restored) }); err != nil {
		return err
	}
	if _, err := migrator.Up(ctx); err != nil {
		return fmt.Errorf("migrating the backup: %w", err)
	}
	_, err := tx.Exec(ctx, `
		UPDATE site SET paused = true, paused_by = 'restore', paused_at = now(), rewound_at = NULL,
			timeline = greatest(timeline + 1, (extract(epoch FROM now()) * 1000000)::bigint);
		UPDATE shards SET owner = NULL, epoch = epoch + 1, served_until = nodes.renewed_at
			FROM nodes WHERE owner = nodes.name;
		DELETE FROM nodes;
		ANALYZE hosts, instances, claims, events, usage_records`)
	if err != nil {
		return fmt.Errorf("pausing the site: %w", err)
	}
	// Without this, nothing in the trail would show that its later entries are gone.
	if err := audit.Write(ctx, tx, actors.Caller{By: "restore", Origin: &actors.Origin{Action: "restore"}}, audit.Edit{
		Subject: audit.Site, After: audit.Fields{"backupCreatedAt": audit.Plain(b.CreatedAt.UTC())},
	}); err != nil {
		return err
	}
	restored.Hosts, err = persistence.ReadAllHosts(ctx, tx, b.sealer, func(damage error) {
		restored.Warnings = append(restored.Warnings, damage.Error())
	})
	return err
}

// fill replaces the rows that the migrations made with the backup's.
func (b *File) fill(ctx context.Context, tx pgx.Tx, restored *Restored) error {
	if _, err := b.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	reader, err := newBackupReader(b.file)
	if err != nil {
		return err
	}
	unfilled, err := catalogTables(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `TRUNCATE `+tableList(unfilled)); err != nil {
		return err
	}
	err = reader.eachTable(func(stored table, rows io.Reader) error {
		i := slices.IndexFunc(unfilled, func(t table) bool { return t.Name == stored.Name })
		if i < 0 {
			restored.Warnings = append(restored.Warnings,
				fmt.Sprintf("the table %q is not Reeve's, and was left out", stored.Name))
			return nil
		}
		unfilled = slices.Delete(unfilled, i, i+1)
		if _, err := tx.Conn().PgConn().CopyFrom(ctx, rows, `COPY `+stored.copyTarget()+` FROM STDIN`); err != nil {
			return fmt.Errorf("table %s: %w", stored.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(unfilled) > 0 {
		return fmt.Errorf("the backup lacks %s of schema version %d", tableList(unfilled), b.Schema)
	}
	for name, last := range reader.manifest.Sequences {
		if _, err := tx.Exec(ctx, `SELECT setval(to_regclass(quote_ident($1)), $2)`, name, last); err != nil {
			return fmt.Errorf("sequence %q: %w", name, err)
		}
	}
	return nil
}
