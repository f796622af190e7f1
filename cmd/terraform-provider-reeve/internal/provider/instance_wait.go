package provider

import (
	"context"
	"errors"
	"fmt"

	"example.com/reeve/api/wire"
)

// awaitReady gives the instance as it was last seen, also with an error.
func awaitReady(ctx context.Context, s *site, latest wire.Instance) (wire.Instance, error) {
	err := poll(ctx, func() (bool, error) {
		settled, err := s.WaitForInstance(ctx, latest.ID)
		if err == nil {
			latest = settled
		}
		return true, err
	})
	switch {
	case isNotFound(err):
		return latest, fmt.Errorf("someone deleted %s before it was Ready: %w", latest.Name, err)
	case errors.Is(err, context.Canceled):
		return latest, err
	case err != nil && ctx.Err() == nil:
		return latest, fmt.Errorf("waiting for %s: %w", latest.Name, err)
	// One that is in a rescue already has been Ready if it has evidence.
	case err == nil && latest.Status != wire.StatusFailed && latest.Evidence != "":
		return latest, nil
	}
	what := fmt.Sprintf("Instance %s (%s) has not become Ready. It stays rented, and in the state.",
		latest.Name, latest.ID)
	return latest, explainInstance(ctx, s, &latest, what, err)
}

// awaitEnd waits until a deleted instance has gone. A lock or a pause holds that up.
func awaitEnd(ctx context.Context, s *site, id, name string) error {
	latest := wire.Instance{ID: id}
	err := poll(ctx, func() (_ bool, err error) {
		latest, err = s.WaitForInstance(ctx, id)
		return true, err
	})
	if isNotFound(err) {
		return nil
	}
	what := fmt.Sprintf("Instance %s (%s) was deleted, but has not ended. It stays in the state.", name, id)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s\n\n%w", what, err)
	}
	latest.ID = id
	return explainInstance(ctx, s, &latest, what, err)
}

func explainInstance(ctx context.Context, s *site, of *wire.Instance, what string, cause error) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	explanation, err := s.ExplainInstance(ctx, of.ID)
	if err != nil {
		explanation.Summary = "Reeve did not say more: " + err.Error()
	}
	return explain(what, cause, of.Failure, explanation)
}
