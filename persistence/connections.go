package persistence

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
)

// The sizes of the pools. With the connection that listens they make 19, which leaves one for a backup in
// PgBouncer's default pool.
const (
	nodeConnections     = 4
	operatorConnections = 4
	tenantConnections   = 6
	leaseConnections    = 3
	commitConnections   = 1
)

// connections are a store's pools. Commits and leases have their own, so that no flood of queries starves them.
type connections struct {
	pool                  *postgres.Pools
	commitPool, leasePool *pgxpool.Pool
}

// connect migrates the database, and makes the pools.
func (s *Store) connect(ctx context.Context, options Options) error {
	s.pool = &postgres.Pools{}
	config, err := postgres.ParseURL(options.URL)
	if err != nil {
		return err
	}
	if err := postgres.Migrate(ctx, config.ConnConfig, options.Logger); err != nil {
		return err
	}
	parameters := config.ConnConfig.RuntimeParams
	parameters["application_name"] = applicationPrefix + options.NodeName
	// A frozen node must not keep its locks.
	parameters["idle_in_transaction_session_timeout"] = "30s"
	parameters["jit"] = "off"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error { return s.checkHistory(ctx, conn) }
	var errs [5]error
	s.pool[postgres.Node], errs[0] = postgres.NewPool(ctx, config, nodeConnections)
	s.pool[postgres.Operators], errs[1] = postgres.NewPool(ctx, config, operatorConnections)
	s.pool[postgres.Tenants], errs[2] = postgres.NewPool(ctx, config, tenantConnections)
	s.leasePool, errs[3] = postgres.NewPool(ctx, config, leaseConnections)
	// A plan that was cached while the tables were small must still suit them once they are large.
	parameters["enable_seqscan"], parameters["plan_cache_mode"] = "off", "force_generic_plan"
	parameters["enable_hashjoin"], parameters["enable_mergejoin"] = "off", "off"
	s.commitPool, errs[4] = postgres.NewPool(ctx, config, commitConnections)
	return errors.Join(errs[:]...)
}

func (c *connections) eachPool(do func(*pgxpool.Pool)) {
	for _, pool := range append(c.pool[:], c.commitPool, c.leasePool) {
		if pool != nil {
			do(pool)
		}
	}
}
