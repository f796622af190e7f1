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

	WaitingForReboot       State = "Assigned/WaitingForRebootToReady"
	WaitingForProvisioning State = "Assigned/WaitingForProvisioningComplete"
	AssignedReady          State = "Assigned/Ready"
	Rebooting              State = "Assigned/Rebooting"

	DPUPoweringOn  State = "Reprovisioning/PoweringOnHost"
	DPUInstall     State = "Reprovisioning/InstallDpuOs"
	DPUPoweringOff State = "Reprovisioning/PoweringOffHost"
	DPUPowerDown   State = "Reprovisioning/PowerDown"
	DPUWaiting     State = "Reprovisioning/WaitingForDpus"
	DPUVerify      State = "Reprovisioning/VerifyFirmwareVersions"
	DPURebootHost  State = "Reprovisioning/RebootHost"

	HostInstall     State = "HostReprovisioning/InstallFirmware"
	HostPoweringOff State = "HostReprovisioning/PoweringOffHost"
	HostPowerDown   State = "HostReprovisioning/PowerDown"
	HostVerify      State = "HostReprovisioning/VerifyFirmwareVersions"

	ReleasePoweringOff State = "Releasing/PoweringOff"
	ErasingDrives      State = "Releasing/ErasingDrives"
	RebootingToWipe    State = "Releasing/RebootingToErase"
	Wiping             State = "Releasing/Erasing"
	ReleaseFinishing   State = "Releasing/PoweringOffAfterErase"
)

// Transition lists the states that may follow one state.
type Transition struct {
	From State
	To   []State
}

// afterUpdate is where the last step of an update may leave a host, the next update included.
var afterUpdate = []State{Ready, AssignedReady, WaitingForReboot, DPUPoweringOn, HostInstall, ReleasePoweringOff, Failed}

// transitions is every move that a host may make; [turn.enter] refuses any other.
var transitions = []Transition{
	{Registering, []State{Ready, Failed}},
	{Ready, []State{WaitingForReboot, AssignedReady, PowerCycling, DPUPoweringOn, HostInstall}},
	{PowerCycling, []State{Ready, WaitingForReboot, ReleasePoweringOff, Failed}},
	{WaitingForReboot, []State{WaitingForReboot, WaitingForProvisioning, AssignedReady, DPUPoweringOn, HostInstall, ReleasePoweringOff, Failed}},
	{WaitingForProvisioning, []State{WaitingForReboot, AssignedReady, DPUPoweringOn, HostInstall, ReleasePoweringOff, Failed}},
	{AssignedReady, []State{Rebooting, WaitingForReboot, DPUPoweringOn, HostInstall, ReleasePoweringOff}},
	{Rebooting, []State{AssignedReady, WaitingForReboot, DPUPoweringOn, HostInstall, ReleasePoweringOff, Failed}},
	{DPUPoweringOn, []State{DPUInstall, DPUPoweringOff, ReleasePoweringOff, Failed}},
	{DPUInstall, []State{DPUPoweringOff, DPUVerify, Ready, ReleasePoweringOff, Failed}},
	{DPUPoweringOff, []State{DPUPowerDown, ReleasePoweringOff, Failed}},
	{DPUPowerDown, []State{DPUWaiting, ReleasePoweringOff, Failed}},
	{DPUWaiting, []State{DPUVerify, ReleasePoweringOff, Failed}},
	{DPUVerify, slices.Concat([]State{DPURebootHost, DPUPoweringOff, DPUInstall, Rebooting}, afterUpdate)},
	{DPURebootHost, afterUpdate},
	{HostInstall, []State{HostPoweringOff, HostVerify, Ready, ReleasePoweringOff, Failed}},
	{HostPoweringOff, []State{HostPowerDown, ReleasePoweringOff, Failed}},
	{HostPowerDown, []State{HostVerify, ReleasePoweringOff, Failed}},
	{HostVerify, slices.Concat([]State{HostPoweringOff, Rebooting}, afterUpdate)},
	{ReleasePoweringOff, []State{ErasingDrives, RebootingToWipe, Ready, Failed}},
	{ErasingDrives, []State{ReleaseFinishing, Failed}},
	{RebootingToWipe, []State{Wiping, ReleaseFinishing, Failed}},
	{Wiping, []State{RebootingToWipe, ReleaseFinishing, Failed}},
	{ReleaseFinishing, []State{Ready, Failed}},
	{Failed, []State{Registering, Ready, PowerCycling, WaitingForReboot, AssignedReady, Rebooting, DPUPoweringOn, HostInstall, ReleasePoweringOff, Failed}},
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

func (s State) provisioning() bool { return s == WaitingForReboot || s == WaitingForProvisioning }
func (s State) wiping() bool       { return s == RebootingToWipe || s == Wiping }
func (s State) releasing() bool    { return strings.HasPrefix(string(s), "Releasing/") }
func (s State) updatingDPUs() bool { return strings.HasPrefix(string(s), "Reprovisioning/") }
func (s State) updatingHost() bool { return strings.HasPrefix(string(s), "HostReprovisioning/") }
func (s State) updating() bool     { return s.updatingDPUs() || s.updatingHost() }
