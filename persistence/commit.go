package persistence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/persistence/internal/postgres"
)

const (
	// maxBatch is how many hosts' turns share one transaction.
	maxBatch = 512
	// commitTimeout bounds a commit, its time in the queue included.
	commitTimeout = 10 * time.Second
)

// pendingCommit is a change whose actor waits.
type pendingCommit struct {
	*encoded
	deadline time.Time
	done     chan error
}

// errAlone sends a change out of the shared transaction, because its row is locked or stale.
var errAlone = errors.New("commit alone")

// Commit stores one turn, in a transaction that it shares with whatever else is waiting.
func (s *Store) Commit(change *actors.Change) error {
	began := time.Now()
	if err := s.checkPrecondition(change.Caller, change.Before); err != nil {
		return err
	}
	payloads, err := s.storePayloadsOf(change)
	if err != nil {
		return err
	}
	e, err := s.encode(change, payloads)
	if err != nil {
		return err
	}
	pending := &pendingCommit{encoded: e, deadline: began.Add(commitTimeout), done: make(chan error, 1)}
	select {
	case s.commits <- pending:
	case <-s.closed.Done():
	}
	select {
	case err = <-pending.done:
	case <-s.closed.Done():
		return s.closed.Err()
	}
	if err != nil {
		err = s.resolveFailure(pending, err)
	}
	s.health.latency.Observe(time.Since(began).Seconds())
	return err
}

// storePayloadsOf stores the payloads that a turn's instance spec or idempotency record will refer to.
func (s *Store) storePayloadsOf(change *actors.Change) (payloadIDs, error) {
	instance := &change.Outcome.Host.Instance
	// A tenant that has reached a limit must be able to delete, which it can do once for each instance.
	deletes := change.Before != nil && change.Before.HasInstance() && !change.Before.Instance.Deleting &&
		(instance.Deleting || instance.ID == "")
	if err := s.storage.CheckRoomFor(change.Idempotency); err != nil && !deletes {
		return payloadIDs{}, err
	}
	if instance.Spec == nil {
		return payloadIDs{}, nil
	}
	edited := change.Before == nil || instance.Spec != change.Before.Instance.Spec
	if !edited && change.Idempotency == nil {
		return payloadIDs{}, nil
	}
	ctx, cancel := context.WithTimeout(s.closed, commitTimeout)
	defer cancel()
	if edited {
		return s.storeSpec(ctx, s.edits, instance.Tenant, instance.Spec, change.Format)
	}
	// The instance already holds these, so no limit applies.
	shown := s.payloadsOf(instance.Tenant, shownPart(*instance.Spec), change.Format)
	return shown.ids, s.storePayloads(ctx, shown, false)
}

// resolveFailure runs in the actor's own goroutine. It commits a change alone if that may help, and otherwise names
// what is wrong with it.
func (s *Store) resolveFailure(pending *pendingCommit, err error) error {
	ctx, cancel := context.WithDeadline(s.closed, pending.deadline)
	defer cancel()
	if errors.Is(err, errAlone) {
		err = s.commitAlone(ctx, pending.encoded)
	}
	switch refusal := postgres.ServerError(err); {
	case err == nil:
		return nil
	case refusal.Code == postgres.StaleWrite:
		return actors.ErrStale
	case refusal.ConstraintName == "receipt_keys":
		return actors.ErrRepeated
	case refusal.ConstraintName == "claims_pkey":
		if taken, lookErr := firstTakenClaim(ctx, s.pool, pending.encoded); lookErr == nil && taken != nil {
			return taken
		}
	}
	s.health.failed(pending.host.Name, err)
	return fmt.Errorf("committing host %s: %w", pending.host.Name, err)
}

// commitAlone waits for the row's lock. Few may at a time, or the hosts of one large import would
// take every connection.
func (s *Store) commitAlone(ctx context.Context, change *encoded) error {
	if err := s.alone.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.alone.Release(1)
	batch := &pgx.Batch{}
	batch.Queue(`SELECT FROM hosts WHERE name = $1 FOR NO KEY UPDATE`, change.host.Name)
	return s.commitTogether(ctx, s.pool[postgres.Node], batch, []*encoded{change})
}

