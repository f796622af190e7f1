package lifecycle

import (
	"slices"
	"strings"
)

// State is where a host is in its life.
type State string

// The states.
const (
	Registering  State = "Registering"
	Ready        State = "Ready"
	PowerCycling State = "PowerCycling"
	Failed       State = "Failed"

	AssignedWaitingForRebootToReady        State = "Assigned/WaitingForRebootToReady"
	AssignedWaitingForProvisioningComplete State = "Assigned/WaitingForProvisioningComplete"
	AssignedReady                          State = "Assigned/Ready"
	AssignedRebooting                      State = "Assigned/Rebooting"

	ReprovisioningPoweringOnHost         State = "Reprovisioning/PoweringOnHost"
	ReprovisioningInstallDpuOs           State = "Reprovisioning/InstallDpuOs"
	ReprovisioningPoweringOffHost        State = "Reprovisioning/PoweringOffHost"
	ReprovisioningPowerDown              State = "Reprovisioning/PowerDown"
	ReprovisioningWaitingForDpus         State = "Reprovisioning/WaitingForDpus"
	ReprovisioningVerifyFirmwareVersions State = "Reprovisioning/VerifyFirmwareVersions"
	ReprovisioningRebootHost             State = "Reprovisioning/RebootHost"

	HostReprovisioningInstallFirmware        State = "HostReprovisioning/InstallFirmware"
	HostReprovisioningPoweringOffHost        State = "HostReprovisioning/PoweringOffHost"
	HostReprovisioningPowerDown              State = "HostReprovisioning/PowerDown"
	HostReprovisioningVerifyFirmwareVersions State = "HostReprovisioning/VerifyFirmwareVersions"

	ReleasingPoweringOff           State = "Releasing/PoweringOff"
	ReleasingErasingDrives         State = "Releasing/ErasingDrives"
	ReleasingRebootingToErase      State = "Releasing/RebootingToErase"
	ReleasingErasing               State = "Releasing/Erasing"
	ReleasingPoweringOffAfterErase State = "Releasing/PoweringOffAfterErase"
)

// Transition lists the states that may follow one state.
type Transition struct {
	From State
	To   []State
}

// afterUpdate is where the last step of an update may leave a host, the next update included.
var afterUpdate = []State{
	Ready, AssignedReady, AssignedWaitingForRebootToReady, ReprovisioningPoweringOnHost, HostReprovisioningInstallFirmware,
	ReleasingPoweringOff, Failed,
}

