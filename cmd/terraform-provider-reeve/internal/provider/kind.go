package provider

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

// kind is one kind of resource. Model has a field for each of its attributes.
type kind[Model any] interface {
	describe() description
	// create gives whatever it has brought into being, also with an error.
	create(ctx context.Context, s *site, wanted Model) (*Model, error)
	// read gives the prior model with what Reeve has now, and its ETag. It fails as not found for what has gone.
	read(ctx context.Context, s *site, prior Model) (Model, string, error)
	// update makes a change, if that still has its ETag, and gives the model from which to read the result.
	update(ctx context.Context, s *site, c change[Model]) (Model, error)
	// remove follows a read that has found the resource. It may still fail as not found.
	remove(ctx context.Context, s *site, prior Model) error
	// imported gives the model from which to read what an import names.
	imported(ctx context.Context, s *site, id string) (Model, error)
}

// planner is a kind with rules of its own for the plan of an existing resource.
type planner[Model any] interface {
	adjust(plan *attribute.Plan, prior, config Model, diags *diag.Diagnostics)
}

// sitePlanner is a kind whose plan also depends on the site or the token. The prior model of a new resource is empty.
type sitePlanner[Model any] interface {
	adjustForSite(ctx context.Context, s *site, plan *attribute.Plan, prior, config Model, diags *diag.Diagnostics)
}

// validator is a kind with rules for a whole configuration, in which whatever is not yet known is empty.
type validator[Model any] interface {
	validate(config Model, known func(names ...string) bool) error
}

type description struct {
	// name is the resource type's without reeve_, and noun is for messages.
	name, noun, doc string
	attributes      attribute.Table
	// timeout is the default time-out of a create, an update and a delete.
	timeout time.Duration
}

// change is an update that nobody has overtaken.
type change[Model any] struct {
	current, wanted Model
	etag            string
	// pending names the attributes that are still to be changed.
	pending []string
}

func (c *change[Model]) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(c.pending, name) })
}
