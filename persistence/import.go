package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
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
	Rows  []ImportRow
	Known Known
	// Available keeps new hosts out of maintenance. A known host's may have a reason that the rows know nothing of.
	Available bool
	DryRun    bool
	// Answer, if not nil, gives what the idempotency record keeps in place of all the hosts.
	Answer func(*Imported) any
}

// ImportRow is one host of an import.
type ImportRow struct {
	Name   string
	Fields spec.HostFields
}

// Imported is what an import did, or would do. With any refusal it did nothing.
type Imported struct {
	Created   []string
	Updated   []HostChange
	Unchanged int
	RowErrors []RowError
	// Stored names the hosts that were created or updated, and First is the first of them.
	Stored []string
	First  *lifecycle.Host
}

// HostChange names the fields of a known host that an import changes.
type HostChange struct {
	Name          string
	Fields        []string
	Before, After *lifecycle.Host
}

// RowError is something wrong with one row, counted from zero.
type RowError struct {
	Row int
	*spec.RequestError
	// DPUs is the list that the refusal's field may point into.
	DPUs []spec.DPUFields
}

// errNothingStored ends an import's transaction when there is nothing to store.
var errNothingStored = errors.New("nothing stored")

// largeImport is the size from which the planner is told of the new rows at once.
const largeImport = 1000

// Import registers or updates hosts. Its error is never about the rows.
func (s *Store) Import(ctx context.Context, in Import) (Imported, error) {
	var out Imported
	hosts, err := s.reserve(ctx, in.Caller, func(r *reservation) error {
		out = Imported{}
		if err := in.plan(ctx, r, &out); err != nil {
			return err
		}
		if in.DryRun || len(out.RowErrors) > 0 {
			return errNothingStored
		}
		if in.Idempotency == nil || in.Answer == nil {
			return nil
		}
		r.answered = true
		return idempotency.StoreAnswer(ctx, r, s.sealer, in.Idempotency, in.Answer(&out))
	})
	if err != nil && !errors.Is(err, errNothingStored) {
		return Imported{}, err
	}
	if out.Stored = postgres.Column(hosts, func(host *lifecycle.Host) string { return host.Name }); len(hosts) > 0 {
		out.First = hosts[0]
	}
	if len(out.Stored) >= largeImport {
		if _, err := s.pool.Exec(ctx, `ANALYZE hosts, claims, reservations`); err != nil {
			s.log.Warn("could not refresh the planner's statistics after an import", "error", err)
		}
	}
	return out, nil
}

func (in *Import) plan(ctx context.Context, r *reservation, out *Imported) error {
	known, err := in.readKnown(ctx, r)
	if err != nil {
		return err
	}
	refuse := func(i int, refusal *spec.RequestError) {
		var dpus []spec.DPU
		if record := known[in.Rows[i].Name]; record != nil {
			dpus = record.Host.Spec.DPUs
		}
		out.RowErrors = append(out.RowErrors, RowError{Row: i, RequestError: refusal, DPUs: in.Rows[i].Fields.DPUsOver(dpus)})
	}
	rowOf := make(map[string]int, len(in.Rows))
	for i, row := range in.Rows {
		var refusals []*spec.RequestError
		if _, twice := rowOf[row.Name]; twice && row.Name != "" {
			refusals = []*spec.RequestError{{Code: spec.CodeTaken, Field: "name", Message: "an earlier row has the same name"}}
		} else if rowOf[row.Name] = i; known[row.Name] != nil {
			refusals, err = in.planKnown(r, known[row.Name], row, out)
		} else {
			refusals, err = in.planNew(r, row, out)
		}
		if err != nil {
			return err
		}
		for _, refusal := range refusals {
			refuse(i, refusal)
		}
	}
	taken, err := takenClaims(ctx, r, r.changes)
	for _, claim := range taken {
		refuse(rowOf[claim.host], claim.RequestError())
	}
	slices.SortStableFunc(out.RowErrors, func(a, b RowError) int { return cmp.Compare(a.Row, b.Row) })
	return err
}

// readKnown locks only the hosts that the import changes, so that the rest of a fleet goes on
// working through a repeat of its whole inventory.
func (in *Import) readKnown(ctx context.Context, r *reservation) (map[string]*actors.Record, error) {
	var names []string
	for _, row := range in.Rows {
		if spec.CheckHostName(row.Name) == nil {
			names = append(names, row.Name)
		}
	}
	known := map[string]*actors.Record{}
	remember := func(records []actors.Record, err error) error {
		for i := range records {
			known[records[i].Host.Name] = &records[i]
		}
		return err
	}
	if err := remember(r.store.queryHosts(ctx, r, `WHERE h.name = ANY($1)`, names)); err != nil ||
		in.Known != KnownUpdated || in.DryRun {
		return known, err
	}
	var changing []string
	for _, row := range in.Rows {
		if record := known[row.Name]; record != nil &&
			lifecycle.Reserve(record.Host, lifecycle.Configure{HostFields: row.Fields}, in.Env).Changed {
			changing = append(changing, row.Name)
			delete(known, row.Name)
		}
	}
	return known, remember(r.lockHosts(ctx, `WHERE name = ANY($1) ORDER BY name FOR NO KEY UPDATE`, changing))
}

func (in *Import) planNew(r *reservation, row ImportRow, out *Imported) ([]*spec.RequestError, error) {
	if in.Available && !row.Fields.Maintenance.Set {
		row.Fields.Maintenance = spec.Some(false)
	}
	outcome, refusals := lifecycle.Register(row.Name, row.Fields, in.Env.Now)
	if len(refusals) > 0 {
		return refusals, nil
	}
	out.Created = append(out.Created, row.Name)
	return nil, r.register(&outcome)
}

func (in *Import) planKnown(
	r *reservation, record *actors.Record, row ImportRow, out *Imported,
) ([]*spec.RequestError, error) {
	taken := func(message string) ([]*spec.RequestError, error) {
		return []*spec.RequestError{
			{Code: spec.CodeTaken, Field: "name", Message: "host " + row.Name + " is already registered" + message},
		}, nil
	}
	if in.Known == KnownRefused {
		return taken("")
	}
	if in.Known == KnownKept {
		// These two say how a host starts out. Its life has moved them on since, and a repeat must not undo that.
		row.Fields.Maintenance.Set, row.Fields.DesiredPower.Set = false, false
	}
	outcome := lifecycle.Reserve(record.Host, lifecycle.Configure{HostFields: row.Fields}, in.Env)
	if outcome.Err != nil {
		return []*spec.RequestError{outcome.Err}, nil
	}
	fields := lifecycle.Changes(&record.Host, &outcome.Host)
	switch {
	case len(fields) == 0:
		out.Unchanged++
		return nil, nil
	case in.Known == KnownKept:
		return taken(fmt.Sprintf(", and differs in %s; import with update to change it", strings.Join(fields, ", ")))
	}
	out.Updated = append(out.Updated, HostChange{
		Name: row.Name, Fields: fields, Before: &record.Host, After: &outcome.Host,
	})
	return nil, r.add(&actors.Change{Before: &record.Host, Outcome: &outcome, Version: record.Version})
}
