package rollout

import (
	"fmt"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Limits on baselines.
const (
	MaxBaselines = 100
	// MaxSlots bounds both maxConcurrent and maxFailures.
	MaxSlots = 10000
)

// Baseline is the firmware that the hosts with some labels should run.
type Baseline struct {
	Name string
	// Revision changes with the firmware, and is set by the store.
	Revision      int64
	Firmware      lifecycle.Update
	Selector      spec.Labels
	MaxConcurrent int
	MaxFailures   int
	Paused        bool
	// Failures counts the hosts on which this revision has failed since it was last resumed.
	Failures int
}

// Check accepts what can be judged of a baseline on its own.
func (b *Baseline) Check() *spec.RequestError {
	for _, refusal := range []*spec.RequestError{spec.CheckName("name", b.Name), b.Firmware.Check(),
		b.Selector.Check("selector"),
		checkCount("maxConcurrent", b.MaxConcurrent), checkCount("maxFailures", b.MaxFailures)} {
		if refusal != nil {
			return refusal
		}
	}
	return nil
}

func checkCount(field string, count int) *spec.RequestError {
	if count < 1 || count > MaxSlots {
		return &spec.RequestError{
			Code: spec.CodeInvalid, Field: field, Message: fmt.Sprintf("must be from 1 to %d", MaxSlots),
		}
	}
	return nil
}

// Halted says whether the baseline has used up its failures.
func (b *Baseline) Halted() bool { return b.Failures >= b.MaxFailures }

// Rolling says whether the baseline may start updates.
func (b *Baseline) Rolling() bool { return !b.Paused && !b.Halted() }

// Update is what the baseline asks of a host.
func (b *Baseline) Update() *lifecycle.Update {
	update := b.Firmware
	update.Rollout = lifecycle.Rollout{Baseline: b.Name, Revision: b.Revision}
	return &update
}

// Rivals picks the other baselines that want another version of one of this one's components.
func (b *Baseline) Rivals(all []Baseline) []Baseline {
	var rivals []Baseline
	for _, other := range all {
		if _, disagrees := b.Firmware.Disagrees(&other.Firmware); disagrees && other.Name != b.Name {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// Verdict is how one host stands against a baseline.
type Verdict string

// The verdicts that are stored.
const (
	UpToDate Verdict = "up-to-date"
	// Pending is a host that differs.
	Pending Verdict = "pending"
	// Unread is a host whose versions could not be read.
	Unread Verdict = "unread"
	// Unsuitable is a host on which the update cannot work.
	Unsuitable Verdict = "unsuitable"
	Failed     Verdict = "failed"
)

// The verdicts that follow from the host and the other baselines.
const (
	Unchecked        Verdict = "unchecked"
	Updating         Verdict = "updating"
	WaitingForTenant Verdict = "waiting-for-tenant"
	// Disputed is a host whose labels have come to match baselines that disagree. None touches it.
	Disputed Verdict = "disputed"
)

// HostStatus is one host's verdict.
type HostStatus struct {
	Host    string
	Verdict Verdict
	Message string
}

// MaxListed is how many hosts a baseline's progress or preview lists.
const MaxListed = 1000

// Progress is how far a baseline has come.
type Progress struct {
	Counts map[Verdict]int
	// Hosts lists up to [MaxListed] of those that are not up to date, the ones to look at first.
	Hosts []HostStatus
}

// Phase is a baseline's progress in one word.
type Phase string

// The phases.
const (
	PhaseRolling Phase = "rolling"
	// PhaseWaiting is a roll-out with only hosts left that it cannot update by itself.
	PhaseWaiting  Phase = "waiting"
	PhaseComplete Phase = "complete"
	PhasePaused   Phase = "paused"
	PhaseHalted   Phase = "halted"
)

// Phase sums up.
func (b *Baseline) Phase(progress Progress) Phase {
	counts := progress.Counts
	switch {
	case b.Halted():
		return PhaseHalted
	case b.Paused:
		return PhasePaused
	case counts[Updating]+counts[Pending]+counts[Unchecked] > 0:
		return PhaseRolling
	case counts[WaitingForTenant]+counts[Unread]+counts[Disputed]+counts[Failed] > 0:
		return PhaseWaiting
	}
	return PhaseComplete
}
