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
	// that have yet to be read. Hosts that wait for a tenant or an operator hold no free host back.
	Updating, Left int
	// Waiting counts the hosts that differ and have a tenant.
	Waiting, UpToDate int
}

// Pace is what a roll-out may start now.
type Pace struct {
	// Stage is the first that has work left; nil if none has.
	Stage *string
	// Slots is how many free hosts of that stage may begin.
	Slots int
	// Canaries says that those hosts are canaries.
	Canaries bool
	// Offered is the stages whose tenants may be offered the update.
	Offered []string
}

// CanariesLeft is how many more hosts must take the image before the others may.
func (b *Baseline) CanariesLeft() int { return max(b.Canary-b.Successes, 0) }

// Pace takes the count of all hosts that hold one of the baseline's slots, selected or not, and its stages.
func (b *Baseline) Pace(running int, stages []Stage) (pace Pace) {
	order := stageOrder()
	slices.SortFunc(stages, func(a, b Stage) int { return order(a.Value, b.Value) })
	current := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Updating+stage.Left > 0 })
	reached := stages
	if current >= 0 {
		pace.Stage, reached = &stages[current].Value, stages[:current+1]
	}
	offered := upToFirstUnproven(reached)
	if current < 0 && len(offered) < len(stages) {
		pace.Stage = &offered[len(offered)-1].Value
	}
	if !b.Rolling() {
		return pace
	}
	limit := b.MaxConcurrent
	if left := b.CanariesLeft(); left > 0 {
		limit, pace.Canaries = min(limit, left), true
	} else {
		for _, stage := range offered {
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

// upToFirstUnproven keeps an image from all tenants of a rented fleet at once. The offers stop at the first stage
// that waits for tenants, unless a host in it, or in a later one, runs the versions.
func upToFirstUnproven(stages []Stage) []Stage {
	end := len(stages)
	for i, stage := range slices.Backward(stages) {
		if stage.UpToDate > 0 {
			break
		}
		if stage.Waiting > 0 {
			end = i + 1
		}
	}
	return stages[:end]
}

// stageOrder compares the values of stages. It puts r2 before r10, and the hosts without the label last.
func stageOrder() func(a, b string) int {
	collator := collate.New(language.Und, collate.Numeric, collate.Force)
	return func(a, b string) int {
		if a == "" || b == "" {
			return len(b) - len(a)
		}
		return collator.CompareString(a, b)
	}
}
