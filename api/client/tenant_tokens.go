package client

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
)

// CreateTenantToken makes a named token, as an operator or with the tenant's first token.
func (c *Client) CreateTenantToken(
	ctx context.Context, tenant string, token wire.NewTenantToken,
) (wire.TenantToken, error) {
	return call[wire.TenantToken](ctx, c, request{
		method: http.MethodPost, path: at("/tenants", tenant, "/tokens"), body: token, keyed: true,
	})
}

// TenantTokens lists a tenant's named tokens, without their secrets.
func (c *Client) TenantTokens(ctx context.Context, tenant string) (wire.List[wire.TenantToken], error) {
	return list[wire.TenantToken](ctx, c, at("/tenants", tenant, "/tokens"), nil, 0)
}

// RevokeNamedTenantToken removes one named token.
func (c *Client) RevokeNamedTenantToken(ctx context.Context, tenant, name string) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at(at("/tenants", tenant, "/tokens"), name, "")})
}
