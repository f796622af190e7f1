package keyrotation

import (
	"slices"
	"strings"
	"testing"
)

// keyless are the binary columns that owe nothing to secret_key.
var keyless = []string{"operator_tokens.token_hash", "tenant_tokens.token_hash", "tenants.token_hash"}

func keyedColumns() []string {
	columns := []string{"payloads.sealed", "receipts.fingerprint", "site.key_check"}
	for _, table := range sealedTables {
		for _, column := range table.columns {
			columns = append(columns, table.name+"."+column.name)
		}
	}
	return columns
}

func TestTheRotationKnowsEveryColumnThatMayBeSealed(t *testing.T) {
	s := emptySite(t)
	s.open(oldKey).Close()
	inSchema := column[string](s, `
		SELECT table_name || '.' || column_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND (udt_name IN ('bytea', '_bytea') OR column_name LIKE '%sealed%')`)
	known := slices.Concat(keyedColumns(), keyless)
	for _, name := range inSchema {
		if !slices.Contains(known, name) {
			t.Errorf("add %s to sealedTables or, if it does not depend on secret_key, to keyless", name)
		}
	}
	for _, name := range known {
		if !slices.Contains(inSchema, name) {
			t.Errorf("the schema has no %s", name)
		}
	}
	for _, name := range column[string](s,
		`SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = 'payloads'::regclass`) {
		if !slices.ContainsFunc(sealedTables, func(table sealedTable) bool { return table.name == name }) {
			t.Errorf("add %s, which refers to payloads, to sealedTables", name)
		}
	}
}

// keyedValues gives, by column, all that the key has gone into.
func (s *site) keyedValues() map[string][]string {
	values := map[string][]string{}
	for _, name := range append(keyedColumns(), "payloads.id") {
		table, _, _ := strings.Cut(name, ".")
		values[name] = column[string](s, `SELECT `+name+`::text FROM `+table+` WHERE length(`+name+`) > 0 ORDER BY 1`)
	}
	return values
}
