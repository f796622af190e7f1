package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

func (instances) create(ctx context.Context, s *site, wanted instance) (*instance, error) {
	order, err := wanted.order(ctx, s)
	if err != nil {
		return nil, err
	}
	if !s.markers.claim(order.Labels[markerLabel]) {
		return nil, fmt.Errorf("another resource of this configuration is also named %s; give each its own name", order.Name)
	}
	rented, err := rent(ctx, s, order)
	if err != nil {
		return nil, err
	}
	s.markers.add(rented.ID)
	latest, waitErr := awaitReady(ctx, s, rented)
	if isNotFound(waitErr) {
		return nil, waitErr
	}

	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	wanted.AwaitingReady = true
	created := wanted.with(&latest)
	// A failure here is not worth a reinstall: without the names, the keys are compared as they are written.
	created.SSHKeyNames, _ = namesOfKeys(ctx, s, &latest)
	if power := wanted.DesiredPowerState; waitErr == nil && power != "" && power != latest.DesiredPowerState {
		_, waitErr = s.UpdateInstance(ctx, latest.ID, wire.InstanceChange{DesiredPowerState: &power})
	}
	return &created, waitErr
}

// order gives the request, with its tenant and its marker.
func (m instance) order(ctx context.Context, s *site) (wire.NewInstance, error) {
	order := wire.NewInstance{Name: m.Name, InstanceFields: wire.InstanceFields{
		Tenant: m.Tenant, Host: m.Host, Selector: m.selector(), Pool: m.Pool, Requires: m.Requires,
		Labels: map[string]string{}, IPXEScript: m.IPXEScript, Image: m.Image, SSHKeys: m.SSHKeys,
		RootDisk: wire.RootDisk(m.rootDisk), Completion: m.Completion,
		AlwaysBootWithCustomIPXE: m.AlwaysBootWithCustomIPXE, ProvisioningDeadline: m.ProvisioningDeadline,
	}}
	maps.Copy(order.Labels, m.Labels)
	order.Tenant = cmp.Or(order.Tenant, s.ownTenant(), defaultTenant)
	if err := m.checkImageChecksum(ctx, s, order.Tenant); err != nil {
		return order, err
	}
	// More callers may read a label than may test a guess at the user data, so that stays out of the digest.
	public, err := json.Marshal(order)
	order.Labels[markerLabel] = wire.Digest(string(public) + m.ImageChecksum + "\n" + s.workspace)
	order.UserData, order.NetworkConfig = m.UserData, m.NetworkConfig
	return order, err
}

// checkImageChecksum refuses an instance that every later plan would replace.
func (m instance) checkImageChecksum(ctx context.Context, s *site, tenant string) error {
	if m.ImageChecksum == "" {
		return nil
	}
	stored, err := s.Images(tenant).Get(ctx, m.Image)
	if err != nil {
		return err
	}
	wanted, _ := spelling.Checksum(m.ImageChecksum)
	if has, _ := spelling.Checksum(stored.Checksum); has != wanted {
		return fmt.Errorf("the image %s has the checksum %s, which is not image_checksum", m.Image, stored.Checksum)
	}
	return nil
}

// rent orders an instance, unless an earlier apply has.
func rent(ctx context.Context, s *site, order wire.NewInstance) (rented wire.Instance, err error) {
	var obstacle error
	err = poll(ctx, func() (bool, error) {
		existing, err := findByName(ctx, s, order)
		switch {
		case err != nil:
			return false, err
		case existing == nil:
		case existing.Status == wire.StatusTerminating:
			obstacle = fmt.Errorf("an earlier %s has not ended; see: reeve instance explain %s", order.Name, existing.ID)
			return false, nil
		case existing.Labels[markerLabel] == order.Labels[markerLabel] &&
			existing.UserDataDigest == wire.Digest(order.UserData) &&
			existing.NetworkConfigDigest == wire.Digest(order.NetworkConfig):
			rented = *existing
			return true, nil
		default:
			return false, alreadyExists(instances{}.describe(), order.Name, existing.ID)
		}
		ordering, cancel := uninterrupted(ctx)
		defer cancel()
		rented, err = s.CreateInstance(ordering, order)
		// A replacement may need the very host that its destroy has given back.
		if code := client.CodeOf(err); code == wire.CodeTaken || code == wire.CodeNoFreeHost && s.released.Load() {
			obstacle = err
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() != nil {
		return rented, cmp.Or(obstacle, errors.Join(err,
			errors.New("Reeve may have rented it all the same; the next apply carries on with it if so")))
	}
	return rented, err
}

// findByName gives nil if the order's name is free.
func findByName(ctx context.Context, s *site, order wire.NewInstance) (*wire.Instance, error) {
	named, err := s.Instances(ctx, client.InstanceFilter{Tenant: order.Tenant, Name: order.Name})
	if err != nil || len(named.Items) == 0 {
		return nil, err
	}
	whole, err := s.Instance(ctx, named.Items[0].ID)
	if isNotFound(err) {
		return nil, nil
	}
	return &whole, err
}
