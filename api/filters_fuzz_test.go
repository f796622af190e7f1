package api

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/e2e/resources"
)

// FuzzSelector gives each line of its input as one `label`, and the whole as `state`.
func FuzzSelector(f *testing.F) {
	// A query is bounded by the listener's limit on headers.
	const longestQuery = 64 << 10
	var manyKeys []string
	for i := range 8000 {
		manyKeys = append(manyKeys, strconv.Itoa(i)+"=")
	}
	for _, seed := range []string{
		"gpu=h100\nroom=Hall A\na/b.c=d=e", "a=1\na=2", "a", "=", "a=\x00", "\xff=a", "assigned", "Assigned/Ready",
		strings.Join(manyKeys, "\n"), strings.Join(manyKeys[:spec.MaxLabels], "\n"), strings.Repeat("a=b\n", 8000) + "a=b",
		strings.Repeat("\x01", 60_000) + "=a", strings.Repeat("\x01", spec.MaxLabelKeyLength) + "=a",
		"a=" + strings.Repeat("é", 30_000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), longestQuery)]
		pairs := strings.Split(text, "\n")

		var selector spec.Labels
		var states []lifecycle.State
		var selectorErr, statesErr error
		bytes, cpu := resources.UsedBy(t, func() {
			selector, selectorErr = parseSelector(pairs)
			states, statesErr = parseStates(text)
		})
		// The margins are for the race detector, and for what other tests have left running.
		if bytes > 16<<20 || cpu > 5*time.Second {
			t.Errorf("allocated %d bytes in %v", bytes, cpu)
		}

		for _, err := range []error{selectorErr, statesErr} {
			if err != nil && (len(err.Error()) > 2<<10 || !spec.IsPrintable(err.Error())) {
				t.Errorf("the refusal is not one short line: %.300q", err)
			}
		}
		if selectorErr == nil {
			checkSelector(t, selector, pairs)
		}
		isUnknown := func(state lifecycle.State) bool { return !slices.Contains(lifecycle.States(), state) }
		if statesErr == nil && (len(states) == 0 || slices.ContainsFunc(states, isUnknown)) {
			t.Errorf("states %q", states)
		}
	})
}

func checkSelector(t *testing.T, selector spec.Labels, pairs []string) {
	var written []string
	for key, value := range selector {
		if len(key) > spec.MaxLabelKeyLength || len(value) > spec.MaxLabelValueLength || !spec.IsPrintable(key+value) {
			t.Errorf("accepted %.300q=%.300q", key, value)
		}
		written = append(written, key+"="+value)
	}
	slices.Sort(written)
	if len(written) > spec.MaxLabels || !slices.Equal(written, slices.Compact(slices.Sorted(slices.Values(pairs)))) {
		t.Errorf("the selector has %d pairs, or not those that were asked for: %.300q", len(written), written)
	}
	if again, err := parseSelector(written); err != nil || !maps.Equal(again, selector) {
		t.Errorf("the selector does not read back: %v", err)
	}
}
