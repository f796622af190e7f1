package provider

import (
	"context"
	"errors"
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func (k hosts) create(ctx context.Context, s *site, wanted host) (*host, error) {
	wanted.bmc = wanted.registering()
	for i, card := range wanted.DPUs {
		wanted.DPUs[i].bmc = card.registering()
	}
	fields := wanted.fields(func(...string) bool { return true })
	if wanted.Available && fields.Maintenance == nil && fields.MaintenanceReason == nil {
		fields.Maintenance = new(false)
	}
	adding, cancel := uninterrupted(ctx)
	defer cancel()
	latest, err := s.AddHost(adding, wire.NewHost{Name: wanted.Name, HostFields: fields})
	if err != nil {
		// A MAC or a BMC that is taken has the same code as a name.
		if client.CodeOf(err) == wire.CodeTaken {
			if _, unknown := s.Host(adding, wanted.Name); unknown == nil {
				err = alreadyExists(k.describe(), wanted.Name, wanted.Name)
			}
		}
		return nil, err
	}
	err = poll(ctx, func() (bool, error) {
		found, err := s.Host(ctx, wanted.Name)
		if err != nil {
			return false, err
		}
		latest = found
		return !wanted.WaitForRegistration || isRegistered(&found) || cannotRegister(&found), nil
	})
	if wanted.WaitForRegistration && !isRegistered(&latest) && !errors.Is(err, context.Canceled) {
		err = explainHost(ctx, s, &latest, "Host "+wanted.Name+" is not registered yet. It stays in the state.", err)
	}
	return new(wanted.with(&latest)), err
}

func isRegistered(h *wire.Host) bool {
	return h.Workflow != string(lifecycle.WorkflowRegistration) && h.Failure == nil && !h.ReadingHardware
}

// cannotRegister is true where waiting would not help.
func cannotRegister(h *wire.Host) bool {
	return h.Failure != nil || slices.ContainsFunc(h.Conditions, func(c wire.Condition) bool {
		return c.Code == string(lifecycle.BMCCredentials) && c.Target == hostTarget
	})
}

// remove waits for a release, which the destroy of the host's instance has begun a moment before.
func (hosts) remove(ctx context.Context, s *site, prior host) error {
	if prior.ForceDestroy {
		return s.RemoveHost(ctx, prior.Name, true)
	}
	var latest wire.Host
	err := poll(ctx, func() (bool, error) {
		found, err := s.Host(ctx, prior.Name)
		if err != nil {
			return false, err
		}
		latest = found
		current := prior.with(&found)
		if current.mayHoldOnlyCopy(current.bmc) ||
			slices.ContainsFunc(current.DPUs, func(card dpu) bool { return current.mayHoldOnlyCopy(card.bmc) }) {
			return false, current.onlyCopyError("a BMC of host "+prior.Name, "reeve host remove "+prior.Name)
		}
		if found.Workflow == string(lifecycle.WorkflowRelease) && found.Lock == nil {
			return false, nil
		}
		err = s.RemoveHost(client.WithIfMatch(ctx, found.ETag), prior.Name, false)
		if client.CodeOf(err) == wire.CodePreconditionFailed {
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() != nil && latest.Name != "" {
		return explainHost(ctx, s, &latest, "Host "+prior.Name+" was not removed. It stays in the state.", err)
	}
	return err
}

func explainHost(ctx context.Context, s *site, of *wire.Host, what string, cause error) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	explanation, err := s.ExplainHost(ctx, of.Name)
	if err != nil {
		explanation.Summary = "Reeve did not say more: " + err.Error()
	}
	if explanation.LastError == "" {
		explanation.LastError = of.Problem
	}
	return explain(what, cause, of.Failure, explanation)
}
