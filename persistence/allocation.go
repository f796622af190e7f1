package persistence

import (
	"context"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// Allocation asks for one host for each name.
type Allocation struct {
	Caller
	Tenant string
	Names  []string
	// Host names the one host that will do; otherwise any with the Selector's labels does.
	Host     string
	Selector spec.Labels
	// Pool is empty for any of the tenant's. It and Requires also hold for a host that is named.
	Pool     string
	Requires spec.Requirements
	Spec     lifecycle.InstanceSpec
	// ByOperator lets a refusal say how many hosts are in each condition and pool, and Host name one that is blocked,
	// in maintenance, or in a pool that the tenant lacks.
	ByOperator bool
	// Vet, if not nil, is the caller's costly check of the spec. It runs once the tenant may have the instances.
	Vet func() error
	// AwaitTurn, if not nil, is called once the request is known to fit, and before anything is locked.
	AwaitTurn func() error
}

// Allocate gives free hosts to new instances, all or nothing, in the order of the names. What is cheap comes first, and
// no host is locked for a request that cannot succeed.
func (s *Store) Allocate(ctx context.Context, a Allocation) ([]lifecycle.Host, error) {
	instanceSpec, refusal := a.check()
	if refusal != nil {
		return nil, refusal
	}
	search := &search{Allocation: &a}
	if err := s.checkFit(ctx, search, instanceSpec); err != nil {
		return nil, err
	}
	if a.AwaitTurn != nil {
		if err := a.AwaitTurn(); err != nil {
			return nil, err
		}
	}
	payloads, err := s.storeSpec(ctx, nil, a.Tenant, instanceSpec, a.Env.Format)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.outlastCaller(ctx)
	defer cancel()
	// Requests skip each other's locks, so as not to queue for one host. But a locked host may yet
	// turn out to be free, so a request that comes up short tries again and waits.
	const skipping, waiting = `FOR NO KEY UPDATE SKIP LOCKED`, `FOR NO KEY UPDATE`
	locking := skipping
	hosts, err := s.reserve(ctx, a.Caller, func(r *reservation) error {
		if err := r.usePayloads(ctx, payloads); err != nil {
			return err
		}
		admission := a.admission()
		if err := r.admit(ctx, admission); err != nil {
			return err
		}
		search.tenantPools = admission.pools
		free, err := r.lockHosts(ctx, `SELECT name FROM (`+search.picking(true, locking)+`) picked`, search.arguments())
		switch {
		case err != nil:
			return err
		case len(free) < len(a.Names) && locking == skipping:
			locking = waiting
			return postgres.ErrRaced
		case len(free) < len(a.Names):
			return search.whyNothingFits(ctx, r, len(free))
		}
		return a.rentOut(ctx, r, free, instanceSpec)
	})
	return postgres.Column(hosts, func(host *lifecycle.Host) lifecycle.Host { return *host }), err
}

// outlastCaller keeps only a context's deadline. A caller that could hang up just before the commit could lock every
// free host again and again, and never have one count against its quota.
func (s *Store) outlastCaller(ctx context.Context) (context.Context, context.CancelFunc) {
	outlasting := postgres.For(s.closed, postgres.PartyOf(ctx))
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(outlasting, deadline)
	}
	return context.WithCancel(outlasting)
}

func (a *Allocation) admission() *admission {
	return &admission{tenant: a.Tenant, names: a.Names, allocating: true}
}

// rentOut adds an instance on each of the locked hosts.
func (a *Allocation) rentOut(
	ctx context.Context, r *reservation, free []actors.Record, wanted *lifecycle.InstanceSpec,
) error {
	if err := r.checkLeftData(ctx, free, a.Tenant); err != nil {
		return err
	}
	for i, name := range a.Names {
		allocate := lifecycle.Allocate{Tenant: a.Tenant, Name: name, Spec: wanted, NamedByOperator: a.namedByOperator()}
		if err := r.apply(&free[i], allocate); err != nil {
			return err
		}
		r.firstOfBatch = r.changes[0].host
	}
	return nil
}

// Adopt makes an instance of a host that is already running.
func (s *Store) Adopt(ctx context.Context, caller Caller, host string, adopt lifecycle.Adopt) (lifecycle.Host, error) {
	if refusal := spec.CheckName("name", adopt.Name); refusal != nil {
		return lifecycle.Host{}, refusal
	}
	if refusal := spec.CheckName("tenant", adopt.Tenant); refusal != nil {
		return lifecycle.Host{}, refusal
	}
	if spec.CheckHostName(host) != nil {
		return lifecycle.Host{}, actors.NoSuchHost(host)
	}
	hosts, err := s.reserve(ctx, caller, func(r *reservation) error {
		if err := r.admit(ctx, &admission{tenant: adopt.Tenant, names: []string{adopt.Name}}); err != nil {
			return err
		}
		locked, err := r.lockHosts(ctx, `SELECT name FROM hosts WHERE name = $1 FOR NO KEY UPDATE`, host)
		if err != nil {
			return err
		}
		if len(locked) == 0 {
			return actors.NoSuchHost(host)
		}
		return r.apply(&locked[0], adopt)
	})
	if err != nil {
		return lifecycle.Host{}, err
	}
	return *hosts[0], nil
}
