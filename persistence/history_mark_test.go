package persistence

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/eventlog"
)

// readMark gives the mark, and how many events the server went through to find it.
func (b *bench) readMark(conn *pgxpool.Conn) (mark eventMark, eventsRead int) {
	b.t.Helper()
	const readSoFar = `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'events'`
	var before, after int
	batch := &pgx.Batch{}
	batch.Queue(readSoFar).QueryRow(func(row pgx.Row) error { return row.Scan(&before) })
	mark.queueRead(batch)
	batch.Queue(readSoFar).QueryRow(func(row pgx.Row) error { return row.Scan(&after) })
	b.must(conn.SendBatch(b.t.Context(), batch).Close())
	return mark, after - before
}

// Every commit reads the mark while it holds the event clock, with a plan from when the log was short.
func TestTheMarkCostsOneEventHoweverTheLogHasGrown(t *testing.T) {
	for name, prepare := range map[string]string{"new": `SELECT`, "analysed": `ANALYZE events, event_clock`} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			// Autovacuum first analyses a table at 50 rows, which these hosts' events just pass.
			b.readyHosts(17)
			_, err := b.pool.Exec(t.Context(), prepare)
			b.must(err)
			conns := map[string]*pgxpool.Conn{}
			for use, pool := range map[string]*pgxpool.Pool{"commits": b.commitPool, "reservations": b.pool[0]} {
				conns[use], err = pool.Acquire(t.Context())
				b.must(err)
				defer conns[use].Release()
				b.readMark(conns[use])
			}

			batch := &pgx.Batch{}
			eventlog.Append(batch, slices.Repeat([]eventlog.Entry{eventlog.SiteEntry(eventlog.KindDatabaseRewound, "")}, 1000))
			b.must(b.pool.SendBatch(t.Context(), batch).Close())

			for use, conn := range conns {
				if mark, read := b.readMark(conn); read != 1 || mark.Kind != string(eventlog.KindDatabaseRewound) {
					t.Errorf("%s read %d events, and found %+v", use, read, mark)
				}
			}
		})
	}
}
