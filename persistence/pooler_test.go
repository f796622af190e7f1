package persistence

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/pgtest"
)

func TestAStoreWorksBehindPgBouncerWithItsDefaults(t *testing.T) {
	t.Parallel()
	direct := pgtest.URL(t)
	admin := administer(t, direct)
	admin.setForDatabase(`synchronous_commit = off`)
	b := benchAt(t, pgtest.PgBouncer(t, direct))
	<-b.SiteChanged()
	admin.run(postgres.NotifySite)
	<-b.SiteChanged()
	b.readyHosts(2)

	var held []*pgxpool.Conn
	b.eachPool(func(pool *pgxpool.Pool) {
		for range pool.Config().MaxConns {
			conn, err := pool.Acquire(t.Context())
			b.must(err)
			t.Cleanup(conn.Release)
			held = append(held, conn)
		}
	})
	for _, conn := range held {
		if got := b.setting(conn, "synchronous_commit"); got != "on" {
			t.Errorf("synchronous_commit is %s", got)
		}
	}
	if !admin.sees(fmt.Sprintf(`count(*) = %d FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'reeve test'`, allConnections)) {
		t.Errorf("the node does not have %d sessions in its name", allConnections)
	}
	config, err := postgres.ParseURL(b.url + "&connect_timeout=2")
	b.must(err)
	if err := postgres.CheckPooler(t.Context(), config.ConnConfig, 1); err != nil {
		t.Errorf("a backup cannot have the pool's last connection: %v", err)
	}
}

func TestADeadNodesTransactionIsEndedBehindPgBouncer(t *testing.T) {
	t.Parallel()
	b := benchAt(t, pgtest.PgBouncer(t, pgtest.URL(t), "application_name_add_host = 1"))
	b.exec(`INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at, format)
		SELECT 'test', 'frozen', '', now(), now(), now() - interval '1h', format FROM site`)
	frozen, err := b.pool.Begin(t.Context())
	b.must(err)
	defer frozen.Rollback(t.Context())
	b.must(b.ExpelDead(t.Context()))
	if _, err := frozen.Exec(t.Context(), `SELECT pg_sleep(10)`); err == nil {
		t.Error("the transaction lives")
	}
}

func TestAPoolerThatCannotServeANodeIsNamedBeforeAnythingIsChanged(t *testing.T) {
	t.Parallel()
	const sharing = "transaction or statement mode"
	for _, c := range []struct {
		settings string
		// idle is how many server connections the pooler has at the start.
		idle int
		want string
	}{
		{"pool_mode=transaction", 1, sharing},
		{"pool_mode=transaction default_pool_size=1", 1, sharing},
		{"pool_mode=transaction", 20, sharing},
		{"pool_mode=transaction server_round_robin=1", 2, sharing},
		{"pool_mode=transaction server_round_robin=1", 19, sharing},
		{"pool_mode=statement", 0, sharing},
		{"pool_mode=statement default_pool_size=1", 0, sharing},
		{"default_pool_size=5", 0, "room for 5 of the 19 connections"},
		{"max_client_conn=10", 0, "max_client_conn"},
	} {
		t.Run(fmt.Sprint(c.settings, " ", c.idle), func(t *testing.T) {
			t.Parallel()
			direct := pgtest.URL(t)
			url := pgtest.PgBouncer(t, direct, strings.Fields(c.settings)...)
			var others []administrator
			for i := range c.idle {
				others = append(others, administer(t, url))
				others[i].run(`BEGIN`)
			}
			for _, other := range others {
				other.run(`COMMIT`)
			}
			if _, err := openStoreAt(t, url, fixtureKey); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if !administer(t, direct).sees(`to_regclass('goose_db_version') IS NULL`) {
				t.Error("the migration has begun")
			}
			const leftBehind = `SELECT FROM pg_prepared_statements UNION ALL
				SELECT FROM pg_settings WHERE source = 'session' AND name <> 'application_name'`
			for _, other := range others {
				other.run(`BEGIN`)
				if found, err := other.Exec(t.Context(), leftBehind); err != nil || found.RowsAffected() > 0 {
					t.Errorf("a session keeps settings or statements: %v, %v", found, err)
				}
			}
		})
	}
}
