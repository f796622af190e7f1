package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type baselines struct{}

type baseline struct {
	Name          string            `tfsdk:"name"`
	Kind          string            `tfsdk:"kind"`
	ImageURI      string            `tfsdk:"image_uri"`
	Versions      map[string]string `tfsdk:"versions"`
	Targets       []string          `tfsdk:"targets"`
	Selector      map[string]string `tfsdk:"selector"`
	MaxConcurrent int               `tfsdk:"max_concurrent"`
	MaxFailures   int               `tfsdk:"max_failures"`
	Canary        int               `tfsdk:"canary"`
	StageBy       string            `tfsdk:"stage_by"`
	Paused        *bool             `tfsdk:"paused"`
	ID            string            `tfsdk:"id"`
	Halted        bool              `tfsdk:"halted"`
}

func (baselines) describe() description {
	return description{
		name: "firmware_baseline", noun: "firmware baseline", timeout: shortTimeout,
		doc: "The firmware that some hosts should run. An apply does not wait for the roll-out. Import it by its name.",
		attributes: attribute.Table{
			{Name: "name", Use: attribute.Required, Replaces: true, Canonical: spelling.Name, Doc: "Unique in the site."},
			{Name: "kind", Use: attribute.Required, Canonical: spelling.OneOf("dpu", "host"), Doc: "`dpu` or `host`."},
			{Name: "image_uri", Use: attribute.Required, Sensitive: true, Canonical: spelling.Secret,
				Doc: "Where the image is."},
			{Name: "versions", Type: attribute.StringMap, Use: attribute.Required,
				Doc: "The versions that must run, by firmware inventory id."},
			{Name: "targets", Type: attribute.OrderedStrings, Doc: "Paths on the BMC of what takes the image."},
			{Name: "selector", Type: attribute.StringMap, Doc: "Labels that pick the hosts. Without any, all are picked."},
			{Name: "max_concurrent", Type: attribute.Number, Default: attribute.NumberValue(1),
				Doc: "How many free hosts are updated at a time."},
			{Name: "max_failures", Type: attribute.Number, Default: attribute.NumberValue(1),
				Doc: "How many failed hosts halt the roll-out."},
			{Name: "canary", Type: attribute.Number, Doc: "How many free hosts must take the image before any other."},
			{Name: "stage_by", Doc: "A label's key, whose values are gone through one at a time."},
			{Name: "paused", Type: attribute.Bool, Use: attribute.Kept,
				Doc: "Versions are read, and nothing is updated. A change to false also ends a halt."},
			{Name: "id", Use: attribute.ReadOnly, Doc: "Its name."},
			{Name: "halted", Type: attribute.Bool, Use: attribute.ReadOnly,
				Follows: []string{"kind", "image_uri", "versions", "targets", "paused"},
				Doc:     "Too many hosts have failed. `reeve firmware resume`, or another image, ends that."},
		},
	}
}

func (baselines) adjust(plan *attribute.Plan, prior, config baseline, diags *diag.Diagnostics) {
	if prior.Halted || prior.Paused != nil && *prior.Paused {
		guardStop(plan, "paused", config.Paused, "Baseline "+prior.Name+" is paused or halted", diags)
	}
}

// fields leaves out paused, since any false would end a halt.
func (m baseline) fields() wire.BaselineFields {
	return wire.BaselineFields{
		Reprovision: wire.Reprovision{Kind: m.Kind, ImageURI: m.ImageURI, Versions: m.Versions, Targets: m.Targets},
		Selector:    m.Selector, MaxConcurrent: &m.MaxConcurrent, MaxFailures: &m.MaxFailures,
		Canary: m.Canary, StageBy: m.StageBy,
	}
}

func (m baseline) with(found *wire.Baseline) baseline {
	return baseline{
		Name: found.Name, Kind: found.Kind, ImageURI: storedURL(m.ImageURI, found.ImageURI, found.ImageURIDigest),
		Versions: found.Versions, Targets: found.Targets, Selector: found.Selector,
		MaxConcurrent: found.MaxConcurrent, MaxFailures: found.MaxFailures, Canary: found.Canary, StageBy: found.StageBy,
		Paused: &found.Paused, ID: found.Name, Halted: found.Halted,
	}
}

func (k baselines) create(ctx context.Context, s *site, wanted baseline) (*baseline, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	taken := alreadyExists(k.describe(), wanted.Name, wanted.Name)
	if _, err := s.Baseline(ctx, wanted.Name); !isNotFound(err) {
		return nil, cmp.Or(err, taken)
	}
	fields := wanted.fields()
	fields.Paused = wanted.Paused
	stored, err := s.PutBaseline(client.WithIfAbsent(ctx), wanted.Name, fields, false)
	// The call takes no idempotency key, so its repeat after a lost answer is refused for what it has stored itself.
	if client.CodeOf(err) == wire.CodePreconditionFailed {
		if stored, err = s.Baseline(ctx, wanted.Name); err == nil && stored.ImageURIDigest != wire.Digest(wanted.ImageURI) {
			err = taken
		}
	}
	if err != nil {
		return nil, err
	}
	return new(wanted.with(&stored)), nil
}

func (baselines) read(ctx context.Context, s *site, prior baseline) (baseline, string, error) {
	found, err := s.Baseline(ctx, prior.Name)
	return prior.with(&found), found.ETag, err
}

func (baselines) update(ctx context.Context, s *site, c change[baseline]) (baseline, error) {
	if len(c.pending) == 0 {
		return c.current, nil
	}
	if err := checkSendable("image_uri", c.wanted.ImageURI); err != nil {
		return c.current, err
	}
	fields := c.wanted.fields()
	if c.has("paused") {
		fields.Paused = c.wanted.Paused
	}
	_, err := s.PutBaseline(client.WithIfMatch(ctx, c.etag), c.current.Name, fields, false)
	return c.current, err
}

func (baselines) remove(ctx context.Context, s *site, prior baseline) error {
	return poll(ctx, func() (bool, error) { return true, s.DeleteBaseline(ctx, prior.Name) })
}

func (baselines) imported(_ context.Context, _ *site, id string) (baseline, error) {
	return baseline{Name: id}, nil
}
