package keyrotation

import (
	"fmt"
	"testing"

	"example.com/reeve/persistence/internal/seal"
)

// BenchmarkRotate has 100,000 hosts, each with a boot token, an instance with three payloads, and an idempotency key.
func BenchmarkRotate(b *testing.B) {
	const hosts = 100_000
	s := filledSite(b)
	copyRow := func(table sealedTable, which string, otherNames ...string) {
		var key []string
		var sealed [][]byte
		s.must(s.db.QueryRow(b.Context(), fmt.Sprintf(`SELECT ARRAY[%s, %s], ARRAY[%s, %s] FROM %s WHERE %s`,
			table.key[0], table.key[len(table.key)-1], table.columns[0].name, table.columns[len(table.columns)-1].name,
			table.name, which)).Scan(&key, &sealed))
		sealer, copies := seal.New(oldKey), make([]map[string]string, hosts)
		for n := range copies {
			name := fmt.Sprint("copy", n)
			copies[n] = map[string]string{}
			for _, column := range append(otherNames, table.key...) {
				copies[n][column] = name
			}
			for i, column := range table.columns {
				if sealed[i] != nil {
					plain, err := sealer.Open(column.purpose(key), sealed[i])
					s.must(err)
					copies[n][column.name] = fmt.Sprintf(`\x%x`, sealer.Seal(column.purpose([]string{name, name}), plain))
				}
			}
		}
		s.exec(fmt.Sprintf(`
			INSERT INTO %[1]s SELECT copy.* FROM (SELECT first FROM %[1]s first WHERE %[2]s) original,
				unnest($1::json[]) changes, json_populate_record(first, changes) copy`, table.name, which), copies)
	}
	copyRow(sealedTables[0], `name = 'h0'`)
	copyRow(sealedTables[1], `host = 'h0'`, "host", "name")
	copyRow(sealedTables[2], `key = 'answered'`)
	s.exec(`ANALYZE`)
	for from, to := oldKey, newKey; b.Loop(); from, to = to, from {
		if result := s.rotate(from, to); result.Secrets < 4*hosts || len(result.Damaged) > 0 {
			b.Fatalf("got %d secrets, and %d damaged", result.Secrets, len(result.Damaged))
		}
	}
}
