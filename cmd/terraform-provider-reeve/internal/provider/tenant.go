package provider

import (
	"context"
	"slices"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type tenants struct{}

type tenant struct {
	Name       string   `tfsdk:"name"`
	HostQuota  *int     `tfsdk:"host_quota"`
	Pools      []string `tfsdk:"pools"`
	StoreToken bool     `tfsdk:"store_token"`
	ID         string   `tfsdk:"id"`
	Token      string   `tfsdk:"token"`
}

func (tenants) describe() description {
	return description{
		name: "tenant", noun: "tenant", timeout: time.Hour,
		doc: "A tenant. Its destroy waits for the erase of the hosts that it has given back. Import it by its name.",
		attributes: attribute.Table{
			{Name: "name", Use: attribute.Required, Replaces: true, Canonical: spelling.Name, Doc: "Unique in the site."},
			{Name: "host_quota", Type: attribute.Number, Default: attribute.NullNumber,
				Doc: "The most hosts that it may have. Without one there is no limit."},
			{Name: "pools", Type: attribute.Strings, Default: attribute.StringsValue(spec.DefaultPool),
				Canonical: spelling.Name, Doc: "The pools from which it may rent. An empty list is none."},
			{Name: "store_token", Type: attribute.Bool, Use: attribute.AtCreation,
				Doc: "Puts its first token into the state. Otherwise get one with `reeve tenant rotate-token`."},
			{Name: "id", Use: attribute.ReadOnly, Doc: "Its name."},
			{Name: "token", Use: attribute.ReadOnly, Sensitive: true,
				Doc: "With `store_token`, the token that it was created with. It does not follow a rotation."},
		},
	}
}

func (k tenants) create(ctx context.Context, s *site, wanted tenant) (*tenant, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := s.CreateTenant(ctx,
		wire.NewTenant{Name: wanted.Name, HostQuota: wanted.HostQuota, Pools: append([]string{}, wanted.Pools...)})
	switch {
	case client.CodeOf(err) == wire.CodeTaken:
		return nil, alreadyExists(k.describe(), wanted.Name, wanted.Name)
	case err != nil:
		return nil, err
	}
	if wanted.ID = created.Name; wanted.StoreToken {
		wanted.Token = created.Token
	}
	return &wanted, nil
}

func (tenants) read(ctx context.Context, s *site, prior tenant) (tenant, string, error) {
	if err := s.checkOwner(prior.Name); err != nil {
		return prior, "", err
	}
	found, err := s.Tenant(ctx, prior.Name)
	prior.ID, prior.HostQuota, prior.Pools = found.Name, found.HostQuota, found.Pools
	return prior, found.ETag, err
}

// update has one ETag for two calls. If both are needed, the second is refused, and made by the next try.
func (tenants) update(ctx context.Context, s *site, c change[tenant]) (_ tenant, err error) {
	ctx = client.WithIfMatch(ctx, c.etag)
	if c.has("host_quota") {
		_, err = s.SetQuota(ctx, c.current.Name, c.wanted.HostQuota)
	}
	if c.has("pools") && err == nil {
		_, err = s.SetPools(ctx, c.current.Name, c.wanted.Pools)
	}
	return c.current, err
}

func (tenants) remove(ctx context.Context, s *site, prior tenant) error {
	var refusal error
	err := poll(ctx, func() (bool, error) {
		// The hosts are listed first, so that a refusal cannot be for an erase that has just ended.
		releasing, err := s.Hosts(ctx, client.HostFilter{Workflow: string(lifecycle.WorkflowRelease)})
		if err != nil {
			return false, err
		}
		err = s.DeleteTenant(ctx, prior.Name)
		if client.CodeOf(err) == wire.CodeWrongState &&
			slices.ContainsFunc(releasing.Items, func(h wire.Host) bool { return h.DataOwner == prior.Name }) {
			refusal = err
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() != nil && refusal != nil {
		return refusal
	}
	return err
}

func (tenants) imported(_ context.Context, _ *site, id string) (tenant, error) {
	return tenant{Name: id}, nil
}
