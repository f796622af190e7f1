package lifecycle

import (
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// hardwareConditions is what identification has found amiss with the host's own system.
func (h *Host) hardwareConditions() []Condition {
	var conditions []Condition
	add := func(code ConditionCode, message string) {
		conditions = append(conditions, Condition{Code: code, Since: h.HardwareConditionsSince, Message: message})
	}
	system := h.Hardware.Of(spec.HostTarget)
	if system.Lacks(driver.CanSwitchPower) {
		add(NoPowerControl, "the BMC offers no way to switch the host on and off, so Reeve can only watch it")
	}
	if system.Lacks(driver.CanOverrideBoot) {
		add(NoBootOverride, "the BMC offers no boot override, so the host's own boot order must put the network first")
	}
	if h.missingDrives() != "" {
		add(DriveMissing, h.missingDrivesMessage())
	}
	if h.lacksMACs() {
		add(NoMACs, h.noMACsMessage())
	}
	return append(conditions, h.doubtConditions()...)
}

// noteHardwareConditions keeps the time since which the host has had any.
func (t *turn) noteHardwareConditions() {
	t.HardwareConditionsSince = t.sinceWhile(len(t.hardwareConditions()) > 0, t.HardwareConditionsSince)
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
