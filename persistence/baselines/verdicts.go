package baselines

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

// The queries of a roll-out all take the arguments of rolloutArguments first.
const (
	selectedByRival = `labels @> ANY($4::jsonb[])`
	// selectedHosts are a baseline's hosts, as h, with their verdicts on its revision, as v.
	selectedHosts = ` FROM hosts h
		LEFT JOIN rollout_verdicts v ON v.host = h.name AND v.baseline = $1 AND v.revision = $2
		WHERE h.labels @> $3 `
)

func rolloutArguments(b *rollout.Baseline, rivals []rollout.Baseline, more ...any) []any {
	selectors := postgres.Column(rivals, func(r rollout.Baseline) spec.Labels { return postgres.OrEmpty(r.Selector) })
	return append([]any{b.Name, b.Revision, postgres.OrEmpty(b.Selector), selectors}, more...)
}

func hostNames(ctx context.Context, db postgres.Querier, query string, args ...any) ([]string, error) {
	rows, _ := db.Query(ctx, query, args...)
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
func (s *Store) HostsToCheck(
	ctx context.Context, b *rollout.Baseline, retry, recheck time.Time, limit int,
) ([]string, error) {
	return hostNames(ctx, s.pool, `SELECT h.name`+selectedHosts+`AND NOT `+selectedByRival+`
		AND h.workflow <> ALL($8) AND `+postgres.ReadableHost+`
		AND (v.verdict IS NULL OR v.verdict = 'unread' AND v.at < $5 OR v.verdict NOT IN `+keptUntilResume+` AND v.at < $6)
		ORDER BY v.at NULLS FIRST LIMIT $7`,
		rolloutArguments(b, nil, retry, recheck, limit, versionsUnsettled)...)
}

// RecordStatuses keeps what reads have found. It forgets no failure, and a host that was up to
// date or unsuitable stays so while it cannot be read, or every host that is Off would be woken again and again.
func (s *Store) RecordStatuses(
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
