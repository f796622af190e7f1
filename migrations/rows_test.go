package migrations_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func unpack(t *testing.T, dump []byte) []byte {
	unpacked, err := gzip.NewReader(bytes.NewReader(dump))
	must(t, err)
	text, err := io.ReadAll(unpacked)
	must(t, err)
	return text
}

// rowsOf counts each table's rows in a dump, without the reader that is under test.
func rowsOf(t *testing.T, dump []byte) map[string]int {
	lines := strings.Split(string(unpack(t, dump)), "\n")
	var manifest struct{ Tables []struct{ Name string } }
	must(t, json.Unmarshal([]byte(lines[1]), &manifest))
	rows, rest := map[string]int{}, lines[2:]
	for _, table := range manifest.Tables {
		end := slices.Index(rest, `\.`)
		rows[table.Name], rest = end, rest[end+1:]
	}
	return rows
}

// checkRows finds a table that has lost rows in the restore or its migrations. One that does so on purpose must be
// passed over here.
func (s *site) checkRows(dumped map[string]int) {
	conn, err := pgx.Connect(s.t.Context(), s.url)
	must(s.t, err)
	defer conn.Close(s.t.Context())
	for table, want := range dumped {
		var got int
		must(s.t, conn.QueryRow(s.t.Context(), `SELECT count(*) FROM `+pgx.Identifier{table}.Sanitize()).Scan(&got))
		// A restore ends the old site's nodes.
		if got < want && table != "nodes" {
			s.t.Errorf("the table %s has %d of the dump's %d rows", table, got, want)
		}
	}
}
