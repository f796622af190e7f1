package auth

import (
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// Permission is the right to use a group of routes.
type Permission string

// The permissions. A tenant's reach only its own instances, events, usage, quota, pools, images, SSH keys and
// tokens.
const (
	ReadIdentity    Permission = "identity:read"
	ReadQuota       Permission = "quota:read"
	ReadEvents      Permission = "events:read"
	ReadInstances   Permission = "instances:read"
	ChangeInstances Permission = Permission(lifecycle.ChangeInstances)
	ReadHosts       Permission = "hosts:read"
	ChangeHosts     Permission = Permission(lifecycle.ChangeHosts)
	ReadBaselines   Permission = "baselines:read"
	ChangeBaselines Permission = "baselines:change"
	// ReadCatalogs and ChangeCatalogs cover images and SSH keys.
	ReadCatalogs   Permission = "catalogs:read"
	ChangeCatalogs Permission = "catalogs:change"
	// ReadTenantTokens and ChangeTenantTokens cover tenants' named tokens. A named token has neither, or it could
	// outlive its own expiry.
	ReadTenantTokens   Permission = "tenant-tokens:read"
	ChangeTenantTokens Permission = "tenant-tokens:change"
	// ReadAccess and ChangeAccess cover tenants, their quotas and pools, their first tokens, and operators' tokens.
	ReadAccess     Permission = "access:read"
	ChangeAccess   Permission = "access:change"
	ReadAudit      Permission = "audit:read"
	ReadUsage      Permission = "usage:read"
	ReadWebhooks   Permission = "webhooks:read"
	ChangeWebhooks Permission = "webhooks:change"
	ReadSite       Permission = "site:read"
	ChangeSite     Permission = "site:change"
)

// grants lists the roles that have each permission.
var grants = map[Permission][]wire.Role{
	ReadIdentity:    {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ReadQuota:       {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ReadEvents:      {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ReadInstances:   {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ChangeInstances: {wire.RoleOperator, wire.RoleTenant},
	ReadCatalogs:    {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ChangeCatalogs:  {wire.RoleOperator, wire.RoleTenant},
	ReadHosts:       {wire.RoleOperator, wire.RoleReadOnly},
	ChangeHosts:     {wire.RoleOperator},
	ReadBaselines:   {wire.RoleOperator, wire.RoleReadOnly},
	ChangeBaselines: {wire.RoleOperator},
	ReadAccess:      {wire.RoleOperator, wire.RoleReadOnly},
	ChangeAccess:    {wire.RoleOperator},
	ReadAudit:       {wire.RoleOperator, wire.RoleReadOnly},
	ReadUsage:       {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ReadWebhooks:    {wire.RoleOperator, wire.RoleReadOnly},
	ChangeWebhooks:  {wire.RoleOperator},
	ReadSite:        {wire.RoleOperator, wire.RoleReadOnly},
	ChangeSite:      {wire.RoleOperator},

	ReadTenantTokens:   {wire.RoleOperator, wire.RoleReadOnly, wire.RoleTenant},
	ChangeTenantTokens: {wire.RoleOperator, wire.RoleTenant},
}

// Known is false for the empty permission, and for any other that no role has.
func (p Permission) Known() bool { return len(grants[p]) > 0 }

// GrantedTo says whether a role has the permission.
func (p Permission) GrantedTo(role wire.Role) bool { return slices.Contains(grants[p], role) }

// Authorize fails unless the caller has the permission.
func (c *Caller) Authorize(permission Permission) error {
	var cause string
	switch granted := permission.GrantedTo(c.Role()); {
	case !granted && c.Tenant:
		cause = "this route is for operators, and the token is a tenant's"
	case !granted:
		cause = "the token is read-only; use a full operator token"
	case c.TokenName != "" && (permission == ReadTenantTokens || permission == ChangeTenantTokens):
		cause = "the token " + c.TokenName + " is a named one, which cannot make, list or revoke tokens; " +
			"use the tenant's first token, or ask an operator"
	case c.ReadOnly && !permission.GrantedTo(wire.RoleReadOnly):
		cause = "the token " + c.TokenName + " is read-only; use another of the tenant's tokens"
	default:
		return nil
	}
	return problem.New(wire.CodeForbidden, cause)
}
