package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type images struct{}

type image struct {
	entry
	URL      string `tfsdk:"url"`
	Checksum string `tfsdk:"checksum"`
	Arch     string `tfsdk:"arch"`
}

func (images) describe() description {
	return description{
		name: "image", noun: "image", timeout: shortTimeout,
		doc: "A stored disk image. Instances keep what they were given. Import it by its name, or `TENANT/NAME`.",
		attributes: entryAttributes(
			attribute.Attribute{Name: "url", Use: attribute.Required, Sensitive: true, Canonical: spelling.SecretURL,
				Doc: "Where the machine fetches it."},
			attribute.Attribute{Name: "checksum", Use: attribute.Required, Canonical: spelling.Checksum,
				Doc: "`sha256:` or `sha512:` and the digits, or a line of `sha256sum`."},
			attribute.Attribute{Name: "arch", Canonical: spelling.Arch, Doc: "`amd64` or `arm64`."},
		),
	}
}

func (m image) fields() wire.ImageFields {
	return wire.ImageFields{URL: m.URL, Checksum: m.Checksum, Arch: m.Arch}
}

func (images) adjustForSite(
	_ context.Context, s *site, plan *attribute.Plan, prior, config image, diags *diag.Diagnostics,
) {
	config.planOwner(s, plan, prior.entry, diags)
}

func (k images) create(ctx context.Context, s *site, wanted image) (*image, error) {
	stored, err := addEntry(ctx, k.describe(), s.Images(wanted.Tenant), wanted.entry, wanted.fields())
	if err != nil {
		return nil, err
	}
	wanted.entry = entryOf(stored.Tenant, stored.Name)
	return &wanted, nil
}

func (images) read(ctx context.Context, s *site, prior image) (image, string, error) {
	found, err := s.Images(prior.owner()).Get(ctx, prior.Name)
	return image{
		entry: entryOf(found.Tenant, found.Name),
		URL:   storedURL(prior.URL, found.URL, found.URLDigest), Checksum: found.Checksum, Arch: found.Arch,
	}, found.ETag, prior.checkRead(s, found.Tenant, err)
}

func (images) update(ctx context.Context, s *site, c change[image]) (image, error) {
	if len(c.pending) == 0 {
		return c.current, nil
	}
	if err := checkSendable("url", c.wanted.URL); err != nil {
		return c.current, err
	}
	_, err := s.Images(c.current.owner()).Put(client.WithIfMatch(ctx, c.etag), c.current.Name, c.wanted.fields())
	return c.current, err
}

func (images) remove(ctx context.Context, s *site, prior image) error {
	return s.Images(prior.owner()).Delete(ctx, prior.Name)
}

func (images) imported(_ context.Context, s *site, id string) (image, error) {
	found, err := findEntry(s, id)
	return image{entry: found}, err
}
