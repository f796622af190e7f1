package client

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
)

// WhoAmI says whose token the client has.
func (c *Client) WhoAmI(ctx context.Context) (wire.Identity, error) {
	return call[wire.Identity](ctx, c, request{method: http.MethodGet, path: "/whoami"})
}

// CreateTenant gives the new tenant with its token.
func (c *Client) CreateTenant(ctx context.Context, tenant wire.NewTenant) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{method: http.MethodPost, path: "/tenants", body: tenant, keyed: true})
}

// Tenants lists all tenants.
func (c *Client) Tenants(ctx context.Context) (wire.List[wire.Tenant], error) {
	return list[wire.Tenant](ctx, c, "/tenants", nil, 0)
}

// Tenant reads one tenant. A tenant may read itself.
func (c *Client) Tenant(ctx context.Context, name string) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{method: http.MethodGet, path: at("/tenants", name, "")})
}

// SetQuota limits a tenant's hosts; nil is no limit.
func (c *Client) SetQuota(ctx context.Context, name string, hosts *int) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{
		method: http.MethodPut, path: at("/tenants", name, "/quota"), body: wire.Quota{HostQuota: hosts},
	})
}

// SetPools says from which pools a tenant may rent; an empty list is none.
func (c *Client) SetPools(ctx context.Context, name string, pools []string) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{
		method: http.MethodPut, path: at("/tenants", name, "/pools"), body: wire.Pools{Pools: append([]string{}, pools...)},
	})
}

// DeleteTenant removes a tenant that has no instance and no data on any host.
func (c *Client) DeleteTenant(ctx context.Context, name string) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at("/tenants", name, "")})
}

// RotateTenantToken gives the tenant with a new first token, and ends the old one and those made with it.
func (c *Client) RotateTenantToken(ctx context.Context, name string) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{method: http.MethodPost, path: at("/tenants", name, "/token"), keyed: true})
}

// RevokeTenantToken leaves the tenant without a token, named or not. Its instances run on.
func (c *Client) RevokeTenantToken(ctx context.Context, name string) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, request{
		method: http.MethodDelete, path: at("/tenants", name, "/token"), repeatable: true,
	})
}

// CreateOperatorToken makes a named token.
func (c *Client) CreateOperatorToken(ctx context.Context, token wire.NewOperatorToken) (wire.OperatorToken, error) {
	return call[wire.OperatorToken](ctx, c, request{
		method: http.MethodPost, path: "/operator-tokens", body: token, keyed: true,
	})
}

// OperatorTokens lists the named tokens, without their secrets.
func (c *Client) OperatorTokens(ctx context.Context) (wire.List[wire.OperatorToken], error) {
	return list[wire.OperatorToken](ctx, c, "/operator-tokens", nil, 0)
}

// RotateOperatorToken gives a named token a new secret, and ends its old one.
func (c *Client) RotateOperatorToken(ctx context.Context, name string) (wire.OperatorToken, error) {
	return call[wire.OperatorToken](ctx, c, request{
		method: http.MethodPost, path: at("/operator-tokens", name, "/rotate"), keyed: true,
	})
}

// RevokeOperatorToken removes a named token.
func (c *Client) RevokeOperatorToken(ctx context.Context, name string) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at("/operator-tokens", name, "")})
}
