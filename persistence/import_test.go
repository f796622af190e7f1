package persistence

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

func (b *bench) importRows(known Known, dryRun bool, rows ...ImportRow) Imported {
	b.t.Helper()
	out, err := b.Import(b.t.Context(), Import{Caller: b.caller(), Rows: rows, Known: known, DryRun: dryRun})
	b.must(err)
	return out
}

func TestAnImportWithABadRowStoresNothingAndNamesEveryOne(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	rows := []ImportRow{benchRow(1), benchRow(2), benchRow(3), benchRow(4), benchRow(1), benchRow(6)}
	rows[1].Fields.MACs = spec.Some([]string{"0200.0000.0000"})
	rows[2].Fields.MACs = spec.Some([]string{"nonsense"})
	rows[3].Fields.BMC.Address = spec.Some("https://127.0.0.1:10001/")
	var got []string
	for _, refusal := range b.importRows(KnownKept, false, rows...).RowErrors {
		got = append(got, fmt.Sprint(refusal.Row, " ", refusal.Field))
	}
	if want := []string{"1 macs", "2 macs[0]", "3 bmc.address", "4 name"}; !slices.Equal(got, want) ||
		b.count(`hosts`) != 1 {
		t.Errorf("refused %v, want %v; %d hosts", got, want, b.count(`hosts`))
	}
}

func TestARepeatedImportChangesNothing(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	b.must(b.Commit(b.turn("h0", setMaintenance())))
	version, events := b.record("h0").Version, b.count(`events`)
	available := benchRow(0)
	available.Fields.Maintenance = spec.Some(false)
	out := b.importRows(KnownKept, false, available, benchRow(1))
	if out.Unchanged != 2 || b.record("h0").Version != version || b.count(`events`) != events {
		t.Errorf("the repeat gave %+v", out)
	}
}

func TestAnImportUpdatesOnlyWhenAsked(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	first, second := benchRow(0), benchRow(1)
	first.Fields.MACs, second.Fields.MACs = second.Fields.MACs, first.Fields.MACs
	first.Fields.BMC = spec.EndpointFields{Password: spec.Some(spec.Secret("new"))}

	if out := b.importRows(KnownKept, false, first, second); len(out.RowErrors) != 2 {
		t.Errorf("without update: %+v", out)
	}
	out := b.importRows(KnownUpdated, true, first, second)
	if len(out.RowErrors) > 0 || !slices.Equal(out.Updated[0].Fields, []string{"macs", "bmc.password"}) ||
		b.record("h0").Host.Spec.BMC.Password == "new" {
		t.Errorf("the dry run: %+v", out)
	}
	b.importRows(KnownUpdated, false, first, second)
	owner, err := b.HostByMAC(t.Context(), "02:00:00:00:00:01")
	if err != nil || owner != "h0" || b.record("h0").Host.Spec.BMC.Password != "new" {
		t.Errorf("after the update the MAC is %q's (%v)", owner, err)
	}
}

// rowsInParts gives rows so large that each is a part of its own.
func rowsInParts(count int) []ImportRow {
	rows := make([]ImportRow, count)
	for i := range rows {
		rows[i] = benchRow(i)
		rows[i].Line, rows[i].Size = i+2, partBytes
	}
	return rows
}

func (b *bench) wantOwner(row ImportRow) {
	b.t.Helper()
	if owner, err := b.HostByMAC(b.t.Context(), spec.MAC(row.Fields.MACs.Value[0])); err != nil || owner != row.Name {
		b.t.Errorf("the MAC of %s is %q's (%v)", row.Name, owner, err)
	}
}

