package api

import (
	"context"
	"net/http"
	"slices"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/identity"
)

// tenantService serves tenants, their quotas, their pools and their tokens.
type tenantService struct{ *service }

func (s *tenantService) addRoutes(rt *router) {
	handle(rt, route{
		id: "createTenant", method: http.MethodPost, path: "/tenants",
		permission: auth.ChangeAccess, status: http.StatusCreated, takesKey: true,
		summary:     "Create a tenant",
		description: "The answer shows its token, this once.",
	}, s.createTenant)
	handle(rt, route{
		id: "listTenants", method: http.MethodGet, path: "/tenants",
		permission: auth.ReadAccess, heavy: unlessNamed,
		summary: "List tenants by name",
	}, s.listTenants)
	handle(rt, route{
		id: "getTenant", method: http.MethodGet, path: "/tenants/{name}",
		permission:  auth.ReadQuota,
		summary:     "Read a tenant",
		description: "A tenant can read only itself.",
	}, s.getTenant)
	handleRaw(rt, route{
		id: "deleteTenant", method: http.MethodDelete, path: "/tenants/{name}",
		permission: auth.ChangeAccess, status: http.StatusNoContent, conditional: true,
		summary: "Delete a tenant that has no instance and no data on any host",
	}, s.deleteTenant)
	handle(rt, route{
		id: "setQuota", method: http.MethodPut, path: "/tenants/{name}/quota",
		permission: auth.ChangeAccess, conditional: true,
		summary: "Limit a tenant's hosts",
	}, s.setQuota)
	handle(rt, route{
		id: "setPools", method: http.MethodPut, path: "/tenants/{name}/pools",
		permission: auth.ChangeAccess, conditional: true,
		summary: "Say from which pools a tenant may rent",
	}, s.setPools)
	handle(rt, route{
		id: "rotateTenantToken", method: http.MethodPost, path: "/tenants/{name}/token",
		urgent:     true,
		permission: auth.ChangeAccess, takesKey: true,
		summary:     "Give a tenant a new first token, and end its old one",
		description: "The named tokens that were made with the old one end too, and the answer names them.",
	}, s.rotateTenantToken)
	handle(rt, route{
		id: "revokeTenantToken", method: http.MethodDelete, path: "/tenants/{name}/token",
		urgent:      true,
		permission:  auth.ChangeAccess,
		summary:     "Leave a tenant without a token",
		description: "All its named tokens end too, and the answer names them. Its instances run on.",
	}, s.revokeTenantToken)
}

func showTenant(t identity.Tenant) wire.Tenant {
	if t.Pools == nil {
		t.Pools = []string{spec.DefaultPool}
	}
	return wire.Tenant{
		Name: t.Name, HostQuota: t.HostQuota, Instances: t.Instances, HasToken: t.HasToken, CreatedAt: t.CreatedAt.UTC(),
		Pools: t.Pools, Token: string(t.Token), NamedTokens: t.NamedTokens, RevokedTokens: t.RevokedTokens,
	}
}

func (s *tenantService) createTenant(ctx context.Context, c *call, in *posted[wire.NewTenant]) (wire.Tenant, error) {
	tenant, err := onceAnswered(ctx, s.service, c, func() (identity.Tenant, error) {
		pools, err := s.checkPools(in.Body.Pools)
		if err != nil {
			return identity.Tenant{}, err
		}
		return s.store.Identity.CreateTenant(ctx, c.asCaller(), in.Body.Name, in.Body.HostQuota, pools...)
	})
	if err == nil {
		c.created("/tenants/" + tenant.Name)
	}
	return showTenant(tenant), err
}

type listingByName struct {
	Name string `query:"name" doc:"The exact name."`
	Paging
}

func (s *tenantService) listTenants(ctx context.Context, _ *call, in *listingByName) (wire.List[wire.Tenant], error) {
	if err := checkFilters("name", in.Name); err != nil {
		return wire.List[wire.Tenant]{}, err
	}
	return page(ctx, s.service, "tenants", in.Paging, func(page persistence.Page, _ int64) ([]wire.Tenant, string, error) {
		tenants, next, err := s.store.Identity.Tenants(ctx, in.Name, page)
		return each(tenants, showTenant), next, err
	})
}

func (s *tenantService) getTenant(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := s.store.Identity.Tenant(ctx, c.TenantFilter(in.Name))
	if err != nil {
		return wire.Tenant{}, err
	}
	shown := showTenant(tenant)
	shown.Tagged = c.tag(s.store.Identity.ETag(tenant))
	return shown, nil
}

func (s *tenantService) deleteTenant(ctx context.Context, c *call, in *named) (*noContent, error) {
	return nil, s.store.Identity.DeleteTenant(ctx, c.asCaller(), in.Name)
}

func (s *tenantService) setQuota(ctx context.Context, c *call, in *namedWith[wire.Quota]) (wire.Tenant, error) {
	tenant, err := s.store.Identity.SetQuota(ctx, c.asCaller(), in.Name, in.Body.HostQuota)
	return showTenant(tenant), err
}

func (s *tenantService) setPools(ctx context.Context, c *call, in *namedWith[wire.Pools]) (wire.Tenant, error) {
	pools, err := s.checkPools(in.Body.Pools)
	if err != nil {
		return wire.Tenant{}, err
	}
	tenant, err := s.store.Identity.SetPools(ctx, c.asCaller(), in.Name, pools)
	return showTenant(tenant), err
}

// checkPools also refuses what a node of 0.1.0 would not keep to.
func (s *tenantService) checkPools(given []string) ([]string, error) {
	pools, err := identity.CheckPools(given)
	if err == nil && !slices.Equal(pools, []string{spec.DefaultPool}) {
		err = s.requireUpgradedSite("gives any tenant any host")
	}
	return pools, err
}

func (s *tenantService) rotateTenantToken(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := onceAnswered(ctx, s.service, c, func() (identity.Tenant, error) {
		return s.store.Identity.RotateTenantToken(ctx, c.asCaller(), in.Name)
	})
	return showTenant(tenant), err
}

func (s *tenantService) revokeTenantToken(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := s.store.Identity.RevokeTenantToken(ctx, c.asCaller(), in.Name)
	return showTenant(tenant), err
}
