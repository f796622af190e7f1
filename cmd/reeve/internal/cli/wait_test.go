package cli

import (
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

func TestAWaitDoesNotRepeatAReportAsTheFailure(t *testing.T) {
	var printed strings.Builder
	(&narrator{}).tell(startProgress(&output{w: &printed}), wire.List[wire.Event]{Items: []wire.Event{
		{ID: 1, Kind: "failure-reported", Message: "the download broke"},
		{ID: 2, Kind: "failure-reported", Message: "the download broke"},
		{ID: 3, Kind: "state-changed", Message: "Failed"},
		{ID: 4, Kind: "failed", Message: "the download broke"},
		{ID: 5, Kind: "failed", Message: "the deadline has passed"},
	}})
	if text := printed.String(); strings.Count(text, "broke") != 2 || !strings.Contains(text, "deadline") {
		t.Errorf("want both reports, and the failure that says something new:\n%s", text)
	}
}
