package persistence

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/pgtest"
)

func benchAt(t *testing.T, url string) *bench {
	t.Helper()
	store, err := openStoreAt(t, url, fixtureKey)
	if err != nil {
		t.Fatal(err)
	}
	return &bench{Store: store, t: t, url: url}
}

// administrator is a connection that is not Reeve's.
type administrator struct {
	*pgx.Conn
	t *testing.T
}

func administer(t *testing.T, url string) administrator {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return administrator{conn, t}
}

func (a administrator) run(statements ...string) {
	a.t.Helper()
	for _, statement := range statements {
		if _, err := a.Exec(a.t.Context(), statement); err != nil {
			a.t.Fatal(err)
		}
	}
}

func (a administrator) setForDatabase(settings ...string) {
	a.t.Helper()
	for _, setting := range settings {
		a.run(`ALTER DATABASE ` + a.Config().Database + ` SET ` + setting)
	}
}

func (a administrator) sees(condition string) (holds bool) {
	a.t.Helper()
	if err := a.QueryRow(a.t.Context(), `SELECT `+condition).Scan(&holds); err != nil {
		a.t.Fatal(err)
	}
	return holds
}

func awaitCondition(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b *bench) setting(db postgres.Querier, name string) (value string) {
	b.t.Helper()
	b.must(db.QueryRow(b.t.Context(), `SELECT current_setting($1)`, name).Scan(&value))
	return value
}

func TestSessionsGetWhatReeveNeedsAndKeepWhatIsStricter(t *testing.T) {
	t.Parallel()
	type setting struct{ name, site, want string }
	lax := []setting{
		{"synchronous_commit", "off", "on"},
		{"default_transaction_isolation", "serializable", "read committed"},
		{"idle_in_transaction_session_timeout", "1h", "30s"},
		{"idle_session_timeout", "1h", "0"},
		{"client_encoding", "LATIN1", "UTF8"},
		{"DateStyle", "German", "ISO, DMY"},
		{"standard_conforming_strings", "off", "on"},
	}
	strict := []setting{
		{"synchronous_commit", "remote_apply", "remote_apply"},
		{"idle_in_transaction_session_timeout", "20s", "20s"},
		{"statement_timeout", "2min", "2min"},
		{"lock_timeout", "1min", "1min"},
	}
	for _, c := range []struct {
		source   string
		settings []setting
	}{
		{"database", lax}, {"role", lax}, {"URL", lax}, {"database", strict}, {"URL", strict},
		{"role", []setting{{"synchronous_commit", "local", "local"}, {"idle_in_transaction_session_timeout", "0", "30s"}}},
		{"URL", []setting{{"synchronous_commit", "remote_write", "remote_write"}}},
	} {
		t.Run(c.source+" "+c.settings[0].site, func(t *testing.T) {
			url := pgtest.URL(t)
			admin := administer(t, url)
			for _, s := range c.settings {
				assignment := fmt.Sprintf("%s = '%s'", s.name, s.site)
				switch c.source {
				case "database":
					admin.setForDatabase(assignment)
				case "role":
					admin.run(`ALTER ROLE current_user IN DATABASE ` + admin.Config().Database + ` SET ` + assignment)
				default:
					url += "&" + s.name + "=" + s.site
				}
			}
			b := benchAt(t, url)
			b.eachPool(func(pool *pgxpool.Pool) {
				for _, s := range c.settings {
					if got := b.setting(pool, s.name); got != s.want {
						t.Errorf("%s is %s, want %s", s.name, got, s.want)
					}
				}
			})
		})
	}
}

func TestAnAcknowledgedWriteOutlivesACrashOfAServerThatCommitsAsynchronously(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)
	url := server.URL(t)
	administer(t, url).run(`ALTER SYSTEM SET synchronous_commit = off`, `ALTER SYSTEM SET wal_writer_delay = '10s'`)
	server.Stop(t)
	server.Start(t)
	b := benchAt(t, url)
	b.readyHosts(3)
	const versions = `(SELECT sum(version) FROM hosts)`
	var acknowledged int64
	b.must(b.pool.QueryRow(t.Context(), `SELECT `+versions).Scan(&acknowledged))
	server.Crash(t)
	if !administer(t, url).sees(fmt.Sprintf(`%s IS NOT DISTINCT FROM %d`, versions, acknowledged)) {
		t.Error("the crash has lost commits")
	}
}

func TestASitesTimeoutsDoNotEndAMigrationThatWaitsForAnother(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := administer(t, url)
	admin.run(fmt.Sprintf(`SELECT pg_advisory_lock(%d)`, postgres.MigrationLock))
	admin.setForDatabase(`lock_timeout = '1ms'`)
	config, err := postgres.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	migrated := make(chan error, 1)
	go func() { migrated <- postgres.Migrate(t.Context(), config.ConnConfig, slog.New(slog.DiscardHandler)) }()
	awaitCondition(t, "the migration has waited past the timeout", func() bool {
		return len(migrated) > 0 || admin.sees(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
			AND wait_event = 'advisory' AND query_start < now() - interval '100ms')`)
	})
	admin.run(`SELECT pg_advisory_unlock_all()`)
	if err := <-migrated; err != nil {
		t.Fatal(err)
	}
}

func TestAReadOnlyDatabaseIsRespectedAndNamed(t *testing.T) {
	b := newBench(t)
	admin := administer(t, b.url)
	admin.setForDatabase(`default_transaction_read_only = on`)
	if _, err := openStoreAt(t, b.url, fixtureKey); err == nil || !strings.Contains(err.Error(), "takes no writes") {
		t.Errorf("the start gave %v", err)
	}
	write := func() error {
		_, err := b.commitPool.Exec(t.Context(), `UPDATE site SET paused = paused`)
		return err
	}
	if write() == nil {
		t.Error("a new session could write")
	}
	admin.setForDatabase(`default_transaction_read_only = off`)
	b.must(write())
}
