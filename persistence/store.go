package persistence

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"example.com/reeve/actors/fair"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/baselines"
	"example.com/reeve/persistence/catalog"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/identity"
	"example.com/reeve/persistence/internal/quota"
	"example.com/reeve/persistence/internal/seal"
	"example.com/reeve/persistence/usage"
	"example.com/reeve/persistence/webhooks"
)

// ErrWrongKey refuses a secret key that is not the database's.
var ErrWrongKey = seal.ErrWrongKey

// Options say which database to open.
type Options struct {
	URL       string
	SecretKey string
	// NodeName marks this node's connections, so that others can end them if it dies holding a lock.
	NodeName string
	// MarkFile, if set, keeps how far the site's history had come, so that a start notices a database that is older.
	MarkFile string
	// TenantBytes bounds each tenant's payloads, images and SSH keys, and apart from them its idempotency records.
	// Zero is no limit.
	TenantBytes int64
	Logger      *slog.Logger
	// Registerer may be nil.
	Registerer prometheus.Registerer
}

// Store is Reeve's database. Its own methods are about hosts and nodes.
type Store struct {
	Events   *eventlog.Log
	Identity *identity.Directory
	Audit    *audit.Trail
	Usage    *usage.Records
	Webhooks *webhooks.Store
	Rollouts *Rollouts
	Images   *catalog.Catalog[lifecycle.Image]
	SSHKeys  *catalog.Catalog[lifecycle.SSHKey]

	connections
	sealer  seal.Sealer
	digests audit.Digests
	log     *slog.Logger
	health  *commitHealth
	history *history

	payloads payloadCache
	storage  *quota.Storage
	// Refusing an allocation counts every host, and an edit stores its payloads over one of the node's own connections.
	// So tenants take turns at both.
	refusals, edits *fair.Semaphore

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

// Open migrates the database and checks the secret key.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{sealer: seal.New(options.SecretKey), log: options.Logger, health: newCommitHealth(options),
		alone: semaphore.NewWeighted(nodeConnections / 2), commits: make(chan *pendingCommit, maxBatch),
		events: make(chan struct{}, 1), siteChanges: make(chan struct{}, 1),
		storage:  &quota.Storage{Limit: options.TenantBytes},
		refusals: fair.NewSemaphore(1, 2), edits: fair.NewSemaphore(1, 1)}
	s.closed, s.close = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if s.history, err = loadHistory(options.MarkFile); err != nil {
		s.log.Warn("cannot tell whether the database has gone back in time while this node was stopped", "error", err)
	}
	if err = s.connect(ctx, options); err == nil {
		err = s.sealer.Check(ctx, s.pool)
	}
	if err == nil {
		s.digests, err = audit.OpenDigests(ctx, s.pool, s.sealer)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Events = eventlog.New(s.pool, s.events)
	s.Identity = identity.New(s.pool, s.sealer, s.digests)
	s.Audit = audit.NewTrail(s.pool)
	s.Usage = usage.New(s.pool)
	s.Webhooks = webhooks.New(s.pool, s.sealer)
	s.Rollouts = &Rollouts{Store: baselines.New(s.pool, s.digests), hosts: s}
	catalogs := catalog.Backend{Pool: s.pool, Sealer: s.sealer, Digests: s.digests, Storage: s.storage}
	s.Images, s.SSHKeys = catalog.Images(catalogs), catalog.SSHKeys(catalogs)
	s.loops.Go(s.commitBatches)
	s.loops.Go(s.listen)
	return s, nil
}

// Close ends every connection. Commits that are still waiting fail.
func (s *Store) Close() {
	s.close()
	s.loops.Wait()
	s.saveHistory()
	s.eachPool((*pgxpool.Pool).Close)
}

func (s *Store) saveHistory() {
	if err := s.history.save(); err != nil {
		s.log.Debug("could not save how far the site's history has come", "error", err)
	}
}
