package persistence

import (
	"context"
	"errors"
	"iter"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/idempotency"
)

// Known is what an import does with a host that is already registered.
type Known int

// The ways to treat a known host.
const (
	// KnownRefused refuses it, as registering a single host does.
	KnownRefused Known = iota
	// KnownKept passes over it if the row agrees with it, and refuses it otherwise.
	KnownKept
	// KnownUpdated changes the fields that the row gives.
	KnownUpdated
)

// Import registers hosts, all or nothing.
type Import struct {
	Caller
	Rows []ImportRow
	// Stream takes the place of Rows that are too many to hold. It is ranged over several times, also from inside
	// itself, and during a transaction, so it must not wait for anyone.
	Stream iter.Seq2[ImportRow, error]
	Known  Known
	// Available keeps new hosts out of maintenance. A known host's may have a reason that the rows know nothing of.
	Available bool
	DryRun    bool
	// SearchedRows, unless zero, is how many rows are still checked after one has been refused.
	SearchedRows int
	// Report may be nil, unless there is an idempotency key and more than one row.
	Report ImportReport
}

// ImportReport describes an import as it goes, since the hosts themselves are not kept.
type ImportReport interface {
	// Reset forgets the updates so far.
	Reset()
	AddUpdate(before, after *lifecycle.Host)
	// Answer gives what the idempotency record keeps in place of the hosts.
	Answer(*Imported) any
}

// ImportRow is one host of an import.
type ImportRow struct {
	Name   string
	Fields spec.HostFields
	// Line is the row's place in its file, and Size about how much memory it takes. Both may be zero.
	Line, Size int
}

// Imported is what an import did, or would do. With any refusal it did nothing.
type Imported struct {
	Created   []string
	Updated   []HostChange
	Unchanged int
	// RowErrors holds the first MaxRowErrors of the RowErrorCount that were found.
	RowErrors     []RowError
	RowErrorCount int
	// UncheckedFrom is the line at which the search for more errors ended, if it did.
	UncheckedFrom int
	// Stored names the hosts that were created or updated, and First is the first of them.
	Stored []string
	First  *lifecycle.Host
}

// MaxRowErrors bounds the errors that an import lists.
const MaxRowErrors = 1000

// HostChange names the fields of a known host that an import changes.
type HostChange struct {
	Name   string
	Fields []string
}

// RowError is something wrong with one row, counted from zero.
type RowError struct {
	Row, Line int
	// Host is the row's name, made printable.
	Host string
	*spec.RequestError
	// DPUs has the names of the list that the refusal's field may point into.
	DPUs []spec.DPUFields
}

// largeImport is the size from which the planner is told of the new rows at once.
const largeImport = 1000

// Import registers or updates hosts. Its error is never about the rows.
//
// It goes through the rows twice, a part at a time. The first time it locks and writes nothing, so that a refusal is
// cheap wherever its row is.
func (s *Store) Import(ctx context.Context, in Import) (Imported, error) {
	var out Imported
	_, err := s.reserve(ctx, in.Caller, func(r *reservation) error {
		run := &importRun{Import: &in, reservation: r, actions: map[string]rowAction{}, claims: newImportClaims()}
		defer func() { out = run.out }()
		if err := run.check(ctx); err != nil {
			return err
		}
		if in.DryRun || run.out.RowErrorCount > 0 {
			return errNothingStored
		}
		if err := run.write(ctx); err != nil || in.Idempotency == nil || in.Report == nil {
			return err
		}
		r.answered = true
		_, err := idempotency.StoreAnswer(ctx, r, s.sealer, in.Idempotency, in.Report.Answer(&run.out))
		return err
	})
	if err != nil && !errors.Is(err, errNothingStored) {
		return Imported{}, err
	}
	if len(out.Stored) >= largeImport {
		if _, err := s.pool.Exec(ctx, `ANALYZE hosts, claims, reservations`); err != nil {
			s.log.Warn("could not refresh the planner's statistics after an import", "error", err)
		}
	}
	return out, nil
}
