package persistence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
)

// Options say which database to open.
type Options struct {
	URL       string
	SecretKey string
	// NodeName marks this node's connections, so that others can end them if it dies holding a lock.
	NodeName string
	Logger   *slog.Logger
	// Registerer may be nil.
	Registerer prometheus.Registerer
}

// Store is Reeve's database.
type Store struct {
	// Commits and leases have connections of their own, so that no flood of queries starves them.
	pool, commitPool, leasePool *pgxpool.Pool
	sealer                      sealer
	log                         *slog.Logger
	metrics                     commitMetrics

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
	connectTimeout   = 5 * time.Second
)

// Open migrates the database and checks the secret key.
func Open(ctx context.Context, options Options) (*Store, error) {
	config, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, config.ConnConfig, latestSchema); err != nil {
		return nil, err
	}
	parameters := config.ConnConfig.RuntimeParams
	parameters["application_name"] = applicationPrefix + options.NodeName
	// A frozen node must not keep its locks.
	parameters["idle_in_transaction_session_timeout"] = "30s"
	parameters["jit"] = "off"

	s := &Store{sealer: newSealer(options.SecretKey), log: options.Logger, metrics: newCommitMetrics(options.Registerer),
		alone: semaphore.NewWeighted(queryConnections / 3), commits: make(chan *pendingCommit, maxBatch),
		events: make(chan struct{}, 1), siteChanges: make(chan struct{}, 1)}
	s.closed, s.close = context.WithCancel(context.WithoutCancel(ctx))
	var errs [3]error
	s.pool, errs[0] = newPool(ctx, config, queryConnections)
	s.leasePool, errs[1] = newPool(ctx, config, leaseConnections)
	// A plan that was cached while the tables were small must still suit them once they are large.
	parameters["enable_seqscan"], parameters["plan_cache_mode"] = "off", "force_generic_plan"
	parameters["enable_hashjoin"], parameters["enable_mergejoin"] = "off", "off"
	s.commitPool, errs[2] = newPool(ctx, config, 1)
	if err = errors.Join(errs[:]...); err == nil {
		err = s.sealer.check(ctx, s.pool)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.loops.Go(s.commitBatches)
	s.loops.Go(s.listen)
	return s, nil
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's error quotes the URL, and cannot always find the password in it.
		return nil, errors.New("database_url is not a PostgreSQL URL, such as postgres://reeve:PASSWORD@db.example/reeve")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

func newPool(ctx context.Context, config *pgxpool.Config, size int32) (*pgxpool.Pool, error) {
	config = config.Copy()
	config.MaxConns, config.MinConns = size, 0
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	return pool, nil
}

// Close ends every connection. Commits that are still waiting fail.
func (s *Store) Close() {
	s.close()
	s.loops.Wait()
	for _, pool := range []*pgxpool.Pool{s.pool, s.commitPool, s.leasePool} {
		if pool != nil {
			pool.Close()
		}
	}
}

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// SQLSTATE codes that the store acts on.
const (
	uniqueViolation = "23505"
	deadlock        = "40P01"
	staleWrite      = "RV001"
)

// serverError gives the server's own refusal, after which the transaction is surely undone.
func serverError(err error) pgconn.PgError {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return *refusal
	}
	return pgconn.PgError{}
}
