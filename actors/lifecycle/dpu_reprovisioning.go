package lifecycle

// The workflow that updates the firmware and OS of a host's DPUs. The steps that it shares with an update of
// the host are in reprovisioning.go.
const (
	WorkflowDPUReprovisioning Workflow = "dpu-reprovisioning"
	HolderDPUReprovisioning   Holder   = "dpu-reprovisioning"

	ReprovisioningPoweringOnHost         State = "Reprovisioning/PoweringOnHost"
	ReprovisioningInstallDpuOs           State = "Reprovisioning/InstallDpuOs"
	ReprovisioningPoweringOffHost        State = "Reprovisioning/PoweringOffHost"
	ReprovisioningPowerDown              State = "Reprovisioning/PowerDown"
	ReprovisioningWaitingForDpus         State = "Reprovisioning/WaitingForDpus"
	ReprovisioningVerifyFirmwareVersions State = "Reprovisioning/VerifyFirmwareVersions"
	ReprovisioningRebootHost             State = "Reprovisioning/RebootHost"
)

// toDPUUpdate is the edge of the states in which a tenant may start an update.
var toDPUUpdate = Edge{ReprovisioningPoweringOnHost, "the tenant applies a pending DPU update"}

var dpuUpdateStates = updateStates{
	install:     ReprovisioningInstallDpuOs,
	poweringOff: ReprovisioningPoweringOffHost,
	powerDown:   ReprovisioningPowerDown,
	poweringOn:  ReprovisioningWaitingForDpus,
	verify:      ReprovisioningVerifyFirmwareVersions,
}

func dpuReprovisioningWorkflow() *workflow {
	return &workflow{
		name:               WorkflowDPUReprovisioning,
		holder:             HolderDPUReprovisioning,
		cause:              ReprovisioningFailed,
		availability:       Busy,
		exit:               (*turn).exitUpdate,
		isAboutToStartTask: (*Host).isAboutToFlash,
		entries: []entry{
			{Ready, ReprovisioningPoweringOnHost, "a DPU update is pending"},
			{AssignedReady, ReprovisioningPoweringOnHost, toDPUUpdate.Trigger},
			{Failed, ReprovisioningPoweringOnHost, "a DPU update is applied, or asked for again"},
		},
		states: []stateRow{
			{
				state:   ReprovisioningPoweringOnHost,
				summary: "The DPUs need their host's power before they can be updated.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToBoot),
				handler: updateStep((*turn).hostHasPower),
				edges: []Edge{
					{ReprovisioningInstallDpuOs, "the host and its DPUs are up"},
					{ReprovisioningPoweringOffHost, "they are up, and the image is written already"},
					toRelease, toFailed,
				},
			},
			{
				state:   ReprovisioningInstallDpuOs,
				summary: "The DPUs' BMCs are writing the new image.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToFlash),
				handler: updateStep((*turn).install),
				edges: append([]Edge{
					{ReprovisioningPoweringOffHost, "the image is written or scheduled"},
					{ReprovisioningVerifyFirmwareVersions, "the BMCs' own firmware is written"},
					toRebootAfterUpdate,
				}, endOfUpdate...),
			},
			{
				state:   ReprovisioningPoweringOffHost,
				summary: "The image is written, and the host is being switched off.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToSwitchOff),
				handler: updateStep((*turn).beginPowerDown),
				edges:   []Edge{{ReprovisioningPowerDown, "it is Off"}, toRelease, toFailed},
			},
			{
				state:   ReprovisioningPowerDown,
				summary: "The host is held Off so that the DPUs lose power.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToPowerDown),
				handler: updateStep((*turn).powerDown),
				edges:   []Edge{{ReprovisioningWaitingForDpus, "it has stayed Off for the whole wait"}, toRelease, toFailed},
			},
			{
				state:   ReprovisioningWaitingForDpus,
				summary: "The host is being switched on, and its DPUs are starting.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToBoot),
				handler: updateStep((*turn).beginVerify),
				edges:   []Edge{{ReprovisioningVerifyFirmwareVersions, "the DPUs are up"}, toRelease, toFailed},
			},
			{
				state:   ReprovisioningVerifyFirmwareVersions,
				summary: "Reeve is checking the versions that the DPUs run.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToBoot),
				handler: updateStep((*turn).verify),
				edges: append([]Edge{
					{ReprovisioningRebootHost, "the new versions run after a cold cycle"},
					{ReprovisioningPoweringOffHost, "the old versions still run, and a cold cycle is left"},
					{ReprovisioningInstallDpuOs, "an image whose answer was lost is sent again"},
					toRebootAfterUpdate,
				}, endOfUpdate...),
			},
			{
				state:   ReprovisioningRebootHost,
				summary: "The DPUs are up, and the host is restarted warm to find its network.",
				status:  StatusUpdating,
				boot:    bootDuringUpdate(),
				budget:  updateBudget(timeToBoot),
				handler: updateStep((*turn).confirmBoot),
				edges:   endOfUpdate,
			},
		},
	}
}

func (t *turn) beginDPUUpdate() decision {
	return goTo(ReprovisioningPoweringOnHost).within(t.env.StepTimeout).running(t.switchOnForUpdate())
}

func (t *turn) hostHasPower() decision {
	if t.FirmwareJob.Update.Staged {
		return t.beginColdCycle()
	}
	return goTo(ReprovisioningInstallDpuOs).within(t.env.StepTimeout)
}
