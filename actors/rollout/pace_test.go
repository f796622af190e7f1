package rollout

import (
	"fmt"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestPace(t *testing.T) {
	rolling := Baseline{MaxConcurrent: 3}
	for name, row := range map[string]struct {
		baseline Baseline
		running  int
		stages   []Stage
		want     string
	}{
		"r2 comes before r10": {
			rolling, 0, []Stage{{"r10", 0, 1, 0, 0}, {"", 0, 1, 0, 0}, {"r2", 0, 1, 0, 0}}, `3 in "r2", ["r2"]`,
		},
		"no label comes last":            {rolling, 0, []Stage{{"", 0, 1, 0, 0}, {"z", 0, 0, 0, 0}}, `3 in "", ["z" ""]`},
		"a stage lasts while it updates": {rolling, 1, []Stage{{"a", 1, 0, 0, 0}, {"b", 0, 5, 0, 0}}, `2 in "a", ["a"]`},
		"a host that comes back waits":   {rolling, 1, []Stage{{"a", 0, 1, 0, 0}, {"b", 1, 5, 0, 0}}, `0 in "a", ["a"]`},
		"canaries go alone": {
			Baseline{MaxConcurrent: 3, Canary: 2, Successes: 1}, 0, []Stage{{"a", 0, 5, 0, 0}}, `1 in "a", []`,
		},
		"a halt starts nothing": {
			Baseline{MaxConcurrent: 3, Halted: true}, 0, []Stage{{"a", 0, 5, 0, 0}}, `0 in "a", []`,
		},
		"rented stages are offered one by one": {
			rolling, 0, []Stage{{"a", 0, 0, 2, 1}, {"b", 0, 0, 3, 0}, {"c", 0, 0, 3, 0}}, `0 in "b", ["a" "b"]`,
		},
		"tenants hold no free host back": {
			rolling, 0, []Stage{{"a", 0, 0, 1, 0}, {"b", 0, 2, 1, 0}}, `3 in "b", ["a"]`,
		},
	} {
		pace := row.baseline.Pace(row.running, row.stages)
		if got := fmt.Sprintf("%d in %q, %q", pace.Slots, *pace.Stage, pace.Offered); got != row.want {
			t.Errorf("%s: got %s, want %s", name, got, row.want)
		}
	}
}

func TestOnlyAnotherImageEndsAHalt(t *testing.T) {
	of := func(uri string) Baseline { return Baseline{Firmware: lifecycle.Update{ImageURI: uri}, Halted: true} }
	earlier := of("http://images.example/a?signature=1")
	for uri, halted := range map[string]bool{
		"http://images.example/a?signature=2": true, "http://images.example/b?signature=1": false,
	} {
		if got := of(uri).Replacing(&earlier, spec.Optional[bool]{}); got.Halted != halted {
			t.Errorf("with %s, halted is %t", uri, got.Halted)
		}
	}
}