// commitBatches takes whatever has queued up during the last transaction, so a lone commit never waits.
func (s *Store) commitBatches() {
	for {
		var batch []*pendingCommit
		select {
		case first := <-s.commits:
			batch = append(batch, first)
		case <-s.closed.Done():
			return
		}
		for len(batch) < maxBatch && len(s.commits) > 0 {
			batch = append(batch, <-s.commits)
		}
		s.commitBatch(batch)
	}
}

// commitBatch answers every change, and lets a bad one fail only itself.
func (s *Store) commitBatch(batch []*pendingCommit) {
	batch = answer(batch, context.DeadlineExceeded, func(p *pendingCommit) bool { return time.Now().After(p.deadline) })
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithDeadline(s.closed, batch[len(batch)-1].deadline)
	err := s.commitTogether(ctx, s.commitPool, &pgx.Batch{}, postgres.Column(batch, func(p *pendingCommit) *encoded {
		return p.encoded
	}))
	cancel()
	switch refusal := postgres.ServerError(err); {
	case refusal.Code == postgres.StaleWrite:
		stale := strings.Fields(refusal.Detail)
		s.commitBatch(answer(batch, errAlone, func(p *pendingCommit) bool { return slices.Contains(stale, p.host.Name) }))
	case refusal.Code != "" && len(batch) > 1:
		s.commitBatch(batch[:len(batch)/2])
		s.commitBatch(batch[len(batch)/2:])
	default:
		answer(batch, err, func(*pendingCommit) bool { return true })
	}
}

// answer answers the changes that are picked, and gives the others.
func answer(batch []*pendingCommit, err error, picked func(*pendingCommit) bool) []*pendingCommit {
	return slices.DeleteFunc(batch, func(p *pendingCommit) bool {
		if !picked(p) {
			return false
		}
		p.done <- err
		return true
	})
}

// commitTogether sends one pipeline, which is one transaction and one round trip. So a node that
// freezes is not left holding locks between statements.
func (s *Store) commitTogether(ctx context.Context, pool *pgxpool.Pool, batch *pgx.Batch, changes []*encoded) error {
	// The share lock makes a takeover wait for this transaction, and every later one see the new epoch.
	batch.Queue(`
		WITH held AS MATERIALIZED (SELECT id, epoch FROM shards WHERE id = ANY($2) ORDER BY id FOR SHARE)
		SELECT refuse_stale(array(
			SELECT name FROM unnest($1::text[], $2::smallint[], $3::bigint[]) AS c (name, shard, epoch)
			WHERE (shard, epoch) NOT IN (SELECT id, epoch FROM held)))`,
		postgres.Column(changes, hostName), postgres.Column(changes, hostShard),
		postgres.Column(changes, func(e *encoded) int64 { return e.Epoch }))
	queueChanges(batch, changes)
	queueRivalCheck(batch, changes)
	queueEvents(batch, changes)
	last := changes[len(changes)-1]
	mark := historyMark{Timeline: s.history.current().Timeline, host: last.host.Name, version: last.Version + 1}
	mark.Event.queueRead(batch)
	if err := pool.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	s.history.advance(mark)
	s.health.committed(len(changes))
	signal(s.events)
	return nil
}

// Fence raises a host's version, so that a commit whose outcome is unknown can no longer land.
func (s *Store) Fence(ctx context.Context, name string, epoch int64) error {
	var held bool
	err := s.pool.QueryRow(ctx, `
		WITH held AS (SELECT FROM shards WHERE id = $2 AND epoch = $3 FOR SHARE),
		raised AS (UPDATE hosts SET version = version + 1 WHERE name = $1 AND EXISTS (SELECT FROM held))
		SELECT EXISTS (SELECT FROM held)`, name, cluster.ShardOf(name), epoch).Scan(&held)
	if err != nil {
		return fmt.Errorf("fencing host %s: %w", name, err)
	}
	if !held {
		return actors.ErrStale
	}
	return nil
}
