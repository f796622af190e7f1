package persistence

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/actors/driver"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/pgtest"
	"example.com/reeve/persistence/private"
)

// fillDisk has the next temporary files of the node's sessions be /dev/full, so that the server really finds no room.
func (b *bench) fillDisk() (makeRoom func()) {
	b.t.Helper()
	pool := b.pool[postgres.Node]
	// The first look has made the folder.
	folder := filepath.Join(pool.Config().ConnConfig.Host, "base", "pgsql_tmp")
	var links []string
	for range nodeConnections {
		conn, err := pool.Acquire(b.t.Context())
		b.must(err)
		defer conn.Release()
		for number := range 100 {
			link := filepath.Join(folder, fmt.Sprintf("pgsql_tmp%d.%d", conn.Conn().PgConn().PID(), number))
			b.must(os.Symlink("/dev/full", link))
			links = append(links, link)
		}
	}
	return func() {
		for _, link := range links {
			b.must(os.RemoveAll(link))
		}
	}
}

func TestAFullDiskIsFoundAtRestAndItsFailuresEndWithIt(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	makeRoom := b.fillDisk()
	if err := b.tryDisk(t.Context()); err == nil || !b.DatabaseHealth().DiskFull {
		t.Fatalf("the trial write gave %v, and the health is %+v", err, b.DatabaseHealth())
	}
	b.exec(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE UPDATE ON hosts EXECUTE FUNCTION no_room()`)
	_ = b.Commit(b.turn("h0", seen(driver.On)))
	if got := kindsOf(b.DatabaseHealth().Failures); !slices.Equal(got, []CommitKind{CommitTurn}) {
		t.Errorf("failing: %v", got)
	}
	makeRoom()
	awaitCondition(t, "the node has found room by itself", func() bool {
		health := b.DatabaseHealth()
		return !health.DiskFull && len(health.Failures) == 0
	})

	_ = b.Commit(b.turn("h0", seen(driver.On)))
	b.must(b.tryDisk(t.Context()))
	if health := b.DatabaseHealth(); !health.DiskFull || len(health.Failures) == 0 {
		t.Errorf("room for the trial has hidden a commit that finds none: %+v", health)
	}
}

func TestAServerThatIsNotDisposableHasItsSafeguardsAndItsDiskWatched(t *testing.T) {
	b := newBench(t)
	if health := b.DatabaseHealth(); health.Disk != nil || len(health.SafeguardsOff) > 0 {
		t.Errorf("a disposable server has %+v", health)
	}
	administer(t, b.url).setForDatabase(private.DisposableSetting + ` = off`)
	health := benchAt(t, b.url).DatabaseHealth()
	if !slices.Equal(health.SafeguardsOff, safeguards) {
		t.Errorf("off: %v", health.SafeguardsOff)
	}
	if disk := health.Disk; disk == nil || disk.Available <= 0 || disk.Available >= disk.Size {
		t.Errorf("the disk is %+v", disk)
	}
	if disk := benchAt(t, pgtest.PgBouncer(t, b.url)).DatabaseHealth().Disk; disk != nil {
		t.Errorf("the disk of a pooler's socket was taken for the database's: %+v", disk)
	}
}

func TestAReloadOfSynchronousCommitIsFollowedOnlyUpwards(t *testing.T) {
	t.Parallel()
	b := benchAt(t, pgtest.NewServer(t).URL(t))
	admin := administer(t, b.url)
	reload := func(value string) {
		admin.run(`ALTER SYSTEM SET synchronous_commit = `+value, `SELECT pg_reload_conf()`)
		awaitCondition(t, "a session has reloaded", func() bool {
			var site string
			b.must(b.pool.QueryRow(t.Context(), `SELECT reset_val FROM pg_settings WHERE name = 'synchronous_commit'`).
				Scan(&site))
			return site == value
		})
	}
	expect := func(want string) {
		t.Helper()
		b.eachPool(func(pool *pgxpool.Pool) {
			if got := b.setting(pool, "synchronous_commit"); got != want {
				t.Errorf("synchronous_commit is %s, want %s", got, want)
			}
		})
	}
	expect("on")
	reload("off")
	expect("on")
	reload("remote_apply")
	b.must(b.readServer(t.Context()))
	expect("remote_apply")
}
