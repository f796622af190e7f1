package rollout

import "slices"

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
	// Withdrawn is a host from which an operator has taken the update back.
	Withdrawn Verdict = "withdrawn"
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
	// BootUnseen counts the hosts that are up to date, and that nothing has shown to boot since their update.
	BootUnseen int
	// Stage is the value of the StageBy label that the roll-out is at; nil if it has no stage left.
	Stage *string
	// Stages is empty unless the baseline has StageBy, and hosts are listed.
	Stages []StageProgress
}

// StageProgress is how far one [Stage] has come.
type StageProgress struct {
	Value      string
	Counts     map[Verdict]int
	BootUnseen int
}

// ListedStages gives up to [MaxListed] stages in the roll-out's order, around the one that it is at.
func (p *Progress) ListedStages() []StageProgress {
	order := stageOrder()
	stages := slices.SortedFunc(slices.Values(p.Stages), func(a, b StageProgress) int { return order(a.Value, b.Value) })
	current := slices.IndexFunc(stages, func(s StageProgress) bool { return p.Stage != nil && s.Value == *p.Stage })
	first := max(min(current-MaxListed/2, len(stages)-MaxListed), 0)
	return stages[first:min(first+MaxListed, len(stages))]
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
	case b.Halted:
		return PhaseHalted
	case b.Paused:
		return PhasePaused
	case counts[Updating]+counts[Pending]+counts[Unchecked] > 0:
		return PhaseRolling
	case counts[WaitingForTenant]+counts[Unread]+counts[Disputed]+counts[Failed]+counts[Withdrawn] > 0:
		return PhaseWaiting
	}
	return PhaseComplete
}
