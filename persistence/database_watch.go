package persistence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/private"
)

const (
	// diskInterval is for what costs nothing, and for a disk that is known to be full. All else has serverInterval.
	diskInterval   = 5 * time.Second
	serverInterval = time.Minute
)

// safeguards are the settings that keep a power cut from damaging the database, and that no session can turn on.
var safeguards = []string{"fsync", "full_page_writes"}

// DatabaseHealth is what this node knows of the database's troubles.
type DatabaseHealth struct {
	Failures []CommitFailure
	DiskFull bool
	// Disk is nil unless the database is the private one.
	Disk *private.Disk
	// SafeguardsOff names settings of the server.
	SafeguardsOff []string
}

// DiskLow says that the disk is filling, or full. It can be known only of the private database.
func (h DatabaseHealth) DiskLow() bool { return h.Disk != nil && h.Disk.Low() }

// DatabaseHealth needs no query, so it answers while the database cannot.
func (s *Store) DatabaseHealth() DatabaseHealth {
	w := &s.watch
	health := DatabaseHealth{Failures: s.health.current(), Disk: w.disk.Load()}
	health.SafeguardsOff = w.latest().safeguardsOff
	health.DiskFull = w.outOfRoom.Load() || slices.ContainsFunc(health.Failures, foundNoRoom) ||
		health.Disk != nil && health.Disk.Full()
	return health
}

func foundNoRoom(f CommitFailure) bool { return postgres.ServerError(f.Err).Code == postgres.DiskFull }

// databaseWatch holds what the node has last seen of the server and its disk.
type databaseWatch struct {
	// cluster is the private database's folder, or empty.
	cluster string
	disk    atomic.Pointer[private.Disk]
	// outOfRoom lasts from any statement that fails on a full disk until a trial write works.
	outOfRoom   atomic.Bool
	trialFailed atomic.Bool

	mu     sync.Mutex
	server serverFacts
}

type serverFacts struct {
	size          int64
	safeguardsOff []string
	// synchronousCommit is the site's own, which sessions do not follow by themselves.
	synchronousCommit string
	// disposable is a test's server, whose data is not worth a warning.
	disposable bool
}

func (w *databaseWatch) latest() serverFacts {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.server
}

// noteErrors has every connection that is made from config report a full disk.
func (w *databaseWatch) noteErrors(config *pgconn.Config) {
	staysOpen := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == postgres.DiskFull {
			w.outOfRoom.Store(true)
		}
		return staysOpen(conn, err)
	}
}

// startWatch takes the first look, so that a node that has just started knows what there is to warn of.
func (s *Store) startWatch(ctx context.Context, host string, registerer prometheus.Registerer) {
	err := s.readServer(ctx)
	if w := &s.watch; private.IsCluster(host) && !w.latest().disposable {
		w.cluster = host
	}
	if err := errors.Join(err, s.measureDisk(), s.tryDisk(ctx)); err != nil {
		s.log.Warn("could not look at the database's health", "error", err)
	}
	s.registerWatchMetrics(promauto.With(registerer))
	s.loops.Go(s.watchDatabase)
}

func (s *Store) watchDatabase() {
	disk, server := time.NewTicker(diskInterval), time.NewTicker(serverInterval)
	defer disk.Stop()
	defer server.Stop()
	for {
		var err error
		select {
		case <-s.closed.Done():
			return
		case <-disk.C:
			if err = s.measureDisk(); s.watch.outOfRoom.Load() {
				err = errors.Join(err, s.tryDisk(s.closed))
			}
		case <-server.C:
			err = errors.Join(s.readServer(s.closed), s.tryDisk(s.closed))
		}
		if err != nil {
			s.log.Debug("could not look at the database's health", "error", err)
		}
	}
}

func (s *Store) measureDisk() error {
	if s.watch.cluster == "" {
		return nil
	}
	disk, err := private.MeasureDisk(s.watch.cluster)
	if err == nil {
		s.watch.disk.Store(&disk)
	}
	return err
}

func (s *Store) readServer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, serverInterval/2)
	defer cancel()
	var now serverFacts
	err := s.pool.QueryRow(ctx, `
		SELECT pg_database_size(current_database()), disposable,
		       array(SELECT name FROM unnest($1::text[]) name WHERE current_setting(name) = 'off' AND NOT disposable),
		       (SELECT reset_val FROM pg_settings WHERE name = 'synchronous_commit')
		FROM (SELECT current_setting($2, true) IS NOT DISTINCT FROM 'on') AS server (disposable)`,
		safeguards, private.DisposableSetting).
		Scan(&now.size, &now.disposable, &now.safeguardsOff, &now.synchronousCommit)
	if err != nil {
		return fmt.Errorf("reading the database's size and settings: %w", err)
	}
	w := &s.watch
	w.mu.Lock()
	before := w.server
	w.server = now
	w.mu.Unlock()
	if before.synchronousCommit != "" && before.synchronousCommit != now.synchronousCommit {
		s.dropConnections()
	}
	return nil
}

// tryDisk has the server write a temporary file of some 140 KB beside the tables. That needs no privilege and adds
// nothing to the write-ahead log, and SQL has no other way to learn whether there is room.
func (s *Store) tryDisk(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, serverInterval/2)
	defer cancel()
	err := s.pool[postgres.Node].AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		return conn.Conn().PgConn().Exec(ctx, `SET LOCAL work_mem = '64kB'; SET LOCAL temp_tablespaces = '';
			SELECT count(*) FROM generate_series(1, 10000)`).Close()
	})
	switch code := postgres.ServerError(err).Code; {
	case code == postgres.DiskFull:
		s.watch.trialFailed.Store(true)
	// A site that forbids temporary files must not keep the warning for good.
	case err == nil, code == postgres.OverConfiguredLimit:
		// Only a trial that failed before shows that room has been made. A commit may need more than it does.
		if s.watch.trialFailed.Swap(false) {
			s.health.forget(foundNoRoom)
		}
		s.watch.outOfRoom.Store(false)
		return nil
	}
	return fmt.Errorf("trying a write to the database's disk: %w", err)
}

func (s *Store) registerWatchMetrics(with promauto.Factory) {
	w := &s.watch
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "reeve_database_size_bytes",
		Help: "Size of the database's tables and indexes."}, func() float64 { return float64(w.latest().size) })
	newFlag(with, prometheus.GaugeOpts{Name: "reeve_database_disk_full",
		Help: "1 while the database has no room on its disk."}, func() bool { return s.DatabaseHealth().DiskFull })
	for _, name := range safeguards {
		newFlag(with, prometheus.GaugeOpts{Name: "reeve_database_safeguard_off",
			Help:        "1 while a setting that protects the database from a power cut is off.",
			ConstLabels: prometheus.Labels{"setting": name},
		}, func() bool { return slices.Contains(w.latest().safeguardsOff, name) })
	}
	if w.disk.Load() == nil {
		return
	}
	newFlag(with, prometheus.GaugeOpts{Name: "reeve_database_disk_low",
		Help: "1 while the private database's disk has little room."}, func() bool { return w.disk.Load().Low() })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "reeve_database_disk_available_bytes",
		Help: "Room on the private database's disk."}, func() float64 { return float64(w.disk.Load().Available) })
}
