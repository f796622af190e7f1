package keyrotation

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/reeve/persistence/internal/postgres"
)

// maxBatchBytes bounds the secrets that are in memory at once, but for a single row that has more.
const maxBatchBytes = 16 << 20

// ctid is where a row is in its table. It stays there while the table is locked, until it is updated.
type ctid = pgtype.TID

// inBatches hands over the rows that a table has now, each once, even if change updates them or adds others. A Row's
// fields are its ctid and then what is selected. The large columns are those that count towards a batch's size.
func inBatches[Row any](
	ctx context.Context, db postgres.Querier, table, selected string, large []string, change func([]Row) error,
) error {
	batches, err := planBatches(ctx, db, table, large)
	if err != nil {
		return err
	}
	for _, ctids := range batches {
		rows, _ := db.Query(ctx, `SELECT ctid, `+selected+` FROM `+table+` WHERE ctid = ANY($1)`, ctids)
		batch, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
		if err != nil {
			return err
		}
		if err := change(batch); err != nil {
			return err
		}
	}
	return nil
}

func planBatches(
	ctx context.Context, db postgres.Querier, table string, large []string,
) (batches [][]ctid, err error) {
	sizes := postgres.Column(large, func(column string) string { return `coalesce(octet_length(` + column + `), 0)` })
	var at ctid
	var bytes, batchBytes int
	rows, _ := db.Query(ctx, `SELECT ctid, `+strings.Join(sizes, " + ")+` FROM `+table)
	_, err = pgx.ForEachRow(rows, []any{&at, &bytes}, func() error {
		last := len(batches) - 1
		if last < 0 || len(batches[last]) == postgres.RowsPerStatement || batchBytes+bytes > maxBatchBytes {
			batches, last, batchBytes = append(batches, nil), last+1, 0
		}
		batches[last], batchBytes = append(batches[last], at), batchBytes+bytes
		return nil
	})
	return batches, err
}
