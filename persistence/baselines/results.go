package baselines

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
)

// Conditions on the baseline b.
const (
	// failuresOfBaseline takes in the verdicts, which is all that 0.1.0 writes of a failure.
	failuresOfBaseline = `(SELECT count(*) FROM (
		SELECT host FROM rollout_results WHERE baseline = b.name AND revision = b.revision AND result = 'failed'
		UNION SELECT host FROM rollout_verdicts WHERE revision = b.revision AND verdict = 'failed') failed)`
	successesOfBaseline = `(SELECT count(*) FROM (
		SELECT FROM rollout_results WHERE baseline = b.name AND revision = b.revision AND result = 'installed'
		LIMIT b.canary) installed)`
	// baselineIsHalted holds from the commit of the last failure, which does not wait for the baseline's row.
	baselineIsHalted = `(b.halted OR ` + failuresOfBaseline + ` >= b.max_failures)`
)

// verdictOfResult lacks the result that says nothing of the host.
var verdictOfResult = map[lifecycle.UpdateResult]rollout.Verdict{
	lifecycle.UpdateInstalled:  rollout.UpToDate,
	lifecycle.UpdateNotNeeded:  rollout.UpToDate,
	lifecycle.UpdateUnsuitable: rollout.Unsuitable,
	lifecycle.UpdateWithdrawn:  rollout.Withdrawn,
	lifecycle.UpdateFailed:     rollout.Failed,
}

// QueueResults adds the end of a baseline's update to the commit of the turn that releases its slot.
func QueueResults(batch *pgx.Batch, outcome *lifecycle.Outcome) {
	host := &outcome.Host
	if outcome.LeavesRollouts {
		// An update that still holds its slot has begun, and runs to its end. A later image of the same baseline
		// has not begun, and is withdrawn.
		slot := host.RolloutSlot()
		batch.Queue(`
			INSERT INTO rollout_verdicts AS v (baseline, host, revision, verdict, message, at)
			SELECT name, $1, revision, 'withdrawn', '', now() FROM baselines
				WHERE selector <@ $2 AND (name, revision) <> ($3, $4)
			ON CONFLICT (host, baseline) DO UPDATE SET revision = excluded.revision, verdict = 'withdrawn', message = ''
			WHERE v.revision <> excluded.revision OR v.verdict IN ('pending', 'unread')`,
			host.Name, postgres.OrEmpty(host.Spec.Labels), slot.Baseline, slot.Revision)
	}
	for i := range outcome.Events {
		event := &outcome.Events[i]
		verdict, hasVerdict := verdictOfResult[event.Result]
		if event.Rollout.Baseline == "" || !hasVerdict {
			continue
		}
		// A host has one verdict for each baseline. A withdrawal does not replace a failure of the same image, and the
		// result of an earlier image replaces no failure or withdrawal of the baseline's present image.
		batch.Queue(`
			INSERT INTO rollout_verdicts AS v (baseline, host, revision, verdict, message, at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (host, baseline) DO UPDATE SET revision = $3, verdict = $4, message = $5, at = $6
			WHERE CASE WHEN v.revision = $3 THEN v.verdict <> 'failed' OR $4 <> 'withdrawn'
				ELSE v.verdict NOT IN `+keptUntilResume+`
					OR NOT EXISTS (SELECT FROM baselines WHERE name = $1 AND revision = v.revision) END`,
			event.Rollout.Baseline, host.Name, event.Rollout.Revision, verdict, event.Note, event.Time)
		if event.Result == lifecycle.UpdateInstalled || event.Result == lifecycle.UpdateFailed {
			batch.Queue(`
				INSERT INTO rollout_results (baseline, revision, result, host) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				event.Rollout.Baseline, event.Rollout.Revision, event.Result, host.Name)
		}
	}
}

// StoreHalts stores the halt of each baseline that has used up its failures, with an event.
func (s *Store) StoreHalts(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// The lock makes the next statement see a resume that is under way.
		_, err := tx.Exec(ctx, `SELECT FROM baselines WHERE NOT halted ORDER BY name FOR NO KEY UPDATE`)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx,
			`UPDATE baselines b SET halted = true WHERE NOT halted AND `+baselineIsHalted+` RETURNING name`)
		names, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil || len(names) == 0 {
			return err
		}
		var events []eventlog.Entry
		for _, name := range names {
			events = append(events, eventlog.Entry{Subject: eventlog.SubjectBaseline(name), Event: &lifecycle.Event{
				Time: time.Now(), Kind: eventlog.KindBaselineHalted,
				Message: "baseline " + name + " has used up its failures, and is halted until an operator resumes it",
			}})
		}
		return eventlog.Commit(ctx, tx, &pgx.Batch{}, events...)
	})
	if err != nil {
		return fmt.Errorf("halting a roll-out: %w", err)
	}
	return nil
}
