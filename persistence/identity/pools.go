package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
)

// MaxPools bounds a tenant's pools, each of which an allocation may have to look in.
const MaxPools = 64

// CheckPools gives a tenant's pools as they are stored: in order, and each once. Nil is the default pool. A pool needs
// no host to have its name yet.
func CheckPools(pools []string) ([]string, error) {
	switch {
	case pools == nil:
		return []string{spec.DefaultPool}, nil
	case len(pools) > MaxPools:
		return nil, spec.Invalid("pools", fmt.Sprintf("has %d entries, and the limit is %d", len(pools), MaxPools))
	}
	for i, pool := range pools {
		if refusal := spec.CheckName(fmt.Sprintf("pools[%d]", i), pool); refusal != nil {
			return nil, refusal
		}
	}
	pools = slices.Clone(pools)
	slices.Sort(pools)
	return slices.Compact(pools), nil
}

// SetPools says from which pools a tenant may rent. It first waits for the allocations that began under the old ones.
func (d *Directory) SetPools(ctx context.Context, name string, pools []string) (tenant Tenant, err error) {
	if pools, err = CheckPools(pools); err != nil {
		return tenant, err
	}
	err = d.change(ctx, func(tx pgx.Tx) (err error) {
		if err = lockTenant(ctx, tx, name); err == nil {
			tenant, err = oneRow[Tenant](ctx, tx, noSuchTenant(),
				`UPDATE tenants SET pools = $2 WHERE name = $1 RETURNING`+tenantColumns, name, pools)
		}
		return err
	})
	return tenant, err
}
