package client

import (
	"context"
	"net/http"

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
	items := []wire.FreeHosts{}
	for {
		page, err := call[wire.Capacity](ctx, c, request{method: http.MethodGet, path: "/capacity", query: query})
		if err != nil {
			return wire.Capacity{}, err
		}
		if items = append(items, page.Items...); page.Next == "" {
			page.Items = items
			return page, nil
		}
		query.Set("cursor", page.Next)
	}
}