// transitions is every move that a host may make; [turn.enter] refuses any other.
var transitions = []Transition{
	{Registering, []State{Ready, Failed}},
	{Ready, []State{
		AssignedWaitingForRebootToReady, AssignedReady, PowerCycling, ReprovisioningPoweringOnHost,
		HostReprovisioningInstallFirmware,
	}},
	{PowerCycling, []State{Ready, AssignedWaitingForRebootToReady, ReleasingPoweringOff, Failed}},
	{AssignedWaitingForRebootToReady, []State{
		AssignedWaitingForRebootToReady, AssignedWaitingForProvisioningComplete, AssignedReady, ReprovisioningPoweringOnHost,
		HostReprovisioningInstallFirmware, ReleasingPoweringOff, Failed,
	}},
	{AssignedWaitingForProvisioningComplete, []State{
		AssignedWaitingForRebootToReady, AssignedReady, ReprovisioningPoweringOnHost, HostReprovisioningInstallFirmware,
		ReleasingPoweringOff, Failed,
	}},
	{AssignedReady, []State{
		AssignedRebooting, AssignedWaitingForRebootToReady, ReprovisioningPoweringOnHost, HostReprovisioningInstallFirmware,
		ReleasingPoweringOff,
	}},
	{AssignedRebooting, []State{
		AssignedReady, AssignedWaitingForRebootToReady, ReprovisioningPoweringOnHost, HostReprovisioningInstallFirmware,
		ReleasingPoweringOff, Failed,
	}},
	{ReprovisioningPoweringOnHost, []State{
		ReprovisioningInstallDpuOs, ReprovisioningPoweringOffHost, ReleasingPoweringOff, Failed,
	}},
	{ReprovisioningInstallDpuOs, []State{
		ReprovisioningPoweringOffHost, ReprovisioningVerifyFirmwareVersions, Ready, ReleasingPoweringOff, Failed,
	}},
	{ReprovisioningPoweringOffHost, []State{ReprovisioningPowerDown, ReleasingPoweringOff, Failed}},
	{ReprovisioningPowerDown, []State{ReprovisioningWaitingForDpus, ReleasingPoweringOff, Failed}},
	{ReprovisioningWaitingForDpus, []State{ReprovisioningVerifyFirmwareVersions, ReleasingPoweringOff, Failed}},
	{ReprovisioningVerifyFirmwareVersions,
		slices.Concat([]State{ReprovisioningRebootHost, ReprovisioningPoweringOffHost, ReprovisioningInstallDpuOs,
			AssignedRebooting}, afterUpdate)},
	{ReprovisioningRebootHost, afterUpdate},
	{HostReprovisioningInstallFirmware, []State{
		HostReprovisioningPoweringOffHost, HostReprovisioningVerifyFirmwareVersions, Ready, ReleasingPoweringOff, Failed,
	}},
	{HostReprovisioningPoweringOffHost, []State{HostReprovisioningPowerDown, ReleasingPoweringOff, Failed}},
	{HostReprovisioningPowerDown, []State{HostReprovisioningVerifyFirmwareVersions, ReleasingPoweringOff, Failed}},
	{HostReprovisioningVerifyFirmwareVersions,
		slices.Concat([]State{HostReprovisioningPoweringOffHost, AssignedRebooting}, afterUpdate)},
	{ReleasingPoweringOff, []State{ReleasingErasingDrives, ReleasingRebootingToErase, Ready, Failed}},
	{ReleasingErasingDrives, []State{ReleasingPoweringOffAfterErase, Failed}},
	{ReleasingRebootingToErase, []State{ReleasingErasing, ReleasingPoweringOffAfterErase, Failed}},
	{ReleasingErasing, []State{ReleasingRebootingToErase, ReleasingPoweringOffAfterErase, Failed}},
	{ReleasingPoweringOffAfterErase, []State{Ready, Failed}},
	{Failed, []State{
		Registering, Ready, PowerCycling, AssignedWaitingForRebootToReady, AssignedReady, AssignedRebooting,
		ReprovisioningPoweringOnHost, HostReprovisioningInstallFirmware, ReleasingPoweringOff, Failed,
	}},
}

// Transitions gives every state, in the order of a host's life, with the moves out of it.
func Transitions() []Transition { return slices.Clone(transitions) }

// States gives every state, in the order of a host's life.
func States() []State {
	states := make([]State, len(transitions))
	for i, transition := range transitions {
		states[i] = transition.From
	}
	return states
}

func (s State) mayBecome(next State) bool {
	i := slices.IndexFunc(transitions, func(t Transition) bool { return t.From == s })
	return i >= 0 && slices.Contains(transitions[i].To, next)
}

func (s State) provisioning() bool {
	return s == AssignedWaitingForRebootToReady || s == AssignedWaitingForProvisioningComplete
}
func (s State) wiping() bool       { return s == ReleasingRebootingToErase || s == ReleasingErasing }
func (s State) releasing() bool    { return strings.HasPrefix(string(s), "Releasing/") }
func (s State) updatingDPUs() bool { return strings.HasPrefix(string(s), "Reprovisioning/") }
func (s State) updatingHost() bool { return strings.HasPrefix(string(s), "HostReprovisioning/") }
func (s State) updating() bool     { return s.updatingDPUs() || s.updatingHost() }
