package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/baselines"
	"example.com/reeve/persistence/internal/postgres"
)

// Rollouts adds to the baselines what has to read or reserve whole hosts.
type Rollouts struct {
	*baselines.Store
	hosts *Store
}

// SelectedHosts gives the first of the hosts that have a selector's labels, and how many there are.
func (s *Rollouts) SelectedHosts(
	ctx context.Context, selector spec.Labels, limit int,
) (first []lifecycle.Host, all int, err error) {
	if err := s.hosts.pool.QueryRow(ctx, `SELECT count(*) FROM hosts WHERE labels @> $1`,
		postgres.OrEmpty(selector)).Scan(&all); err != nil {
		return nil, 0, fmt.Errorf("counting hosts: %w", err)
	}
	records, err := s.hosts.queryHosts(ctx, s.hosts.pool, `WHERE h.labels @> $1 ORDER BY h.name LIMIT $2`,
		postgres.OrEmpty(selector), min(limit, all))
	return postgres.Column(records, func(r actors.Record) lifecycle.Host { return r.Host }), all, err
}

// GrantSlots reserves a baseline's free slots.
func (s *Rollouts) GrantSlots(
	ctx context.Context, b *rollout.Baseline, rivals []rollout.Baseline, env lifecycle.Env,
) ([]string, error) {
	caller := Caller{Env: env, Caller: actors.Caller{By: rollout.CallerName(b.Name)}}
	hosts, err := s.hosts.reserve(ctx, caller, func(r *reservation) error {
		names, update, err := baselines.LockNextHosts(ctx, r, b, rivals)
		if err != nil || len(names) == 0 {
			return cmp.Or(err, errNothingStored)
		}
		free, err := r.readLocked(ctx, names)
		for i := 0; err == nil && i < len(free); i++ {
			// A host that has lost its DPUs since it was read is refused here, and must not stop the others.
			if refusal := r.apply(&free[i], lifecycle.GrantSlot{Update: update}); refusal != nil {
				err = baselines.MarkUnsuitable(ctx, r, b.Name, free[i].Host.Name, refusal)
			}
		}
		return err
	})
	if errors.Is(err, errNothingStored) {
		return nil, nil
	}
	return postgres.Column(hosts, func(host *lifecycle.Host) string { return host.Name }), err
}

// AskBaseline implements [actors.HostStore].
func (s *Store) AskBaseline(
	ctx context.Context, host string, labels spec.Labels, update *lifecycle.Update,
) (lifecycle.BaselineAnswer, error) {
	return s.Rollouts.AskBaseline(ctx, host, labels, update)
}
