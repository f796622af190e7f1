package persistence

import (
	"context"
	"slices"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// RotatePassword stores new passwords for a host's BMCs beside the old ones, on every host that shares one of them.
// It gives the hosts that must take that up, with the named one first.
func (s *Store) RotatePassword(
	ctx context.Context, caller Caller, name string, password spec.Optional[spec.Secret],
) ([]*lifecycle.Host, error) {
	return s.reserve(ctx, caller, func(r *reservation) error {
		records, err := r.lockSharersOfBMCs(ctx, name)
		if err != nil {
			return err
		}
		hosts := make([]*lifecycle.Host, len(records))
		for i := range records {
			hosts[i] = &records[i].Host
		}
		if err := s.checkPrecondition(caller.Caller, hosts[0]); err != nil {
			return err
		}
		plan, refusal := lifecycle.PlanRotation(hosts[0], hosts, password, caller.Env)
		if refusal != nil {
			return refusal
		}
		for i := range records {
			outcome := lifecycle.Reserve(records[i].Host, plan[hosts[i].Name], caller.Env)
			if outcome.Err != nil {
				return outcome.Err
			}
			// The named host is the answer, also if it has only joined a change.
			if i > 0 && !outcome.Changed {
				continue
			}
			if err := r.add(&actors.Change{Before: hosts[i], Outcome: &outcome, Version: records[i].Version}); err != nil {
				return err
			}
		}
		return nil
	})
}

// lockSharersOfBMCs gives the named host, and then every other that has a system behind one of its BMCs.
func (r *reservation) lockSharersOfBMCs(ctx context.Context, name string) ([]actors.Record, error) {
	if spec.CheckHostName(name) != nil {
		return nil, actors.NoSuchHost(name)
	}
	unlocked, err := r.store.queryHosts(ctx, r, `WHERE h.name = $1`, name)
	if err != nil {
		return nil, err
	}
	if len(unlocked) == 0 {
		return nil, actors.NoSuchHost(name)
	}
	prefixes := unlocked[0].Host.BMCClaimPrefixes()
	records, err := r.lockHosts(ctx, `SELECT name FROM hosts WHERE name = ANY(ARRAY(
			SELECT host FROM unnest($1::text[]) AS wanted,
			LATERAL (SELECT host FROM claims WHERE `+keyMatchesWanted+` OFFSET 0) claimed))
		ORDER BY name FOR NO KEY UPDATE`, prefixes)
	if err != nil {
		return nil, err
	}
	own := slices.IndexFunc(records, func(record actors.Record) bool { return record.Host.Name == name })
	if own < 0 || !slices.Equal(records[own].Host.BMCClaimPrefixes(), prefixes) {
		return nil, postgres.ErrRaced
	}
	records[0], records[own] = records[own], records[0]
	return records, nil
}
