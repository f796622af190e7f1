package persistence

import (
	"fmt"
	"slices"
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestOnlyTheLargestPoolsAreCountedByName(t *testing.T) {
	b := mixedFleet(t)
	b.must(b.Commit(b.turn("h0", lifecycle.Lock{Reason: "test"})))
	b.exec(`UPDATE hosts SET data_owner = 'blue' WHERE name = 'h3'`)
	for limit, want := range map[int][]string{
		3: {"{default free 2 0}", "{default locked 1 0}", "{h100 free 2 1}", "{secret free 1 0}"},
		1: {"{(other) free 3 1}", "{default free 2 0}", "{default locked 1 0}"},
	} {
		counts, err := b.CountPools(t.Context(), limit)
		b.must(err)
		var got []string
		for _, count := range counts {
			got = append(got, fmt.Sprint(count))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("with %d names: got %v, want %v", limit, got, want)
		}
	}
}
