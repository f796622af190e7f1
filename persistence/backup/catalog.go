package backup

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

// catalogTables asks the catalog for the tables, so that no migration can add one that backups miss.
// The version table is left out: a restore makes its own.
func catalogTables(ctx context.Context, tx pgx.Tx) ([]table, error) {
	rows, _ := tx.Query(ctx, `
		SELECT relname, ARRAY(
			SELECT attname::text FROM pg_attribute
			WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE nspname = current_schema() AND relkind = 'r' AND relname <> $1
		  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
		ORDER BY relname`, goose.DefaultTablename)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[table])
}

// catalogSequences gives the last value of each sequence that has been used.
func catalogSequences(ctx context.Context, tx pgx.Tx) (map[string]int64, error) {
	var sequences map[string]int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(sequencename, last_value), '{}') FROM pg_sequences
		WHERE schemaname = current_schema() AND last_value IS NOT NULL AND NOT starts_with(sequencename, $1)`,
		goose.DefaultTablename).Scan(&sequences)
	return sequences, err
}

// copyTarget names the table and its columns for COPY.
func (t table) copyTarget() string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return pgx.Identifier{t.Name}.Sanitize() + " (" + strings.Join(columns, ", ") + ")"
}

func tableList(tables []table) string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = pgx.Identifier{table.Name}.Sanitize()
	}
	return strings.Join(names, ", ")
}
