package idempotency

import "strings"

const tenantPrefix = "tenant:"

// TenantScope is the scope of a tenant's keys.
func TenantScope(tenant string) string { return tenantPrefix + tenant }

// OfTenant is false for the scope of an operator's keys.
func OfTenant(scope string) bool { return strings.HasPrefix(scope, tenantPrefix) }
