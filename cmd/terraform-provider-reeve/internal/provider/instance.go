package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type instances struct{}

// defaultTenant has the instances of an operator who names no other.
const defaultTenant = "default"

func (instances) read(ctx context.Context, s *site, prior instance) (instance, string, error) {
	// Until its first read, the state has no tenant after an import, or if an empty one is configured.
	if err := s.checkOwner(cmp.Or(prior.Tenant, s.ownTenant())); err != nil {
		return prior, "", err
	}
	found, err := s.Instance(ctx, prior.ID)
	if err != nil {
		return prior, "", err
	}
	current := prior.with(&found)
	if !sameKeys(found.SSHKeys, prior.AuthorizedKeys) {
		current.SSHKeys = found.SSHKeys
		current.SSHKeyNames, err = namesOfKeys(ctx, s, &found)
	}
	return current, found.ETag, err
}

// with takes all that Reeve shows, but for what says only how the instance was ordered.
func (m instance) with(found *wire.Instance) instance {
	m.ID, m.Name, m.Tenant, m.Host, m.Labels = found.ID, found.Name, found.Tenant, found.Host, found.Labels
	if m.Pool == "" {
		m.Pool = found.Pool
	}
	m.Requires, m.DesiredPowerState = found.Requires, found.DesiredPowerState

	m.Image, m.ImageChecksum, m.IPXEScript = found.Image, found.ImageChecksum, found.IPXEScript
	m.UserData = seedText(m.UserData, found.HasUserData, found.UserDataDigest)
	m.NetworkConfig = seedText(m.NetworkConfig, found.HasNetworkConfig, found.NetworkConfigDigest)
	m.rootDisk = rootDisk(found.RootDisk)
	m.Completion, m.ProvisioningDeadline = found.Completion, found.ProvisioningDeadline
	m.AlwaysBootWithCustomIPXE, m.AuthorizedKeys = found.AlwaysBootWithCustomIPXE, found.SSHKeys

	m.Status, m.Evidence, m.MACs = string(found.Status), found.Evidence, found.MACs
	m.LastSeenAddress, m.SSHHostKeys = found.LastSeenAddress, found.SSHHostKeys
	m.AwaitingReady = m.AwaitingReady && found.Evidence == ""
	return m
}

// unreadable stands for a text of which a read-only token is not even told the digest.
var unreadable = spelling.StandIn("not shown to this token")

func seedText(prior string, present bool, digest string) string {
	switch {
	case !present || digest != "":
		return spelling.StandIn(digest)
	case prior == "":
		return unreadable
	}
	return prior
}

func (instances) update(ctx context.Context, s *site, c change[instance]) (instance, error) {
	if c.current.AwaitingReady {
		if _, err := awaitReady(ctx, s, wire.Instance{ID: c.current.ID, Name: c.current.Name}); err != nil {
			return c.current, err
		}
	}
	if !c.has("labels", "completion", "desired_power_state") {
		return c.current, nil
	}
	var edit wire.InstanceChange
	if c.has("labels") {
		edit.Labels = c.wanted.Labels
	}
	if c.has("completion") {
		edit.Completion = &c.wanted.Completion
	}
	if c.has("desired_power_state") {
		edit.DesiredPowerState = &c.wanted.DesiredPowerState
	}
	_, err := s.UpdateInstance(client.WithIfMatch(ctx, c.etag), c.current.ID, edit)
	return c.current, err
}

func (instances) remove(ctx context.Context, s *site, prior instance) error {
	// If its marker has stayed on, a replacement with create_before_destroy has just taken this very one over.
	if s.markers.has(prior.ID) {
		return nil
	}
	s.released.Store(true)
	if _, err := s.DeleteInstance(ctx, prior.ID); err != nil {
		return err
	}
	return awaitEnd(ctx, s, prior.ID, prior.Name)
}

// imported takes an id, a name, or TENANT/NAME.
func (instances) imported(ctx context.Context, s *site, id string) (instance, error) {
	found := instance{ID: id, Selector: importedSelector}
	tenant, name, qualified := strings.Cut(id, "/")
	if !qualified {
		if _, err := s.Instance(ctx, id); !isNotFound(err) {
			return found, err
		}
		tenant, name = "", id
	}
	if name == "" {
		return found, errors.New("give an instance's id, its name, or TENANT/NAME")
	}
	named, err := s.Instances(ctx, client.InstanceFilter{Tenant: tenant, Name: name, Limit: 2})
	switch {
	case err != nil:
		return found, err
	case len(named.Items) == 0:
		return found, fmt.Errorf("there is no instance %s; see: reeve instance list", id)
	case len(named.Items) > 1:
		return found, fmt.Errorf("several tenants have an instance %s; give its id, or TENANT/%[1]s", name)
	}
	found.ID = named.Items[0].ID
	return found, nil
}
