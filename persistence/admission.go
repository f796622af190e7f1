package persistence

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// admission is whether a tenant may have instances of some names, whatever hosts are free.
type admission struct {
	tenant string
	names  []string
	// allocating is false for an adoption, which a paused site allows.
	allocating bool

	known, paused bool
	quota, used   *int
	taken         *string
	pools         []string
}

// queueRead reads what refusal needs. The statement ends in locking, which may be empty.
func (a *admission) queueRead(batch *pgx.Batch, locking string) {
	batch.Queue(`
		SELECT (SELECT paused FROM site), pools, host_quota,
		       CASE WHEN host_quota IS NOT NULL THEN (SELECT count(*) FROM instances WHERE tenant = $1) END,
		       (SELECT i.name FROM unnest($2::text[]) AS wanted (name),
		               LATERAL (SELECT name FROM instances WHERE tenant = $1 AND name = wanted.name LIMIT 1) i LIMIT 1)
		FROM tenants WHERE name = $1 `+locking, a.tenant, a.names).
		QueryRow(func(row pgx.Row) error {
			err := row.Scan(&a.paused, &a.pools, &a.quota, &a.used, &a.taken)
			if a.known = err == nil; errors.Is(err, pgx.ErrNoRows) {
				return nil
			}
			return err
		})
}

func (a *admission) refusal() error {
	switch {
	case !a.known:
		return &spec.RequestError{
			Code: spec.CodeInvalid, Field: "tenant", Message: "there is no tenant " + a.tenant + "; create it first",
		}
	case a.paused && a.allocating:
		return &spec.RequestError{
			Code: spec.CodePaused, Message: "the site is paused, and allocates no host until an operator resumes it",
		}
	case a.taken != nil:
		return &spec.RequestError{
			Code: spec.CodeTaken, Field: "name", Message: "the tenant already has an instance named " + *a.taken,
		}
	case a.quota != nil && *a.used+len(a.names) > *a.quota:
		return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
			"the tenant's quota is %d hosts and it has %d, so %d more do not fit; "+
				"delete an instance, or ask an operator for more", *a.quota, *a.used, len(a.names))}
	}
	return nil
}

// read is for a caller that holds no lock.
func (a *admission) read(ctx context.Context, pool *postgres.Pools) error {
	batch := &pgx.Batch{}
	a.queueRead(batch, "")
	if err := pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("checking the tenant: %w", err)
	}
	return nil
}

// admit checks the pause, the tenant's quota and the names. It keeps the quota and the tenant's pools true until the
// reservation ends.
func (r *reservation) admit(ctx context.Context, a *admission) error {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock_shared(`+postgres.QuotaLock+`)`, a.tenant)
	// Only a tenant with a quota has its requests counted one after another.
	const withQuota = ` FROM tenants WHERE name = $1 AND host_quota IS NOT NULL`
	batch.Queue(`SELECT pg_advisory_xact_lock(`+postgres.CountLock+`)`+withQuota, a.tenant)
	if r.caller.Env.Format == lifecycle.FormatFirstRelease {
		// 0.1.0 counts under this lock, which a revocation has to wait for.
		batch.Queue(`SELECT`+withQuota+` FOR NO KEY UPDATE`, a.tenant)
	}
	a.queueRead(batch, `FOR KEY SHARE`)
	if err := r.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("checking the tenant: %w", err)
	}
	return a.refusal()
}
