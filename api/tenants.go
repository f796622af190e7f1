package api

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/identity"
)

func (s *Server) addTenantRoutes() {
	handle(s, route{
		id: "createTenant", method: http.MethodPost, path: "/tenants", who: operators, status: http.StatusCreated,
		takesKey: true,
		summary:  "Create a tenant", description: "The answer shows its token, this once.",
	}, s.createTenant)
	handle(s, route{id: "listTenants", method: http.MethodGet, path: "/tenants", who: operators, weight: weightOfPage,
		summary: "List tenants by name"}, s.listTenants)
	handle(s, route{id: "getTenant", method: http.MethodGet, path: "/tenants/{name}", who: tenants,
		summary: "Read a tenant", description: "A tenant can read only itself."}, s.getTenant)
	handleRaw(s, route{
		id: "deleteTenant", method: http.MethodDelete, path: "/tenants/{name}", who: operators, status: http.StatusNoContent,
		summary: "Delete a tenant that has no instance and no data on any host",
	}, s.deleteTenant)
	handle(s, route{id: "setQuota", method: http.MethodPut, path: "/tenants/{name}/quota", who: operators,
		summary: "Limit a tenant's hosts"}, s.setQuota)
	handle(s, route{
		id: "rotateTenantToken", method: http.MethodPost, path: "/tenants/{name}/token", who: operators, takesKey: true,
		summary: "Give a tenant a new token, and end its old one",
	}, s.rotateTenantToken)
	handle(s, route{id: "revokeTenantToken", method: http.MethodDelete, path: "/tenants/{name}/token", who: operators,
		summary: "Leave a tenant without a token", description: "Its instances run on."}, s.revokeTenantToken)
}

func showTenant(t identity.Tenant) wire.Tenant {
	return wire.Tenant{
		Name: t.Name, HostQuota: t.HostQuota, Instances: t.Instances, HasToken: t.HasToken, CreatedAt: t.CreatedAt.UTC(),
		Token: string(t.Token),
	}
}

// audit logs a change of access that has succeeded. Events belong to hosts, so they have no place for it.
func (s *Server) audit(c *call, err error, what, name string) {
	if err == nil {
		s.log.Info(what, "name", name, "by", c.Label())
	}
}

func (s *Server) createTenant(ctx context.Context, c *call, in *posted[wire.NewTenant]) (wire.Tenant, error) {
	tenant, err := onceAnswered(ctx, s, c, func() (identity.Tenant, error) {
		tenant, err := s.store.Identity.CreateTenant(ctx, c.idempotency, in.Body.Name, in.Body.HostQuota)
		s.audit(c, err, "a tenant was created", in.Body.Name)
		return tenant, err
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

func (s *Server) listTenants(ctx context.Context, _ *call, in *listingByName) (wire.List[wire.Tenant], error) {
	if err := checkFilters("name", in.Name); err != nil {
		return wire.List[wire.Tenant]{}, err
	}
	return page(ctx, s, "tenants", in.Paging, func(page persistence.Page, _ int64) ([]wire.Tenant, string, error) {
		tenants, next, err := s.store.Identity.Tenants(ctx, in.Name, page)
		return each(tenants, showTenant), next, err
	})
}

func (s *Server) getTenant(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := s.store.Identity.Tenant(ctx, c.narrow(in.Name))
	return showTenant(tenant), err
}

func (s *Server) deleteTenant(ctx context.Context, c *call, in *named) (*noContent, error) {
	err := s.store.Identity.DeleteTenant(ctx, in.Name)
	s.audit(c, err, "a tenant was deleted", in.Name)
	return nil, err
}

func (s *Server) setQuota(ctx context.Context, c *call, in *namedWith[wire.Quota]) (wire.Tenant, error) {
	tenant, err := s.store.Identity.SetQuota(ctx, in.Name, in.Body.HostQuota)
	s.audit(c, err, "a tenant's quota was set", in.Name)
	return showTenant(tenant), err
}

func (s *Server) rotateTenantToken(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := onceAnswered(ctx, s, c, func() (identity.Tenant, error) {
		tenant, err := s.store.Identity.RotateTenantToken(ctx, c.idempotency, in.Name)
		s.audit(c, err, "a tenant's token was rotated", in.Name)
		return tenant, err
	})
	return showTenant(tenant), err
}

func (s *Server) revokeTenantToken(ctx context.Context, c *call, in *named) (wire.Tenant, error) {
	tenant, err := s.store.Identity.RevokeTenantToken(ctx, in.Name)
	s.audit(c, err, "a tenant's token was revoked", in.Name)
	return showTenant(tenant), err
}
