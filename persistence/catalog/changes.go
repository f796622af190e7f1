package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// MaxEntries is how many entries the site, and each tenant, may have in one catalog.
const MaxEntries = 1000

// Put creates or replaces an entry.
func (c *Catalog[Value]) Put(
	ctx context.Context, caller actors.Caller, tenant, name string, value Value,
) (Entry[Value], error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return Entry[Value]{}, refusal
	}
	plain, err := json.Marshal(value)
	if err == nil {
		err = c.db.Storage.CheckRoomFor(caller.Idempotency)
	}
	if err != nil {
		return Entry[Value]{}, err
	}
	sealed := c.db.Sealer.Seal(seal.EntryOf(c.table, tenant, name), plain)
	event := lifecycle.Event{Kind: c.stored, Message: c.noun + " " + name + " was stored"}
	return c.change(ctx, caller, tenant, name, event, func(tx pgx.Tx) (Entry[Value], error) {
		if err := c.chargeFor(ctx, tx, tenant, name, len(sealed)); err != nil {
			return Entry[Value]{}, err
		}
		rows, _ := tx.Query(ctx, `
			INSERT INTO `+c.table+` (owner, name, sealed) VALUES ($1, $2, $3)
			ON CONFLICT (name, owner) DO UPDATE SET sealed = $3, updated_at = now() RETURNING`+entryColumns,
			tenant, name, sealed)
		return pgx.CollectOneRow(rows, c.scan)
	})
}

// chargeFor refuses an entry that would take its owner past a limit.
func (c *Catalog[Value]) chargeFor(ctx context.Context, tx pgx.Tx, tenant, name string, bytes int) error {
	var others, replacedBytes int
	err := tx.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE name <> $2), coalesce(max(octet_length(sealed)) FILTER (WHERE name = $2), 0)
		FROM `+c.table+` WHERE owner = $1`, tenant, name).Scan(&others, &replacedBytes)
	switch growth := int64(bytes - replacedBytes); {
	case err != nil:
		return err
	case others >= MaxEntries:
		return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
			"the site and each tenant may have %d %ss; delete one first", MaxEntries, c.noun)}
	case tenant != "" && growth > 0:
		return c.db.Storage.Charge(tenant, growth)
	}
	return nil
}

// Delete removes an entry. The instances that were given its value keep that.
func (c *Catalog[Value]) Delete(
	ctx context.Context, caller actors.Caller, tenant, name string,
) (Entry[Value], error) {
	if spec.CheckName("name", name) != nil {
		return Entry[Value]{}, c.noSuchEntry()
	}
	event := lifecycle.Event{Kind: c.deleted, Message: c.noun + " " + name + " was deleted"}
	return c.change(ctx, caller, tenant, name, event, func(tx pgx.Tx) (Entry[Value], error) {
		var freed *int64
		var sites bool
		err := tx.QueryRow(ctx, `
			WITH deleted AS (DELETE FROM `+c.table+` WHERE owner = $1 AND name = $2 RETURNING octet_length(sealed) AS bytes)
			SELECT (SELECT bytes FROM deleted), EXISTS (SELECT FROM `+c.table+` WHERE owner = '' AND name = $2)`,
			tenant, name).Scan(&freed, &sites)
		switch {
		case err != nil:
		case freed != nil:
			c.db.Storage.Adjust(tenant, -*freed)
		case sites:
			err = ErrSitesEntry
		default:
			err = c.noSuchEntry()
		}
		return Entry[Value]{Tenant: tenant, Name: name}, err
	})
}

// ErrSitesEntry refuses to delete, for a tenant, an entry that is the site's.
var ErrSitesEntry = errors.New("the entry is the site's")

// change runs one transaction on an owner's entries, and stores the event, the audit entry and the idempotency key in
// it.
func (c *Catalog[Value]) change(
	ctx context.Context, caller actors.Caller, tenant, name string, event lifecycle.Event,
	do func(pgx.Tx) (Entry[Value], error),
) (entry Entry[Value], err error) {
	err = postgres.RetryRaces(func() error {
		return pgx.BeginFunc(ctx, c.db.Pool, func(tx pgx.Tx) (err error) {
			if err := idempotency.Claim(ctx, tx, caller.Idempotency); err != nil {
				return err
			}
			if err := lockCatalogs(ctx, tx, tenant); err != nil {
				return err
			}
			edit := audit.Edit{Subject: c.kind.OfTenant(tenant, name), Related: audit.Tenant.Named(tenant)}
			if edit.Before, err = c.readFields(ctx, tx, tenant, name); err != nil {
				return err
			}
			// To delete what is not there is refused as such.
			if edit.Before != nil || event.Kind == c.stored {
				if err := c.db.Digests.Check(caller, edit.Subject, edit.Before); err != nil {
					return err
				}
			}
			if entry, err = do(tx); err != nil {
				return err
			}
			if event.Kind == c.stored {
				edit.After = c.fields(entry.Value)
			}
			if err := audit.Write(ctx, tx, caller, edit); err != nil {
				return err
			}
			answerBytes, err := idempotency.StoreAnswer(ctx, tx, c.db.Sealer, caller.Idempotency, entry)
			if err != nil {
				return err
			}
			c.db.Storage.CountRecord(caller.Idempotency, answerBytes)
			event.Time, event.Tenant = time.Now(), tenant
			return eventlog.Commit(ctx, tx, &pgx.Batch{},
				eventlog.Entry{Event: &event, Subject: c.subject(entry.Name), By: caller.By})
		})
	})
	return entry, err
}

// readFields is nil if the owner has no such entry.
func (c *Catalog[Value]) readFields(ctx context.Context, tx pgx.Tx, tenant, name string) (audit.Fields, error) {
	rows, _ := tx.Query(ctx, `SELECT`+entryColumns+`FROM `+c.table+` WHERE owner = $1 AND name = $2`, tenant, name)
	switch entry, err := pgx.CollectOneRow(rows, c.scan); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case errors.Is(err, seal.ErrWrongKey):
		// A damaged entry can still be replaced or deleted.
		return audit.Fields{}, nil
	case err != nil:
		return nil, err
	default:
		return c.fields(entry.Value), nil
	}
}

// lockCatalogs keeps an owner's entries as they are counted, and a tenant from being deleted meanwhile.
func lockCatalogs(ctx context.Context, tx pgx.Tx, tenant string) error {
	unknown := spec.Invalid("tenant", "there is no tenant of this name")
	if !canOwn(tenant) {
		return unknown
	}
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+postgres.CatalogLock+`)`, tenant)
	if err != nil || tenant == "" {
		return err
	}
	found, err := tx.Exec(ctx, `SELECT FROM tenants WHERE name = $1 FOR KEY SHARE`, tenant)
	if err == nil && found.RowsAffected() == 0 {
		return unknown
	}
	return err
}
