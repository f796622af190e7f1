//go:build e2e

package chaos

import (
	"github.com/jackc/pgx/v5"
)

func (s *site) inDatabase(use func(*pgx.Conn) error) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.databaseURL)
	s.Must(err)
	defer conn.Close(s.t.Context())
	s.Must(use(conn))
}

// witnessCommits has the database note each change of a host, other than a reservation, that
// commits while another node holds the host's shard.
func (s *site) witnessCommits() {
	s.inDatabase(func(conn *pgx.Conn) error {
		_, err := conn.Exec(s.t.Context(), `
			CREATE TABLE stale_commits (what text);
			CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				INSERT INTO stale_commits SELECT format('%s wrote %s, whose owner is %L',
					current_setting('application_name'), NEW.name, owner)
				FROM shards WHERE id = NEW.shard AND 'reeve ' || coalesce(owner, '') <> current_setting('application_name')
				AND NOT EXISTS (SELECT FROM reservations WHERE host = NEW.name AND version = NEW.version);
				RETURN NULL;
			END $$;
			CREATE CONSTRAINT TRIGGER witness AFTER UPDATE ON hosts DEFERRABLE INITIALLY DEFERRED
			FOR EACH ROW EXECUTE FUNCTION witness()`)
		return err
	})
}

func (s *site) auditCommits() {
	s.inDatabase(func(conn *pgx.Conn) error {
		rows, _ := conn.Query(s.t.Context(), `SELECT what FROM stale_commits`)
		stale, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for _, what := range stale {
			s.t.Errorf("a stale owner committed: %s", what)
		}
		return err
	})
}
