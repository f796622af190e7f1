package identity

import (
	"context"
	"fmt"
	"slices"

	"example.com/reeve/actors"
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

// SetPools says from which pools a tenant may rent.
func (d *Directory) SetPools(ctx context.Context, caller actors.Caller, name string, pools []string) (Tenant, error) {
	pools, err := CheckPools(pools)
	if err != nil {
		return Tenant{}, err
	}
	return setTenantColumn(ctx, d, caller, name, "pools", pools)
}
