package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Prune deletes what has outlived a retention, in short transactions that hold up no request. The statement takes the
// retention as $1, and as $2 the most rows that it may delete. It is planned anew each time, for the table as it is.
func Prune(ctx context.Context, pool *Pools, retention time.Duration, atOnce int64, statement string) error {
	for {
		deleted, err := pool.Exec(ctx, statement, pgx.QueryExecModeCacheDescribe, retention, atOnce)
		if err != nil || deleted.RowsAffected() < atOnce {
			return err
		}
	}
}
