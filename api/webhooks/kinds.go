package webhooks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/eventlog"
)

// ParseKinds gives kinds of event sorted and without repeats, and refuses one that is not known.
func ParseKinds(given []string) ([]lifecycle.EventKind, *spec.RequestError) {
	known := eventlog.Kinds()
	kinds := make([]lifecycle.EventKind, len(given))
	for i, text := range given {
		if kinds[i] = lifecycle.EventKind(text); !slices.Contains(known, kinds[i]) {
			return nil, spec.Invalid("kinds", spec.Quoted(text)+" is no kind of event; the nearest is "+
				string(nearest(text, known))+", and `reeve webhook add --help` lists them all")
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds), nil
}

// nearest prefers a kind with which the text ends, so that host-failed gives failed.
func nearest(text string, known []lifecycle.EventKind) lifecycle.EventKind {
	const longerThanAnyKind = 64
	text = strings.ToLower(text[:min(len(text), longerThanAnyKind)])
	text = strings.NewReplacer(".", "-", "_", "-").Replace(text)
	distance := func(kind lifecycle.EventKind) int {
		if strings.HasSuffix(text, "-"+string(kind)) || strings.HasSuffix(string(kind), "-"+text) {
			return 1
		}
		return levenshtein.Distance(text, string(kind), nil)
	}
	return slices.MinFunc(known, func(a, b lifecycle.EventKind) int { return cmp.Compare(distance(a), distance(b)) })
}
