package api

import (
	"cmp"
	"net/netip"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
)

func hostFields(in *wire.HostFields) spec.HostFields {
	fields := spec.HostFields{
		MACs:              spec.Optional[[]string]{Set: in.MACs != nil, Value: in.MACs},
		Labels:            maybeLabels(in.Labels),
		BMC:               endpointFields(in.BMC),
		BootAddresses:     spec.Optional[[]string]{Set: in.BootAddresses != nil, Value: in.BootAddresses},
		UnmanagedNetwork:  spec.Maybe(in.UnmanagedNetwork),
		Pool:              spec.Maybe(in.Pool),
		Maintenance:       spec.Maybe(in.Maintenance),
		MaintenanceReason: spec.Maybe(in.MaintenanceReason),
		DesiredPower:      maybe[spec.DesiredPower](in.DesiredPowerState),
	}
	if in.DPUs != nil {
		fields.DPUs = spec.Some(each(in.DPUs, func(dpu wire.DPUFields) spec.DPUFields {
			return spec.DPUFields{Name: dpu.Name, BMC: endpointFields(dpu.BMC)}
		}))
	}
	return fields
}

func endpointFields(in wire.BMCFields) spec.EndpointFields {
	return spec.EndpointFields{
		Address: spec.Maybe(in.Address), Username: spec.Maybe(in.Username), Password: maybe[spec.Secret](in.Password),
		SystemID: spec.Maybe(in.SystemID), TLS: maybe[spec.TLSMode](in.TLS), LegacyCiphers: spec.Maybe(in.LegacyCiphers),
		Console: spec.Maybe(in.Console), BootMode: maybe[spec.BootMode](in.BootMode),
	}
}

func maybeLabels(labels map[string]string) spec.Optional[spec.Labels] {
	return spec.Optional[spec.Labels]{Set: labels != nil, Value: labels}
}

func labelEdit(in wire.LabelEdit) spec.LabelEdit {
	return spec.LabelEdit{Set: in.SetLabels, Remove: in.RemoveLabels}
}

// showHost is for operators only.
func (s *service) showHost(h *lifecycle.Host) wire.Host {
	shown := wire.Host{
		Name: h.Name, MACs: showMACs(h), Labels: showLabels(h.Spec.Labels), DesiredPowerState: string(h.DesiredPower),
		BMC: showBMC(h, spec.HostTarget), DPUs: make([]wire.DPU, len(h.Spec.DPUs)), BootAddresses: showBootAddresses(h),
		Pool: h.Spec.PoolName(), Maintenance: h.Maintenance, MaintenanceReason: h.MaintenanceReason,
		UnmanagedNetwork: h.Spec.UnmanagedNetwork,

		State: string(h.State), Workflow: string(h.State.Workflow()), StateSince: h.StateSince,
		Overdue: s.overdue(h), Availability: string(h.Availability()),
		PowerState: string(h.Power), PowerToken: wire.PowerToken{Holder: string(h.Holder())},
		InstanceID: h.Instance.ID, Tenant: h.Instance.Tenant, DataOwner: h.DataOwner, Node: s.fleet.Owner(h.Name),
		System: showSystem(h, spec.HostTarget), Problem: h.Problem(),
		Failure:        showFailure(h.Failure, h.Failure.Full(), h.Failure.Console.Text),
		PendingUpdates: each(h.Queue.List(), showUpdate),
		BootProgress:   h.BootProgress.Name, Conditions: each(h.Conditions(), showCondition), Refreshing: h.Refreshing,
		RestartingBMC: h.BMCRestart.ByOperator, Lock: showLock(h.Lock), Progress: showProgress(h),
		Health: string(h.Health), LearnsMACs: h.LearnsMACs, ReadingHardware: s.readsHardware(h),
		RotatingPassword: h.PasswordChanges != nil, PasswordRotatedAt: showTime(h.PasswordRotatedAt),
	}
	for i, dpu := range h.Spec.DPUs {
		target := spec.Target(i + 1)
		shown.DPUs[i] = wire.DPU{Name: dpu.Name, BMC: showBMC(h, target), System: showSystem(h, target)}
	}
	if h.Override != nil {
		shown.BootOverride = &wire.BootOverride{IPXEScript: string(h.Override.Script), Once: h.Override.Once}
	}
	if h.FirmwareJob.Update != nil {
		shown.Update = new(showUpdate(h.FirmwareJob.Update))
	}
	return shown
}

