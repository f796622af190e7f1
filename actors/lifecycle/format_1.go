package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
)

// format1Trouble is how [FormatFirstRelease] stores a host's conditions. 0.1.0 reads the fields that are
// plain text, and the kind; it ignores the others, which each come back with the next readings.
type format1Trouble struct {
	BMC          string              `json:"bmc,omitzero"`
	BMCKind      driver.BMCErrorKind `json:"bmcKind,omitzero"`
	BMCSince     time.Time           `json:"bmcSince,omitzero"`
	DPUs         []format1BMC        `json:"dpus,omitzero"`
	Reset        format1BMC          `json:"reset,omitzero"`
	LimitedSince time.Time           `json:"limitedSince,omitzero"`

	Power  string `json:"power,omitzero"`
	Reboot string `json:"reboot,omitzero"`
	Source string `json:"source,omitzero"`

	// Others is the conditions that 0.1.0 has no place for.
	Others []Condition `json:"others,omitzero"`
}

type format1BMC struct {
	DPU     string              `json:"dpu,omitzero"`
	Kind    driver.BMCErrorKind `json:"kind,omitzero"`
	Message string              `json:"message"`
	Since   time.Time           `json:"since"`
	Lasting bool                `json:"lasting,omitzero"`
}

// toFormat1 moves the conditions out of a copy of the status.
func toFormat1(status Status) storedStatus {
	trouble := format1Trouble{
		LimitedSince: status.HardwareConditionsSince,
		Power:        status.raised(PowerNotKept).Message,
		Reboot:       status.raised(RebootNotDone).Message,
		Source:       status.raised(ForeignBootSource).Message,
	}
	for _, c := range itemsOf(status.Raised) {
		switch bmc := (format1BMC{c.DPU, c.BMCError, c.Message, c.Since, c.Lasting}); {
		case c.Code == BMCResetFailed:
			trouble.Reset = bmc
		case c.BMCError != "" && c.DPU == "":
			trouble.BMC, trouble.BMCKind, trouble.BMCSince = c.Message, c.BMCError, c.Since
		case c.BMCError != "":
			trouble.DPUs = append(trouble.DPUs, bmc)
		case c.Code != PowerNotKept && c.Code != RebootNotDone && c.Code != ForeignBootSource:
			trouble.Others = append(trouble.Others, c)
		}
	}
	status.Raised, status.HardwareConditionsSince = nil, time.Time{}
	return storedStatus{Status: &status, Trouble: trouble}
}

// addTo gives a status that was read from format 1 its conditions.
func (f *format1Trouble) addTo(status *Status) {
	conditions := ConditionList{unreadableBMC("", f.BMCKind, f.BMC, f.BMCSince)}
	for _, dpu := range f.DPUs {
		condition := unreadableBMC(dpu.DPU, dpu.Kind, dpu.Message, dpu.Since)
		condition.Lasting = dpu.Lasting
		conditions = append(conditions, condition)
	}
	conditions = append(conditions,
		Condition{Code: BMCResetFailed, DPU: f.Reset.DPU, Since: f.Reset.Since, Message: f.Reset.Message},
		Condition{Code: PowerNotKept, Message: f.Power},
		Condition{Code: RebootNotDone, Message: f.Reboot},
		Condition{Code: ForeignBootSource, Message: f.Source},
	)
	conditions = append(conditions, f.Others...)
	status.Raised = replaced(nil, slices.DeleteFunc(conditions, func(c Condition) bool { return c.Message == "" }))
	status.HardwareConditionsSince = f.LimitedSince
}

// format1States is all the states that 0.1.0 knows. It would read any other as Ready.
var format1States = []State{
	Registering, Ready, PowerCycling, Failed,
	AssignedWaitingForRebootToReady, AssignedWaitingForProvisioningComplete, AssignedReady, AssignedRebooting,
	ReprovisioningPoweringOnHost, ReprovisioningInstallDpuOs, ReprovisioningPoweringOffHost, ReprovisioningPowerDown,
	ReprovisioningWaitingForDpus, ReprovisioningVerifyFirmwareVersions, ReprovisioningRebootHost,
	HostReprovisioningInstallFirmware, HostReprovisioningPoweringOffHost, HostReprovisioningPowerDown,
	HostReprovisioningVerifyFirmwareVersions,
	ReleasingPoweringOff, ReleasingErasingDrives, ReleasingRebootingToErase, ReleasingErasing,
	ReleasingPoweringOffAfterErase,
}
