package auth

import (
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// Permission is the right to use a group of routes.
type Permission string

// The permissions. A tenant's reach only its own instances, events, usage, quota, pools, images and SSH keys.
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
	// ReadAccess and ChangeAccess cover tenants, their quotas and pools, and all tokens.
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
}

// Known is false for the empty permission, and for any other that no role has.
func (p Permission) Known() bool { return len(grants[p]) > 0 }

// GrantedTo says whether a role has the permission.
func (p Permission) GrantedTo(role wire.Role) bool { return slices.Contains(grants[p], role) }

// Authorize fails unless the caller has the permission.
func (c *Caller) Authorize(permission Permission) error {
	switch {
	case permission.GrantedTo(c.Role()):
		return nil
	case c.Tenant:
		return problem.New(wire.CodeForbidden, "this route is for operators, and the token is a tenant's")
	}
	return problem.New(wire.CodeForbidden, "the token is read-only; use a full operator token")
}
