package cli

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// operatorsTenant is whose instances an operator makes when no tenant is named.
const operatorsTenant = "default"

func addTenantFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("tenant", "", "Act for the tenant `NAME`, as an operator (REEVE_TENANT).")
	completeFlag(cmd, "tenant", nameLister(tenantNames).complete)
}

func (s *session) tenant() string { return s.setting("tenant", "REEVE_TENANT") }

// homeTenant is the tenant whose instance a bare name means.
func (s *session) homeTenant() (string, error) {
	if tenant := s.tenant(); tenant != "" {
		return tenant, nil
	}
	identity, err := s.api.WhoAmI(s.ctx)
	if identity.Role == wire.RoleTenant {
		return identity.Name, err
	}
	return operatorsTenant, err
}

// findInstance takes an id, a name or TENANT/NAME. For reading, an operator's bare name may be of
// any tenant, if only one has it.
func (s *session) findInstance(name string) (wire.Instance, error) { return s.lookUp(name, true) }

// findInstanceToChange never takes another tenant's instance for a bare name: a script that
// deletes web-1 twice must not find a second one.
func (s *session) findInstanceToChange(name string) (wire.Instance, error) {
	return s.lookUp(name, false)
}

func (s *session) lookUp(typed string, anyTenant bool) (wire.Instance, error) {
	if uuid.Validate(typed) == nil {
		// Orchestrators name instances after ids of their own, so this may still be a name.
		if instance, err := s.api.Instance(s.ctx, typed); client.CodeOf(err) != wire.CodeNotFound {
			return instance, err
		}
	}
	tenant, name, qualified := strings.Cut(typed, "/")
	if !qualified {
		tenant, name = s.tenant(), typed
	}
	if name == "" {
		return wire.Instance{}, usagef("the instance's name is empty")
	}
	list, err := s.api.Instances(s.ctx, client.InstanceFilter{Name: name, Tenant: tenant})
	if err != nil {
		return wire.Instance{}, err
	}
	found := slices.DeleteFunc(list.Items, func(i wire.Instance) bool {
		return i.Name != name || tenant != "" && i.Tenant != tenant
	})
	switch {
	case len(found) == 0:
		return wire.Instance{}, exitf(exitNotFound, "there is no instance %q%s; see: reeve instance list", name,
			when(tenant != "", " of tenant "+tenant))
	case len(found) == 1 && (anyTenant || tenant != ""):
		return found[0], nil
	}
	home, err := s.homeTenant()
	if err != nil {
		return wire.Instance{}, err
	}
	var others []string
	for _, instance := range found {
		if instance.Tenant == home {
			return instance, nil
		}
		others = append(others, instance.Tenant+"/"+name)
	}
	return wire.Instance{}, exitf(exitNotFound, "tenant %s has no instance %q; for another tenant's, write %s", home, name,
		firstFew(others))
}

// findInstances looks up every name before anything is done with one.
func findInstances(typed []string, find func(string) (wire.Instance, error)) ([]wire.Instance, error) {
	var instances []wire.Instance
	for _, name := range typed {
		instance, err := find(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(instances, func(i wire.Instance) bool { return i.ID == instance.ID }) {
			instances = append(instances, instance)
		}
	}
	return instances, nil
}

// qualifiedName names an instance in a command that we suggest, so that it works with any token.
func qualifiedName(i wire.Instance) string {
	return when(i.Tenant != operatorsTenant, i.Tenant+"/") + i.Name
}
