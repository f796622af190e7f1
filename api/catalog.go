package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/catalog"
)

// catalogService serves one catalog, whose entries are sent as Fields, stored as Value and read as Shown.
type catalogService[Fields, Value, Shown any] struct {
	*service
	catalog *catalog.Catalog[Value]
	// collection is the path without its slash, id is an entry in operation ids, and noun is one in words.
	collection, id, noun string

	parse func(Fields) (Value, error)
	show  func(catalog.Entry[Value]) Shown
	// showAlone adds to it what only a GET of the one entry has.
	showAlone func(*call, catalog.Entry[Value], wire.Tagged) Shown
	// key gives the [catalog.EntryKey].
	key func(*Shown) string
}

func (s *catalogService[Fields, Value, Shown]) addRoutes(rt *router) {
	all, one := "/"+s.collection, "/"+s.collection+"/{name}"
	const instancesKeep = "Instances keep what they were given."
	handleList[Shown](rt, route{
		id: "list" + s.id + "s", method: http.MethodGet, path: all,
		permission: auth.ReadCatalogs, heavy: unlessNamed,
		summary:     "List " + s.noun + "s by name",
		description: "A tenant gets those that it can use, and an operator those of the site and of every tenant.",
	}, s.list)
	handle(rt, route{
		id: "put" + s.id, method: http.MethodPut, path: one,
		permission: auth.ChangeCatalogs, takesKey: true, conditional: true,
		summary:     "Create or replace an " + s.noun,
		description: "An operator's is the site's, which every tenant may use. A tenant's is its own. " + instancesKeep,
	}, s.put)
	handle(rt, route{
		id: "get" + s.id, method: http.MethodGet, path: one,
		permission:  auth.ReadCatalogs,
		summary:     "Read an " + s.noun,
		description: "A tenant's own comes before the site's of the same name.",
	}, s.get)
	handleRaw(rt, route{
		id: "delete" + s.id, method: http.MethodDelete, path: one,
		permission: auth.ChangeCatalogs, status: http.StatusNoContent, takesKey: true, conditional: true,
		summary:     "Delete an " + s.noun,
		description: instancesKeep,
	}, s.delete)
}

// EntryName is the part of an input that names an entry. huma reads only exported types.
type EntryName struct {
	Name   string `path:"name"`
	Tenant string `query:"tenant" doc:"For operators, who otherwise mean the site's."`
}

// owner gives the tenant whose entry the caller may change, and nothing for the site.
func (in *EntryName) owner(c *call) (string, error) {
	if !c.Tenant {
		return in.Tenant, nil
	}
	return c.ActingFor(in.Tenant)
}

type entryPut[Fields any] struct {
	EntryName
	Body Fields
}

func (s *catalogService[Fields, Value, Shown]) put(ctx context.Context, c *call, in *entryPut[Fields]) (Shown, error) {
	entry, err := onceAnswered(ctx, s.service, c, func() (entry catalog.Entry[Value], err error) {
		owner, err := in.owner(c)
		if err != nil {
			return entry, err
		}
		value, err := s.parse(in.Body)
		if err != nil {
			return entry, err
		}
		return s.catalog.Put(ctx, c.asCaller(), owner, in.Name, value)
	})
	if err != nil {
		return *new(Shown), err
	}
	return s.show(entry), nil
}

func (s *catalogService[Fields, Value, Shown]) get(ctx context.Context, c *call, in *EntryName) (Shown, error) {
	entry, err := s.catalog.Get(ctx, c.TenantFilter(in.Tenant), in.Name)
	if err != nil {
		return *new(Shown), err
	}
	return s.showAlone(c, entry, c.tag(s.catalog.ETag(entry))), nil
}

func (s *catalogService[Fields, Value, Shown]) delete(ctx context.Context, c *call, in *EntryName) (*noContent, error) {
	_, err := onceAnswered(ctx, s.service, c, func() (entry catalog.Entry[Value], err error) {
		owner, err := in.owner(c)
		if err != nil {
			return entry, err
		}
		return s.catalog.Delete(ctx, c.asCaller(), owner, in.Name)
	})
	if errors.Is(err, catalog.ErrSitesEntry) {
		err = problem.New(wire.CodeForbidden,
			"the "+s.noun+" "+in.Name+" is the site's, so only an operator who names no tenant can delete it")
	}
	return nil, err
}

type entryListing struct {
	Name   string `query:"name" doc:"The exact name."`
	Tenant string `query:"tenant" doc:"Only those that this tenant can use."`
	Paging
}

func (s *catalogService[Fields, Value, Shown]) list(
	ctx context.Context, c *call, in *entryListing,
) (*huma.StreamResponse, error) {
	if err := checkFilters("name", in.Name, "tenant", in.Tenant); err != nil {
		return nil, err
	}
	filter := catalog.Filter{SeenBy: c.TenantFilter(in.Tenant), Name: in.Name}
	return writePage(ctx, s.service, c, in.Paging, listing[Shown]{
		name: s.collection, key: s.key,
		read: func(page persistence.Page, _ int64) ([]Shown, string, error) {
			entries, next, err := s.catalog.List(ctx, filter, page)
			return each(entries, s.show), next, err
		}})
}
