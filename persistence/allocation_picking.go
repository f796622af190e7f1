package persistence

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// search is an allocation, with what it takes to find its hosts.
type search struct {
	*Allocation
	// tenantPools are as they were at the latest admission.
	tenantPools []string
	// kinds is nil unless the allocation asks for something of the hardware.
	kinds knownKinds
	// suitingKinds is nil if every kind will do.
	suitingKinds []string
}

func (s *search) readKinds(ctx context.Context, db postgres.Querier) (err error) {
	if len(s.Requires) == 0 && s.imageArch() == "" {
		return nil
	}
	if s.kinds, err = readKinds(ctx, db); err != nil {
		return err
	}
	if suiting := s.kinds.where(s.suits); len(suiting) < len(s.kinds) {
		s.suitingKinds = suiting
	}
	return nil
}

func (a *Allocation) imageArch() string {
	if a.Spec.Image == nil {
		return ""
	}
	return a.Spec.Image.Arch
}

// runsImage gives a host of an unknown arch its chance, since the agent checks before it writes.
func (a *Allocation) runsImage(kind *spec.Kind) bool {
	return a.imageArch() == "" || kind.Arch == "" || kind.Arch == a.imageArch()
}

func (a *Allocation) suits(kind *spec.Kind) bool { return a.Requires.MetBy(kind) && a.runsImage(kind) }

// pools are those to look in. They do not bind an operator that names the host.
func (s *search) pools() []string {
	switch {
	case s.Pool == "":
		return s.tenantPools
	case slices.Contains(s.tenantPools, s.Pool):
		return []string{s.Pool}
	}
	return []string{}
}

func (s *search) arguments() pgx.NamedArgs {
	return pgx.NamedArgs{"tenant": s.Tenant, "count": len(s.Names), "host": s.Host, "selector": s.Selector,
		"pool": s.Pool, "pools": s.pools(), "tenantPools": s.tenantPools, "kinds": s.suitingKinds}
}

// picking selects the name and spec of the hosts to rent, and locks no other. The locking clause may be empty. Unless
// inOrder is set, any that suit will do, which is cheaper.
//
// Sound hosts come before critical ones, and among each the tenant's own used hosts come first, which saves the clean
// ones for the others. Within such a tier, a run is the free hosts of one pool, and of one kind if that matters. Each
// run is a range of an index, so the work depends on the number of runs, and not on that of hosts.
func (s *search) picking(inOrder bool, locking string) string {
	if s.Host != "" {
		return s.pickingNamed(locking)
	}
	const (
		tiers  = `(VALUES (false, @tenant::text), (false, ''), (true, @tenant), (true, '')) tier (critical, owner)`
		inTier = ` FROM hosts WHERE pool = run.pool AND critical = tier.critical AND data_owner = tier.owner`
		// These spellings choose hosts_free_by_pool or hosts_free_by_kind; see their migration.
		ofPool = inTier + ` AND availability = 'free'`
		ofKind = inTier + ` AND kind = run.kind AND availability LIKE 'free'`
		byName = ` ORDER BY name NULLS FIRST`
		// With the count hidden from it, the planner never prefers to read a whole run and sort it.
		limit = ` LIMIT (SELECT @count::bigint) `
	)
	runs, inRun := `SELECT unnest(@pools::text[]) AS pool`, ofPool
	if s.suitingKinds != nil {
		// One look spares those for each kind, in a pool that has no host of the tier.
		runs, inRun = `SELECT pool, unnest(@kinds::text[]) AS kind
			FROM (`+runs+`) run, LATERAL (SELECT`+ofPool+byName+` LIMIT 1) stocked`, ofKind
	}
	inRun += ` AND ` + s.selected() + ` AND NOT ` + s.cannotReport()
	switch {
	case s.suitingKinds == nil && len(s.pools()) == 1:
		runs = `SELECT (@pools::text[])[1] AS pool`
	case inOrder:
		runs = `SELECT run.* FROM (` + runs + `) run, LATERAL (SELECT name` + inRun + byName + ` LIMIT 1) first
			ORDER BY first.name`
	}
	// A lateral join keeps the order of its left side, and stops when the last limit is reached.
	return `SELECT picked.* FROM ` + tiers + `, LATERAL (` + runs + `) run,
		LATERAL (SELECT name, spec` + inRun + ` AND ` + postgres.ReadableHost + byName + limit + locking + `) picked` + limit
}

func (s *search) pickingNamed(locking string) string {
	suitable := `pool = ANY(@pools)`
	if s.namedByOperator() {
		suitable = `@pool IN ('', pool)`
	}
	if s.suitingKinds != nil {
		suitable += ` AND kind = ANY(@kinds)`
	}
	// As one truth value, the condition matches no index that could be preferred to the primary key.
	return `SELECT name, spec FROM hosts WHERE name = @host AND (` + s.available() + ` AND ` + suitable + `) IS TRUE
		AND data_owner IN (@tenant, '') AND ` + postgres.ReadableHost + ` ` + locking
}

func (a *Allocation) namedByOperator() bool { return a.ByOperator && a.Host != "" }

// available is the condition on the hosts that are worth locking. The rules have the last word.
func (a *Allocation) available() string {
	if a.namedByOperator() {
		return `availability IN ('free', 'blocked', 'unreachable', 'maintenance')`
	}
	return `availability = 'free'`
}

// selected is the condition that a host has the name or the labels that are asked for.
func (a *Allocation) selected() string {
	switch {
	case a.Host != "":
		return `name = @host`
	case len(a.Selector) > 0:
		return `labels @> @selector`
	}
	return `true`
}

// cannotReport is the condition that a host could not give the evidence that is asked for, or the agent's reports. One
// that is named is taken at its tenant's word.
func (a *Allocation) cannotReport() string {
	awaitsEvidence := a.Spec.Completion != "" && a.Spec.Completion != lifecycle.CompletionNone
	if a.Host != "" || !awaitsEvidence && a.Spec.Image == nil {
		return `false`
	}
	return `(spec->'unmanagedNetwork' IS NOT NULL)`
}
