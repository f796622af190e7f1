package identity

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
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
	// Pools is nil only in an answer that 0.1.0 has kept.
	Pools []string `json:"pools"`
	// NamedTokens counts those that have not expired.
	NamedTokens int `json:"namedTokens"`
	// Token is set only when it has just been made.
	Token spec.Secret `json:"token" db:"-"`
	// RevokedTokens are the named tokens that have just ended with the first one.
	RevokedTokens []string `json:"revokedTokens,omitempty" db:"-"`
}

// settings are what a tenant's ETag covers.
func (t Tenant) settings() audit.Fields {
	return audit.Fields{"hostQuota": audit.Plain(t.HostQuota), "pools": audit.Plain(t.Pools)}
}

func (t Tenant) fields() audit.Fields {
	fields := t.settings()
	if t.HasToken {
		fields["token"] = tokenField(t.Token)
	}
	return fields
}

// ETag names a tenant's quota and pools.
func (d *Directory) ETag(t Tenant) actors.ETag {
	return d.digests.ETag(audit.Tenant.Named(t.Name), t.settings())
}

const tenantColumns = ` name, host_quota, (SELECT count(*) FROM instances i WHERE i.tenant = tenants.name),
	token_hash IS NOT NULL, created_at, pools,
	(SELECT count(*) FROM tenant_tokens n WHERE n.tenant = tenants.name AND (expires_at <= now()) IS NOT TRUE) `

func noSuchTenant() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no tenant of this name"}
}

// CreateTenant makes a tenant and its token. Nil pools are the default one, and an empty list is none.
func (d *Directory) CreateTenant(
	ctx context.Context, caller actors.Caller, name string, quota *int, pools ...string,
) (made Tenant, err error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return made, refusal
	}
	if pools, err = CheckPools(pools); err != nil {
		return made, err
	}
	taken := &spec.RequestError{
		Code: spec.CodeTaken, Field: "name",
		Message: "there is already a tenant " + name + "; for a new token, rotate its token",
	}
	err = d.changeOnce(ctx, caller.Idempotency, &made, func(tx pgx.Tx) (err error) {
		token := newToken()
		made, err = oneRow[Tenant](ctx, tx, taken, `
			INSERT INTO tenants (name, host_quota, token_hash, pools, events_after)
			SELECT $1, $2, $3, $4, last_id FROM event_clock
			ON CONFLICT (name) DO NOTHING RETURNING`+tenantColumns, name, quota, hashOf(token), pools)
		if err != nil {
			return err
		}
		made.Token = token
		return audit.Write(ctx, tx, caller, audit.Edit{Subject: audit.Tenant.Named(name), After: made.fields()})
	})
	return made, err
}

// Tenant reads one tenant.
func (d *Directory) Tenant(ctx context.Context, name string) (Tenant, error) {
	return oneRow[Tenant](ctx, d.pool, noSuchTenant(), `SELECT`+tenantColumns+`FROM tenants WHERE name = $1`, name)
}

// Tenants reads a page of tenants, or only the one with a name.
func (d *Directory) Tenants(
	ctx context.Context, name string, page postgres.Page,
) (tenants []Tenant, next string, err error) {
	return postgres.ListByKey(ctx, d.pool, `SELECT`+tenantColumns+`FROM tenants`, "name", name, page,
		func(t Tenant) string { return t.Name })
}

// SetQuota limits a tenant's hosts.
func (d *Directory) SetQuota(ctx context.Context, caller actors.Caller, name string, quota *int) (Tenant, error) {
	return setTenantColumn(ctx, d, caller, name, "host_quota", quota)
}

// setTenantColumn first waits for the allocations that began under the old value.
func setTenantColumn[Value any](
	ctx context.Context, d *Directory, caller actors.Caller, name, column string, value Value,
) (tenant Tenant, err error) {
	err = d.change(ctx, func(tx pgx.Tx) error {
		before, err := d.lockTenant(ctx, tx, caller, name)
		if err != nil {
			return err
		}
		if tenant, err = oneRow[Tenant](ctx, tx, noSuchTenant(),
			`UPDATE tenants SET `+column+` = $2 WHERE name = $1 RETURNING`+tenantColumns, name, value); err != nil {
			return err
		}
		return audit.Write(ctx, tx, caller,
			audit.Edit{Subject: audit.Tenant.Named(name), Before: before.fields(), After: tenant.fields()})
	})
	return tenant, err
}

// lockTenant waits for the tenant's allocations, and checks the caller's precondition.
func (d *Directory) lockTenant(ctx context.Context, tx pgx.Tx, caller actors.Caller, name string) (Tenant, error) {
	if spec.CheckName("name", name) != nil {
		return Tenant{}, noSuchTenant()
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+postgres.QuotaLock+`)`, name); err != nil {
		return Tenant{}, err
	}
	tenant, err := oneRow[Tenant](ctx, tx, noSuchTenant(),
		`SELECT`+tenantColumns+`FROM tenants WHERE name = $1 FOR UPDATE`, name)
	if err != nil {
		return tenant, err
	}
	return tenant, d.digests.Check(caller, audit.Tenant.Named(name), tenant.settings())
}

