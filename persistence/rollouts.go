package persistence

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// Rollouts stores the firmware baselines, and finds the hosts that their roll-outs work on next.
type Rollouts struct {
	store *Store
	pool  *postgres.Pools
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

// keptUntilResume is the verdicts that no reading changes.
const keptUntilResume = `('failed', 'withdrawn')`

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
		AND (v.verdict IS NULL OR v.verdict = 'unread' AND v.at < $5 OR v.verdict NOT IN `+keptUntilResume+` AND v.at < $6)
		ORDER BY v.at NULLS FIRST LIMIT $7`,
		rolloutArguments(b, nil, retry, recheck, limit, versionsUnsettled)...)
}

// RecordStatuses keeps what reads have found. It forgets no failure, and a host that was up to
// date or unsuitable stays so while it cannot be read, or every host that is Off would be woken again and again.
func (s *Rollouts) RecordStatuses(
	ctx context.Context, b *rollout.Baseline, statuses []rollout.HostStatus, began time.Time,
) error {
	statuses = slices.DeleteFunc(statuses, func(s rollout.HostStatus) bool { return s.Verdict == rollout.Unchecked })
	if len(statuses) == 0 {
		return nil
	}
	const stillGood = `v.revision = $2 AND v.verdict IN ('up-to-date', 'unsuitable') AND excluded.verdict = 'unread'`
	// The message of a host that is up to date is its update's note.
	const stillUpToDate = `v.revision = $2 AND v.verdict = 'up-to-date' AND excluded.verdict = v.verdict`
	_, err := s.pool.Exec(ctx, `
		INSERT INTO rollout_verdicts AS v (baseline, revision, at, host, verdict, message)
		SELECT name, revision, $3, found.* FROM baselines, unnest($4::text[], $5::text[], $6::text[]) AS found
			WHERE name = $1 AND revision = $2
		ON CONFLICT (host, baseline) DO UPDATE SET revision = $2, at = $3,
			message = CASE WHEN `+stillGood+` OR `+stillUpToDate+` THEN v.message ELSE excluded.message END,
			verdict = CASE WHEN `+stillGood+` THEN v.verdict ELSE excluded.verdict END
		WHERE v.revision <> $2 OR v.at <= $3 AND v.verdict NOT IN `+keptUntilResume, b.Name, b.Revision, began,
		postgres.Column(statuses, func(s rollout.HostStatus) string { return s.Host }),
		postgres.Column(statuses, func(s rollout.HostStatus) string { return string(s.Verdict) }),
		postgres.Column(statuses, func(s rollout.HostStatus) string { return s.Message }))
	if err != nil {
		return fmt.Errorf("recording firmware versions: %w", err)
	}
	return nil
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
					ORDER BY array_position('{failed,updating,disputed,withdrawn,unread,pending,waiting-for-tenant}', verdict),
						host LIMIT $5) listed),
		       (SELECT count(*) FROM judged WHERE verdict = 'up-to-date' AND message <> '')`,
		rolloutArguments(b, rivals, limit)...).Scan(&progress.Counts, &progress.Hosts, &progress.BootUnseen)
	if err != nil {
		return rollout.Progress{}, fmt.Errorf("reading a roll-out's progress: %w", err)
	}
	if b.StageBy == "" {
		return progress, nil
	}
	stages, err := readStages(ctx, s.pool, b, rivals)
	progress.Stage = b.Pace(0, stages).Stage
	return progress, err
}
