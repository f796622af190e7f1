package baselines

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
)

const selectBaselines = `
	SELECT name, revision, firmware, selector, max_concurrent, max_failures, canary, stage_by, paused,
	       ` + baselineIsHalted + `, ` + failuresOfBaseline + `, ` + successesOfBaseline + ` FROM baselines b `

// Baselines lists the firmware baselines by name.
func (s *Store) Baselines(ctx context.Context) ([]rollout.Baseline, error) {
	return readBaselines(ctx, s.pool)
}

func readBaselines(ctx context.Context, db postgres.Querier) ([]rollout.Baseline, error) {
	rows, _ := db.Query(ctx, selectBaselines+`ORDER BY name`)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rollout.Baseline])
	if err != nil {
		return nil, fmt.Errorf("reading the baselines: %w", err)
	}
	return all, nil
}

// readBaseline gives nil if there is none.
func readBaseline(ctx context.Context, db postgres.Querier, name string) (*rollout.Baseline, error) {
	rows, _ := db.Query(ctx, selectBaselines+`WHERE name = $1`, name)
	baseline, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[rollout.Baseline])
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("reading baseline %s: %w", name, err)
	}
	return baseline, nil
}

// AskBaseline says whether a baseline still wants its update on a host with these labels.
func (s *Store) AskBaseline(
	ctx context.Context, host string, labels spec.Labels, update *lifecycle.Update,
) (lifecycle.BaselineAnswer, error) {
	var withdrawn bool
	err := s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM rollout_verdicts WHERE host = $1 AND revision = $2 AND verdict = 'withdrawn')`,
		host, update.Rollout.Revision).Scan(&withdrawn)
	if err != nil {
		return lifecycle.BaselineAnswer{}, fmt.Errorf("reading a host's verdict: %w", err)
	}
	switch baseline, err := readBaseline(ctx, s.pool, update.Rollout.Baseline); {
	case err != nil:
		return lifecycle.BaselineAnswer{}, err
	case baseline == nil || withdrawn:
		return lifecycle.BaselineAnswer{Standing: lifecycle.BaselineWithdrawn}, nil
	default:
		standing := baseline.Standing(update, labels)
		return lifecycle.BaselineAnswer{Standing: standing, ImageURI: baseline.Firmware.ImageURI}, nil
	}
}

// NotFound is the refusal for a name that no baseline has.
func NotFound(name string) *spec.RequestError {
	return &spec.RequestError{
		Code: spec.CodeNotFound, Message: "there is no firmware baseline " + spec.Printable(name, spec.MaxNameLength),
	}
}

// forgiveFailures begins a statement that has the hosts of baseline $1 tried again.
const forgiveFailures = `
	WITH verdicts AS (
		DELETE FROM rollout_verdicts WHERE baseline = $1 AND verdict IN ('failed', 'unread', 'unsuitable', 'withdrawn')),
	results AS (DELETE FROM rollout_results WHERE baseline = $1 AND result = 'failed')`

// Change creates or replaces a baseline.
type Change struct {
	Caller actors.Caller
	rollout.Baseline
	// Pause takes the place of the baseline's Paused. Unless it is set, a paused or halted baseline stays so. An
	// explicit false resumes it, and forgives its failures.
	Pause  spec.Optional[bool]
	DryRun bool
}

// PutBaseline stores a baseline, unless it disagrees with another about a host.
func (s *Store) PutBaseline(ctx context.Context, change Change) error {
	b := change.Baseline
	if refusal := b.Check(); refusal != nil {
		return refusal
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// One at a time, and after any grant of slots that is under way.
		if _, err := tx.Exec(ctx, `LOCK TABLE baselines IN EXCLUSIVE MODE`); err != nil {
			return fmt.Errorf("locking the baselines: %w", err)
		}
		all, err := readBaselines(ctx, tx)
		if err != nil {
			return err
		}
		known := slices.IndexFunc(all, func(other rollout.Baseline) bool { return other.Name == b.Name })
		if known < 0 && len(all) >= rollout.MaxBaselines {
			return &spec.RequestError{
				Code: spec.CodeWrongState, Message: fmt.Sprintf("there are %d baselines, which is the limit; delete one first",
					len(all)),
			}
		}
		var earlier rollout.Baseline
		resumes := change.Pause.Set && !change.Pause.Value
		edit := audit.Edit{Subject: audit.Baseline.Named(b.Name), Acts: resumes}
		if known >= 0 {
			earlier = all[known]
			edit.Before = audit.BaselineFields(&earlier)
		}
		if err := s.digests.Check(change.Caller, edit.Subject, edit.Before); err != nil {
			return err
		}
		b = b.Replacing(&earlier, change.Pause)
		unchanged := b.SameImage(&earlier)
		if b.Revision = earlier.Revision; !unchanged {
			b.Revision = max(time.Now().UnixMicro(), earlier.Revision+1)
		}
		// A dispute that labels have brought about since must not stand in the way of a pause.
		if !unchanged || !b.Paused || !maps.Equal(earlier.Selector, b.Selector) {
			err = refuseDispute(ctx, tx, &b, b.Rivals(all))
		}
		if err != nil || change.DryRun {
			return err
		}
		batch := &pgx.Batch{}
		batch.Queue(`
			INSERT INTO baselines (name, revision, firmware, selector, max_concurrent, max_failures, paused, halted, canary,
				stage_by) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
			ON CONFLICT (name) DO UPDATE SET revision = $2, firmware = $3, selector = $4,
				max_concurrent = $5, max_failures = $6, paused = $7, halted = $8, canary = $9, stage_by = $10`,
			b.Name, b.Revision, b.Firmware, postgres.OrEmpty(b.Selector), b.MaxConcurrent, b.MaxFailures, b.Paused,
			b.Halted, b.Canary, b.StageBy)
		batch.Queue(`DELETE FROM rollout_verdicts WHERE baseline = $1 AND revision <> $2`, b.Name, b.Revision)
		batch.Queue(`DELETE FROM rollout_results WHERE baseline = $1 AND revision <> $2`, b.Name, b.Revision)
		if resumes {
			batch.Queue(forgiveFailures+` SELECT`, b.Name)
		}
		edit.After = audit.BaselineFields(&b)
		audit.Queue(batch, audit.NewEntry(change.Caller, edit))
		batch.Queue(postgres.NotifySite)
		return tx.SendBatch(ctx, batch).Close()
	})
}

func refuseDispute(ctx context.Context, db postgres.Querier, b *rollout.Baseline, rivals []rollout.Baseline) error {
	for _, rival := range rivals {
		var host string
		err := db.QueryRow(ctx, `SELECT name FROM hosts WHERE labels @> $1 AND labels @> $2 LIMIT 1`,
			postgres.OrEmpty(b.Selector), postgres.OrEmpty(rival.Selector)).Scan(&host)
		if errors.Is(err, pgx.ErrNoRows) {
			continue
		}
		if err != nil {
			return fmt.Errorf("comparing baselines: %w", err)
		}
		component, _ := b.Firmware.Disagrees(&rival.Firmware)
		return &spec.RequestError{Code: spec.CodeTaken, Field: "selector", Message: fmt.Sprintf(
			"baseline %s also selects host %s, and wants %s at %s, not %s; narrow a selector, or change that baseline instead",
			rival.Name, host, component, rival.Firmware.Versions[component], b.Firmware.Versions[component])}
	}
	return nil
}

// DeleteBaseline ends a roll-out. Updates that are running finish, and pending ones are withdrawn.
func (s *Store) DeleteBaseline(ctx context.Context, caller actors.Caller, name string) error {
	return s.changeBaseline(ctx, caller, name, false, `
		WITH verdicts AS (DELETE FROM rollout_verdicts WHERE baseline = $1),
		results AS (DELETE FROM rollout_results WHERE baseline = $1)
		DELETE FROM baselines WHERE name = $1`)
}

// SetBaselinePaused pauses a roll-out, or resumes it and forgives its failures.
func (s *Store) SetBaselinePaused(ctx context.Context, caller actors.Caller, name string, paused bool) error {
	if paused {
		return s.changeBaseline(ctx, caller, name, false, `UPDATE baselines SET paused = true WHERE name = $1`)
	}
	return s.changeBaseline(ctx, caller, name, true,
		forgiveFailures+` UPDATE baselines SET paused = false, halted = false WHERE name = $1`)
}

// changeBaseline runs a statement on the baseline whose name is $1. Every node then renews its lease, and so would
// notice if the database lost the change.
func (s *Store) changeBaseline(
	ctx context.Context, caller actors.Caller, name string, resumes bool, statement string,
) error {
	if spec.CheckName("name", name) != nil {
		return NotFound(name)
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM baselines WHERE name = $1 FOR NO KEY UPDATE`, name); err != nil {
			return fmt.Errorf("locking a baseline: %w", err)
		}
		before, err := readBaseline(ctx, tx, name)
		if err != nil {
			return err
		}
		if before == nil {
			return NotFound(name)
		}
		// A resume has hosts tried again, which no field shows.
		edit := audit.Edit{Subject: audit.Baseline.Named(name), Before: audit.BaselineFields(before), Acts: resumes}
		if err := s.digests.Check(caller, edit.Subject, edit.Before); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		batch.Queue(statement, name)
		batch.Queue(postgres.NotifySite)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return fmt.Errorf("changing a baseline: %w", err)
		}
		after, err := readBaseline(ctx, tx, name)
		if err != nil {
			return err
		}
		edit.After = audit.BaselineFields(after)
		return audit.Write(ctx, tx, caller, edit)
	})
}

// BaselineETag names what has been asked of a baseline, and whether it is stopped.
func (s *Store) BaselineETag(b *rollout.Baseline) actors.ETag {
	return s.digests.ETag(audit.Baseline.Named(b.Name), audit.BaselineFields(b))
}
