package lifecycle

import "slices"

// Workflow names a group of states that together do one job.
type Workflow string

// The workflows. A host that is at rest or has failed runs none.
const (
	WorkflowNone               Workflow = "none"
	WorkflowRegistration       Workflow = "registration"
	WorkflowProvisioning       Workflow = "provisioning"
	WorkflowReboot             Workflow = "reboot"
	WorkflowDPUReprovisioning  Workflow = "dpu-reprovisioning"
	WorkflowHostReprovisioning Workflow = "host-reprovisioning"
	WorkflowRelease            Workflow = "release"
)

// Workflows gives every workflow, in the order of a host's life.
func Workflows() []Workflow {
	var names []Workflow
	for _, state := range States() {
		if !slices.Contains(names, state.Workflow()) {
			names = append(names, state.Workflow())
		}
	}
	return names
}

// Known is false for a state that only a newer release has.
func (s State) Known() bool { return slices.Contains(States(), s) }

// Workflow gives the workflow that the state belongs to.
func (s State) Workflow() Workflow {
	switch holder := (&Status{State: s}).stateHolder(); {
	case s == Registering:
		return WorkflowRegistration
	case holder == HolderPowerManager:
		return WorkflowNone
	default:
		return Workflow(holder)
	}
}
