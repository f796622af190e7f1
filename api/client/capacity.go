package client

import (
	"context"

	"example.com/reeve/api/wire"
)

// CapacityFilter picks free hosts. Its zero value picks all that the token may see.
type CapacityFilter struct {
	// Tenant gives an operator that tenant's view.
	Tenant, Pool string
	Requires     []string
}

// Capacity lists the kinds of host that could be rented now, through all pages.
func (c *Client) Capacity(ctx context.Context, f CapacityFilter) (wire.Capacity, error) {
	query := parameters(map[string]string{"tenant": f.Tenant, "pool": f.Pool}, nil)
	query["requires"] = f.Requires
	return joinPages(ctx, c, "/capacity", query, usualPageSize, 0,
		func(page *wire.Capacity) *wire.List[wire.FreeHosts] { return &page.List })
}
