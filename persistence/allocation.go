package persistence

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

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
	// Requests pass each other's locks, so as not to queue for one host. But a locked host may yet
	// turn out to be free, so a request that comes up short tries again and waits.
	locking := `FOR NO KEY UPDATE SKIP LOCKED`
	hosts, err := s.reserve(ctx, a.Caller, func(r *reservation) error {
		if err := r.keepPayloads(ctx, payloads); err != nil {
			return err
		}
		admission := a.admission()
		if err := r.admit(ctx, admission); err != nil {
			return err
		}
		search.tenantPools = admission.pools
		free, err := search.lock(ctx, r, locking)
		switch {
		case err != nil:
			return err
		case len(free) < len(a.Names) && strings.HasSuffix(locking, "LOCKED"):
			locking = `FOR NO KEY UPDATE`
			return postgres.ErrRaced
		case len(free) < len(a.Names):
			return search.whyNothingFits(ctx, r, len(free))
		}
		return a.rentOut(ctx, r, free, instanceSpec, payloads)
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

// rentOut adds an instance on each of the locked hosts, and the idempotency record.
func (a *Allocation) rentOut(
	ctx context.Context, r *reservation, free []actors.Record, wanted *lifecycle.InstanceSpec, payloads payloadIDs,
) error {
	if err := r.checkLeftData(ctx, free, a.Tenant); err != nil {
		return err
	}
	hosts := make([]*lifecycle.Host, len(a.Names))
	for i, name := range a.Names {
		order := lifecycle.Allocate{Tenant: a.Tenant, Name: name, Spec: wanted, NamedByOperator: a.namedByOperator()}
		outcome := lifecycle.Reserve(free[i].Host, order, a.Env)
		if outcome.Err != nil {
			return outcome.Err
		}
		caller := actors.Caller{By: a.By}
		if i == 0 {
			caller.Origin = a.Origin
		}
		change, err := r.store.encodeWithout(payloads, &actors.Change{
			Before: &free[i].Host, Outcome: &outcome, Version: free[i].Version, Format: a.Env.Format, Caller: caller,
		})
		if err != nil {
			return err
		}
		if i > 0 {
			change.auditEntry = auditEntryOfBatch(a.Caller.Caller, &outcome.Host, hosts[0])
		}
		r.changes, hosts[i] = append(r.changes, change), &outcome.Host
	}
	if a.Idempotency == nil {
		return nil
	}
	result, err := r.store.sealResultWithout(payloads, a.Idempotency, hosts, a.Env.Format)
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	queueResult(batch, a.Idempotency, result, payloads)
	r.answered = true
	return r.SendBatch(ctx, batch).Close()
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
		locked, err := r.lockHosts(ctx, `WHERE name = $1 FOR NO KEY UPDATE`, host)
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
