package client

import (
	"context"

	"example.com/reeve/api/wire"
)

// UsageFilter picks usage records. Its zero value picks all that the token may see.
type UsageFilter struct {
	Period
	Tenant string
}

// Usage lists the instances that existed within a period, through all pages.
func (c *Client) Usage(ctx context.Context, f UsageFilter) (wire.Usage, error) {
	query := parameters(map[string]string{"tenant": f.Tenant}, nil)
	f.addTo(query)
	return joinPages(ctx, c, "/usage", query, wire.MaxPageSize, 0,
		func(page *wire.Usage) *wire.List[wire.UsageRecord] { return &page.List })
}
