package persistence

import (
	"context"
	"fmt"
	"time"

	"example.com/reeve/actors/spec"
)

// DefaultTenant is whose instances an operator creates unless it names another.
const DefaultTenant = "default"

// Tenant is one who rents hosts. Its JSON form is kept with idempotency keys.
type Tenant struct {
	Name string `json:"name"`
	// HostQuota is nil for no limit.
	HostQuota *int      `json:"hostQuota"`
	Instances int       `json:"instances"`
	HasToken  bool      `json:"hasToken"`
	CreatedAt time.Time `json:"createdAt"`
	// Token is set only when it has just been made.
	Token spec.Secret `json:"token" db:"-"`
}

const tenantColumns = ` name, host_quota, (SELECT count(*) FROM instances i WHERE i.tenant = tenants.name), token_hash IS NOT NULL, created_at `

func noSuchTenant() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no tenant of this name"}
}

// CreateTenant makes a tenant and its token.
func (s *Store) CreateTenant(ctx context.Context, caller Caller, name string, quota *int) (made Tenant, err error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return made, refusal
	}
	taken := &spec.RequestError{
		Code: spec.CodeTaken, Field: "name",
		Message: "there is already a tenant " + name + "; for a new token, rotate its token",
	}
	_, err = s.reserveAnswered(ctx, caller, func() any { return made }, func(r *reservation) (err error) {
		token := newToken()
		made, err = oneRow[Tenant](ctx, r, taken, `
			INSERT INTO tenants (name, host_quota, token_hash, events_after) SELECT $1, $2, $3, last_id FROM event_clock
			ON CONFLICT (name) DO NOTHING RETURNING`+tenantColumns, name, quota, hashOf(token))
		made.Token = token
		return err
	})
	return made, err
}

// Tenant reads one tenant.
func (s *Store) Tenant(ctx context.Context, name string) (Tenant, error) {
	return oneRow[Tenant](ctx, s.pool, noSuchTenant(), `SELECT`+tenantColumns+`FROM tenants WHERE name = $1`, name)
}

// Tenants reads a page of tenants, or only the one with a name.
func (s *Store) Tenants(ctx context.Context, name string, page Page) (tenants []Tenant, next string, err error) {
	return listByKey(ctx, s.pool, `SELECT`+tenantColumns+`FROM tenants`, "name", name, page, func(t Tenant) string {
		return t.Name
	})
}

// SetQuota limits a tenant's hosts. It first waits for the allocations that began under the old quota.
func (s *Store) SetQuota(ctx context.Context, name string, quota *int) (tenant Tenant, err error) {
	_, err = s.reserve(ctx, Caller{}, func(r *reservation) (err error) {
		if err = r.lockTenant(ctx, name); err == nil {
			tenant, err = oneRow[Tenant](ctx, r, noSuchTenant(),
				`UPDATE tenants SET host_quota = $2 WHERE name = $1 RETURNING`+tenantColumns, name, quota)
		}
		return err
	})
	return tenant, err
}

func (r *reservation) lockTenant(ctx context.Context, name string) error {
	_, err := oneRow[struct{ Name string }](ctx, r, noSuchTenant(), `SELECT name FROM tenants WHERE name = $1 FOR UPDATE`,
		name)
	return err
}

// RotateTenantToken gives a tenant a new token, and ends its old one.
func (s *Store) RotateTenantToken(ctx context.Context, caller Caller, name string) (Tenant, error) {
	token := newToken()
	return s.replaceTenantToken(ctx, caller, name, token, hashOf(token))
}

// RevokeTenantToken leaves a tenant without a token.
func (s *Store) RevokeTenantToken(ctx context.Context, name string) (Tenant, error) {
	return s.replaceTenantToken(ctx, Caller{}, name, "", nil)
}

func (s *Store) replaceTenantToken(
	ctx context.Context, caller Caller, name string, token spec.Secret, hash []byte,
) (tenant Tenant, err error) {
	_, err = s.reserveAnswered(ctx, caller, func() any { return tenant }, func(r *reservation) (err error) {
		if tenant, err = oneRow[Tenant](ctx, r, noSuchTenant(),
			`UPDATE tenants SET token_hash = $2 WHERE name = $1 RETURNING`+tenantColumns, name, hash); err != nil {
			return err
		}
		tenant.Token = token
		return r.noteRevocation(ctx)
	})
	return tenant, err
}

// DeleteTenant removes a tenant of which nothing is left. Disks go by the tenant's name, so a new
// tenant of that name would be given any that still held its data.
func (s *Store) DeleteTenant(ctx context.Context, name string) error {
	refuse := func(format string, args ...any) error {
		return &spec.RequestError{Code: spec.CodeWrongState, Message: fmt.Sprintf(format, args...)}
	}
	if name == DefaultTenant {
		return refuse("operators create instances as tenant %s, so it cannot be deleted", name)
	}
	_, err := s.reserve(ctx, Caller{}, func(r *reservation) error {
		if err := r.lockTenant(ctx, name); err != nil {
			return err
		}
		var instances, disks int
		var example *string
		switch err := r.QueryRow(ctx, `
			SELECT (SELECT count(*) FROM instances WHERE tenant = $1), count(*), min(name) FROM hosts WHERE data_owner = $1`,
			name).
			Scan(&instances, &disks, &example); {
		case err != nil:
			return err
		case instances > 0:
			return refuse("tenant %s still has instances (%d); delete them first", name, instances)
		case disks > 0:
			return refuse("hosts still hold data of tenant %s (%d, such as %s); erase them and mark them clean first", name,
				disks, *example)
		}
		if _, err := r.Exec(ctx, `DELETE FROM tenants WHERE name = $1`, name); err != nil {
			return err
		}
		return r.forget(ctx, Bearer{Name: name, Tenant: true})
	})
	return err
}
