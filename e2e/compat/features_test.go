//go:build e2e

package compat

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// features is a set of things that a binary offers, each in words, such as "reeve host list --limit".
type features map[string]bool

// missingFrom lists the features that the other set lacks.
func (f features) missingFrom(other features) []string {
	return slices.DeleteFunc(sortedKeys(f), func(feature string) bool { return other[feature] })
}

func reportEach(t *testing.T, heading string, findings []string) {
	t.Helper()
	if len(findings) > 0 {
		t.Errorf("%s:\n%s", heading, strings.Join(findings, "\n"))
	}
}

// edit is a change to a sample text, with a part of what a comparison must say about it. An empty finding means
// that the edit is compatible.
type edit struct{ from, to, finding string }

// checkComparison shows that a comparison finds each kind of break, and lets additions pass.
func checkComparison(t *testing.T, sample string, edits []edit, compare func(before, after string) []string) {
	t.Helper()
	for _, e := range edits {
		if !strings.Contains(sample, e.from) {
			t.Fatalf("the sample has no %q", e.from)
		}
		found := strings.Join(compare(sample, strings.ReplaceAll(sample, e.from, e.to)), "\n")
		if !strings.Contains(found, e.finding) || e.finding == "" && found != "" {
			t.Errorf("with %q in place of %q: found %q, want %q", e.to, e.from, found, e.finding)
		}
	}
}