// showHostAlone adds what only a GET of the one host has.
func (s *service) showHostAlone(c *call, h *lifecycle.Host) wire.Host {
	shown := s.showHost(h)
	shown.Tagged = c.tag(s.store.HostETag(h))
	if c.Authorize(auth.ChangeHosts) == nil {
		shown.BMC.PasswordDigest = s.store.PasswordDigest(h, spec.HostTarget)
		for i := range shown.DPUs {
			shown.DPUs[i].BMC.PasswordDigest = s.store.PasswordDigest(h, spec.Target(i+1))
		}
	}
	return shown
}

func (s *service) overdue(h *lifecycle.Host) bool {
	env := s.fleet.Env()
	at := h.OverdueAt(env.Settings)
	return !at.IsZero() && !env.Paused && env.Now.After(at)
}

func showMACs(h *lifecycle.Host) []string {
	return each(h.Spec.MACs, func(mac spec.MAC) string { return string(mac) })
}

func showBootAddresses(h *lifecycle.Host) []string {
	return each(h.Spec.BootAddresses, netip.Prefix.String)
}

func showLabels(labels spec.Labels) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}

func showBMC(h *lifecycle.Host, target spec.Target) wire.BMC {
	bmc := h.Spec.Endpoint(target)
	return wire.BMC{Address: bmc.Address, Username: bmc.Username, SystemID: bmc.SystemID, TLS: string(bmc.TLS),
		LegacyCiphers: bmc.LegacyCiphers, Certificate: h.Hardware.Of(target).Pin,
		Console: bmc.Console, BootMode: string(bmc.BootMode)}
}

func showSystem(h *lifecycle.Host, target spec.Target) wire.System {
	found := h.Hardware.Of(target)
	return wire.System{ID: found.ID, Vendor: found.Vendor, Model: found.Model, Serial: found.Serial}
}

func showCondition(c lifecycle.Condition) wire.Condition {
	return wire.Condition{
		Code: string(c.Code), Target: cmp.Or(c.DPU, "host"), Since: c.Since, Message: c.Message, Blocking: c.Blocking(),
	}
}

func showLock(lock *lifecycle.HostLock) *wire.Lock {
	if lock == nil {
		return nil
	}
	return &wire.Lock{Reason: lock.Reason, Off: lock.Off, Since: lock.Since}
}

func showFailure(failure lifecycle.Failure, message, console string) *wire.Failure {
	if failure.Cause == "" {
		return nil
	}
	return &wire.Failure{Cause: string(failure.Cause), Reason: string(failure.Reason), Message: message, Console: console}
}

// withoutConsole is for lists.
func withoutConsole(failure *wire.Failure) *wire.Failure {
	if failure != nil {
		failure.Console = ""
	}
	return failure
}

func updateOf(in wire.Reprovision) lifecycle.Update {
	return lifecycle.Update{
		Kind: lifecycle.UpdateKind(in.Kind), ImageURI: in.ImageURI, Versions: in.Versions, Destinations: in.Targets,
	}
}

func showUpdate(update *lifecycle.Update) wire.Update {
	image, _, _ := strings.Cut(update.ImageURI, "?")
	return wire.Update{Baseline: update.Rollout.Baseline,
		Reprovision: wire.Reprovision{
			Kind: string(update.Kind), ImageURI: image, Versions: update.Versions, Targets: update.Destinations,
		}}
}
