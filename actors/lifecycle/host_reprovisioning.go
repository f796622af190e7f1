package lifecycle

// The workflow that updates a host's own firmware. The steps that it shares with an update of the DPUs are in
// reprovisioning.go.
const (
	WorkflowHostReprovisioning Workflow = "host-reprovisioning"
	HolderHostReprovisioning   Holder   = "host-reprovisioning"

	HostReprovisioningInstallFirmware        State = "HostReprovisioning/InstallFirmware"
	HostReprovisioningPoweringOffHost        State = "HostReprovisioning/PoweringOffHost"
	HostReprovisioningPowerDown              State = "HostReprovisioning/PowerDown"
	HostReprovisioningVerifyFirmwareVersions State = "HostReprovisioning/VerifyFirmwareVersions"
)

// toHostUpdate is the edge of the states in which a tenant may start an update.
var toHostUpdate = Edge{HostReprovisioningInstallFirmware, "the tenant applies a pending host update"}

var hostUpdateStates = updateStates{
	install:     HostReprovisioningInstallFirmware,
	poweringOff: HostReprovisioningPoweringOffHost,
	powerDown:   HostReprovisioningPowerDown,
	poweringOn:  HostReprovisioningVerifyFirmwareVersions,
	verify:      HostReprovisioningVerifyFirmwareVersions,
}

func hostReprovisioningWorkflow() *workflow {
	return &workflow{
		name:               WorkflowHostReprovisioning,
		holder:             HolderHostReprovisioning,
		cause:              ReprovisioningFailed,
		availability:       Busy,
		exit:               (*turn).exitUpdate,
		isAboutToStartTask: (*Host).isAboutToFlash,
		entries: []entry{
			{Ready, HostReprovisioningInstallFirmware, "a host update is pending"},
			{AssignedReady, HostReprovisioningInstallFirmware, toHostUpdate.Trigger},
			{Failed, HostReprovisioningInstallFirmware, "a host update is applied, or asked for again"},
		},
		states: []stateRow{
			{
				state:   HostReprovisioningInstallFirmware,
				summary: "The host's BMC is writing the new firmware.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToFlash),
				handler: updateStep((*turn).install),
				edges: append([]Edge{
					{HostReprovisioningPoweringOffHost, "the image is written or scheduled"},
					{HostReprovisioningVerifyFirmwareVersions, "the BMC's own firmware is written"},
					toRebootAfterUpdate,
				}, endOfUpdate...),
			},
			{
				state:   HostReprovisioningPoweringOffHost,
				summary: "The firmware is written, and the host is being switched off.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToSwitchOff),
				handler: updateStep((*turn).beginPowerDown),
				edges:   []Edge{{HostReprovisioningPowerDown, "it is Off"}, toRelease, toFailed},
			},
			{
				state:   HostReprovisioningPowerDown,
				summary: "The host is held Off so that the new firmware can start.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToPowerDown),
				handler: updateStep((*turn).powerDown),
				edges: []Edge{
					{HostReprovisioningVerifyFirmwareVersions, "it has stayed Off for the whole wait"},
					toRelease, toFailed,
				},
			},
			{
				state:   HostReprovisioningVerifyFirmwareVersions,
				summary: "Reeve starts the new firmware, and checks its versions and that the host gets through it.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToBoot),
				handler: updateStep((*turn).verify),
				edges: append([]Edge{
					{HostReprovisioningPoweringOffHost, "the old versions still run, and a cold cycle is left"},
					{HostReprovisioningInstallFirmware, "an image whose answer was lost is sent again"},
					toRebootAfterUpdate,
				}, endOfUpdate...),
			},
		},
	}
}

func (t *turn) beginHostUpdate() decision {
	return goTo(HostReprovisioningInstallFirmware).within(t.env.StepTimeout)
}
