package lifecycle

import (
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// hardwareConditions is what identification has found amiss with the host's own system.
func (h *Host) hardwareConditions() []Condition {
	var conditions []Condition
	add := func(code ConditionCode, message string) {
		conditions = append(conditions, Condition{Code: code, Since: h.LimitedSince, Message: message})
	}
	system := h.Hardware.Of(spec.HostTarget)
	if system.Lacks(driver.CanSwitchPower) {
		add(NoPowerControl, "the BMC offers no way to switch the host on and off, so Reeve can only watch it")
	}
	if system.Lacks(driver.CanOverrideBoot) {
		add(NoBootOverride, "the BMC offers no boot override, so the host's own boot order must put the network first")
	}
	if h.showsOtherMACs() {
		add(OtherMACs, fmt.Sprintf("the BMC reports none of the host's MACs (it has %s); check that this is the right BMC",
			system.MACs[0]))
	}
	return conditions
}

func (h *Host) showsOtherMACs() bool {
	shown := h.Hardware.Of(spec.HostTarget).MACs
	return len(shown) > 0 && !slices.ContainsFunc(h.Spec.MACs, func(mac spec.MAC) bool {
		return slices.Contains(shown, mac)
	})
}

// noteLimits keeps the time since which the host has had any of its hardware conditions.
func (t *turn) noteLimits() {
	system := t.Hardware.Of(spec.HostTarget)
	limited := system.Lacks(driver.CanSwitchPower) || system.Lacks(driver.CanOverrideBoot) || t.showsOtherMACs()
	t.LimitedSince = t.sinceWhile(limited, t.LimitedSince)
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
