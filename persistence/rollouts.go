package persistence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// Rollouts stores the firmware baselines, and finds the hosts that their roll-outs work on next.
type Rollouts struct {
	store *Store
	pool  *pgxpool.Pool
}

// The queries of a roll-out all take the arguments of rolloutArguments first.
const (
	selectedByRival = `labels @> ANY($4::jsonb[])`
	// selectedHosts are a baseline's hosts, as h, with their verdicts on its revision, as v.
	selectedHosts = ` FROM hosts h
		LEFT JOIN rollout_verdicts v ON v.host = h.name AND v.baseline = $1 AND v.revision = $2
		WHERE h.labels @> $3 `
)

func rolloutArguments(b *rollout.Baseline, rivals []rollout.Baseline, more ...any) []any {
	selectors := postgres.Column(rivals, func(rival rollout.Baseline) spec.Labels { return orEmpty(rival.Selector) })
	return append([]any{b.Name, b.Revision, orEmpty(b.Selector), selectors}, more...)
}

func (s *Rollouts) hostNames(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, _ := s.pool.Query(ctx, query, args...)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("finding a roll-out's hosts: %w", err)
	}
	return names, nil
}

// versionsUnsettled is the workflows in which a host's firmware versions are not worth reading.
var versionsUnsettled = []lifecycle.Workflow{
	lifecycle.WorkflowRegistration, lifecycle.WorkflowDPUReprovisioning, lifecycle.WorkflowHostReprovisioning,
}

// HostsToCheck gives the hosts whose versions a baseline does not know, or knew long ago.
func (s *Rollouts) HostsToCheck(
	ctx context.Context, b *rollout.Baseline, retry, recheck time.Time, limit int,
) ([]string, error) {
	return s.hostNames(ctx, `SELECT h.name`+selectedHosts+`AND NOT `+selectedByRival+`
		AND h.workflow <> ALL($8) AND `+readableHost+`
		AND (v.verdict IS NULL OR v.verdict = 'unread' AND v.at < $5 OR v.verdict <> 'failed' AND v.at < $6)
		ORDER BY v.at NULLS FIRST LIMIT $7`,
		rolloutArguments(b, nil, retry, recheck, limit, versionsUnsettled)...)
}

// RecordStatuses keeps what reads have found. It forgets no failure, and a host that was up to
// date stays so while it cannot be read, or every host that is Off would be woken again and again.
func (s *Rollouts) RecordStatuses(
	ctx context.Context, b *rollout.Baseline, statuses []rollout.HostStatus, began time.Time,
) error {
	statuses = slices.DeleteFunc(statuses, func(s rollout.HostStatus) bool { return s.Verdict == rollout.Unchecked })
	if len(statuses) == 0 {
		return nil
	}
	const stillGood = `v.revision = $2 AND v.verdict = 'up-to-date' AND excluded.verdict = 'unread'`
	_, err := s.pool.Exec(ctx, `
		INSERT INTO rollout_verdicts AS v (baseline, revision, at, host, verdict, message)
		SELECT name, revision, $3, found.* FROM baselines, unnest($4::text[], $5::text[], $6::text[]) AS found
			WHERE name = $1 AND revision = $2
		ON CONFLICT (host, baseline) DO UPDATE SET revision = $2, at = $3, message = excluded.message,
			verdict = CASE WHEN `+stillGood+` THEN v.verdict ELSE excluded.verdict END
		WHERE v.revision <> $2 OR v.at <= $3 AND v.verdict <> 'failed'`, b.Name, b.Revision, began,
		postgres.Column(statuses, func(s rollout.HostStatus) string { return s.Host }),
		postgres.Column(statuses, func(s rollout.HostStatus) string { return string(s.Verdict) }),
		postgres.Column(statuses, func(s rollout.HostStatus) string { return s.Message }))
	if err != nil {
		return fmt.Errorf("recording firmware versions: %w", err)
	}
	return nil
}

var inTenantsUse = []lifecycle.InstanceStatus{
	lifecycle.StatusProvisioning, lifecycle.StatusReady, lifecycle.StatusRebooting,
}

// HostsToOffer gives the hosts that differ, have a tenant, and have not been offered the update.
func (s *Rollouts) HostsToOffer(
	ctx context.Context, b *rollout.Baseline, rivals []rollout.Baseline, limit int,
) ([]string, error) {
	return s.hostNames(ctx, `SELECT h.name`+selectedHosts+`AND NOT `+selectedByRival+`
		AND v.verdict = 'pending' AND NOT h.queued ? $1 AND h.status->>'maintenance' IS NULL
		AND EXISTS (SELECT FROM instances WHERE host = h.name AND status = ANY($6)) AND `+readableHost+`
		LIMIT $5`, rolloutArguments(b, rivals, limit, inTenantsUse)...)
}

