package keyrotation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// sealedTable is a table with secrets. Its columns that refer to payloads are found by their foreign keys.
type sealedTable struct {
	name string
	// key is the text columns that name a row.
	key     []string
	columns []sealedColumn
}

type sealedColumn struct {
	name    string
	purpose func(key []string) seal.Purpose
}

// sealedTables has every sealed column but payloads.sealed and site.key_check. A test holds it against the schema.
var sealedTables = []sealedTable{
	{"hosts", []string{"name"}, []sealedColumn{
		{"bmc_passwords", func(key []string) seal.Purpose { return seal.PasswordsOf(key[0]) }},
		{"boot_token", func(key []string) seal.Purpose { return seal.BootTokenOf(key[0]) }},
	}},
	{"instances", []string{"id"}, []sealedColumn{
		{"sealed_order", func(key []string) seal.Purpose { return seal.InstanceSpecOf(key[0]) }},
	}},
	{"receipts", []string{"scope", "key"}, []sealedColumn{
		{"sealed_result", func(key []string) seal.Purpose { return seal.ResultOf(key[0], key[1]) }},
		{"sealed_fingerprint", func(key []string) seal.Purpose { return seal.FingerprintOf(key[0], key[1]) }},
	}},
	{"site_keys", []string{"name"}, []sealedColumn{
		{"sealed", func(key []string) seal.Purpose { return seal.SiteKeyOf(key[0]) }},
	}},
	{"webhooks", []string{"name"}, []sealedColumn{
		{"sealed", func(key []string) seal.Purpose { return seal.WebhookOf(key[0]) }},
	}},
	catalogTable("images"),
	catalogTable("ssh_keys"),
}

func catalogTable(table string) sealedTable {
	return sealedTable{table, []string{"owner", "name"}, []sealedColumn{
		{"sealed", func(key []string) seal.Purpose { return seal.EntryOf(table, key[0], key[1]) }},
	}}
}

// sealedRow has its values in the order of its table's columns. Null is nil.
type sealedRow struct {
	CTID     ctid
	Key      []string
	Sealed   [][]byte
	Payloads []*string
}

// resealTable writes each row once, with its secrets under the new key and the new ids of its payloads.
func (r *rotation) resealTable(ctx context.Context, table sealedTable) error {
	references, err := payloadReferences(ctx, r.conn, table.name)
	if err != nil {
		return err
	}
	sealed := postgres.Column(table.columns, func(column sealedColumn) string { return column.name })
	selected := fmt.Sprintf(`ARRAY[%s], ARRAY[%s], ARRAY[%s]::text[]`,
		strings.Join(table.key, ", "), strings.Join(sealed, ", "), strings.Join(references, ", "))
	update := updateStatement(table.name, sealed, references)
	return inBatches(ctx, r.conn, table.name, selected, sealed, func(rows []sealedRow) error {
		arguments := []any{postgres.Column(rows, func(row sealedRow) ctid { return row.CTID })}
		for i, column := range table.columns {
			arguments = append(arguments, postgres.Column(rows, func(row sealedRow) []byte {
				return r.reseal(table.name, column, row.Key, row.Sealed[i])
			}))
		}
		for i := range references {
			arguments = append(arguments, postgres.Column(rows, func(row sealedRow) *string {
				return r.newPayloadID(row.Payloads[i])
			}))
		}
		_, err := r.conn.Exec(ctx, update, arguments...)
		return err
	})
}

// reseal gives a damaged value back as it is, since it opened no more before.
func (r *rotation) reseal(table string, column sealedColumn, key []string, sealed []byte) []byte {
	if sealed == nil {
		return nil
	}
	purpose := column.purpose(key)
	plain, err := r.old.Open(purpose, sealed)
	if err != nil {
		r.result.Damaged = append(r.result.Damaged, Damage{Table: table, Column: column.name, Row: key})
		return sealed
	}
	r.result.Secrets++
	return r.new.Seal(purpose, plain)
}

// updateStatement takes an array of ctids, and then one of values for each column.
func updateStatement(table string, byteColumns, textColumns []string) string {
	columns := slices.Concat(byteColumns, textColumns)
	var assignments, arrays []string
	for i, column := range columns {
		kind := "text"
		if i < len(byteColumns) {
			kind = "bytea"
		}
		assignments = append(assignments, column+" = changed."+column)
		arrays = append(arrays, fmt.Sprintf("$%d::%s[]", i+2, kind))
	}
	return fmt.Sprintf(`
		UPDATE %s stored SET %s FROM unnest($1::tid[], %s) AS changed (old_ctid, %s)
		WHERE stored.ctid = changed.old_ctid AND stored.ctid = ANY($1)`,
		table, strings.Join(assignments, ", "), strings.Join(arrays, ", "), strings.Join(columns, ", "))
}

func payloadReferences(ctx context.Context, db postgres.Querier, table string) ([]string, error) {
	rows, _ := db.Query(ctx, `
		SELECT quote_ident(attname) FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
		WHERE conrelid = $1::text::regclass AND confrelid = 'payloads'::regclass ORDER BY attnum`, table)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
