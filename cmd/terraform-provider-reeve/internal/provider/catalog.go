package provider

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

// entry is what an image and an SSH key have in common.
type entry struct {
	Name   string `tfsdk:"name"`
	Tenant string `tfsdk:"tenant"`
	ID     string `tfsdk:"id"`
}

func entryAttributes(own ...attribute.Attribute) attribute.Table {
	return append(attribute.Table{
		{Name: "name", Use: attribute.Required, Replaces: true, Canonical: spelling.Name, Doc: "Unique for its owner."},
		{Name: "tenant", Use: attribute.Kept, Replaces: true, Canonical: spelling.Name,
			Doc: "For operators, who otherwise mean the site's, which every tenant may use."},
		{Name: "id", Use: attribute.ReadOnly, Doc: "`TENANT/NAME`, or `NAME` for the site's."},
	}, own...)
}

func entryOf(tenant, name string) entry {
	return entry{Name: name, Tenant: tenant, ID: strings.TrimPrefix(tenant+"/"+name, "/")}
}

// owner goes by the id, since the attribute may be an empty one that was configured.
func (e entry) owner() string { return strings.TrimSuffix(strings.TrimSuffix(e.ID, e.Name), "/") }

// checkRead takes the result of a read. Where a tenant's entry has gone, Reeve shows the site's of the same name.
func (e entry) checkRead(s *site, shownTenant string, err error) error {
	if err == nil && shownTenant != e.owner() {
		err = &wire.Problem{Code: wire.CodeNotFound, Detail: "there is no " + e.ID}
	}
	return cmp.Or(s.checkOwner(e.owner()), err)
}

// planOwner has a new entry's id known in the plan. An instance that is given an unknown one would be replaced, only
// because its image or key has to be stored again.
func (e entry) planOwner(s *site, plan *attribute.Plan, prior entry, diags *diag.Diagnostics) {
	switch {
	case prior.ID != "":
		s.guardOwner(plan, prior.owner(), e.Tenant, "", diags)
	case plan.Knows("name", "tenant"):
		planned := entryOf(cmp.Or(e.Tenant, s.ownTenant()), e.Name)
		plan.Settle("id", planned.ID)
		plan.Settle("tenant", planned.Tenant)
	}
}

// findEntry takes TENANT/NAME, or a name of the token's own.
func findEntry(s *site, id string) (entry, error) {
	if tenant, name, qualified := strings.Cut(id, "/"); qualified {
		if tenant == "" || name == "" {
			return entry{}, errors.New("give a name, or TENANT/NAME")
		}
		return entryOf(tenant, name), nil
	}
	return entryOf(s.ownTenant(), id), nil
}

// addEntry stores an entry, unless its owner has one of that name.
func addEntry[Fields, Shown any](
	ctx context.Context, d description, catalog client.Catalog[Fields, Shown], e entry, fields Fields,
) (Shown, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	shown, err := catalog.Put(client.WithIfAbsent(ctx), e.Name, fields)
	if client.CodeOf(err) == wire.CodePreconditionFailed {
		err = alreadyExists(d, e.Name, entryOf(e.Tenant, e.Name).ID)
	}
	return shown, err
}
