package client

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
)

// Site reads the pause, the hosts by state and the warnings.
func (c *Client) Site(ctx context.Context) (wire.Site, error) {
	return call[wire.Site](ctx, c, request{method: http.MethodGet, path: "/site"})
}

// PauseSite stops all changes to machines, and returns once every node has stopped.
func (c *Client) PauseSite(ctx context.Context) (wire.Site, error) {
	return call[wire.Site](ctx, c, request{method: http.MethodPost, path: "/site/pause", repeatable: true})
}

// ResumeSite ends the pause.
func (c *Client) ResumeSite(ctx context.Context) (wire.Site, error) {
	return call[wire.Site](ctx, c, request{method: http.MethodPost, path: "/site/resume", repeatable: true})
}

// Nodes lists the Reeve processes of the site.
func (c *Client) Nodes(ctx context.Context) (wire.List[wire.Node], error) {
	return list[wire.Node](ctx, c, "/nodes", nil, 0)
}

// UnknownMachines lists the MACs that asked what to boot and belong to no host.
func (c *Client) UnknownMachines(ctx context.Context) (wire.List[wire.UnknownMachine], error) {
	return list[wire.UnknownMachine](ctx, c, "/unknown-machines", nil, 0)
}
