package client

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
)

const baselines = "/firmware-baselines"

// PutBaseline creates or replaces a firmware baseline, or in a dry run shows what that would do.
func (c *Client) PutBaseline(
	ctx context.Context, name string, fields wire.BaselineFields, dryRun bool,
) (wire.Baseline, error) {
	return call[wire.Baseline](ctx, c, request{method: http.MethodPut, path: at(baselines, name, ""), body: fields,
		query: parameters(map[string]string{"dryRun": flag(dryRun)}, nil)})
}

// Baselines lists the firmware baselines.
func (c *Client) Baselines(ctx context.Context) (wire.List[wire.Baseline], error) {
	return list[wire.Baseline](ctx, c, baselines, nil, 0)
}

// Baseline reads one baseline, with the hosts that are left.
func (c *Client) Baseline(ctx context.Context, name string) (wire.Baseline, error) {
	return call[wire.Baseline](ctx, c, request{method: http.MethodGet, path: at(baselines, name, "")})
}

// PauseBaseline starts no more updates, and withdraws the pending ones.
func (c *Client) PauseBaseline(ctx context.Context, name string) (wire.Baseline, error) {
	return call[wire.Baseline](ctx, c, request{
		method: http.MethodPost, path: at(baselines, name, "/pause"), repeatable: true,
	})
}

// ResumeBaseline carries on with a paused or halted roll-out.
func (c *Client) ResumeBaseline(ctx context.Context, name string) (wire.Baseline, error) {
	return call[wire.Baseline](ctx, c, request{method: http.MethodPost, path: at(baselines, name, "/resume")})
}

// DeleteBaseline ends a roll-out.
func (c *Client) DeleteBaseline(ctx context.Context, name string) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at(baselines, name, "")})
}