// RotateTenantToken gives a tenant a new first token. It ends the old one, and the named ones that were made
// with it.
func (d *Directory) RotateTenantToken(ctx context.Context, caller actors.Caller, name string) (Tenant, error) {
	token := newToken()
	return d.replaceTenantToken(ctx, caller, name, token, hashOf(token))
}

// RevokeTenantToken leaves a tenant without a token, named or not.
func (d *Directory) RevokeTenantToken(ctx context.Context, caller actors.Caller, name string) (Tenant, error) {
	return d.replaceTenantToken(ctx, caller, name, "", nil)
}

func (d *Directory) replaceTenantToken(
	ctx context.Context, caller actors.Caller, name string, token spec.Secret, hash []byte,
) (tenant Tenant, err error) {
	err = d.changeOnce(ctx, caller.Idempotency, &tenant, func(tx pgx.Tx) error {
		before, err := oneRow[Tenant](ctx, tx, noSuchTenant(),
			`SELECT`+tenantColumns+`FROM tenants WHERE name = $1 FOR NO KEY UPDATE`, name)
		if err != nil {
			return err
		}
		// Whoever had the old token may have made others. Those from an operator need not end for a rotation.
		revoked, err := deleteTenantTokens(ctx, tx, caller, name, tokenChoice{byTenant: hash != nil})
		if err != nil {
			return err
		}
		if tenant, err = oneRow[Tenant](ctx, tx, noSuchTenant(),
			`UPDATE tenants SET token_hash = $2 WHERE name = $1 RETURNING`+tenantColumns, name, hash); err != nil {
			return err
		}
		tenant.Token, tenant.RevokedTokens = token, revoked
		if err := audit.Write(ctx, tx, caller,
			audit.Edit{Subject: audit.Tenant.Named(name), Before: before.fields(), After: tenant.fields()}); err != nil {
			return err
		}
		return noteRevocation(ctx, tx)
	})
	return tenant, err
}

// DeleteTenant removes a tenant of which nothing is left. Disks go by the tenant's name, so a new
// tenant of that name would be given any that still held its data.
func (d *Directory) DeleteTenant(ctx context.Context, caller actors.Caller, name string) error {
	refuse := func(format string, args ...any) error {
		return &spec.RequestError{Code: spec.CodeWrongState, Message: fmt.Sprintf(format, args...)}
	}
	if name == DefaultTenant {
		return refuse("operators create instances as tenant %s, so it cannot be deleted", name)
	}
	return d.change(ctx, func(tx pgx.Tx) error {
		before, err := d.lockTenant(ctx, tx, caller, name)
		if err != nil {
			return err
		}
		var instances, disks int
		var example *string
		switch err := tx.QueryRow(ctx, `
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
		// A later tenant of this name must not get a removed machine with this one's data.
		if _, err := tx.Exec(ctx, `
			WITH own AS (DELETE FROM left_data WHERE owner = $1 RETURNING key)
			INSERT INTO left_data (key, owner) SELECT key, $1 || ' (deleted)' FROM own ON CONFLICT DO NOTHING`,
			name); err != nil {
			return err
		}
		if _, err := deleteTenantTokens(ctx, tx, caller, name, tokenChoice{}); err != nil {
			return err
		}
		if err := auditEndOfCatalogs(ctx, tx, caller, name); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM tenants WHERE name = $1`, name); err != nil {
			return err
		}
		if err := audit.Write(ctx, tx, caller,
			audit.Edit{Subject: audit.Tenant.Named(name), Before: before.fields()}); err != nil {
			return err
		}
		return forget(ctx, tx, Bearer{Name: name, Tenant: true})
	})
}

// auditEndOfCatalogs gives an entry to each image and SSH key that is about to be deleted with its tenant.
func auditEndOfCatalogs(ctx context.Context, tx pgx.Tx, caller actors.Caller, tenant string) error {
	rows, _ := tx.Query(ctx, `
		SELECT $2, name FROM images WHERE owner = $1 UNION ALL SELECT $3, name FROM ssh_keys WHERE owner = $1`,
		tenant, audit.Image, audit.SSHKey)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*audit.Entry, error) {
		var kind audit.Kind
		var name string
		err := row.Scan(&kind, &name)
		return audit.NewEntry(caller, audit.Edit{
			Subject: kind.OfTenant(tenant, name), Related: audit.Tenant.Named(tenant), Acts: true,
		}), err
	})
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	audit.Queue(batch, entries...)
	return tx.SendBatch(ctx, batch).Close()
}
