package baselines

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/persistence/internal/postgres"
)

// These go with selectedHosts and paceArguments.
const (
	stageOfHost = `coalesce(h.labels->>$5, '')`
	// DPUs that are off with their host cannot be read, so the update itself looks once it has power.
	wantsSlot = `h.availability = 'free' AND (v.verdict = 'pending' OR
		$6 AND v.verdict = 'unread' AND h.status->>'power' = 'Off' AND h.spec->'dpus' IS NOT NULL)`
	heldByOperator = `(h.status->>'maintenance' IS NOT NULL OR h.status->>'lock' IS NOT NULL)`
)

func paceArguments(b *rollout.Baseline, rivals []rollout.Baseline, more ...any) []any {
	return append(rolloutArguments(b, rivals, b.StageBy, b.Firmware.Kind == lifecycle.UpdateDPUs), more...)
}

func readStages(
	ctx context.Context, db postgres.Querier, b *rollout.Baseline, rivals []rollout.Baseline,
) ([]rollout.Stage, error) {
	if b.StageBy == "" {
		// There is no later stage to hold back, so nothing needs counting.
		return []rollout.Stage{{Left: 1}}, nil
	}
	rows, _ := db.Query(ctx, `
		SELECT `+stageOfHost+`, count(*) FILTER (WHERE h.rollout_slot = $1),
		       count(*) FILTER (WHERE `+wantsSlot+` OR v.verdict IS NULL AND h.availability IN ('free', 'in-use')),
		       count(*) FILTER (WHERE v.verdict = 'pending' AND h.availability = 'in-use' AND NOT `+heldByOperator+`),
		       count(*) FILTER (WHERE v.verdict = 'up-to-date')`+
		selectedHosts+`AND NOT `+selectedByRival+` AND `+postgres.ReadableHost+` GROUP BY 1`, paceArguments(b, rivals)...)
	stages, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rollout.Stage])
	if err != nil {
		return nil, fmt.Errorf("reading a roll-out's stages: %w", err)
	}
	return stages, nil
}

var inTenantsUse = []lifecycle.InstanceStatus{
	lifecycle.StatusProvisioning, lifecycle.StatusReady, lifecycle.StatusRebooting, lifecycle.StatusRescue,
}

// HostsToOffer gives the hosts that differ, have a tenant, and are due to be offered the update.
func (s *Store) HostsToOffer(
	ctx context.Context, b *rollout.Baseline, rivals []rollout.Baseline, limit int,
) ([]string, error) {
	stages, err := readStages(ctx, s.pool, b, rivals)
	offered := b.Pace(0, stages).Offered
	if err != nil || len(offered) == 0 {
		return nil, err
	}
	return hostNames(ctx, s.pool, `SELECT h.name`+selectedHosts+`AND NOT `+selectedByRival+`
		AND v.verdict = 'pending' AND NOT h.queued ? $1 AND NOT `+heldByOperator+` AND `+stageOfHost+` = ANY($6)
		AND EXISTS (SELECT FROM instances WHERE host = h.name AND status = ANY($7)) AND `+postgres.ReadableHost+`
		ORDER BY h.name LIMIT $8`, rolloutArguments(b, rivals, b.StageBy, offered, inTenantsUse, limit)...)
}

// StaleOffers gives the queued updates whose baseline has gone, changed, stopped or lost sight of the host, or wants
// more canaries first.
func (s *Store) StaleOffers(ctx context.Context, limit int) ([]rollout.Offer, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH rolling AS MATERIALIZED (
			SELECT *, `+successesOfBaseline+` >= canary AS proven FROM baselines b WHERE NOT paused AND NOT `+baselineIsHalted+`)
		SELECT h.name, offer.key FROM hosts h, jsonb_each_text(h.queued) offer
		WHERE h.queued <> '{}' AND (`+heldByOperator+` OR NOT EXISTS (
			SELECT FROM rolling b WHERE b.name = offer.key AND b.revision = offer.value::bigint AND h.labels @> b.selector
			AND (b.proven OR h.rollout_slot = b.name)
			AND NOT EXISTS (SELECT FROM rollout_verdicts v
				WHERE v.host = h.name AND v.baseline = b.name AND v.verdict IN ('up-to-date', 'withdrawn'))))
		ORDER BY h.name LIMIT $1`, limit)
	offers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rollout.Offer])
	if err != nil {
		return nil, fmt.Errorf("finding stale firmware offers: %w", err)
	}
	return offers, nil
}

// lockPace locks a baseline, and gives what it may start. That is nothing if it is no longer the one that was read.
func lockPace(ctx context.Context, tx pgx.Tx, b *rollout.Baseline, rivals []rollout.Baseline) (rollout.Pace, error) {
	var running int
	var sitePaused bool
	batch := &pgx.Batch{}
	batch.Queue(`SELECT FROM baselines WHERE name = $1 FOR NO KEY UPDATE`, b.Name)
	batch.Queue(`SELECT count(*), (SELECT paused FROM site) FROM hosts WHERE rollout_slot = $1 AND rollout_slot <> ''`,
		b.Name).QueryRow(func(row pgx.Row) error { return row.Scan(&running, &sitePaused) })
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return rollout.Pace{}, fmt.Errorf("counting a roll-out's slots: %w", err)
	}
	stages, err := readStages(ctx, tx, b, rivals)
	if err != nil {
		return rollout.Pace{}, err
	}
	// The baseline is read last, so that a failure is seen whose slot has been seen free.
	stored, err := readBaseline(ctx, tx, b.Name)
	if err != nil || sitePaused || stored == nil || stored.Revision != b.Revision || stored.StageBy != b.StageBy ||
		!maps.Equal(stored.Selector, b.Selector) {
		return rollout.Pace{}, err
	}
	return stored.Pace(running, stages), nil
}

// LockNextHosts locks a baseline, and as many of the free hosts that need its update as it has free slots. It gives
// those hosts, and the update for them.
func LockNextHosts(
	ctx context.Context, tx pgx.Tx, b *rollout.Baseline, rivals []rollout.Baseline,
) (hosts []string, update *lifecycle.Update, err error) {
	pace, err := lockPace(ctx, tx, b, rivals)
	if err != nil || pace.Slots == 0 {
		return nil, nil, err
	}
	update = b.Update()
	update.Canary = pace.Canaries
	hosts, err = hostNames(ctx, tx, `
		SELECT name FROM hosts WHERE availability = 'free' AND name IN (SELECT h.name`+selectedHosts+`
			AND NOT `+selectedByRival+` AND `+wantsSlot+` AND `+stageOfHost+` = $7)
		AND `+postgres.ReadableHost+` ORDER BY name LIMIT $8 FOR NO KEY UPDATE SKIP LOCKED`,
		paceArguments(b, rivals, *pace.Stage, pace.Slots)...)
	return hosts, update, err
}

// MarkUnsuitable records why a host has refused a baseline's slot.
func MarkUnsuitable(ctx context.Context, tx pgx.Tx, baseline, host string, refusal error) error {
	_, err := tx.Exec(ctx,
		`UPDATE rollout_verdicts SET verdict = 'unsuitable', message = $3 WHERE host = $1 AND baseline = $2`,
		host, baseline, refusal.Error())
	return err
}
