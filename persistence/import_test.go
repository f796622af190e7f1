package persistence

import (
	"fmt"
	"slices"
	"testing"

	"example.com/reeve/actors/spec"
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
