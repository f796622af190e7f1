package attribute

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var table = Table{
	{Name: "name", Use: Required, Canonical: func(text string) (string, error) { return strings.ToLower(text), nil }},
	{Name: "labels", Type: StringMap},
	{Name: "paused", Type: Bool, Use: Kept},
	{Name: "password", Use: WriteOnly},
}

func object(t *testing.T, json string) tftypes.Value {
	t.Helper()
	value, err := tfprotov6.RawState{JSON: []byte(json)}.Unmarshal(table.objectType().TerraformType(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestWhatAnUpdateSendsAndRefuses(t *testing.T) {
	const prior = `{"name": "a", "labels": {"é": "é"}, "paused": false}`
	for name, test := range map[string]struct {
		planned, current   string
		pending, overtaken []string
	}{
		"a plain change": {`{"name": "b", "labels": {"é": "é"}, "paused": false}`, prior, []string{"name"}, nil},
		"one that is made already": {`{"name": "b", "labels": {"é": "é"}, "paused": false}`,
			`{"name": "B", "labels": {"é": "é"}, "paused": false}`, nil, nil},
		"a pause meanwhile": {`{"name": "b", "labels": {"é": "é"}, "paused": false}`,
			`{"name": "a", "labels": {"é": "é"}, "paused": true}`, []string{"name"}, nil},
		"other labels meanwhile": {`{"name": "b", "labels": {"é": "é"}, "paused": false}`,
			`{"name": "a", "labels": {}, "paused": false}`, []string{"name"}, []string{"labels"}},
		"another normal form": {prior, `{"name": "a", "labels": {"é": "e\u0301"}, "paused": false}`, nil, nil},
	} {
		was, planned, current := object(t, prior), object(t, test.planned), object(t, test.current)
		pending, overtaken := table.Pending(was, planned, current), table.Overtaken(was, planned, current)
		if !slices.Equal(pending, test.pending) || !slices.Equal(overtaken, test.overtaken) {
			t.Errorf("%s: %v are pending, and %v overtaken", name, pending, overtaken)
		}
	}
}

func TestRefreshKeepsSpellingAndNoSecret(t *testing.T) {
	got := table.Refreshed(object(t, `{"name": "A", "labels": {"a": "b"}, "paused": false}`),
		object(t, `{"name": "a", "paused": true, "password": "hush"}`))
	if want := object(t, `{"name": "A", "labels": {}, "paused": true}`); !got.Equal(want) {
		t.Errorf("the state is %v", got)
	}
}
