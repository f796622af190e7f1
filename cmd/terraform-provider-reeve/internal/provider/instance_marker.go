package provider

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// markerLabel is on an instance for as long as no saved state may know of it. Its value is a digest of the order and
// the workspace, and an apply that finds it carries on with what a killed one has rented. Any other instance is in some
// state, or on its way into one, and is never taken over. An idempotency key could not tell those apart: one that is
// made from the order would still replay an instance after its destroy.
//
// It comes off when Terraform closes the provider, and not when the create returns, because Terraform saves its state
// only now and then during an apply, and because a create cannot tell an interrupt from Terraform's death.
const markerLabel = "terraform/creating"

// markers is what one run knows of the marked instances.
type markers struct {
	// ordered holds the markers of this run's orders, and rented the ids of the instances that they have led to.
	ordered, rented sync.Map
}

// claim is false if another resource of this run has made the same order.
func (m *markers) claim(marker string) bool {
	_, taken := m.ordered.LoadOrStore(marker, true)
	return !taken
}

func (m *markers) add(id string) { m.rented.Store(id, true) }

func (m *markers) has(id string) bool {
	_, found := m.rented.Load(id)
	return found
}

// remove has the two seconds that Terraform gives a provider to exit. A marker that stays shows in the next plan, as a
// label to remove.
func (m *markers) remove(ctx context.Context, api *client.Client) error {
	const atOnce = 64
	var removals errgroup.Group
	removals.SetLimit(atOnce)
	for id := range m.rented.Range {
		removals.Go(func() error {
			_, err := api.UpdateInstance(ctx, id.(string),
				wire.InstanceChange{LabelEdit: wire.LabelEdit{RemoveLabels: []string{markerLabel}}})
			return err
		})
	}
	return removals.Wait()
}
