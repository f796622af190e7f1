package persistence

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
	"example.com/reeve/persistence/internal/postgres"
)

// failuresOfBaseline counts the failures of the baseline b.
const failuresOfBaseline = `(SELECT count(*) FROM rollout_verdicts f
	WHERE f.revision = b.revision AND f.verdict = 'failed')`

const triedAgainOnResume = `verdict IN ('failed', 'unread', 'unsuitable')`

// Baselines lists the firmware baselines by name.
func (s *Rollouts) Baselines(ctx context.Context) ([]rollout.Baseline, error) {
	return readBaselines(ctx, s.pool)
}

func readBaselines(ctx context.Context, db postgres.Querier) ([]rollout.Baseline, error) {
	rows, _ := db.Query(ctx, `
		SELECT name, revision, firmware, selector, max_concurrent, max_failures, paused, `+failuresOfBaseline+
		` FROM baselines b ORDER BY name`)
	baselines, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rollout.Baseline])
	if err != nil {
		return nil, fmt.Errorf("reading the baselines: %w", err)
	}
	return baselines, nil
}

// NoSuchBaseline is the refusal for a name that no baseline has.
func NoSuchBaseline(name string) *spec.RequestError {
	return &spec.RequestError{
		Code: spec.CodeNotFound, Message: "there is no firmware baseline " + spec.Printable(name, spec.MaxNameLength),
	}
}

// BaselineChange creates or replaces a baseline.
type BaselineChange struct {
	rollout.Baseline
	// Resume forgives the failures so far. Without it a halted baseline stays halted, so that
	// applying the same settings again cannot restart a roll-out that breaks hosts.
	Resume bool
	DryRun bool
}

// PutBaseline stores a baseline, unless it disagrees with another about a host.
func (s *Rollouts) PutBaseline(ctx context.Context, change BaselineChange) error {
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
		b.Revision = time.Now().UnixMicro()
		unchanged := known >= 0 && all[known].Firmware.Same(&b.Firmware)
		if unchanged {
			b.Revision = all[known].Revision
		}
		// A dispute that labels have brought about since must not stand in the way of a pause.
		if !unchanged || !b.Paused || !maps.Equal(all[known].Selector, b.Selector) {
			err = refuseDispute(ctx, tx, &b, b.Rivals(all))
		}
		if err != nil || change.DryRun {
			return err
		}
		batch := &pgx.Batch{}
		batch.Queue(`
			INSERT INTO baselines (name, revision, firmware, selector, max_concurrent, max_failures, paused)
				VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (name) DO UPDATE SET revision = $2, firmware = $3, selector = $4,
				max_concurrent = $5, max_failures = $6, paused = $7`,
			b.Name, b.Revision, b.Firmware, orEmpty(b.Selector), b.MaxConcurrent, b.MaxFailures, b.Paused)
		batch.Queue(`DELETE FROM rollout_verdicts WHERE baseline = $1 AND (revision <> $2 OR $3 AND `+triedAgainOnResume+`)`,
			b.Name, b.Revision, change.Resume)
		return tx.SendBatch(ctx, batch).Close()
	})
}

func refuseDispute(ctx context.Context, db postgres.Querier, b *rollout.Baseline, rivals []rollout.Baseline) error {
	for _, rival := range rivals {
		var host string
		err := db.QueryRow(ctx, `SELECT name FROM hosts WHERE labels @> $1 AND labels @> $2 LIMIT 1`, orEmpty(b.Selector),
			orEmpty(rival.Selector)).Scan(&host)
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
func (s *Rollouts) DeleteBaseline(ctx context.Context, name string) error {
	return s.changeBaseline(ctx, name,
		`WITH forgotten AS (DELETE FROM rollout_verdicts WHERE baseline = $1) DELETE FROM baselines WHERE name = $1`)
}

// SelectedHosts gives the first of the hosts that have a selector's labels, and how many there are.
func (s *Rollouts) SelectedHosts(
	ctx context.Context, selector spec.Labels, limit int,
) (first []lifecycle.Host, all int, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT count(*) FROM hosts WHERE labels @> $1`,
		orEmpty(selector)).Scan(&all); err != nil {
		return nil, 0, fmt.Errorf("counting hosts: %w", err)
	}
	records, err := s.store.queryHosts(ctx, s.pool, `WHERE h.labels @> $1 ORDER BY h.name LIMIT $2`, orEmpty(selector),
		min(limit, all))
	return postgres.Column(records, func(r actors.Record) lifecycle.Host { return r.Host }), all, err
}

// SetBaselinePaused pauses a roll-out, or resumes it and forgives its failures.
func (s *Rollouts) SetBaselinePaused(ctx context.Context, name string, paused bool) error {
	return s.changeBaseline(ctx, name, `
		WITH forgiven AS (DELETE FROM rollout_verdicts WHERE baseline = $1 AND NOT $2 AND `+triedAgainOnResume+`)
		UPDATE baselines SET paused = $2 WHERE name = $1`, paused)
}

// changeBaseline runs a statement on the baseline whose name is $1.
func (s *Rollouts) changeBaseline(ctx context.Context, name, statement string, args ...any) error {
	if spec.CheckName("name", name) != nil {
		return NoSuchBaseline(name)
	}
	changed, err := s.pool.Exec(ctx, statement, append([]any{name}, args...)...)
	if err != nil {
		return fmt.Errorf("changing a baseline: %w", err)
	}
	if changed.RowsAffected() == 0 {
		return NoSuchBaseline(name)
	}
	return nil
}
