package persistence

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/identity"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Options say which database to open.
type Options struct {
	URL       string
	SecretKey string
	// NodeName marks this node's connections, so that others can end them if it dies holding a lock.
	NodeName string
	// MarkFile, if set, keeps how far the site's history had come, so that a start notices a database that is older.
	MarkFile string
	Logger   *slog.Logger
	// Registerer may be nil.
	Registerer prometheus.Registerer
}

// Store is Reeve's database. Its own methods are about hosts and nodes.
type Store struct {
	Events   *eventlog.Log
	Identity *identity.Directory
	Rollouts *Rollouts

	// Commits and leases have connections of their own, so that no flood of queries starves them.
	pool, commitPool, leasePool *pgxpool.Pool
	sealer                      seal.Sealer
	log                         *slog.Logger
	metrics                     commitMetrics
	history                     *history
	// renewals counts the joins and renewals that this process has begun.
	renewals atomic.Int64

	commits             chan *pendingCommit
	alone               *semaphore.Weighted
	events, siteChanges chan struct{}
	// closed ends with Close.
	closed context.Context
	close  context.CancelFunc
	loops  sync.WaitGroup
}

const (
	queryConnections = 12
	leaseConnections = 3
)

// Open migrates the database and checks the secret key.
func Open(ctx context.Context, options Options) (*Store, error) {
	config, err := postgres.ParseURL(options.URL)
	if err != nil {
		return nil, err
	}
	if err := postgres.Migrate(ctx, config.ConnConfig, options.Logger); err != nil {
		return nil, err
	}
	parameters := config.ConnConfig.RuntimeParams
	parameters["application_name"] = applicationPrefix + options.NodeName
	// A frozen node must not keep its locks.
	parameters["idle_in_transaction_session_timeout"] = "30s"
	parameters["jit"] = "off"

	s := &Store{sealer: seal.New(options.SecretKey), log: options.Logger, metrics: newCommitMetrics(options.Registerer),
		alone: semaphore.NewWeighted(queryConnections / 3), commits: make(chan *pendingCommit, maxBatch),
		events: make(chan struct{}, 1), siteChanges: make(chan struct{}, 1)}
	s.closed, s.close = context.WithCancel(context.WithoutCancel(ctx))
	if s.history, err = loadHistory(options.MarkFile); err != nil {
		s.log.Warn("cannot tell whether the database has gone back in time while this node was stopped", "error", err)
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error { return s.checkHistory(ctx, conn) }
	var errs [3]error
	s.pool, errs[0] = postgres.NewPool(ctx, config, queryConnections)
	s.leasePool, errs[1] = postgres.NewPool(ctx, config, leaseConnections)
	// A plan that was cached while the tables were small must still suit them once they are large.
	parameters["enable_seqscan"], parameters["plan_cache_mode"] = "off", "force_generic_plan"
	parameters["enable_hashjoin"], parameters["enable_mergejoin"] = "off", "off"
	s.commitPool, errs[2] = postgres.NewPool(ctx, config, 1)
	if err = errors.Join(errs[:]...); err == nil {
		err = s.sealer.Check(ctx, s.pool)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Events = eventlog.New(s.pool, s.events)
	s.Identity = identity.New(s.pool, s.sealer)
	s.Rollouts = &Rollouts{store: s, pool: s.pool}
	s.loops.Go(s.commitBatches)
	s.loops.Go(s.listen)
	return s, nil
}

// Close ends every connection. Commits that are still waiting fail.
func (s *Store) Close() {
	s.close()
	s.loops.Wait()
	s.saveHistory()
	for _, pool := range []*pgxpool.Pool{s.pool, s.commitPool, s.leasePool} {
		if pool != nil {
			pool.Close()
		}
	}
}

func (s *Store) saveHistory() {
	if err := s.history.save(); err != nil {
		s.log.Debug("could not save how far the site's history has come", "error", err)
	}
}
