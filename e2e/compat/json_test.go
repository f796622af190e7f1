//go:build e2e

package compat

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

// object is JSON as a caller writes it, so these tests share no type with the server.
type object = map[string]any

func parseJSON(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

// jsonChanges lists the values of want that got lacks or has otherwise. Objects may have gained fields, and the
// ignored fields are skipped at any depth.
func jsonChanges(path string, want, got any, ignored ...string) []string {
	var changes []string
	switch want := want.(type) {
	case object:
		if got, ok := got.(object); ok {
			for _, key := range sortedKeys(want) {
				if !slices.Contains(ignored, key) {
					changes = append(changes, jsonChanges(path+"."+key, want[key], got[key], ignored...)...)
				}
			}
			return changes
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				changes = append(changes, jsonChanges(fmt.Sprintf("%s[%d]", path, i), want[i], got[i], ignored...)...)
			}
			return changes
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v in place of %v", path, got, want)}
}

func TestTheJSONComparisonFindsEachKindOfBreak(t *testing.T) {
	const sample = `{"items": [{"name": "a", "node": "one", "macs": ["m"], "labels": {"rack": "1"}, "serves": 2}]}`
	checkComparison(t, sample, []edit{
		{`"a"`, `"b"`, ".items[0].name is b in place of a"},
		{`"name"`, `"id"`, ".items[0].name is <nil>"},
		{`["m"]`, `[]`, ".items[0].macs is []"},
		{`["m"]`, `["m", "n"]`, ".items[0].macs is [m n]"},
		{`{"rack": "1"}`, `null`, ".items[0].labels is <nil>"},
		{`2`, `"2"`, ".items[0].serves"},
		{`2`, `{}`, ".items[0].serves"},

		{`"one"`, `"two"`, ""},
		{`"serves"`, `"pool": "default", "serves"`, ""},
	}, func(before, after string) []string {
		return jsonChanges("", parseJSON(t, before), parseJSON(t, after), "node")
	})
}
