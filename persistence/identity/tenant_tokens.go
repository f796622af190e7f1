package identity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
)

// MaxTenantTokens bounds a tenant's named tokens. Expired ones give way to new ones.
const MaxTenantTokens = 100

// ErrFirstTokenEnded refuses a change whose caller's token has been revoked or rotated since it was checked.
var ErrFirstTokenEnded = errors.New("the tenant's first token has ended")

// TenantToken is one of a tenant's named tokens. Its JSON form is kept with idempotency keys.
type TenantToken struct {
	Tenant   string `json:"tenant"`
	Name     string `json:"name"`
	ReadOnly bool   `json:"readOnly"`
	// ByTenant says that it was made with the first token, and not by an operator.
	ByTenant  bool      `json:"byTenant"`
	CreatedAt time.Time `json:"createdAt"`
	// ExpiresAt is nil for a token that lasts until it is revoked.
	ExpiresAt *time.Time `json:"expiresAt"`
	// Expired is by the database's clock.
	Expired bool `json:"expired"`
	// Token is set only when it has just been made.
	Token spec.Secret `json:"token" db:"-"`
}

const tenantTokenColumns = ` tenant, name, read_only, by_tenant, created_at, expires_at,
	coalesce(expires_at <= now(), false) `

func (t TenantToken) fields() audit.Fields {
	fields := audit.Fields{"readOnly": audit.Plain(t.ReadOnly), "token": tokenField(t.Token)}
	if t.ExpiresAt != nil {
		fields["expiresAt"] = audit.Plain(t.ExpiresAt.UTC())
	}
	return fields
}

func (t TenantToken) edit(before, after audit.Fields) audit.Edit {
	return audit.Edit{
		Subject: audit.TenantToken.OfTenant(t.Tenant, t.Name), Related: audit.Tenant.Named(t.Tenant),
		Before: before, After: after,
	}
}

// TokenOwner is the tenant whose named tokens a caller changes.
type TokenOwner struct {
	Tenant string
	// FirstToken is the caller's token, and nil for an operator.
	FirstToken *TokenHash
}

// lock orders a change among those of the tenant's tokens. So a request that a leaked first token has under way
// either comes before that token's end, which takes what it has made, or is refused.
func (o TokenOwner) lock(ctx context.Context, tx pgx.Tx) error {
	first, err := oneRow[struct{ Hash []byte }](ctx, tx, noSuchTenant(),
		`SELECT token_hash FROM tenants WHERE name = $1 FOR NO KEY UPDATE`, o.Tenant)
	if err == nil && o.FirstToken != nil && !bytes.Equal(first.Hash, o.FirstToken[:]) {
		return ErrFirstTokenEnded
	}
	return err
}

// NewTenantToken asks for a named token.
type NewTenantToken struct {
	Name     string
	ReadOnly bool
	// Lifetime is zero for a token that does not expire.
	Lifetime time.Duration
}

// CreateTenantToken makes a named token. It may have the name of one that has expired.
func (d *Directory) CreateTenantToken(
	ctx context.Context, caller actors.Caller, owner TokenOwner, asked NewTenantToken,
) (made TenantToken, err error) {
	if refusal := spec.CheckName("name", asked.Name); refusal != nil {
		return made, refusal
	}
	taken := &spec.RequestError{Code: spec.CodeTaken, Field: "name", Message: fmt.Sprintf(
		"tenant %s already has a token %s; revoke it, or choose another name", owner.Tenant, asked.Name)}
	err = d.changeOnce(ctx, caller.Idempotency, &made, func(tx pgx.Tx) (err error) {
		if err := owner.lock(ctx, tx); err != nil {
			return err
		}
		if err := makeRoomForToken(ctx, tx, caller, owner.Tenant, asked.Name); err != nil {
			return err
		}
		token := newToken()
		if made, err = oneRow[TenantToken](ctx, tx, taken, `
			INSERT INTO tenant_tokens (name, tenant, token_hash, read_only, expires_at, by_tenant)
			VALUES ($1, $2, $3, $4, now() + nullif($5::interval, '0'), $6)
			ON CONFLICT (tenant, name) DO NOTHING RETURNING`+tenantTokenColumns,
			asked.Name, owner.Tenant, hashOf(token), asked.ReadOnly, asked.Lifetime, owner.FirstToken != nil); err != nil {
			return err
		}
		made.Token = token
		return audit.Write(ctx, tx, caller, made.edit(nil, made.fields()))
	})
	return made, err
}

