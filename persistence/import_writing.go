package persistence

import (
	"context"
	"fmt"
	"slices"

	"example.com/reeve/persistence/internal/postgres"
)

// write stores rows that have passed the check. If a host has changed since, so that one no longer would, the
// import starts again and its check names the cause.
func (run *importRun) write(ctx context.Context) error {
	r, swaps := run.reservation, len(run.claims.released) > 0
	run.claims = nil
	if err := run.lockUpdated(ctx); err != nil {
		return err
	}
	// A host may take a MAC from one that comes later in the file.
	if swaps {
		if err := run.releaseClaims(ctx); err != nil {
			return err
		}
	}
	return run.eachPart(ctx, run.isUpdated, func(part importPart) error {
		if len(r.changes) > 0 {
			if err := r.writeEarly(ctx); err != nil {
				return err
			}
		}
		for _, row := range part.rows {
			if err := run.add(row, part); err != nil {
				return err
			}
		}
		if swaps {
			// Releasing them again would take them from their new hosts.
			for _, change := range r.changes {
				change.released = nil
			}
		}
		return nil
	})
}

func (run *importRun) isUpdated(name string) bool { return run.actions[name] == toUpdate }

// lockUpdated locks only the hosts that the import changes, so that the rest of a fleet goes on working through a
// repeat of its whole inventory. It goes by name, as other reservations do.
func (run *importRun) lockUpdated(ctx context.Context) error {
	var updated []string
	for name, action := range run.actions {
		if action == toUpdate {
			updated = append(updated, name)
		}
	}
	slices.Sort(updated)
	for names := range slices.Chunk(updated, postgres.RowsPerStatement) {
		_, err := run.reservation.Exec(ctx, `SELECT FROM hosts WHERE name = ANY($1) ORDER BY name FOR NO KEY UPDATE`, names)
		if err != nil {
			return fmt.Errorf("locking hosts: %w", err)
		}
	}
	return nil
}

func (run *importRun) releaseClaims(ctx context.Context) error {
	return run.eachRelease(ctx, run.isUpdated, func(keys []string) error {
		if _, err := run.reservation.Exec(ctx, `DELETE FROM claims WHERE key = ANY($1)`, keys); err != nil {
			return fmt.Errorf("releasing claims: %w", err)
		}
		return nil
	})
}

func (run *importRun) add(row ImportRow, part importPart) error {
	if run.actions[row.Name] == leftAlone {
		run.note(nil)
		return nil
	}
	change, refusals := run.decide(row, part.known[row.Name])
	if len(refusals) > 0 {
		return postgres.ErrRaced
	}
	if run.note(change); change == nil {
		return nil
	}
	if run.out.Stored = append(run.out.Stored, row.Name); run.out.First == nil {
		run.out.First = &change.Outcome.Host
	}
	return run.reservation.add(change)
}
