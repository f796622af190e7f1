package client

import (
	"context"
	"net/http"
	"strconv"

	"example.com/reeve/api/wire"
)

// UsageFilter picks usage records. Its zero value picks all that the token may see.
type UsageFilter struct {
	Period
	Tenant string
}

// Usage lists the instances that existed within a period, through all pages.
func (c *Client) Usage(ctx context.Context, f UsageFilter) (wire.Usage, error) {
	query := parameters(map[string]string{"tenant": f.Tenant, "limit": strconv.Itoa(wire.MaxPageSize)}, nil)
	f.addTo(query)
	items := []wire.UsageRecord{}
	for {
		page, err := call[wire.Usage](ctx, c, request{method: http.MethodGet, path: "/usage", query: query})
		if err != nil {
			return wire.Usage{}, err
		}
		if items = append(items, page.Items...); page.Next == "" {
			page.Items = items
			return page, nil
		}
		query.Set("cursor", page.Next)
	}
}
