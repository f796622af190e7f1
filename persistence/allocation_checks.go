package persistence

import (
	"cmp"
	"context"
	"fmt"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Limits on the count of a batch times what each of its instances repeats.
const (
	// maxBatchLabelBytes bounds the answer, which shows the labels with each instance.
	maxBatchLabelBytes = 128 << 20
	// maxUnsharedBytes applies while a node of 0.1.0 needs each instance to have a copy of its own.
	maxUnsharedBytes = 64 << 20
)

func (a *Allocation) check() (*lifecycle.InstanceSpec, *spec.RequestError) {
	if refusal := spec.CheckName("tenant", a.Tenant); refusal != nil {
		return nil, refusal
	}
	for _, name := range a.Names {
		if refusal := spec.CheckName("name", name); refusal != nil {
			return nil, refusal
		}
	}
	switch {
	case a.Host != "" && (len(a.Selector) > 0 || len(a.Names) > 1):
		return nil, &spec.RequestError{
			Code: spec.CodeInvalid, Field: "host", Message: "names one host, so it goes with neither a selector nor a count",
		}
	case a.Host != "" && spec.CheckHostName(a.Host) != nil:
		return nil, unknownHost()
	}
	if refusal := a.Selector.Check("selector"); refusal != nil {
		return nil, refusal
	}
	if refusal := spec.CheckName("pool", a.Pool); a.Pool != "" && refusal != nil {
		return nil, refusal
	}
	a.Spec.Requires = a.Requires.Strings()
	instanceSpec, refusal := a.Spec.Check()
	// What no host could make right is refused before one is looked for.
	if refusal == nil && instanceSpec.Completion != "" {
		refusal = instanceSpec.CheckArmable(a.Env.Settings)
	}
	if refusal == nil {
		refusal = cmp.Or(a.checkFormat(), a.checkRepeatedBytes())
	}
	return instanceSpec, refusal
}

// checkFormat says what the rules would, before a request that is sure to be repeated has locked any host.
func (a *Allocation) checkFormat() *spec.RequestError {
	if a.Spec.Image == nil && len(a.Spec.SSHKeys) == 0 || a.Env.CanStore(lifecycle.FormatConditions) {
		return nil
	}
	return &spec.RequestError{Code: spec.CodeUnavailable, Message: "the site has a node of an older release, " +
		"which knows neither images nor SSH keys; ask again once every node is upgraded"}
}

func (a *Allocation) checkRepeatedBytes() *spec.RequestError {
	count, labels := len(a.Names), len(labelsJSON(a.Spec.Labels))
	whole := 2*labels + len(a.Spec.Script) + len(a.Spec.UserData) + len(a.Spec.NetworkConfig)
	switch {
	case count*labels > maxBatchLabelBytes:
		return &spec.RequestError{Code: spec.CodeTooLarge, Field: "count", Message: fmt.Sprintf(
			"times the %d bytes of labels is more than the limit of %d MiB; ask for at most %d at a time",
			labels, maxBatchLabelBytes>>20, maxBatchLabelBytes/labels)}
	case count*whole > maxUnsharedBytes && a.Env.Format == lifecycle.FormatFirstRelease:
		return &spec.RequestError{Code: spec.CodeUnavailable, Message: fmt.Sprintf(
			"the site has a node of an older release, so each instance needs its own copy of the script and user data, "+
				"and a batch may hold %d MiB of those; ask for at most %d at a time, or again once every node is upgraded",
			maxUnsharedBytes>>20, maxUnsharedBytes/whole)}
	}
	return nil
}

func unknownHost() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeInvalid, Field: "host", Message: "no host has this name"}
}

// checkFit makes the reservation's checks without its locks.
func (s *Store) checkFit(ctx context.Context, a *search, wanted *lifecycle.InstanceSpec) error {
	admission := a.admission()
	if err := admission.read(ctx, s.pool); err != nil {
		return err
	}
	if err := cmp.Or(admission.refusal(), s.storage.CheckRoomFor(a.Idempotency)); err != nil {
		return err
	}
	if a.Vet != nil {
		if err := a.Vet(); err != nil {
			return err
		}
	}
	// Unless the spec names a completion or an image, it is quiet on every host whose network is managed.
	quiet := *wanted
	if quiet.Completion == "" && !quiet.AlwaysPXE && quiet.Image == nil {
		quiet.Completion = lifecycle.CompletionQuiet
	}
	unarmable := quiet.CheckArmable(a.Env.Settings)
	a.tenantPools = admission.pools
	if err := a.readKinds(ctx, s.pool); err != nil {
		return err
	}
	var free, managed int
	counting := `SELECT count(*), 0 FROM (` + a.picking(false, "") + `) picked`
	if unarmable != nil {
		counting = `SELECT count(*), count(*) FILTER (WHERE spec->'unmanagedNetwork' IS NULL)
			FROM (` + a.picking(true, "") + `) picked`
	}
	err := s.pool.QueryRow(ctx, counting, a.arguments()).Scan(&free, &managed)
	switch {
	case err != nil:
		return fmt.Errorf("counting free hosts: %w", err)
	case free < len(a.Names):
		release, err := s.awaitRefusal(ctx, a.Allocation)
		if err != nil {
			return fmt.Errorf("waiting to count the hosts: %w", err)
		}
		defer release()
		return a.whyNothingFits(ctx, s.pool, free)
	case managed > 0:
		return unarmable
	}
	return nil
}

// awaitRefusal has no limit for an operator, whose connections are others.
func (s *Store) awaitRefusal(ctx context.Context, a *Allocation) (release func(), err error) {
	if a.ByOperator {
		return func() {}, nil
	}
	return s.refusals.Acquire(ctx, a.Tenant)
}
