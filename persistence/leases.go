package persistence

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/persistence/internal/postgres"
)

// changeSite runs statements in one transaction, and has every node look at the site.
func (s *Store) changeSite(ctx context.Context, doing string, queue func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	queue(batch)
	batch.Queue(postgres.NotifySite)
	if err := s.leasePool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// Join enters a node. An earlier process of its name loses its epochs, and need not be waited for.
func (s *Store) Join(ctx context.Context, node cluster.Node) error {
	err := s.changeSite(ctx, "entering this node", func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM nodes WHERE name = $1 FOR UPDATE`, node.Name)
		batch.Queue(`
			UPDATE shards SET epoch = epoch + 1,
				served_until = coalesce((SELECT renewed_at FROM nodes WHERE name = $1 AND id = ANY(serving)), served_until)
			WHERE id IN (SELECT id FROM shards WHERE owner = $1 ORDER BY id FOR NO KEY UPDATE)`, node.Name)
		batch.Queue(`
			INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at, format, renewals)
			VALUES ($1, $2, $3, now(), now(), clock_timestamp() + $4, $5, $6)
			ON CONFLICT (name) DO UPDATE SET process = $2, url = $3, started_at = now(), renewed_at = now(),
				expires_at = clock_timestamp() + $4, format = $5, renewals = $6,
				leaving = false, serving = '{}', unheard = 0, unheard_of = '{}'`,
			node.Name, node.Process, node.URL, node.Lease, node.Format, s.renewals.Add(1))
	})
	if postgres.ServerError(err).Code == postgres.OlderRelease {
		return cluster.ErrOutdated
	}
	return fatalIfKeyChanged(err)
}

// keyChangedError stops a node that was frozen or cut off while the site's key was changed.
type keyChangedError struct{}

func (keyChangedError) Error() string {
	return "the site's secret_key was changed while this node was running; start it again with the new key"
}

// Is has the node give up, as it does whenever the site has moved on without it.
func (keyChangedError) Is(target error) bool { return target == cluster.ErrOutdated }

func fatalIfKeyChanged(err error) error {
	if errors.Is(err, ErrWrongKey) {
		return keyChangedError{}
	}
	return err
}

// ExpelAll frees every shard, in a transaction of a database that no [Store] has open.
func ExpelAll(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `WITH gone AS (DELETE FROM nodes RETURNING *)`+freeShardsOf)
	return err
}

// Renew extends a node's lease. One that has run out but was not taken is as good as new: whoever
// expels a node deletes this very row first.
func (s *Store) Renew(ctx context.Context, node cluster.Node, report cluster.Heartbeat) (cluster.Site, error) {
	if err := s.checkHistory(ctx, s.leasePool); err != nil {
		s.health.renewed(err)
		return cluster.Site{}, fatalIfKeyChanged(err)
	}
	var site cluster.Site
	var process string
	mark := historyMark{
		Timeline: s.history.current().Timeline, node: node.Name, process: node.Process, renewals: s.renewals.Add(1),
	}
	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE nodes SET renewed_at = now(), expires_at = clock_timestamp() + $3, paused = $4, leaving = $5,
			serving = coalesce($6::smallint[], '{}'), unheard = $7, unheard_of = coalesce($8::text[], '{}'),
			renewals = greatest(renewals, $9), clock_skew = $10
		WHERE name = $1 AND process = $2`, node.Name, node.Process, node.Lease, report.Paused, report.Leaving, report.Serving,
		report.Count, report.Latest, mark.renewals, report.ClockSkew)
	batch.Queue(`SELECT clock_timestamp(), paused, CASE WHEN paused_by = 'restore' THEN paused_at ELSE rewound_at END,
		rewound_at IS NOT NULL, format, coalesce((SELECT process FROM nodes WHERE name = $1), '') FROM site`, node.Name).
		QueryRow(func(row pgx.Row) error {
			return row.Scan(&site.Now, &site.Paused, &site.RestoredAt, &site.Rewound, &site.Format, &process)
		})
	mark.Event.queueRead(batch)
	batch.Queue(`SELECT name, url, expires_at < clock_timestamp(), leaving, format, unheard, unheard_of FROM nodes`).
		Query(func(rows pgx.Rows) (err error) {
			site.Nodes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[cluster.Member])
			return err
		})
	batch.Queue(`SELECT coalesce(owner, ''), epoch, greatest(clock_timestamp() - served_until, '0')
		FROM shards ORDER BY id`).Query(func(rows pgx.Rows) error {
		leases, err := pgx.CollectRows(rows, pgx.RowToStructByPos[cluster.Lease])
		copy(site.Leases[:], leases)
		return err
	})
	err := s.leasePool.SendBatch(ctx, batch).Close()
	s.health.renewed(err)
	switch {
	case err != nil:
		return cluster.Site{}, fmt.Errorf("renewing the lease: %w", err)
	case process == "":
		return cluster.Site{}, cluster.ErrExpelled
	case process != node.Process:
		return cluster.Site{}, cluster.ErrReplaced
	}
	s.history.advance(mark)
	s.saveHistory()
	return site, nil
}

