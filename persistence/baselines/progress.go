package baselines

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/rollout"
)

// Snapshot is the roll-outs at one moment, so that no failure is counted without the halt that it causes.
type Snapshot struct {
	// Baselines are in the order of their names.
	Baselines []rollout.Baseline
	tx        pgx.Tx
}

// Snapshot calls read with the roll-outs as they are now.
func (s *Store) Snapshot(ctx context.Context, read func(*Snapshot) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY`); err != nil {
			return fmt.Errorf("reading the roll-outs: %w", err)
		}
		all, err := readBaselines(ctx, tx)
		if err != nil {
			return err
		}
		return read(&Snapshot{Baselines: all, tx: tx})
	})
}

// Progress says how far a baseline has come, and lists up to limit of the hosts that are left.
func (s *Snapshot) Progress(ctx context.Context, b *rollout.Baseline, limit int) (rollout.Progress, error) {
	progress, rivals := rollout.Progress{}, b.Rivals(s.Baselines)
	err := s.tx.QueryRow(ctx, `
		WITH judged AS MATERIALIZED (
			SELECT h.name AS host, `+stageOfHost+` AS stage, CASE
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
					SELECT host, verdict, message FROM judged WHERE verdict <> 'up-to-date'
					ORDER BY array_position('{failed,updating,disputed,withdrawn,unread,pending,waiting-for-tenant}', verdict),
						host LIMIT $6) listed),
		       (SELECT count(*) FROM judged WHERE verdict = 'up-to-date' AND message <> ''),
		       (SELECT coalesce(json_agg(stages), '[]') FROM (
					SELECT stage AS value, json_object_agg(verdict, n) AS counts, sum(unseen) AS "bootUnseen" FROM (
						SELECT stage, verdict, count(*) AS n,
							count(*) FILTER (WHERE verdict = 'up-to-date' AND message <> '') AS unseen
						FROM judged WHERE $5 <> '' AND $6 > 0 GROUP BY 1, 2) counts
					GROUP BY 1) stages)`,
		rolloutArguments(b, rivals, b.StageBy, limit)...).
		Scan(&progress.Counts, &progress.Hosts, &progress.BootUnseen, &progress.Stages)
	if err != nil {
		return rollout.Progress{}, fmt.Errorf("reading a roll-out's progress: %w", err)
	}
	if b.StageBy == "" {
		return progress, nil
	}
	stages, err := readStages(ctx, s.tx, b, rivals)
	progress.Stage = b.Pace(0, stages).Stage
	return progress, err
}
