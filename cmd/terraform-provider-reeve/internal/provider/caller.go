package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

// identify comes before every other call. It fails at once for a wrong address, which a later call would take for an
// outage, and for a wrong path, under which Reeve finds nothing, as if every resource had been deleted.
func (s *site) identify(ctx context.Context) error {
	if s.caller.Load() != nil {
		return nil
	}
	caller, err := s.WhoAmI(ctx)
	switch {
	case isNotFound(err):
		return fmt.Errorf("%s is not the address of Reeve's API; check its path", s.Server())
	case err == nil:
		s.caller.Store(&caller)
	}
	return err
}

// ownTenant is empty for an operator's token.
func (s *site) ownTenant() string {
	if caller := s.caller.Load(); caller.Role == wire.RoleTenant {
		return caller.Name
	}
	return ""
}

// checkOwner keeps another tenant's token, to which everything is not found, from emptying the state. An empty owner is
// the site.
func (s *site) checkOwner(owner string) error {
	if own := s.ownTenant(); own != "" && own != owner {
		return fmt.Errorf("it belongs to %s, and the provider has a token of tenant %s", ownerInWords(owner), own)
	}
	return nil
}

// guardOwner is for a tenant's resource whose configuration names no tenant, as after an import. An operator's token
// would give its replacement to the fallback.
func (s *site) guardOwner(plan *attribute.Plan, owner, configured, fallback string, diags *diag.Diagnostics) {
	// A read-only token only plans for another, which may be the tenant's.
	if configured != "" || !plan.Knows("tenant") || cmp.Or(s.ownTenant(), fallback) == owner || s.caller.Load().ReadOnly {
		return
	}
	report := diags.AddAttributeWarning
	if len(plan.Replacing()) > 0 {
		report = diags.AddAttributeError
	}
	report(path.Root("tenant"), "A replacement would change the owner", fmt.Sprintf(
		"It belongs to %s, but with this token a new one belongs to %s. Set tenant = %q.",
		ownerInWords(owner), ownerInWords(fallback), owner))
}

func ownerInWords(tenant string) string {
	if tenant == "" {
		return "the site"
	}
	return "tenant " + tenant
}
