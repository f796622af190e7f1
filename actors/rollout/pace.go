package rollout

import (
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Stage is a baseline's hosts that have one value of its StageBy label. Without StageBy all are in one stage.
type Stage struct {
	// Value is empty for the hosts that lack the label.
	Value string
	// Updating counts the hosts that hold a slot. Left counts the free hosts that differ, and the free and rented ones
	// that have yet to be read. Hosts that wait for a tenant or an operator hold no stage back.
	Updating, Left int
}

// Pace is what a roll-out may start now.
type Pace struct {
	// Stage is the first that has work left; nil if none has.
	Stage *string
	// Slots is how many free hosts of that stage may begin.
	Slots int
	// Offered is the stages whose tenants may be offered the update.
	Offered []string
}

// CanariesLeft is how many more hosts must take the image before the others may.
func (b *Baseline) CanariesLeft() int { return max(b.Canary-b.Successes, 0) }

// Pace takes the count of all hosts that hold one of the baseline's slots, selected or not, and its stages.
func (b *Baseline) Pace(running int, stages []Stage) (pace Pace) {
	sortStages(stages)
	current := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Updating+stage.Left > 0 })
	reached := stages
	if current >= 0 {
		pace.Stage, reached = &stages[current].Value, stages[:current+1]
	}
	if !b.Rolling() {
		return pace
	}
	limit := b.MaxConcurrent
	if left := b.CanariesLeft(); left > 0 {
		limit = min(limit, left)
	} else {
		for _, stage := range reached {
			pace.Offered = append(pace.Offered, stage.Value)
		}
	}
	// A host that has come back in an earlier stage waits for the updates of a later one.
	laterIsUpdating := slices.ContainsFunc(stages[len(reached):], func(stage Stage) bool { return stage.Updating > 0 })
	if current >= 0 && !laterIsUpdating {
		pace.Slots = max(limit-running, 0)
	}
	return pace
}

// sortStages puts r2 before r10, and the hosts without the label last.
func sortStages(stages []Stage) {
	order := collate.New(language.Und, collate.Numeric, collate.Force)
	slices.SortFunc(stages, func(a, b Stage) int {
		if a.Value == "" || b.Value == "" {
			return len(b.Value) - len(a.Value)
		}
		return order.CompareString(a.Value, b.Value)
	})
}
