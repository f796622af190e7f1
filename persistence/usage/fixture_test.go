package usage

import (
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// database has the schema, and rows that a test writes by itself.
type database struct {
	*Records
	t *testing.T
}

func newDatabase(t *testing.T) *database {
	t.Helper()
	t.Parallel()
	d := &database{t: t}
	config, err := postgres.ParseURL(pgtest.URL(t))
	d.must(err)
	d.must(postgres.Migrate(t.Context(), config.ConnConfig, slog.New(slog.DiscardHandler)))
	config.ConnConfig = postgres.Session(config.ConnConfig)
	config.MaxConns = 1
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	d.must(err)
	t.Cleanup(pool.Close)
	d.Records = New(&postgres.Pools{postgres.Node: pool})
	return d
}

func (d *database) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *database) exec(sql string, args ...any) {
	d.t.Helper()
	_, err := d.pool.Exec(d.t.Context(), sql, args...)
	d.must(err)
}

func (d *database) now() Cursor {
	d.t.Helper()
	cursor, err := d.Begin(d.t.Context())
	d.must(err)
	return cursor
}

// all reads the rest of a list, and passes each cursor through its text.
func (d *database) all(filter Filter, cursor Cursor, pageSize int) (all []Record) {
	d.t.Helper()
	for {
		page, rest, err := d.List(d.t.Context(), filter, cursor, pageSize)
		d.must(err)
		if all = append(all, page...); rest == nil {
			return all
		}
		var ok bool
		if cursor, ok = ParseCursor(rest.String()); !ok || len(page) != pageSize {
			d.t.Fatalf("a page of %d records ends with the cursor %s", len(page), rest)
		}
	}
}
