package auth

import (
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// Caller is whose token a request carries.
type Caller struct {
	identity.Bearer
	// token is kept for the requests that outlast their first check. It is zero for the admin token.
	token identity.TokenHash
}

func (c *Caller) isAdmin() bool { return c.token == identity.TokenHash{} }

// Role gives the role of the caller's token. A tenant's token has the tenant's role even if it is read-only, so only
// [Caller.Authorize] says what it may do.
func (c *Caller) Role() wire.Role {
	switch {
	case c.Tenant:
		return wire.RoleTenant
	case c.ReadOnly:
		return wire.RoleReadOnly
	}
	return wire.RoleOperator
}

// OwnTenant is the one tenant that the caller may see, and empty for an operator.
func (c *Caller) OwnTenant() string {
	if c.Tenant {
		return c.Name
	}
	return ""
}

// noTenant is a name that no tenant can have.
const noTenant = "-"

// TenantFilter gives the tenant to filter by. A tenant that asks for another finds nothing, whether
// or not that one exists.
func (c *Caller) TenantFilter(asked string) string {
	switch {
	case !c.Tenant:
		return asked
	case asked != "" && asked != c.Name:
		return noTenant
	}
	return c.Name
}

// TokenOwner gives the tenant whose named tokens the caller changes. Another tenant's are not found.
func (c *Caller) TokenOwner(asked string) identity.TokenOwner {
	owner := identity.TokenOwner{Tenant: c.TenantFilter(asked)}
	if c.Tenant {
		owner.FirstToken = &c.token
	}
	return owner
}

// ActingFor gives the tenant that a new instance belongs to.
func (c *Caller) ActingFor(asked string) (string, error) {
	switch {
	case c.Tenant && asked != "" && asked != c.Name:
		return "", problem.ForField(wire.CodeForbidden, "tenant", "can name only the token's own tenant, "+c.Name)
	case c.Tenant:
		return c.Name, nil
	case asked == "":
		return identity.DefaultTenant, nil
	}
	return asked, nil
}