func TestALargeImportStoresEveryHostWithItsEventInOrder(t *testing.T) {
	b := newBench(t)
	rows := make([]ImportRow, eventsPerRoundTrip+postgres.RowsPerStatement+1)
	for i := range rows {
		rows[i] = benchRow(i)
	}
	before := b.count(`events`)
	if out := b.importRows(KnownKept, false, rows...); len(out.Stored) != len(rows) || len(out.Created) != len(rows) {
		t.Fatalf("%d were stored, with the errors %v", len(out.Stored), out.RowErrors)
	}
	for query, want := range map[string]int{
		`hosts`: len(rows), `reservations`: len(rows), `claims`: 2 * len(rows), `events`: before + len(rows),
		fmt.Sprintf(`events WHERE message = 'registered' AND host = 'h' || id - %d`, before+1): len(rows),
	} {
		if got := b.count(query); got != want {
			t.Errorf("%s: got %d, want %d", query, got, want)
		}
	}
}

func TestMACsMoveBetweenThePartsOfAnImport(t *testing.T) {
	b := newBench(t)
	b.readyHosts(3)
	// A new host takes from a later one, and a later one from an earlier one.
	rows := rowsInParts(4)
	rows[0], rows[3] = rows[3], rows[0]
	macs := postgres.Column(rows, func(row ImportRow) spec.Optional[[]string] { return row.Fields.MACs })
	for i, from := range []int{3, 2, 1, 0} {
		rows[i].Fields.MACs = macs[from]
	}
	if out := b.importRows(KnownUpdated, true, rows[:3]...); out.RowErrorCount != 1 || out.RowErrors[0].Host != "h3" {
		t.Errorf("without the row that frees a MAC: %+v", out)
	}
	for _, dryRun := range []bool{true, false} {
		if out := b.importRows(KnownUpdated, dryRun, rows...); len(out.Updated) != 3 || len(out.Created) != 1 {
			t.Fatalf("got %+v", out)
		}
	}
	for _, row := range rows {
		b.wantOwner(row)
	}
}

func TestAPartKnowsWhatEarlierPartsHold(t *testing.T) {
	b := newBench(t)
	rows := rowsInParts(8)
	rows[2].Fields.MACs, rows[3].Name, rows[7].Name = rows[0].Fields.MACs, rows[1].Name, "past the search"
	out, err := b.Import(t.Context(), Import{Caller: b.caller(), Rows: rows, SearchedRows: 3})
	b.must(err)
	got := postgres.Column(out.RowErrors, func(e RowError) string { return fmt.Sprint(e.Line, " ", e.Message) })
	want := []string{"4 MAC 02:00:00:00:00:00 already belongs to host h0", "5 an earlier row has the same name"}
	if !slices.Equal(got, want) || out.UncheckedFrom != 8 || b.count(`hosts`) != 0 {
		t.Errorf("got %q up to line %d, and %d hosts", got, out.UncheckedFrom, b.count(`hosts`))
	}
}

// interrupted streams rows, and calls interrupt before the last of them is written.
func interrupted(rows []ImportRow, interrupt func() error) iter.Seq2[ImportRow, error] {
	passes := 0
	return func(yield func(ImportRow, error) bool) {
		passes++
		for i, row := range rows {
			var err error
			if passes == 2 && i == len(rows)-1 {
				err = interrupt()
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

func TestAnImportThatFailsAfterItsFirstPartsStoresNothing(t *testing.T) {
	b := newBench(t)
	broken := errors.New("the disk has gone")
	_, err := b.Import(t.Context(), Import{
		Caller: b.caller(), Stream: interrupted(rowsInParts(5), func() error { return broken }),
	})
	if !errors.Is(err, broken) || b.count(`hosts`)+b.count(`claims`) != 0 {
		t.Errorf("got %v, and %d hosts", err, b.count(`hosts`))
	}
}

func TestAMACThatIsTakenAfterTheCheckIsNamed(t *testing.T) {
	b := newBench(t)
	rows, rival := rowsInParts(5), benchRow(9)
	rival.Fields.MACs = rows[4].Fields.MACs
	out, err := b.Import(t.Context(), Import{Caller: b.caller(), Stream: interrupted(rows, func() error {
		b.importRows(KnownRefused, false, rival)
		return nil
	})})
	if err != nil || out.RowErrorCount != 1 || out.RowErrors[0].Row != 4 || b.count(`hosts`) != 1 {
		t.Errorf("got %+v, %v, and %d hosts", out, err, b.count(`hosts`))
	}
}
