package keyrotation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/internal/postgres"
)

var errNodesConnect = errors.New("a node keeps connecting to the database, or is connected as another user: " +
	"stop every node, and run this as the database user that they have")

func (r *rotation) refuseRunningNodes(ctx context.Context) error {
	if r.Alone {
		return nil
	}
	var names []string
	var seconds int
	err := r.conn.QueryRow(ctx, `
		SELECT array_agg(name ORDER BY name), coalesce(ceil(extract(epoch FROM max(expires_at) - clock_timestamp())), 0)::int
		FROM nodes WHERE expires_at >= clock_timestamp()`).Scan(&names, &seconds)
	if err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	if len(names) > 0 {
		return fmt.Errorf("the key cannot change while nodes are running (%s): stop every node, and run this again; "+
			"one that was killed counts until its lease ends, in %d s", strings.Join(names, ", "), seconds)
	}
	return nil
}

// shutNodesOut deals with the nodes that have no lease and may yet write: those that are frozen, cut off or starting.
func (r *rotation) shutNodesOut(ctx context.Context, tx pgx.Tx) error {
	if err := r.takeKeyLock(ctx); err != nil {
		return err
	}
	// This waits for the writes under way, and keeps rows in their places. Readers go on.
	tables := postgres.Column(sealedTables, func(table sealedTable) string { return table.name })
	_, err := tx.Exec(ctx, `LOCK nodes, payloads, `+strings.Join(tables, ", ")+` IN EXCLUSIVE MODE`)
	if err != nil {
		return fmt.Errorf("locking the tables: %w", err)
	}
	if err := r.refuseRunningNodes(ctx); err != nil {
		return err
	}
	// 0.1.0 checks the key only as it starts. Without its shards and in a format past its own, it can store no secret.
	if err := persistence.ExpelAll(ctx, tx); err != nil {
		return fmt.Errorf("expelling nodes: %w", err)
	}
	if _, err := tx.Exec(ctx, `UPDATE site SET format = greatest(format, $1)`, lifecycle.FormatConditions); err != nil {
		return fmt.Errorf("raising the site's format: %w", err)
	}
	return nil
}

// takeKeyLock ends the nodes' connections, each of which holds the old key in place, and keeps new ones out.
func (r *rotation) takeKeyLock(ctx context.Context) error {
	const tries, waitMilliseconds = 5, 5000
	for range tries {
		_, err := r.conn.Exec(ctx, `
			SELECT pg_stat_clear_snapshot();
			SELECT pg_terminate_backend(pid, $2) FROM pg_stat_activity
			WHERE starts_with(application_name, $1) AND datname = current_database() AND usename = current_user
				AND pid <> pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol, postgres.NodePrefix, waitMilliseconds)
		if err != nil {
			return fmt.Errorf("ending the connections of nodes: %w", err)
		}
		var taken bool
		err = r.conn.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, postgres.KeyLock).Scan(&taken)
		if err != nil || taken {
			return err
		}
		if err := r.refuseRunningNodes(ctx); err != nil {
			return err
		}
	}
	return errNodesConnect
}
