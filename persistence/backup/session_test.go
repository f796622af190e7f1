package backup

import (
	"io"
	"strings"
	"testing"

	"example.com/reeve/persistence/pgtest"
)

func TestABackupAndARestoreWorkBehindPgBouncerOnlyInSessionMode(t *testing.T) {
	t.Parallel()
	source, target := newBackupSite(t), pgtest.URL(t)
	direct := source.url
	source.url = pgtest.PgBouncer(t, direct)
	file := source.backup()

	for _, mode := range []string{"pool_mode=transaction", "pool_mode=statement"} {
		_, backupErr := Write(t.Context(), pgtest.PgBouncer(t, direct, mode, "default_pool_size=1"), "test", io.Discard)
		_, restoreErr := restoreInto(t, pgtest.PgBouncer(t, target, mode), file)
		for _, err := range []error{backupErr, restoreErr} {
			if err == nil || !strings.Contains(err.Error(), "transaction or statement mode") {
				t.Errorf("%s gave %v", mode, err)
			}
		}
	}
	if restored, err := restoreInto(t, pgtest.PgBouncer(t, target), file); err != nil || len(restored.Hosts) != 2 {
		t.Errorf("restored %d hosts: %v", len(restored.Hosts), err)
	}
}

func TestTheSessionCommitsDurablyAndHasNoTimeouts(t *testing.T) {
	t.Parallel()
	s, err := connect(t.Context(), pgtest.URL(t)+"&synchronous_commit=off&statement_timeout=1min&lock_timeout=1min"+
		"&idle_in_transaction_session_timeout=1min&idle_session_timeout=1min")
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	var got string
	err = s.pgx().QueryRow(t.Context(), `SELECT string_agg(setting, ' ' ORDER BY setting) FROM pg_settings
		WHERE name ~ '^(synchronous_commit|(statement|lock|idle.*session)_timeout)$'`).Scan(&got)
	if want := "0 0 0 0 on"; got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
