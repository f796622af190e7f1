package lifecycle

import (
	"fmt"
	"slices"
)

// State is where a host is in its life. Each is declared, with its row, in the file of its workflow.
type State string

// stateRow is all that a state means. The token's holder, the API, the metrics and the manual are derived from it.
type stateRow struct {
	state State
	// summary is the sentence that explain shows, to tenants too.
	summary string
	// status is what the tenant sees of the host's instance.
	status InstanceStatus
	boot   bootRule
	// budget is how long a healthy host stays in the state; nil if it may stay for good.
	budget timeBudget
	// handler runs after every message, and decides what the host does next.
	handler handler
	// purpose is set in the two states of an attempt.
	purpose purpose
	// edges is every move out of the state. Any other is a bug, and panics.
	edges []Edge

	// workflow is filled in by [declare].
	workflow *workflow
}

// Edge is a move to a state. Its trigger continues the sentence "the host moves there when".
type Edge struct {
	To      State
	Trigger string
}

// What [declare] has collected: each state's row, the states in order, and the purposes of their attempts.
var (
	rows     = map[State]*stateRow{}
	states   []State
	purposes []purpose
)

// unknownRow stands for a state of a newer release, in which this one holds no token and serves no script.
var unknownRow = &stateRow{
	summary:  "The host is in a state that only a newer release of Reeve knows, so this one leaves it alone.",
	status:   StatusFailed,
	boot:     bootFromDisk("this release of Reeve does not know the host's state"),
	handler:  func(*turn) decision { return keepWaiting() },
	workflow: &workflow{name: WorkflowNone, holder: HolderNone, availability: Busy},
}

func (s State) row() *stateRow {
	if row, known := rows[s]; known {
		return row
	}
	return unknownRow
}

// States gives every state, in the order of a host's life.
func States() []State { return slices.Clone(states) }

// Known is false for a state that only a newer release has.
func (s State) Known() bool { return s.row() != unknownRow }

// Workflow gives the workflow that the state belongs to.
func (s State) Workflow() Workflow { return s.row().workflow.name }

// Summary says in one sentence what a host does in the state.
func (s State) Summary() string { return s.row().summary }

// InstanceStatus is what a tenant sees in the state, unless the instance lacks evidence or is being deleted.
func (s State) InstanceStatus() InstanceStatus { return s.row().status }

// BootAnswer says in words what a boot request gets in the state.
func (s State) BootAnswer() string { return s.row().boot.summary }

// Edges gives the moves out of the state.
func (s State) Edges() []Edge { return slices.Clone(s.row().edges) }

func (s State) mayBecome(next State) bool {
	return slices.ContainsFunc(s.row().edges, func(edge Edge) bool { return edge.To == next })
}

// enter moves the host along one of its edges. Only this file sets a state.
func (t *turn) enter(state State, progress StateProgress) {
	from, took := t.State, t.now.Sub(t.StateSince)
	if !from.mayBecome(state) {
		panic(fmt.Sprintf("lifecycle: the row of %s has no edge to %s", from, state))
	}
	if from.row().workflow != state.row().workflow {
		t.leaveWorkflow()
	}
	t.State, t.StateSince, t.StateProgress = state, t.now, progress
	t.Live.Streak, t.Live.RefusedReads, t.Live.DrivesListed = 0, 0, false
	if t.seen == nil {
		t.forgetReadings()
	}
	t.emitForTenant(Event{
		Kind: EventStateChanged, From: from, Took: took,
		Message: fmt.Sprintf("%s; the power token is with %s", state, t.Holder()),
	})
}

// remove ends the host's life, from any state. The record is deleted, but the reply and the metrics still read
// it, so it must not stay in a state whose instance or scratch data is gone.
func (t *turn) remove() {
	t.leaveWorkflow()
	t.State, t.StateProgress, t.removed = Ready, StateProgress{}, true
}