// makeRoomForToken deletes an expired token of the name or else, at the limit, the one that expired first.
func makeRoomForToken(ctx context.Context, tx pgx.Tx, caller actors.Caller, tenant, name string) error {
	rows, _ := tx.Query(ctx,
		`SELECT`+tenantTokenColumns+`FROM tenant_tokens WHERE tenant = $1 ORDER BY name = $2 DESC, expires_at`, tenant, name)
	tokens, err := pgx.CollectRows(rows, pgx.RowToStructByPos[TenantToken])
	switch {
	case err != nil || len(tokens) == 0:
		return err
	case tokens[0].Name != name && len(tokens) < MaxTenantTokens:
		return nil
	case tokens[0].Expired:
		_, err := deleteTenantTokens(ctx, tx, caller, tenant, tokenChoice{name: tokens[0].Name})
		return err
	case tokens[0].Name == name:
		return nil // The insert refuses it.
	}
	return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
		"tenant %s has reached the limit of %d named tokens; revoke one first", tenant, MaxTenantTokens)}
}

// RevokeNamedTenantToken removes a named token, whether or not it has expired.
func (d *Directory) RevokeNamedTenantToken(
	ctx context.Context, caller actors.Caller, owner TokenOwner, name string,
) error {
	none := &spec.RequestError{Code: spec.CodeNotFound, Message: "the tenant has no token of this name"}
	if spec.CheckName("name", name) != nil {
		return none
	}
	return d.change(ctx, func(tx pgx.Tx) error {
		if err := owner.lock(ctx, tx); err != nil {
			return err
		}
		switch deleted, err := deleteTenantTokens(ctx, tx, caller, owner.Tenant, tokenChoice{name: name}); {
		case err != nil:
			return err
		case len(deleted) == 0:
			return none
		}
		return noteRevocation(ctx, tx)
	})
}

// tokenChoice narrows a tenant's named tokens. Its zero value is all of them.
type tokenChoice struct {
	name     string
	byTenant bool
}

// deleteTenantTokens gives each token its audit entry, and returns their names in order. The caller holds the tenant's
// row.
func deleteTenantTokens(
	ctx context.Context, tx pgx.Tx, caller actors.Caller, tenant string, choice tokenChoice,
) (names []string, err error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM tenant_tokens WHERE tenant = $1 AND $2 IN (name, '') AND (by_tenant OR NOT $3)
		RETURNING`+tenantTokenColumns, tenant, choice.name, choice.byTenant)
	deleted, err := pgx.CollectRows(rows, pgx.RowToStructByPos[TenantToken])
	if err != nil || len(deleted) == 0 {
		return nil, err
	}
	var entries []*audit.Entry
	for _, token := range deleted {
		names = append(names, token.Name)
		entries = append(entries, audit.NewEntry(caller, token.edit(token.fields(), nil)))
	}
	slices.Sort(names)
	batch := &pgx.Batch{}
	audit.Queue(batch, entries...)
	return names, tx.SendBatch(ctx, batch).Close()
}

// TenantTokens reads a page of a tenant's named tokens.
func (d *Directory) TenantTokens(
	ctx context.Context, tenant string, page postgres.Page,
) (tokens []TenantToken, next string, err error) {
	if _, err := oneRow[struct{ Name string }](ctx, d.pool, noSuchTenant(),
		`SELECT name FROM tenants WHERE name = $1`, tenant); err != nil {
		return nil, "", err
	}
	where := &postgres.Conditions{}
	where.Add("tenant = ? AND name > ?", tenant, page.After)
	rows := where.Query(ctx, d.pool, `SELECT`+tenantTokenColumns+`FROM tenant_tokens`, "name", page.Limit+1)
	if tokens, err = pgx.CollectRows(rows, pgx.RowToStructByPos[TenantToken]); err != nil {
		return nil, "", fmt.Errorf("reading a tenant's tokens: %w", err)
	}
	tokens, next = postgres.Cut(tokens, page, func(t TenantToken) string { return t.Name })
	return tokens, next, nil
}
