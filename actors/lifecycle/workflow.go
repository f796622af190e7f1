package lifecycle

import "slices"

// Workflow names a group of states that together do one job. Each is declared in a file of its own.
type Workflow string

// workflow is what the states of one job share.
type workflow struct {
	name Workflow
	// holder has the power token in each of the states.
	holder Holder
	// cause is what the workflow fails with; empty if it cannot be aborted.
	cause Cause
	// availability is why a host that has no instance cannot be rented meanwhile.
	availability Availability
	// runsWhilePaused is for a workflow that writes nothing to a BMC.
	runsWhilePaused bool
	// isAboutToStartTask, if set, says that the workflow has yet to send a BMC its first image or erase.
	isAboutToStartTask func(*Host) bool
	// exit clears the workflow's scratch data, however it ends. After a failure, Failure is already set.
	exit func(*turn)

	// entries is the moves into the workflow from Ready, Assigned/Ready and Failed.
	entries []entry
	states  []stateRow
}

// entry is an edge that is declared by the workflow that it leads to.
type entry struct {
	from, to State
	trigger  string
}

func init() {
	declare(
		registrationWorkflow(),
		restingStates(),
		provisioningWorkflow(),
		rebootWorkflow(),
		rescueWorkflow(),
		dpuReprovisioningWorkflow(),
		hostReprovisioningWorkflow(),
		releaseWorkflow(),
		inspectionWorkflow(),
		failedState(),
	)
}

func declare(workflows ...*workflow) {
	for _, workflow := range workflows {
		for _, row := range workflow.states {
			row.workflow = workflow
			rows[row.state] = &row
			states = append(states, row.state)
			if row.purpose != nil && !slices.Contains(purposes, row.purpose) {
				purposes = append(purposes, row.purpose)
			}
		}
	}
	for _, workflow := range workflows {
		for _, entry := range workflow.entries {
			from := rows[entry.from]
			from.edges = append(slices.Clip(from.edges), Edge{entry.to, entry.trigger})
		}
	}
}

// Workflows gives every workflow, in the order of a host's life.
func Workflows() []Workflow {
	var names []Workflow
	for _, state := range states {
		if !slices.Contains(names, state.Workflow()) {
			names = append(names, state.Workflow())
		}
	}
	return names
}

func (s *Status) workflow() *workflow { return s.State.row().workflow }

func (t *turn) leaveWorkflow() {
	if exit := t.workflow().exit; exit != nil {
		exit(t)
	}
}

// finishWorkflow ends a workflow. Where it leaves the host follows from what is known, never from where the
// workflow began, so no way back can reach Assigned/Ready without evidence.
func (t *turn) finishWorkflow() decision {
	switch {
	case t.Failure.Cause != "":
		return goTo(Failed)
	case t.ReleaseDue:
		return t.beginRelease()
	case !t.HasInstance():
		return goTo(Ready)
	case t.Instance.Evidence != "":
		return goTo(AssignedReady)
	}
	return t.failWithoutEvidence()
}