// StaleOffers gives the queued updates whose baseline has gone, changed, stopped or lost sight of the host.
func (s *Rollouts) StaleOffers(ctx context.Context, limit int) ([]rollout.Offer, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH rolling AS MATERIALIZED (SELECT * FROM baselines b WHERE NOT paused AND `+failuresOfBaseline+` < max_failures)
		SELECT h.name, offer.key FROM hosts h, jsonb_each_text(h.queued) offer
		WHERE h.queued <> '{}' AND (h.status->>'maintenance' IS NOT NULL OR NOT EXISTS (
			SELECT FROM rolling b WHERE b.name = offer.key AND b.revision = offer.value::bigint AND h.labels @> b.selector
			AND NOT EXISTS (SELECT FROM rollout_verdicts v
				WHERE v.host = h.name AND v.baseline = b.name AND v.verdict = 'up-to-date')))
		LIMIT $1`, limit)
	offers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rollout.Offer])
	if err != nil {
		return nil, fmt.Errorf("finding stale firmware offers: %w", err)
	}
	return offers, nil
}

// GrantSlots reserves a baseline's free slots.
func (s *Rollouts) GrantSlots(
	ctx context.Context, b *rollout.Baseline, rivals []rollout.Baseline, env lifecycle.Env,
) ([]string, error) {
	hosts, err := s.store.reserve(ctx, Caller{Env: env, By: rollout.CallerName(b.Name)}, func(r *reservation) error {
		var slots int
		batch := &pgx.Batch{}
		batch.Queue(`SELECT FROM baselines WHERE name = $1 FOR NO KEY UPDATE`, b.Name)
		// One statement, so that it sees a failure together with the slot that it freed.
		batch.Queue(`
			SELECT coalesce((SELECT max_concurrent -
				(SELECT count(*) FROM hosts WHERE rollout_slot = $1 AND rollout_slot <> '') FROM baselines b
			WHERE name = $1 AND revision = $2 AND selector = $3 AND NOT paused AND NOT (SELECT paused FROM site) AND `+
			failuresOfBaseline+` < max_failures), 0)`,
			b.Name, b.Revision, orEmpty(b.Selector)).QueryRow(func(row pgx.Row) error { return row.Scan(&slots) })
		if err := r.SendBatch(ctx, batch).Close(); err != nil {
			return fmt.Errorf("counting a roll-out's slots: %w", err)
		}
		// DPUs that are off with their host cannot be read, so the update itself looks once it has power.
		free, err := r.lockHosts(ctx, `WHERE availability = 'free' AND labels @> $3 AND NOT `+selectedByRival+` AND EXISTS (
				SELECT FROM rollout_verdicts v WHERE v.host = name AND v.baseline = $1 AND v.revision = $2
				AND (verdict = 'pending' OR $5 AND verdict = 'unread' AND status->>'power' = 'Off' AND spec->'dpus' IS NOT NULL))
			AND `+readableHost+` ORDER BY name LIMIT $6 FOR NO KEY UPDATE SKIP LOCKED`, rolloutArguments(b, rivals,
			b.Firmware.Kind == lifecycle.UpdateDPUs, max(slots, 0))...)
		for i := range free {
			// A host that has lost its DPUs since it was read is refused here, and must not stop the others.
			if applyErr := r.apply(&free[i], lifecycle.GrantSlot{Update: b.Update()}); applyErr != nil && err == nil {
				_, err = r.Exec(ctx,
					`UPDATE rollout_verdicts SET verdict = 'unsuitable', message = $3 WHERE host = $1 AND baseline = $2`,
					free[i].Host.Name, b.Name, applyErr.Error())
			}
		}
		if err == nil && len(free) == 0 {
			return errNothingStored
		}
		return err
	})
	if errors.Is(err, errNothingStored) {
		return nil, nil
	}
	return postgres.Column(hosts, func(host *lifecycle.Host) string { return host.Name }), err
}

// Progress says how far a baseline has come, and lists up to limit of the hosts that are left.
func (s *Rollouts) Progress(
	ctx context.Context, b *rollout.Baseline, rivals []rollout.Baseline, limit int,
) (rollout.Progress, error) {
	progress := rollout.Progress{}
	err := s.pool.QueryRow(ctx, `
		WITH judged AS MATERIALIZED (
			SELECT h.name AS host, CASE
				WHEN h.rollout_slot = $1 THEN 'updating'
				WHEN v.verdict = 'failed' THEN v.verdict
				WHEN `+selectedByRival+` THEN 'disputed'
				WHEN v.verdict = 'pending' AND h.availability = 'in-use' THEN 'waiting-for-tenant'
				ELSE coalesce(v.verdict, 'unchecked') END AS verdict,
			CASE
				WHEN h.rollout_slot = $1 THEN h.state
				WHEN v.verdict = 'pending' AND h.availability NOT IN ('free', 'in-use')
					THEN 'the host is not free (' || h.availability || '); ' || v.message
				ELSE coalesce(v.message, '') END AS message`+selectedHosts+`)
		SELECT (SELECT coalesce(json_object_agg(verdict, n), '{}')
			FROM (SELECT verdict, count(*) AS n FROM judged GROUP BY 1) counts),
		       (SELECT coalesce(json_agg(listed), '[]') FROM (
					SELECT * FROM judged WHERE verdict <> 'up-to-date'
					ORDER BY array_position('{failed,updating,disputed,unread,pending,waiting-for-tenant}', verdict), host
						LIMIT $5) listed)`,
		rolloutArguments(b, rivals, limit)...).Scan(&progress.Counts, &progress.Hosts)
	if err != nil {
		return rollout.Progress{}, fmt.Errorf("reading a roll-out's progress: %w", err)
	}
	return progress, nil
}
