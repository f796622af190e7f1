package lifecycle

import "time"

// handler is the rule of one state. It looks at what is stored and at this turn's reading, may send one
// command, and says what follows.
type handler func(*turn) decision

// decision is what follows a handler's work: wait, run again, go to a state, or fail. It does nothing
// until [turn.carryOut] is given it.
type decision struct {
	kind decisionKind

	to State
	// limit is the time until the next state's deadline, and zero for none.
	limit         time.Duration
	keepsDeadline bool
	sequence      PowerSequence
	onEntry       func()

	failure Failure
}

type decisionKind int

const (
	decidedToWait decisionKind = iota
	decidedToRunAgain
	decidedToMove
	decidedToFail
)

// keepWaiting ends the turn. The handler has said with [turn.wait] what it waits for.
func keepWaiting() decision { return decision{kind: decidedToWait} }

// runAgain is for progress within a state, which its handler must look at in the same turn.
func runAgain() decision { return decision{kind: decidedToRunAgain} }

// goTo moves to a state, whose handler runs in the same turn.
func goTo(state State) decision { return decision{kind: decidedToMove, to: state} }

// fail ends the running workflow in Failed, under the workflow's cause. The tenant may read the
// message, and only operators the detail.
func fail(reason Reason, message, detail string) decision {
	return failWith(Failure{Reason: reason, Message: message, Detail: detail})
}

// failWith is for a failure that names its own cause.
func failWith(failure Failure) decision { return decision{kind: decidedToFail, failure: failure} }

// within gives the next state a deadline.
func (d decision) within(limit time.Duration) decision {
	d.limit = limit
	return d
}

// keepingDeadline has the next state share this one's deadline.
func (d decision) keepingDeadline() decision {
	d.keepsDeadline = true
	return d
}

// running gives the next state a power sequence to begin with.
func (d decision) running(sequence PowerSequence) decision {
	d.sequence = sequence
	return d
}

// then runs once the host is in the next state, and so after the exit hook of the workflow that it has left.
func (d decision) then(onEntry func()) decision {
	d.onEntry = onEntry
	return d
}

func (d decision) waits() bool { return d.kind == decidedToWait }

func (t *turn) carryOut(d decision) {
	switch d.kind {
	case decidedToWait, decidedToRunAgain:
	case decidedToFail:
		t.enterFailed(d.failure)
	case decidedToMove:
		var progress StateProgress
		if d.keepsDeadline {
			progress = t.StateProgress
		} else if d.limit > 0 {
			progress.Deadline = t.now.Add(d.limit)
		}
		progress.Sequence = d.sequence
		t.enter(d.to, progress)
		if d.onEntry != nil {
			d.onEntry()
		}
	}
}
