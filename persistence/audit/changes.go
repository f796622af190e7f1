package audit

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// MaxChangesBytes bounds the names and values in one entry.
const MaxChangesBytes = 16 << 10

// Change is one field's values. Its JSON form is a stored format.
type Change struct {
	Field string `json:"field"`
	// Before and After are null where there was no such field.
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
	// Partial says that a secret, or some other part of a value, is left out.
	Partial bool `json:"partial,omitzero"`
}

// compare gives the changes by name, as many as fit, and the number of the others. Labels come last, because only they
// can be many.
func compare(before, after Fields) (changes []Change, omitted int) {
	names := changedNames(before, after)
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	changes = make([]Change, 0, len(names))
	room := MaxChangesBytes
	for _, name := range names {
		was, is := before[name], after[name]
		size := len(name) + len(was.shown) + len(is.shown)
		if size > room {
			omitted++
			continue
		}
		room -= size
		changes = append(changes, Change{
			Field: name, Partial: was.isPartial() || is.isPartial(),
			Before: json.RawMessage(cmp.Or(was.shown, "null")), After: json.RawMessage(cmp.Or(is.shown, "null")),
		})
	}
	return changes, omitted
}

// changedNames passes over the unset fields of what has come or gone.
func changedNames(before, after Fields) (names []string) {
	for name, is := range after {
		was, existed := before[name]
		if was != is && (existed || !is.unset) {
			names = append(names, name)
		}
	}
	for name, was := range before {
		if _, exists := after[name]; !exists && !was.unset {
			names = append(names, name)
		}
	}
	return names
}

func rank(name string) int {
	if strings.HasPrefix(name, "labels.") || strings.HasPrefix(name, "selector.") {
		return 1
	}
	return 0
}