// freeShardsOf frees the shards of the nodes in a query named gone, which has their rows. A shard that
// its node never got to load has been unserved since before that node took it.
const freeShardsOf = `
	UPDATE shards s SET owner = NULL, epoch = epoch + 1,
		served_until = CASE WHEN s.id = ANY(serving) THEN renewed_at ELSE served_until END
	FROM (SELECT id, renewed_at, serving FROM shards JOIN gone ON owner = gone.name
		ORDER BY id FOR NO KEY UPDATE OF shards) freed
	WHERE s.id = freed.id`

// ExpelDead frees the shards of the nodes whose leases have run out.
func (s *Store) ExpelDead(ctx context.Context) error {
	return s.changeSite(ctx, "expelling dead nodes", func(batch *pgx.Batch) {
		// A node that froze or was cut off in mid-transaction would hold its locks for minutes.
		batch.Queue(`
			SELECT pg_terminate_backend(pid) FROM pg_stat_activity a JOIN nodes n ON a.application_name = left($1 || n.name, 63)
			WHERE n.expires_at < clock_timestamp() AND a.xact_start IS NOT NULL AND a.pid <> pg_backend_pid()
			  AND a.datname = current_database() AND a.usename = current_user`, postgres.NodePrefix)
		batch.Queue(`WITH gone AS (DELETE FROM nodes WHERE expires_at < clock_timestamp() RETURNING *)` + freeShardsOf)
	})
}

// Leave frees a node's shards and takes it off the list.
func (s *Store) Leave(ctx context.Context, node cluster.Node) error {
	return s.changeSite(ctx, "leaving the site", func(batch *pgx.Batch) {
		batch.Queue(`WITH gone AS (DELETE FROM nodes WHERE name = $1 AND process = $2 RETURNING *)`+freeShardsOf,
			node.Name, node.Process)
	})
}

// Acquire takes up to n free shards.
func (s *Store) Acquire(ctx context.Context, node cluster.Node, n int) error {
	return s.changeSite(ctx, "taking shards", func(batch *pgx.Batch) {
		batch.Queue(`
			WITH free AS MATERIALIZED (
				SELECT id FROM shards WHERE owner IS NULL ORDER BY id LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED)
			UPDATE shards SET owner = $1, epoch = epoch + 1
			WHERE id IN (SELECT id FROM free) AND EXISTS (SELECT FROM nodes WHERE name = $1 AND process = $2 FOR KEY SHARE)`,
			node.Name, node.Process, n)
	})
}

// Release frees some of a node's shards. It waits for their commits that are under way.
func (s *Store) Release(ctx context.Context, node cluster.Node, shards []cluster.Shard) error {
	return s.changeSite(ctx, "releasing shards", func(batch *pgx.Batch) {
		batch.Queue(`
			UPDATE shards SET owner = NULL, epoch = epoch + 1,
				served_until = coalesce((SELECT now() FROM nodes WHERE name = $1 AND id = ANY(serving)), served_until)
			WHERE id IN (SELECT id FROM shards WHERE id = ANY($3) AND owner = $1 ORDER BY id FOR NO KEY UPDATE)
			  AND EXISTS (SELECT FROM nodes WHERE name = $1 AND process = $2)`, node.Name, node.Process, shards)
	})
}

// NodeStatus is one node of the site.
type NodeStatus struct {
	Name, URL            string
	StartedAt, RenewedAt time.Time
	// Alive is false once the lease has run out, until another node takes over.
	Alive, Leaving bool
	Shards, Hosts  int
	// Format is the newest that the node reads.
	Format int
}

// Nodes lists the site's nodes by name.
func (s *Store) Nodes(ctx context.Context) ([]NodeStatus, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, url, started_at, renewed_at, expires_at >= clock_timestamp(), leaving,
		       (SELECT count(*) FROM shards WHERE owner = n.name),
		       (SELECT count(*) FROM hosts h JOIN shards s ON s.id = h.shard WHERE s.owner = n.name),
		       format
		FROM nodes n ORDER BY name`)
	nodes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[NodeStatus])
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return nodes, nil
}
