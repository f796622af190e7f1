package client

import (
	"context"
	"net/http"
	"net/url"

	"example.com/reeve/api/wire"
)

// Catalog is the images or the SSH keys, as one owner sees them.
type Catalog[Fields, Entry any] struct {
	client *Client
	path   string
	tenant string
}

// Images gives a tenant's images. With no tenant they are the token's own, which for an operator are the site's.
func (c *Client) Images(tenant string) Catalog[wire.ImageFields, wire.Image] {
	return Catalog[wire.ImageFields, wire.Image]{c, "/images", tenant}
}

// SSHKeys is like [Client.Images].
func (c *Client) SSHKeys(tenant string) Catalog[wire.SSHKeyFields, wire.SSHKey] {
	return Catalog[wire.SSHKeyFields, wire.SSHKey]{c, "/ssh-keys", tenant}
}

func (c Catalog[Fields, Entry]) query() url.Values {
	return parameters(map[string]string{"tenant": c.tenant}, nil)
}

// Put creates or replaces an entry.
func (c Catalog[Fields, Entry]) Put(ctx context.Context, name string, fields Fields) (Entry, error) {
	return call[Entry](ctx, c.client, request{
		method: http.MethodPut, path: at(c.path, name, ""), query: c.query(), body: fields, keyed: true,
	})
}

// Get reads the owner's entry, or else the site's.
func (c Catalog[Fields, Entry]) Get(ctx context.Context, name string) (Entry, error) {
	return call[Entry](ctx, c.client, request{method: http.MethodGet, path: at(c.path, name, ""), query: c.query()})
}

// List gives the entries that a tenant can use. An operator who names none gets those of every owner.
func (c Catalog[Fields, Entry]) List(ctx context.Context) (wire.List[Entry], error) {
	return list[Entry](ctx, c.client, c.path, c.query(), 0)
}

// Delete removes the owner's entry.
func (c Catalog[Fields, Entry]) Delete(ctx context.Context, name string) error {
	return do(ctx, c.client, request{method: http.MethodDelete, path: at(c.path, name, ""), query: c.query(), keyed: true})
}
