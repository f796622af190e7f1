package persistence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// An import holds one part of its rows at a time, of at most RowsPerStatement rows and about partBytes.
const (
	partBytes = 2 << 20
	// knownPerPart is low because a short row may name a host with a large instance and many labels.
	knownPerPart = 128
)

// importPart is some rows that follow each other, and the stored hosts that they name.
type importPart struct {
	// first is the number of the first row.
	first int
	rows  []ImportRow
	known map[string]*actors.Record
}

// eachPart goes through the rows, and reads the stored hosts whose names are wanted.
func (run *importRun) eachPart(ctx context.Context, wanted func(name string) bool, do func(importPart) error) error {
	var rows []ImportRow
	first, bytes := 0, 0
	for row, err := range run.eachRow {
		if err != nil {
			return err
		}
		if len(rows) == postgres.RowsPerStatement || bytes >= partBytes {
			if err := run.splitByKnown(ctx, first, rows, wanted, do); err != nil {
				return err
			}
			first, bytes, rows = first+len(rows), 0, nil
		}
		// Names outlive their part, and must not keep the whole text of their rows alive.
		row.Name = strings.Clone(row.Name)
		rows, bytes = append(rows, row), bytes+row.Size
	}
	return run.splitByKnown(ctx, first, rows, wanted, do)
}

func (in *Import) eachRow(yield func(ImportRow, error) bool) {
	if in.Stream != nil {
		in.Stream(yield)
		return
	}
	for _, row := range in.Rows {
		if !yield(row, nil) {
			return
		}
	}
}

func (run *importRun) splitByKnown(
	ctx context.Context, first int, rows []ImportRow, wanted func(string) bool, do func(importPart) error,
) error {
	stored, err := run.storedNames(ctx, rows, wanted)
	for err == nil && len(rows) > 0 {
		var names []string
		end := 0
		for ; end < len(rows) && len(names) < knownPerPart; end++ {
			if _, found := slices.BinarySearch(stored, rows[end].Name); found {
				names = append(names, rows[end].Name)
			}
		}
		part := importPart{first: first, rows: rows[:end]}
		if part.known, err = run.readKnown(ctx, names); err == nil {
			err = do(part)
		}
		first, rows = first+end, rows[end:]
	}
	return err
}

// storedNames is sorted. It asks even for no names, so that the transaction is never idle for long.
func (run *importRun) storedNames(ctx context.Context, rows []ImportRow, wanted func(string) bool) ([]string, error) {
	var names []string
	for _, row := range rows {
		if wanted(row.Name) && spec.CheckHostName(row.Name) == nil {
			names = append(names, row.Name)
		}
	}
	found, _ := run.reservation.Query(ctx, `SELECT name FROM hosts WHERE name = ANY($1) ORDER BY name`,
		pgx.QueryExecModeCacheDescribe, names)
	stored, err := pgx.CollectRows(found, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("looking for known hosts: %w", err)
	}
	return stored, nil
}

func (run *importRun) readKnown(ctx context.Context, names []string) (map[string]*actors.Record, error) {
	if len(names) == 0 {
		return nil, nil
	}
	records, err := run.reservation.store.queryHosts(ctx, run.reservation, `WHERE h.name = ANY($1)`, names)
	known := make(map[string]*actors.Record, len(records))
	for i := range records {
		known[records[i].Host.Name] = &records[i]
	}
	return known, err
}
