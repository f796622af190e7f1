package audit

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// HostSettings are what a host's ETag covers: all that a registration can say.
func HostSettings(h *lifecycle.Host) Fields {
	fields := Fields{
		"macs":              list(h.Spec.MACs),
		"bootAddresses":     list(h.Spec.BootAddresses),
		"pool":              Plain(h.Spec.PoolName()),
		"unmanagedNetwork":  Plain(h.Spec.UnmanagedNetwork),
		"maintenance":       Plain(h.Maintenance),
		"maintenanceReason": Plain(h.MaintenanceReason),
		"desiredPowerState": Plain(h.DesiredPower),
	}
	fields.SetEach("labels", h.Spec.Labels)
	for target := range h.Spec.Targets() {
		bmc, prefix := h.Spec.Endpoint(target), bmcPrefix(h, target)
		fields[prefix+"address"] = Plain(bmc.Address)
		fields[prefix+"username"] = Plain(bmc.Username)
		fields[prefix+"password"] = Secret(bmc.Password)
		fields[prefix+"systemId"] = Plain(bmc.SystemID)
		fields[prefix+"tls"] = Plain(bmc.TLS)
		fields[prefix+"legacyCiphers"] = Plain(bmc.LegacyCiphers)
		fields[prefix+"console"] = Plain(bmc.Console)
		fields[prefix+"bootMode"] = Plain(bmc.BootMode)
	}
	return fields
}

func bmcPrefix(h *lifecycle.Host, target spec.Target) string {
	if target == spec.HostTarget {
		return "bmc."
	}
	return "dpus." + h.Spec.DPUName(target) + ".bmc."
}

// HostFields adds to the settings what an action can change. The host may be nil.
func HostFields(h *lifecycle.Host) Fields {
	if h == nil {
		return nil
	}
	fields := HostSettings(h)
	fields["state"] = Plain(h.State)
	fields["instanceId"] = Plain(h.Instance.ID)
	fields["instanceName"] = Plain(h.Instance.Name)
	fields["tenant"] = Plain(h.Instance.Tenant)
	fields["dataOwner"] = Plain(h.DataOwner)
	fields["rotatingPassword"] = Plain(h.PasswordChanges != nil)
	fields["restartingBmc"] = Plain(h.BMCRestart.ByOperator)
	fields["refreshing"] = Plain(h.Refreshing)
	fields["eraseMethod"] = Plain(h.EraseAsked)
	fields["conditions"] = list(conditionCodes(h))
	fields["pendingUpdates"] = updates(h.Queue.List()...)
	if update := h.FirmwareJob.Update; update != nil {
		fields["update"] = updates(update)
	}
	for target := range h.Spec.Targets() {
		fields[bmcPrefix(h, target)+"certificate"] = Plain(h.Hardware.Of(target).Pin)
	}
	if lock := h.Lock; lock != nil {
		fields["lock.reason"] = Plain(lock.Reason)
		fields["lock.off"] = Plain(lock.Off)
		fields["lock.graceful"] = Plain(lock.Graceful)
	}
	if override := h.Override; override != nil {
		fields["bootOverride.ipxeScript"] = Secret(override.Script)
		fields["bootOverride.once"] = Plain(override.Once)
	}
	return fields
}

func conditionCodes(h *lifecycle.Host) (codes []lifecycle.ConditionCode) {
	for _, condition := range h.Conditions() {
		codes = append(codes, condition.Code)
	}
	return codes
}
