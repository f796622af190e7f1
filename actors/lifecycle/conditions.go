package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// ConditionCode is the stable name of something that is wrong with one of a host's BMCs.
type ConditionCode string

// The condition codes.
const (
	BMCUnreachable  ConditionCode = "bmc-unreachable"
	BMCCredentials  ConditionCode = "bmc-credentials"
	BMCRefused      ConditionCode = "bmc-refused"
	BMCTaskPending  ConditionCode = "bmc-task"
	BMCResetFailed  ConditionCode = "bmc-reset-failed"
	NoPowerControl  ConditionCode = "no-power-control"
	NoBootOverride  ConditionCode = "no-boot-override"
	NetworkBootLeft ConditionCode = "network-boot-left"
	OtherMACs       ConditionCode = "other-macs"
)

// Condition is one thing that is wrong with one of a host's BMCs now.
type Condition struct {
	Code ConditionCode
	// DPU is empty for the host's own BMC.
	DPU     string
	Since   time.Time
	Message string
	// Blocking keeps the host from being allocated.
	Blocking bool
}

var troubleCodes = map[driver.BMCErrorKind]ConditionCode{
	driver.Temporary: BMCUnreachable, driver.Credentials: BMCCredentials, driver.Refused: BMCRefused,
	driver.Unsupported: BMCRefused,
}

// Conditions lists what is wrong with the host's BMCs, each of which clears with its cause.
func (h *Host) Conditions() []Condition {
	var conditions []Condition
	add := func(applies bool, condition Condition) {
		if applies {
			// Records of the first release have no times of their own.
			condition.Since = cmp.Or(condition.Since, h.StateSince)
			conditions = append(conditions, condition)
		}
	}
	for target := range h.Spec.Targets() {
		trouble := h.bmcTroubleOf(target)
		if changed := h.changedDPU(target); changed != "" {
			trouble.Kind, trouble.Message = driver.Refused, changed
		}
		add(trouble.Kind != "", Condition{
			troubleCodes[trouble.Kind], h.Spec.DPUName(target), trouble.Since, trouble.Message, true,
		})
	}
	for _, task := range h.Tasks.List() {
		unexpected := h.workflowCause() == "" || task.Found && !h.State.updating()
		add(unexpected, Condition{BMCTaskPending, h.Spec.DPUName(task.Target), task.Since, h.describeTask(task), true})
	}
	reset := h.Trouble.Reset
	add(reset.Message != "", Condition{BMCResetFailed, reset.DPU, reset.Since, reset.Message, false})
	if h.hasLeftNetworkBoot() && h.BootDevice.Tries >= maxDiskTries && h.PendingWrite.ID == 0 {
		add(true, Condition{Code: NetworkBootLeft, Since: h.BootDevice.TriedAt,
			Message: "the BMC's boot override could not be pointed back at the disk, so the host boots through Reeve; " +
				"to try again, run: reeve host refresh " + h.Name})
	}

	system, since := h.Hardware.Of(spec.HostTarget), h.Trouble.LimitedSince
	add(system.Lacks(driver.CanSwitchPower), Condition{Code: NoPowerControl, Since: since, Blocking: true,
		Message: "the BMC offers no way to switch the host on and off, so Reeve can only watch it"})
	add(system.Lacks(driver.CanOverrideBoot), Condition{Code: NoBootOverride, Since: since,
		Message: "the BMC offers no boot override, so the host's own boot order must put the network first"})
	if h.showsOtherMACs() {
		add(true, Condition{Code: OtherMACs, Since: since,
			Message: fmt.Sprintf("the BMC reports none of the host's MACs (it has %s); check that this is the right BMC",
				system.MACs[0])})
	}
	return conditions
}

func (h *Host) showsOtherMACs() bool {
	shown := h.Hardware.Of(spec.HostTarget).MACs
	return len(shown) > 0 && !slices.ContainsFunc(h.Spec.MACs, func(mac spec.MAC) bool {
		return slices.Contains(shown, mac)
	})
}

// noteLimits keeps the time since which identification has found something amiss.
func (t *turn) noteLimits() {
	system := t.Hardware.Of(spec.HostTarget)
	limited := system.Lacks(driver.CanSwitchPower) || system.Lacks(driver.CanOverrideBoot) || t.showsOtherMACs()
	t.Trouble.LimitedSince = t.sinceWhile(limited, t.Trouble.LimitedSince)
}

// changedDPU words a DPU's new serial or certificate, which waits for an operator even while its BMC is away.
func (h *Host) changedDPU(target spec.Target) string {
	switch dpu := h.Hardware.Of(target); {
	case target == spec.HostTarget:
	case dpu.NewSerial != "":
		return fmt.Sprintf("%s reports serial %s in place of %s; if it was replaced, run: reeve host accept-hardware %s",
			h.Spec.TargetName(target), dpu.NewSerial, dpu.Serial, h.Name)
	case dpu.NewPin != "":
		return fmt.Sprintf("the BMC of %s presents a new certificate, %s; if that is expected, "+
			"run: reeve host accept-certificate %s",
			h.Spec.TargetName(target), dpu.NewPin, h.Name)
	}
	return ""
}

// bmcIsUnusable says that one of the host's BMCs cannot be used, so that an instance would fail on it.
func (h *Host) bmcIsUnusable() bool {
	for target := range h.Spec.Targets() {
		if h.bmcTroubleOf(target).Message != "" || h.changedDPU(target) != "" {
			return true
		}
	}
	return false
}
