package keyrotation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"example.com/reeve/migrations"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

var (
	errNoSite = errors.New(
		"no Reeve has used this database, so it has no key to change: check data_dir and database_url")
	errNeitherKey = errors.New("neither secret_key nor the new key is the key that this database's secrets are " +
		"encrypted with: give the settings that `reeve serve` has")
)

// Options say which database is to have which key.
type Options struct {
	URL            string
	OldKey, NewKey string
	// Alone says that the caller runs the database for itself, so that a lease can only be that of a node that was killed.
	Alone bool
	// BeforeCommit, if set, is the last moment at which to store the new key. Its error undoes the rotation.
	BeforeCommit func() error
	Logger       *slog.Logger
}

// Result is what a rotation has done.
type Result struct {
	// AlreadyDone says that the database had the new key before, and was not touched.
	AlreadyDone bool `json:"alreadyDone"`
	// Secrets counts the values that were encrypted anew.
	Secrets int      `json:"secrets"`
	Damaged []Damage `json:"damaged"`
}

// Damage is a value that the old key did not open, and that was therefore left as it was.
type Damage struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	// Row is the values that name the row.
	Row []string `json:"row"`
}

// Rotate migrates the database, and puts all of it or none under the new key. It is refused while a node is running.
func Rotate(ctx context.Context, options Options) (Result, error) {
	config, err := postgres.ParseURL(options.URL)
	if err != nil {
		return Result{}, err
	}
	if err := postgres.CheckPooler(ctx, config.ConnConfig, 1); err != nil {
		return Result{}, err
	}
	conn, err := pgx.ConnectConfig(ctx, postgres.Session(config.ConnConfig, postgres.NoTimeouts))
	if err != nil {
		return Result{}, fmt.Errorf("cannot reach the database; check database_url: %w", err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	r := &rotation{Options: options, conn: conn, old: seal.New(options.OldKey), new: seal.New(options.NewKey),
		result: Result{Damaged: []Damage{}}}
	// These come before the migration too, so that a refusal leaves the site of an earlier release as it was.
	if err := r.checkSite(ctx); err != nil || r.result.AlreadyDone {
		return r.result, err
	}
	if err := postgres.Migrate(ctx, config.ConnConfig, options.Logger); err != nil {
		return Result{}, err
	}
	tx, err := conn.Begin(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := r.run(ctx, tx); err != nil {
		return Result{}, fmt.Errorf("the key was not changed: %w", err)
	}
	if err := tx.Commit(ctx); err != nil {
		return Result{}, fmt.Errorf("it is not known whether the key was changed: %w; "+
			"keep both keys, and run the same command again", err)
	}
	return r.result, nil
}

// rotation is one run of [Rotate].
type rotation struct {
	Options
	conn     *pgx.Conn
	old, new seal.Sealer
	// payloadIDs has the new id of each payload, by its old one.
	payloadIDs map[string]string
	result     Result
}

// checkSite finds out which key the database has. If that is the old one, no node may be running.
func (r *rotation) checkSite(ctx context.Context) error {
	var keyCheck []byte
	err := r.conn.QueryRow(ctx, `SELECT key_check FROM site`).Scan(&keyCheck)
	switch {
	case postgres.ServerError(err).Code == postgres.UndefinedTable, err == nil && keyCheck == nil:
		return errNoSite
	case err != nil:
		return fmt.Errorf("reading the site: %w", err)
	case r.new.Fits(keyCheck):
		r.result.AlreadyDone = true
		return nil
	case !r.old.Fits(keyCheck):
		return errNeitherKey
	}
	return r.refuseRunningNodes(ctx)
}

func (r *rotation) run(ctx context.Context, tx pgx.Tx) error {
	// Starting nodes, backups and other rotations wait here, as this does for the session of one that was killed.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, postgres.MigrationLock); err != nil {
		return err
	}
	if err := r.checkSite(ctx); err != nil || r.result.AlreadyDone {
		return err
	}
	if err := r.checkSchema(ctx); err != nil {
		return err
	}
	if err := r.shutNodesOut(ctx, tx); err != nil {
		return err
	}
	if err := r.resealAll(ctx); err != nil {
		return err
	}
	if err := r.record(ctx); err != nil || r.BeforeCommit == nil {
		return err
	}
	return r.BeforeCommit()
}

// checkSchema notices a later release that has migrated just now, and may have added secrets.
func (r *rotation) checkSchema(ctx context.Context) error {
	var version int64
	if err := r.conn.QueryRow(ctx, `SELECT max(version_id) FROM `+goose.DefaultTablename).Scan(&version); err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if version != migrations.Newest() {
		return errors.New("a newer release of Reeve has just migrated the database; run this with that release")
	}
	return nil
}

func (r *rotation) resealAll(ctx context.Context) error {
	if err := r.copyPayloads(ctx); err != nil {
		return fmt.Errorf("table payloads: %w", err)
	}
	for _, table := range sealedTables {
		if err := r.resealTable(ctx, table); err != nil {
			return fmt.Errorf("table %s: %w", table.name, err)
		}
	}
	if err := r.sealFingerprints(ctx); err != nil {
		return fmt.Errorf("table receipts: %w", err)
	}
	if err := r.deleteOldPayloads(ctx); err != nil {
		return fmt.Errorf("table payloads: %w", err)
	}
	return nil
}

// record makes the new key the site's.
func (r *rotation) record(ctx context.Context) error {
	message := "secret_key was changed"
	if damaged := len(r.result.Damaged); damaged > 0 {
		message += fmt.Sprintf("; damaged values that were left as they were: %d", damaged)
	}
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE site SET key_check = $1`, r.new.Seal(seal.KeyCheck, nil))
	eventlog.Append(batch, []eventlog.Entry{eventlog.SiteEntry(eventlog.KindKeyRotated, message)})
	if err := r.conn.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("recording the new key: %w", err)
	}
	return nil
}
