package persistence

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
)

// The sizes of the pools. They make 19, which leaves one for a backup in PgBouncer's default pool.
const (
	nodeConnections     = 4
	operatorConnections = 4
	tenantConnections   = 6
	leaseConnections    = 3
	commitConnections   = 1
	listenConnections   = 1

	allConnections = nodeConnections + operatorConnections + tenantConnections + leaseConnections +
		commitConnections + listenConnections
)

// connections are a store's pools. Commits and leases have their own, so that no flood of queries starves them.
type connections struct {
	pool                  *postgres.Pools
	commitPool, leasePool *pgxpool.Pool
	watch                 databaseWatch
}

// connect migrates the database, makes the pools, and begins to watch the database's health.
func (s *Store) connect(ctx context.Context, options Options) error {
	s.pool = &postgres.Pools{}
	config, err := postgres.ParseURL(options.URL)
	if err != nil {
		return err
	}
	if err := postgres.CheckPooler(ctx, config.ConnConfig, allConnections); err != nil {
		return err
	}
	if err := postgres.Migrate(ctx, config.ConnConfig, options.Logger); err != nil {
		return err
	}
	// As a startup parameter, PgBouncer could add the node's address to the name.
	named := `SET application_name = ` + pgx.Identifier{postgres.NodePrefix + options.NodeName}.Sanitize()
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if err := s.sealer.HoldKey(ctx, conn); err != nil {
			return err
		}
		return s.checkHistory(ctx, conn)
	}
	s.watch.noteErrors(&config.ConnConfig.Config)
	var errs [5]error
	s.pool[postgres.Node], errs[0] = postgres.NewPool(ctx, config, nodeConnections, named)
	s.pool[postgres.Operators], errs[1] = postgres.NewPool(ctx, config, operatorConnections, named)
	s.pool[postgres.Tenants], errs[2] = postgres.NewPool(ctx, config, tenantConnections, named)
	s.leasePool, errs[3] = postgres.NewPool(ctx, config, leaseConnections, named)
	// A plan that was cached while the tables were small must still suit them once they are large.
	s.commitPool, errs[4] = postgres.NewPool(ctx, config, commitConnections, named, `
		SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
		SET plan_cache_mode = force_generic_plan`)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	s.startWatch(ctx, config.ConnConfig.Host, options.Registerer)
	return nil
}

func (c *connections) eachPool(do func(*pgxpool.Pool)) {
	for _, pool := range append(c.pool[:], c.commitPool, c.leasePool) {
		if pool != nil {
			do(pool)
		}
	}
}
