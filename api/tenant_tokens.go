package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/identity"
)

// tenantTokenService serves the named tokens of tenants.
type tenantTokenService struct{ *service }

func (s *tenantTokenService) addRoutes(rt *router) {
	const whoMay = "For operators, and for the tenant's first token."
	handle(rt, route{
		id: "createTenantToken", method: http.MethodPost, path: "/tenants/{name}/tokens",
		permission: auth.ChangeTenantTokens, status: http.StatusCreated, takesKey: true,
		summary: "Make a named token for a tenant, read-only or expiring if asked",
		description: fmt.Sprintf("%s The answer shows the token, this once. A tenant has at most %d. They all end "+
			"when its first token is revoked, and those that were made with it when it is rotated.",
			whoMay, identity.MaxTenantTokens),
	}, s.createTenantToken)
	handle(rt, route{
		id: "listTenantTokens", method: http.MethodGet, path: "/tenants/{name}/tokens",
		permission:  auth.ReadTenantTokens,
		summary:     "List a tenant's named tokens by name",
		description: whoMay,
	}, s.listTenantTokens)
	handleRaw(rt, route{
		id: "revokeNamedTenantToken", method: http.MethodDelete, path: "/tenants/{name}/tokens/{token}",
		urgent:     true,
		permission: auth.ChangeTenantTokens, status: http.StatusNoContent,
		summary:     "Revoke one of a tenant's named tokens",
		description: whoMay,
	}, s.revokeNamedTenantToken)
}

func showTenantToken(t identity.TenantToken) wire.TenantToken {
	return wire.TenantToken{
		Tenant: t.Tenant, Name: t.Name, ReadOnly: t.ReadOnly, ByTenant: t.ByTenant,
		CreatedAt: t.CreatedAt.UTC(), ExpiresAt: inUTC(t.ExpiresAt), Expired: t.Expired, Token: string(t.Token),
	}
}

func (s *tenantTokenService) createTenantToken(
	ctx context.Context, c *call, in *namedWith[wire.NewTenantToken],
) (_ wire.TenantToken, err error) {
	asked := identity.NewTenantToken{Name: in.Body.Name, ReadOnly: in.Body.ReadOnly}
	if in.Body.ExpiresIn != "" {
		if asked.Lifetime, err = wire.ParseExpiresIn(in.Body.ExpiresIn); err != nil {
			return wire.TenantToken{}, problem.Invalid("expiresIn", err.Error())
		}
	}
	if err := s.requireUpgradedSite("does not know named tokens"); err != nil {
		return wire.TenantToken{}, err
	}
	token, err := onceAnswered(ctx, s.service, c, func() (identity.TenantToken, error) {
		if err := c.gate.tokens.ChargeNewToken(&c.Caller); err != nil {
			return identity.TenantToken{}, err
		}
		return s.store.Identity.CreateTenantToken(ctx, c.asCaller(), c.TokenOwner(in.Name), asked)
	})
	return showTenantToken(token), asUnknownToken(err)
}

type tenantTokenListing struct {
	Tenant string `path:"name"`
	Paging
}

func (s *tenantTokenService) listTenantTokens(
	ctx context.Context, c *call, in *tenantTokenListing,
) (wire.List[wire.TenantToken], error) {
	return page(ctx, s.service, "tenant-tokens", in.Paging,
		func(page persistence.Page, _ int64) ([]wire.TenantToken, string, error) {
			tokens, next, err := s.store.Identity.TenantTokens(ctx, c.TenantFilter(in.Tenant), page)
			return each(tokens, showTenantToken), next, err
		})
}

type namedTenantToken struct {
	Tenant string `path:"name"`
	Name   string `path:"token" doc:"The token's name, not its secret."`
}

func (s *tenantTokenService) revokeNamedTenantToken(
	ctx context.Context, c *call, in *namedTenantToken,
) (*noContent, error) {
	err := s.store.Identity.RevokeNamedTenantToken(ctx, c.asCaller(), c.TokenOwner(in.Tenant), in.Name)
	return nil, asUnknownToken(err)
}

// asUnknownToken refuses a token that has ended during its request as the gate would have.
func asUnknownToken(err error) error {
	if errors.Is(err, identity.ErrFirstTokenEnded) {
		return auth.UnknownToken()
	}
	return err
}
