package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// importRun is one try at an import. What it keeps for the whole file is a few words for each host and claim.
type importRun struct {
	*Import
	reservation *reservation
	out         Imported
	// actions has what the check has found for each name.
	actions map[string]rowAction
	claims  *importClaims
}

// rowAction is what an import does with a host.
type rowAction uint8

const (
	leftAlone rowAction = iota
	toCreate
	toUpdate
)

// errSearchOver ends a check that has gone far enough past its first refusal.
var errSearchOver = errors.New("enough rows have been checked")

func anyName(string) bool { return true }

// check finds what is wrong with the rows, and for a dry run what they would do.
func (run *importRun) check(ctx context.Context) error {
	if run.Report != nil {
		run.Report.Reset()
	}
	err := run.eachPart(ctx, anyName, func(part importPart) error {
		if refused := run.out.RowErrors; run.SearchedRows > 0 && len(refused) > 0 &&
			part.first-refused[0].Row > run.SearchedRows {
			run.out.UncheckedFrom = part.rows[0].Line
			return errSearchOver
		}
		return run.checkPart(ctx, part)
	})
	if errors.Is(err, errSearchOver) {
		return nil
	}
	return err
}

func (run *importRun) checkPart(ctx context.Context, part importPart) error {
	type refusal struct {
		index int
		*spec.RequestError
	}
	var refusals []refusal
	var changes []*encoded
	indexOf := map[*encoded]int{}
	for i, row := range part.rows {
		change, wrong := run.checkRow(row, part.known[row.Name])
		for _, err := range wrong {
			refusals = append(refusals, refusal{i, err})
		}
		if change != nil {
			claims := claimsOf(change)
			changes, indexOf[claims] = append(changes, claims), i
		}
	}
	err := run.checkClaims(ctx, changes, func(change *encoded, taken *actors.TakenError) {
		refusals = append(refusals, refusal{indexOf[change], taken.RequestError()})
	})
	slices.SortStableFunc(refusals, func(a, b refusal) int { return cmp.Compare(a.index, b.index) })
	for _, r := range refusals {
		row := &part.rows[r.index]
		run.out.Refuse(part.first+r.index, row, part.known[row.Name], r.RequestError)
	}
	return err
}

func (run *importRun) checkRow(row ImportRow, record *actors.Record) (*actors.Change, []*spec.RequestError) {
	if _, twice := run.actions[row.Name]; twice && row.Name != "" {
		return nil, []*spec.RequestError{{Code: spec.CodeTaken, Field: "name", Message: "an earlier row has the same name"}}
	}
	change, refusals := run.decide(row, record)
	switch {
	case len(row.Name) > spec.MaxHostNameLength:
		// It is refused, and may be too long to keep.
	case change == nil:
		run.actions[row.Name] = leftAlone
	case record == nil:
		run.actions[row.Name] = toCreate
	default:
		run.actions[row.Name] = toUpdate
	}
	if len(refusals) == 0 && run.DryRun {
		run.note(change)
	}
	return change, refusals
}

// Refuse counts an error of a row, and lists it if there is room. The record is nil for a host that is not known.
func (out *Imported) Refuse(number int, row *ImportRow, record *actors.Record, refusal *spec.RequestError) {
	if out.RowErrorCount++; len(out.RowErrors) == MaxRowErrors {
		return
	}
	var current []spec.DPU
	if record != nil {
		current = record.Host.Spec.DPUs
	}
	// Only copies are kept, which do not keep the row alive.
	listed := RowError{
		Row: number, Line: row.Line, Host: strings.Clone(spec.Printable(row.Name, spec.MaxHostNameLength)),
		RequestError: refusal,
	}
	dpus := row.Fields.DPUsOver(current)
	for _, dpu := range dpus[:min(len(dpus), spec.MaxDPUs)] {
		listed.DPUs = append(listed.DPUs, spec.DPUFields{Name: strings.Clone(spec.Printable(dpu.Name, spec.MaxNameLength))})
	}
	out.RowErrors = append(out.RowErrors, listed)
}

// decide gives no change for a row that is refused, or that agrees with its known host.
func (in *Import) decide(row ImportRow, record *actors.Record) (*actors.Change, []*spec.RequestError) {
	if record != nil {
		change, refusal := in.decideKnown(row, record)
		if refusal != nil {
			return nil, []*spec.RequestError{refusal}
		}
		return change, nil
	}
	if in.Available && !row.Fields.WantedMaintenance().Set {
		row.Fields.Maintenance = spec.Some(false)
	}
	outcome, refusals := lifecycle.Register(row.Name, row.Fields, in.Env.Now)
	if len(refusals) > 0 {
		return nil, refusals
	}
	if refusal := outcome.Host.CheckStorable(in.Env); refusal != nil {
		return nil, []*spec.RequestError{refusal}
	}
	// A host's first version is the time, and so above that of any earlier host of its name.
	return &actors.Change{Outcome: &outcome, Version: time.Now().UnixMicro()}, nil
}

func (in *Import) decideKnown(row ImportRow, record *actors.Record) (*actors.Change, *spec.RequestError) {
	taken := func(message string) *spec.RequestError {
		return &spec.RequestError{
			Code: spec.CodeTaken, Field: "name", Message: "host " + row.Name + " is already registered" + message,
		}
	}
	if in.Known == KnownRefused {
		return nil, taken("")
	}
	if in.Known == KnownKept {
		// These say how a host starts out. Its life has moved them on since, and a repeat must not undo that.
		row.Fields.Maintenance.Set, row.Fields.DesiredPower.Set = false, false
		row.Fields.MaintenanceReason = spec.Optional[string]{}
	}
	outcome := lifecycle.Reserve(record.Host, lifecycle.Configure{HostFields: row.Fields}, in.Env)
	if outcome.Err != nil {
		return nil, outcome.Err
	}
	switch fields := lifecycle.Changes(&record.Host, &outcome.Host); {
	case len(fields) == 0:
		return nil, nil
	case in.Known == KnownKept:
		return nil, taken(fmt.Sprintf(", and differs in %s; import with update to change it", strings.Join(fields, ", ")))
	}
	return &actors.Change{Before: &record.Host, Outcome: &outcome, Version: record.Version}, nil
}

// note adds a row to the outcome. Its change is nil if it agrees with its host.
func (run *importRun) note(change *actors.Change) {
	switch {
	case change == nil:
		run.out.Unchanged++
	case change.Before == nil:
		run.out.Created = append(run.out.Created, change.Outcome.Host.Name)
	default:
		before, after := change.Before, &change.Outcome.Host
		run.out.Updated = append(run.out.Updated, HostChange{Name: after.Name, Fields: lifecycle.Changes(before, after)})
		if run.Report != nil {
			run.Report.AddUpdate(before, after)
		}
	}
}
