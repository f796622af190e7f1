package usage

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

var storedRecords = flag.Int("records", 100_000, "how many records the test of the plans stores")

// explaining answers a query with its plan.
type explaining struct{ postgres.Querier }

func (e explaining) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return e.Querier.Query(ctx, `EXPLAIN (ANALYZE, FORMAT JSON) `+sql, args...)
}

type planNode struct {
	Relation string  `json:"Relation Name"`
	Rows     float64 `json:"Actual Rows"`
	Loops    float64 `json:"Actual Loops"`
	Removed  float64 `json:"Rows Removed by Filter"`
	Plans    []planNode
}

func (n planNode) recordsRead() (rows float64) {
	if n.Relation == "usage_records" {
		rows = (n.Rows + n.Removed) * n.Loops
	}
	for _, child := range n.Plans {
		rows += child.recordsRead()
	}
	return rows
}

type explained struct {
	Plan         planNode
	Milliseconds float64 `json:"Execution Time"`
}

func TestAPageReadsNoRecordsOfOtherPeriods(t *testing.T) {
	d := newDatabase(t)
	// An instance starts every ten minutes and lives for a day, but for 100 that never end. One tenant has most.
	const step, runningAtOnce, pageSize = 10 * time.Minute, 144 + 100, 500
	d.exec(`
		INSERT INTO usage_records
		SELECT md5(n::text), 'web', CASE WHEN n % 10 > 0 THEN 'large' ELSE 'small' || n % 1000 END, 0, 'h1', 'default',
		       start, start, NULL, CASE WHEN n % ($1 / 100) > 0 THEN start + interval '1 day' END
		FROM generate_series(1, $1) n, LATERAL (SELECT $2::timestamptz + n * $3::interval) AS s (start)`,
		*storedRecords, midnight, step)
	d.exec(`ANALYZE usage_records`)
	now := Cursor{AsOf: midnight.Add(time.Duration(*storedRecords) * step)}
	for _, from := range []time.Time{
		{}, midnight.AddDate(0, 1, 0), midnight.Add(now.AsOf.Sub(midnight) / 2), now.AsOf.AddDate(0, -1, 0),
	} {
		for _, tenant := range []string{"", "large", "small10"} {
			filter := Filter{From: from, Tenant: tenant}
			if !from.IsZero() {
				filter.To = from.AddDate(0, 1, 0)
			}
			var rows, milliseconds float64
			for _, part := range filter.parts(now) {
				plans, err := pgx.CollectOneRow(part.read(t.Context(), explaining{d.pool}, pageSize), pgx.RowTo[[]explained])
				d.must(err)
				rows, milliseconds = rows+plans[0].Plan.recordsRead(), milliseconds+plans[0].Milliseconds
			}
			t.Logf("%+v: %g records in %.1f ms", filter, rows, milliseconds)
			if rows == 0 || rows > runningAtOnce+2*pageSize {
				t.Errorf("a page of %+v reads %g records", filter, rows)
			}
		}
	}
}
