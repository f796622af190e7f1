package persistence

import (
	"context"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"

	"example.com/reeve/migrations"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/pgtest"
)

// logLines is a log's output, as a channel.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAMigrationThatMeetsABackupHoldsNoNodeUp(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := postgres.ParseURL(pgtest.URL(t))
	must(err)
	config := parsed.ConnConfig
	runningNode := stdlib.OpenDB(*config)
	defer runningNode.Close()
	migrator, err := postgres.NewMigrator(runningNode, migrations.Files)
	must(err)
	const schemaOfFirstRelease = 2
	_, err = migrator.UpTo(ctx, schemaOfFirstRelease)
	must(err)
	backup, err := runningNode.BeginTx(ctx, nil)
	must(err)
	_, err = backup.ExecContext(ctx, `LOCK site IN ACCESS SHARE MODE`)
	must(err)

	log, migrated := make(logLines, 100), make(chan error, 1)
	migrating, stop := context.WithCancel(ctx)
	defer stop()
	go func() { migrated <- postgres.Migrate(migrating, config, slog.New(slog.NewTextHandler(log, nil))) }()
	select {
	case <-log:
	case err := <-migrated:
		t.Fatalf("the migration ended during the backup, with %v", err)
	}
	_, err = runningNode.ExecContext(ctx, `SELECT paused FROM site`)
	must(err)

	must(backup.Commit())
	must(<-migrated)
	if version, err := migrator.GetDBVersion(ctx); version != migrations.Newest() {
		t.Errorf("the schema has version %d (%v)", version, err)
	}
}
