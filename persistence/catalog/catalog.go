// Package catalog stores the images and the SSH keys that instances are given by name.
package catalog

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/quota"
	"example.com/reeve/persistence/internal/seal"
)

// Catalog holds values by name, such as images. Each is the site's or one tenant's. A tenant sees its own, and those of
// the site whose names it has not taken. Where a method takes a tenant, an empty one means the site.
type Catalog[Value any] struct {
	db    Backend
	table string
	// noun names an entry in messages.
	noun string

	subject         func(name string) eventlog.Subject
	stored, deleted lifecycle.EventKind
	kind            audit.Kind
	fields          func(Value) audit.Fields
}

// Backend is what the catalogs share with the rest of the store.
type Backend struct {
	Pool    *postgres.Pools
	Sealer  seal.Sealer
	Digests audit.Digests
	Storage *quota.Storage
}

// Images gives the catalog of disk images.
func Images(backend Backend) *Catalog[lifecycle.Image] {
	return &Catalog[lifecycle.Image]{
		db: backend, table: "images", noun: "image", kind: audit.Image, fields: audit.ImageFields,
		subject: eventlog.SubjectImage, stored: eventlog.KindImageStored, deleted: eventlog.KindImageDeleted,
	}
}

// SSHKeys gives the catalog of public keys.
func SSHKeys(backend Backend) *Catalog[lifecycle.SSHKey] {
	return &Catalog[lifecycle.SSHKey]{
		db: backend, table: "ssh_keys", noun: "SSH key", kind: audit.SSHKey, fields: audit.SSHKeyFields,
		subject: eventlog.SubjectSSHKey, stored: eventlog.KindSSHKeyStored, deleted: eventlog.KindSSHKeyDeleted,
	}
}

// Entry is one value of a catalog. Its JSON form is kept with idempotency keys.
type Entry[Value any] struct {
	// Tenant is empty for the site's.
	Tenant    string    `json:"tenant"`
	Name      string    `json:"name"`
	Value     Value     `json:"value"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// EntryKey is an entry's place in a list.
func EntryKey(name, tenant string) string { return name + "/" + tenant }

// ETag names an entry's value.
func (c *Catalog[Value]) ETag(entry Entry[Value]) actors.ETag {
	return c.db.Digests.ETag(c.kind.OfTenant(entry.Tenant, entry.Name), c.fields(entry.Value))
}

const entryColumns = ` owner, name, sealed, created_at, updated_at `

func (c *Catalog[Value]) scan(row pgx.CollectableRow) (entry Entry[Value], err error) {
	var sealed []byte
	if err := row.Scan(&entry.Tenant, &entry.Name, &sealed, &entry.CreatedAt, &entry.UpdatedAt); err != nil {
		return entry, err
	}
	return entry, c.db.Sealer.OpenJSON(seal.EntryOf(c.table, entry.Tenant, entry.Name), sealed, &entry.Value)
}

func (c *Catalog[Value]) noSuchEntry() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no " + c.noun + " of this name"}
}

// canOwn is false for a name that no tenant can have.
func canOwn(tenant string) bool { return tenant == "" || spec.CheckName("tenant", tenant) == nil }

// Find gives what each of some valid names means to a tenant, and leaves out those that mean nothing.
func (c *Catalog[Value]) Find(ctx context.Context, tenant string, names ...string) (map[string]Entry[Value], error) {
	if len(names) == 0 || !canOwn(tenant) {
		return nil, nil
	}
	rows, _ := c.db.Pool.Query(ctx, `
		SELECT DISTINCT ON (name)`+entryColumns+`FROM `+c.table+` WHERE name = ANY($1) AND owner IN ($2, '')
		ORDER BY name, owner DESC`, names, tenant)
	entries, err := pgx.CollectRows(rows, c.scan)
	if err != nil {
		return nil, fmt.Errorf("reading %ss: %w", c.noun, err)
	}
	byName := map[string]Entry[Value]{}
	for _, entry := range entries {
		byName[entry.Name] = entry
	}
	return byName, nil
}

// Get gives what a name means to a tenant.
func (c *Catalog[Value]) Get(ctx context.Context, tenant, name string) (Entry[Value], error) {
	if spec.CheckName("name", name) != nil {
		return Entry[Value]{}, c.noSuchEntry()
	}
	found, err := c.Find(ctx, tenant, name)
	if err == nil && len(found) == 0 {
		err = c.noSuchEntry()
	}
	return found[name], err
}

// Filter picks entries. Its zero value picks those of the site and of every tenant.
type Filter struct{ SeenBy, Name string }

// List reads a page of entries, by name and then tenant.
func (c *Catalog[Value]) List(
	ctx context.Context, filter Filter, page postgres.Page,
) (entries []Entry[Value], next string, err error) {
	if !canOwn(filter.SeenBy) {
		return nil, "", nil
	}
	name, owner, _ := strings.Cut(page.After, "/")
	where := &postgres.Conditions{}
	where.Add(`(name, owner) > (?, ?)`, name, owner)
	where.Equal("name", filter.Name)
	if tenant := filter.SeenBy; tenant != "" {
		where.Add(`(owner = ? OR owner = '' AND name NOT IN (SELECT name FROM `+c.table+` WHERE owner = ?))`, tenant, tenant)
	}
	rows := where.Query(ctx, c.db.Pool, `SELECT`+entryColumns+`FROM `+c.table, "name, owner", page.Limit+1)
	if entries, err = pgx.CollectRows(rows, c.scan); err != nil {
		return nil, "", fmt.Errorf("listing %ss: %w", c.noun, err)
	}
	entries, next = postgres.Cut(entries, page, func(e Entry[Value]) string { return EntryKey(e.Name, e.Tenant) })
	return entries, next, nil
}
