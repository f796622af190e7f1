package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"example.com/reeve/api/wire"
)

// CreateInstance rents a host and arms its install.
func (c *Client) CreateInstance(ctx context.Context, instance wire.NewInstance) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{method: http.MethodPost, path: "/instances", body: instance, keyed: true})
}

// CreateBatch creates several instances, all or nothing.
func (c *Client) CreateBatch(ctx context.Context, batch wire.NewBatch) (wire.List[wire.Instance], error) {
	return call[wire.List[wire.Instance]](ctx, c, request{
		method: http.MethodPost, path: "/instances/batch", body: batch, keyed: true, timeout: 10 * time.Minute,
	})
}

// InstanceFilter picks instances. Its zero value picks all that the token may see.
type InstanceFilter struct {
	// State is the host's.
	Name, Status, State, Tenant, Host string
	Labels                            map[string]string
	// Limit is the most instances to give; zero is all.
	Limit int
}

// Instances lists instances by tenant and name, through all pages.
func (c *Client) Instances(ctx context.Context, f InstanceFilter) (wire.List[wire.Instance], error) {
	return list[wire.Instance](ctx, c, "/instances", parameters(map[string]string{
		"name": f.Name, "status": f.Status, "state": f.State, "tenant": f.Tenant, "host": f.Host}, f.Labels), f.Limit)
}

// Instance reads one instance.
func (c *Client) Instance(ctx context.Context, id string) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{method: http.MethodGet, path: at("/instances", id, "")})
}

// WaitForInstance returns once the instance is Ready, Failed or Rescue, or with a not-found refusal once
// it has ended. It goes on through restarts of the server, until the context ends.
func (c *Client) WaitForInstance(ctx context.Context, id string) (wire.Instance, error) {
	// Short enough for the idle timeouts of common proxies.
	const each = 50 * time.Second
	r := request{method: http.MethodGet, path: at("/instances", id, ""), query: url.Values{"wait": {each.String()}}}
	for retry := (retrier{client: c, repeatable: true}); ; {
		var instance wire.Instance
		switch err := c.try(ctx, &r, &instance); {
		case err == nil && instance.Status.Settled():
			return instance, nil
		case err == nil:
			retry = retrier{client: c, repeatable: true, reached: true}
		default:
			if err := retry.after(ctx, err); err != nil {
				return wire.Instance{}, err
			}
		}
	}
}

// UpdateInstance edits an instance, and reboots it if asked.
func (c *Client) UpdateInstance(ctx context.Context, id string, change wire.InstanceChange) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{
		method: http.MethodPatch, path: at("/instances", id, ""), body: change, keyed: true,
	})
}

// AcceptInstance makes an instance Ready on its tenant's word.
func (c *Client) AcceptInstance(ctx context.Context, id string) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{
		method: http.MethodPost, path: at("/instances", id, "/accept"), keyed: true,
	})
}

// RescueInstance restarts an instance into another script, which it gets on every boot until the rescue is ended.
func (c *Client) RescueInstance(ctx context.Context, id string, rescue wire.Rescue) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{
		method: http.MethodPost, path: at("/instances", id, "/rescue"), body: rescue, keyed: true,
	})
}

// UnrescueInstance ends a rescue, and restarts the instance as what it was.
func (c *Client) UnrescueInstance(ctx context.Context, id string) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{
		method: http.MethodDelete, path: at("/instances", id, "/rescue"), keyed: true,
	})
}

// DeleteInstance begins an instance's release.
func (c *Client) DeleteInstance(ctx context.Context, id string) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, request{method: http.MethodDelete, path: at("/instances", id, ""), keyed: true})
}

// ExplainInstance gives the tenant's part of its host's explanation.
func (c *Client) ExplainInstance(ctx context.Context, id string) (wire.Explanation, error) {
	return call[wire.Explanation](ctx, c, request{method: http.MethodGet, path: at("/instances", id, "/explain")})
}
