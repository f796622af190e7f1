package persistence

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// Page is a part of a list.
type Page = postgres.Page

// Filter picks hosts or instances. An empty field picks all.
type Filter struct {
	// Name and Labels are those of what is listed.
	Name   string
	Labels spec.Labels

	Host, Tenant string
	States       []lifecycle.State
	Workflow     lifecycle.Workflow
	Status       lifecycle.InstanceStatus
	WithProblem  bool

	// Pool and Requires are for lists of hosts.
	Pool     string
	Requires spec.Requirements
}

func (f *Filter) conditions(listed string) *postgres.Conditions {
	c := &postgres.Conditions{}
	c.Equal(listed+".name", f.Name)
	c.Equal("h.name", f.Host)
	c.Equal("h.workflow", string(f.Workflow))
	c.Equal("i.tenant", f.Tenant)
	c.Equal("i.status", string(f.Status))
	switch {
	case len(f.Labels) == 0:
	case listed == "h":
		c.Add("h.labels @> ?", f.Labels)
	default:
		c.Add(`(i.labels @> ? OR i.labels_payload = ANY(ARRAY(
			SELECT id FROM payloads WHERE labels @> ? AND (? = '' OR tenant = ?))))`, f.Labels, f.Labels, f.Tenant, f.Tenant)
	}
	if len(f.States) == 1 {
		c.Equal("h.state", string(f.States[0]))
	} else if len(f.States) > 1 {
		c.Add("h.state = ANY(?)", f.States)
	}
	if f.WithProblem {
		c.Add("h.has_problem")
	}
	return c
}

// ListHosts reads a page of hosts by name, and gives the key to go on from if there are more.
func (s *Store) ListHosts(
	ctx context.Context, filter Filter, page Page, each func(*lifecycle.Host),
) (next string, err error) {
	c := filter.conditions("h")
	c.Add("h.name > ?", page.After)
	c.Equal("h.pool", filter.Pool)
	if len(filter.Requires) > 0 {
		kinds, err := readKinds(ctx, s.pool)
		if err != nil {
			return "", err
		}
		c.Add("h.kind = ANY(?)", kinds.where(filter.Requires.MetBy))
	}
	return s.readPage(ctx, c.Query(ctx, s.pool, selectHosts, "h.name", page.Limit+1), page.Limit, each,
		func(r *hostRow) string { return r.name })
}

// ListInstances reads a page of hosts that have instances, by the instances' tenants and names.
func (s *Store) ListInstances(
	ctx context.Context, filter Filter, page Page, each func(*lifecycle.Host),
) (next string, err error) {
	c := filter.conditions("i")
	tenant, name, _ := strings.Cut(page.After, "/")
	c.Add("(i.tenant, i.name) > (?, ?) AND i.id IS NOT NULL", tenant, name)
	return s.readPage(ctx, c.Query(ctx, s.pool, selectHosts, "i.tenant, i.name", page.Limit+1), page.Limit, each,
		func(r *hostRow) string { return *r.tenant + "/" + *r.instanceName })
}

// readPage keeps only a few instance specs at a time, since a page of large ones would fill the memory.
func (s *Store) readPage(
	ctx context.Context, rows pgx.Rows, limit int, each func(*lifecycle.Host), key func(*hostRow) string,
) (next string, err error) {
	const keptSpecs = 8
	var last string
	err = s.decodeHosts(ctx, s.pool, rows, func(r *hostRow, shared copies) bool {
		if limit--; limit < 0 {
			next = last
			return false
		}
		if last = key(r); len(shared.instanceSpecs) > keptSpecs {
			clear(shared.instanceSpecs)
		}
		return true
	}, func(record actors.Record) { each(&record.Host) }, s.leaveOut)
	return next, err
}

// NoSuchInstance is the refusal for an instance that has ended, never was, or is another tenant's.
func NoSuchInstance() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no instance with this id, or it has ended"}
}

// Instance reads the host that has an instance. A tenant that is not empty must be the instance's.
func (s *Store) Instance(ctx context.Context, id, tenant string) (lifecycle.Host, error) {
	if spec.CheckName("id", id) != nil {
		return lifecycle.Host{}, NoSuchInstance()
	}
	records, err := s.queryHosts(ctx, s.pool, `WHERE i.id = $1 AND $2 IN ('', i.tenant)`, id, tenant)
	if err != nil {
		return lifecycle.Host{}, err
	}
	if len(records) == 0 {
		return lifecycle.Host{}, NoSuchInstance()
	}
	return records[0].Host, nil
}
