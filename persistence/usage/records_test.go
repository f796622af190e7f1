package usage

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var midnight = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func (d *database) add(r Record) {
	d.t.Helper()
	d.exec(`INSERT INTO usage_records VALUES ($1, 'web', $2, 0, 'h1', 'default', $3, NULL, $4, $4)`,
		r.InstanceID, r.Tenant, r.StartedAt, r.EndedAt)
}

func secondsByID(records []Record) map[string]int64 {
	seconds := map[string]int64{}
	for _, r := range records {
		seconds[r.InstanceID] += r.Seconds
	}
	return seconds
}

func TestAdjoiningPeriodsAddUpToTheWhole(t *testing.T) {
	d := newDatabase(t)
	random := rand.New(rand.NewPCG(19, 1))
	// Most moments are on or just beside a quarter of a second, so that starts, ends and cuts often meet.
	moment := func() time.Time {
		off := []int{0, 0, 0, -1, 1, random.IntN(250_000)}[random.IntN(6)]
		return midnight.Add(time.Duration(random.IntN(80)*250_000+off) * time.Microsecond)
	}
	var stored []Record
	for i := range 120 {
		r := Record{InstanceID: fmt.Sprint(random.Uint32()), Tenant: []string{"blue", "red"}[i%2], StartedAt: moment()}
		switch end := moment(); {
		case i%10 == 0:
			r.EndedAt = new(r.StartedAt.Add(time.Duration(random.IntN(2)) * time.Millisecond))
		case end.After(r.StartedAt):
			r.EndedAt = &end
		}
		d.add(r)
		stored = append(stored, r)
	}
	slices.SortFunc(stored, func(a, b Record) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.InstanceID, b.InstanceID))
	})
	for range 150 {
		now, tenant := Cursor{AsOf: moment()}, []string{"", "blue"}[random.IntN(2)]
		cuts := make([]time.Time, 2+random.IntN(6))
		for i := range cuts {
			cuts[i] = moment()
		}
		slices.SortFunc(cuts, time.Time.Compare)
		for _, end := range []int{0, len(cuts) - 1} {
			if random.IntN(3) == 0 {
				cuts[end] = time.Time{}
			}
		}
		list := func(from, to time.Time) []Record {
			filter := Filter{From: from, To: to, Tenant: tenant}
			listed := d.all(filter, now, 1+random.IntN(40))
			checkAgainstModel(t, stored, filter, now.AsOf, listed)
			return listed
		}
		var parts []Record
		for i := range len(cuts) - 1 {
			parts = append(parts, list(cuts[i], cuts[i+1])...)
		}
		if sum, whole := secondsByID(parts), secondsByID(list(cuts[0], cuts[len(cuts)-1])); !maps.Equal(sum, whole) {
			t.Fatalf("cut at %v as of %v, the parts give\n%v\nand the whole\n%v", cuts, now.AsOf, sum, whole)
		}
	}
}

// checkAgainstModel wants each record that existed within the period once and in order, and counts the whole seconds
// that begin within both.
func checkAgainstModel(t *testing.T, stored []Record, f Filter, asOf time.Time, listed []Record) {
	t.Helper()
	var want, got []string
	for _, r := range stored {
		first := slices.MaxFunc([]time.Time{r.StartedAt, f.From}, time.Time.Compare)
		hadEnded := r.EndedAt != nil && !r.EndedAt.After(first) && !first.Equal(r.StartedAt)
		if f.Tenant != "" && r.Tenant != f.Tenant || hadEnded || first.After(asOf) || !f.To.IsZero() && !first.Before(f.To) {
			continue
		}
		seconds := 0
		for tick := first.Truncate(time.Second).Add(time.Second); !tick.After(asOf); tick = tick.Add(time.Second) {
			if (r.EndedAt == nil || !tick.After(*r.EndedAt)) && (f.To.IsZero() || !tick.After(f.To)) {
				seconds++
			}
		}
		want = append(want, fmt.Sprint(r.InstanceID, " ", seconds))
	}
	for _, r := range listed {
		got = append(got, fmt.Sprint(r.InstanceID, " ", r.Seconds))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%+v as of %v gives\n%q\nand not\n%q", f, asOf, got, want)
	}
}

func TestAnInstanceIsListedWhereItLived(t *testing.T) {
	d := newDatabase(t)
	at := func(seconds float64) *time.Time { return new(midnight.Add(time.Duration(seconds * 1e9))) }
	d.add(Record{InstanceID: "until-midnight", StartedAt: *at(-60), EndedAt: at(0)})
	d.add(Record{InstanceID: "across", StartedAt: *at(-10.5), EndedAt: at(20.25)})
	d.add(Record{InstanceID: "brief", StartedAt: *at(0.25), EndedAt: at(0.5)})
	d.add(Record{InstanceID: "no-time", StartedAt: *at(0), EndedAt: at(0)})
	d.add(Record{InstanceID: "running", StartedAt: *at(-86400)})
	for _, c := range []struct {
		from, to float64
		want     map[string]int64
	}{
		{-3600, 0, map[string]int64{"until-midnight": 60, "across": 11, "running": 3600}},
		{0, 3600, map[string]int64{"across": 20, "brief": 0, "no-time": 0, "running": 100}},
		{0, 0, map[string]int64{}},
		{101, 3600, map[string]int64{}},
	} {
		got := secondsByID(d.all(Filter{From: *at(c.from), To: *at(c.to)}, Cursor{AsOf: *at(100)}, 10))
		if !maps.Equal(got, c.want) {
			t.Errorf("from %v s to %v s, as of 100 s: %v, want %v", c.from, c.to, got, c.want)
		}
	}
}
