package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type sshKeys struct{}

type sshKey struct {
	entry
	PublicKey   string `tfsdk:"public_key"`
	Fingerprint string `tfsdk:"fingerprint"`
}

func (sshKeys) describe() description {
	return description{
		name: "ssh_key", noun: "SSH key", timeout: shortTimeout,
		doc: "A stored public key. Instances keep what they were given. Import it by its name, or `TENANT/NAME`.",
		attributes: entryAttributes(
			attribute.Attribute{Name: "public_key", Use: attribute.Required, Canonical: spelling.PublicKey,
				Doc: "A line of an `authorized_keys` file, or a key in the form of RFC 4716."},
			attribute.Attribute{Name: "fingerprint", Use: attribute.ReadOnly, Follows: []string{"public_key"},
				Doc: "As `ssh-keygen -l` prints it."},
		),
	}
}

func sshKeyOf(found wire.SSHKey) sshKey {
	return sshKey{entry: entryOf(found.Tenant, found.Name), PublicKey: found.PublicKey, Fingerprint: found.Fingerprint}
}

func (sshKeys) adjustForSite(
	_ context.Context, s *site, plan *attribute.Plan, prior, config sshKey, diags *diag.Diagnostics,
) {
	config.planOwner(s, plan, prior.entry, diags)
}

func (k sshKeys) create(ctx context.Context, s *site, wanted sshKey) (*sshKey, error) {
	stored, err := addEntry(ctx, k.describe(), s.SSHKeys(wanted.Tenant), wanted.entry,
		wire.SSHKeyFields{PublicKey: wanted.PublicKey})
	if err != nil {
		return nil, err
	}
	return new(sshKeyOf(stored)), nil
}

func (sshKeys) read(ctx context.Context, s *site, prior sshKey) (sshKey, string, error) {
	found, err := s.SSHKeys(prior.owner()).Get(ctx, prior.Name)
	return sshKeyOf(found), found.ETag, prior.checkRead(s, found.Tenant, err)
}

func (sshKeys) update(ctx context.Context, s *site, c change[sshKey]) (_ sshKey, err error) {
	if len(c.pending) > 0 {
		_, err = s.SSHKeys(c.current.owner()).Put(client.WithIfMatch(ctx, c.etag), c.current.Name,
			wire.SSHKeyFields{PublicKey: c.wanted.PublicKey})
	}
	return c.current, err
}

func (sshKeys) remove(ctx context.Context, s *site, prior sshKey) error {
	return s.SSHKeys(prior.owner()).Delete(ctx, prior.Name)
}

func (sshKeys) imported(_ context.Context, s *site, id string) (sshKey, error) {
	found, err := findEntry(s, id)
	return sshKey{entry: found}, err
}
