package backup

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
)

// schemaStep is one migration. A restore runs the steps inside its one transaction, which goose cannot do,
// so that a failure at any point leaves the database empty.
type schemaStep struct {
	version int64
	sql     string
}

func readSchemaSteps(files fs.FS) ([]schemaStep, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	steps := make([]schemaStep, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		steps[i].sql, _, _ = strings.Cut(string(text), "-- +goose Down")
		if steps[i].version, err = goose.NumericComponent(name); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

func runSchemaSteps(ctx context.Context, tx pgx.Tx, steps []schemaStep) error {
	for _, step := range steps {
		if _, err := tx.Exec(ctx, step.sql); err != nil {
			return fmt.Errorf("migration %d: %w", step.version, err)
		}
	}
	return nil
}

// recordSchemaSteps makes goose's version table, as goose would have after running the steps.
func recordSchemaSteps(ctx context.Context, tx pgx.Tx, steps []schemaStep) error {
	versions, err := database.NewStore(database.DialectPostgres, goose.DefaultTablename)
	if err != nil {
		return err
	}
	// A start that failed before its first migration leaves this table in an otherwise empty database.
	if _, err := tx.Exec(ctx, `DROP TABLE IF EXISTS `+goose.DefaultTablename); err != nil {
		return err
	}
	if err := versions.CreateVersionTable(ctx, gooseWriter{tx: tx}); err != nil {
		return err
	}
	for _, step := range append([]schemaStep{{version: 0}}, steps...) {
		if err := versions.Insert(ctx, gooseWriter{tx: tx}, database.InsertRequest{Version: step.version}); err != nil {
			return err
		}
	}
	return nil
}

// gooseWriter lets goose write in a pgx transaction. It cannot read.
type gooseWriter struct {
	database.DBTxConn
	tx pgx.Tx
}

func (w gooseWriter) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	tag, err := w.tx.Exec(ctx, query, args...)
	return driver.RowsAffected(tag.RowsAffected()), err
}
