package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

func (s *service) addCapacityRoute(rt *router) {
	handle(rt, route{
		id: "listCapacity", method: http.MethodGet, path: "/capacity",
		permission: auth.ReadQuota, heavy: always,
		summary: "List the kinds of host that could be rented now, by pool",
		description: "A tenant sees its own pools, without the hosts that hold another tenant's data. " +
			"An operator sees every pool, unless it names a tenant. A fact that is not known is left out.",
	}, s.listCapacity)
}

type capacityListing struct {
	Tenant   string   `query:"tenant" doc:"For operators: what this tenant sees."`
	Pool     string   `query:"pool" doc:"Only this pool."`
	Requires []string `query:"requires,explode" nullable:"false" doc:"A fact, an operator and a value. Repeat it for each that must hold." example:"gpus>=8"`
	Paging
}

func (s *service) listCapacity(ctx context.Context, c *call, in *capacityListing) (wire.Capacity, error) {
	if err := checkFilters("tenant", in.Tenant, "pool", in.Pool); err != nil {
		return wire.Capacity{}, err
	}
	if _, err := c.ActingFor(in.Tenant); err != nil {
		return wire.Capacity{}, err
	}
	requires, refusal := spec.ParseRequirements("requires", in.Requires)
	if refusal != nil {
		return wire.Capacity{}, refusal
	}
	filter := persistence.CapacityFilter{Tenant: c.TenantFilter(in.Tenant), Pool: in.Pool, Requires: requires}
	var found persistence.Capacity
	list, err := page(ctx, s, "capacity", in.Paging,
		func(page persistence.Page, _ int64) (_ []wire.FreeHosts, next string, err error) {
			found, err = s.store.Capacity(ctx, filter, page)
			return each(found.Free, showFreeHosts), found.Next, err
		})
	return wire.Capacity{List: list, QuotaLeft: found.QuotaLeft, Paused: found.Paused}, err
}

func showFreeHosts(free persistence.FreeHosts) wire.FreeHosts {
	kind := &free.Kind
	return wire.FreeHosts{
		Pool: free.Pool, Count: free.Count,
		CPUs: kind.CPUs, Cores: kind.Cores, CPUModel: kind.CPUModel, Arch: kind.Arch, MemoryGiB: kind.MemoryGiB,
		GPUs: kind.GPUs, GPUModel: kind.GPUModel, Disks: kind.Disks, DiskGiB: kind.DiskGiB, NICs: kind.NICs,
	}
}
