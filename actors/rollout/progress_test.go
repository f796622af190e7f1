package rollout

import (
	"fmt"
	"testing"
)

func TestOfTooManyStagesThoseAroundTheCurrentOneAreListed(t *testing.T) {
	progress := Progress{Stages: []StageProgress{{Value: ""}}}
	for rack := 3000; rack > 0; rack-- {
		progress.Stages = append(progress.Stages, StageProgress{Value: fmt.Sprint("r", rack)})
	}
	for _, row := range []struct {
		current     *string
		first, last string
	}{
		{nil, "r1", "r1000"},
		{new("r2"), "r1", "r1000"},
		{new("r1501"), "r1001", "r2000"},
		{new(""), "r2002", ""},
	} {
		progress.Stage = row.current
		listed := progress.ListedStages()
		if len(listed) != MaxListed || listed[0].Value != row.first || listed[len(listed)-1].Value != row.last {
			t.Errorf("%d stages from %q to %q, want %+v", len(listed), listed[0].Value, listed[len(listed)-1].Value, row)
		}
	}
}
