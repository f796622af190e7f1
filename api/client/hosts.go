package client

import (
	"context"
	"net/http"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

// AddHost registers a host.
func (c *Client) AddHost(ctx context.Context, host wire.NewHost) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{method: http.MethodPost, path: "/hosts", body: host, keyed: true})
}

// HostFilter picks hosts. Its zero value picks all.
type HostFilter struct {
	// State is a state, or a family of them such as Reprovisioning. Status is the instance's.
	Name, State, Workflow, Status, Tenant string
	Labels                                map[string]string
	Pool                                  string
	// Requires is what the hardware must meet, such as gpus>=8.
	Requires []string
	// Problem picks the hosts that have one.
	Problem bool
	// Limit is the most hosts to give; zero is all.
	Limit int
}

// Hosts lists hosts by name, through all pages.
func (c *Client) Hosts(ctx context.Context, f HostFilter) (wire.List[wire.Host], error) {
	query := parameters(map[string]string{
		"name": f.Name, "state": f.State, "workflow": f.Workflow, "status": f.Status, "tenant": f.Tenant,
		"problem": flag(f.Problem), "pool": f.Pool,
	}, f.Labels)
	query["requires"] = f.Requires
	return list[wire.Host](ctx, c, "/hosts", query, f.Limit)
}

// Host reads one host.
func (c *Client) Host(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{method: http.MethodGet, path: at("/hosts", name, "")})
}

// HostHardware reads what a host holds.
func (c *Client) HostHardware(ctx context.Context, name string) (wire.Hardware, error) {
	return call[wire.Hardware](ctx, c, request{method: http.MethodGet, path: at("/hosts", name, "/hardware")})
}

// RotatePassword starts the change of the passwords on a host's BMCs.
func (c *Client) RotatePassword(ctx context.Context, name string, rotation wire.PasswordRotation) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/rotate-password"), body: rotation, keyed: true,
	})
}

// UpdateHost changes the fields that are given.
func (c *Client) UpdateHost(ctx context.Context, name string, update wire.HostUpdate) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPatch, path: at("/hosts", name, ""), body: update, keyed: true,
	})
}

// RemoveHost makes Reeve forget a host. One with an instance or a tenant's data needs force.
func (c *Client) RemoveHost(ctx context.Context, name string, force bool) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at("/hosts", name, ""),
		query: parameters(map[string]string{"force": flag(force)}, nil), keyed: true})
}

// ActOnHost sends an action that needs no more than the host's name.
func (c *Client) ActOnHost(ctx context.Context, name string, action lifecycle.ActionID) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/"+string(action)), keyed: true,
	})
}

// LockHost takes a host's power token.
func (c *Client) LockHost(ctx context.Context, name string, lock wire.NewLock) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPut, path: at("/hosts", name, "/lock"), body: lock, keyed: true,
	})
}

// UnlockHost gives a host's power token back.
func (c *Client) UnlockHost(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{method: http.MethodDelete, path: at("/hosts", name, "/lock"), keyed: true})
}

// EraseHost starts the erase of a free host's disks.
func (c *Client) EraseHost(ctx context.Context, name string, erase wire.Erase) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/erase"), body: erase, keyed: true,
	})
}

// ResetBMC restarts one of a host's BMCs.
func (c *Client) ResetBMC(ctx context.Context, name string, reset wire.BMCReset) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/reset-bmc"), body: reset, keyed: true,
	})
}

// Reprovision starts or queues a firmware update.
func (c *Client) Reprovision(ctx context.Context, name string, update wire.Reprovision) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/reprovision"), body: update, keyed: true,
	})
}

// WithdrawUpdates takes back the firmware updates that have not begun.
func (c *Client) WithdrawUpdates(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodDelete, path: at("/hosts", name, "/reprovision"), keyed: true,
	})
}

// Adopt makes an instance of a running host.
func (c *Client) Adopt(ctx context.Context, name string, adoption wire.Adoption) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{
		method: http.MethodPost, path: at("/hosts", name, "/adopt"), body: adoption, keyed: true,
	})
}

// SetBootOverride gives a host a script that wins in every state.
func (c *Client) SetBootOverride(ctx context.Context, name string, override wire.BootOverride) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodPut, path: at("/hosts", name, "/boot-override"), body: override, keyed: true,
	})
}

// ClearBootOverride removes a host's boot override.
func (c *Client) ClearBootOverride(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{
		method: http.MethodDelete, path: at("/hosts", name, "/boot-override"), keyed: true,
	})
}

// ExplainHost says what a host is doing, and how to move it on.
func (c *Client) ExplainHost(ctx context.Context, name string) (wire.Explanation, error) {
	return call[wire.Explanation](ctx, c, request{method: http.MethodGet, path: at("/hosts", name, "/explain")})
}
