package api

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
)

// showInstance gives the tenant's part of a host, which has nothing of its BMC.
func (s *service) showInstance(h *lifecycle.Host) wire.Instance {
	instance, asked := &h.Instance, h.Instance.Spec
	shown := wire.Instance{
		ID: instance.ID, Name: instance.Name, Tenant: instance.Tenant, Host: h.Name, CreatedAt: instance.CreatedAt,
		Labels: showLabels(asked.Labels),
		Pool:   h.Spec.PoolName(), Requires: asked.Requires, Maintenance: h.Maintenance,

		IPXEScript: string(asked.Script), HasUserData: asked.UserData != "", HasNetworkConfig: asked.NetworkConfig != "",
		SSHKeys:    each(asked.SSHKeys, func(key lifecycle.SSHKey) string { return string(key) }),
		RootDisk:   showRootDisk(asked.RootDisk),
		Completion: string(asked.Completion), AlwaysBootWithCustomIPXE: asked.AlwaysPXE,

		Status: wire.Status(h.InstanceStatus()), Evidence: string(instance.Evidence), Attempt: instance.Attempt.Number,
		UseCustomPXEOnBoot: instance.Attempt.Armed, CustomPXEServeCount: instance.Attempt.Serves,
		CustomPXEServeLimit: s.fleet.Env().MaxServes, CustomPXELastServedAt: showTime(instance.Attempt.LastServedAt),

		MACs: showMACs(h), PowerState: string(h.Power), DesiredPowerState: string(h.DesiredPower),
		UpdatePending: h.Queue != nil, Progress: showProgress(h), SSHHostKeys: orEmpty(instance.HostKeys.List()),
		Problem: h.InstanceProblem(), Failure: showFailure(h.Failure, h.Failure.Message, h.Failure.Console.Of(instance.ID)),
		Lock: showLock(h.Lock),
		Conditions: each(h.TenantConditions(), func(c lifecycle.Condition) wire.InstanceCondition {
			return wire.InstanceCondition{Code: string(c.Code), Since: c.Since, Message: c.Message}
		}),
	}
	if asked.Image != nil {
		shown.Image, shown.ImageChecksum = asked.Image.Name, asked.Image.Checksum
	}
	if asked.Deadline != 0 {
		shown.ProvisioningDeadline = asked.Deadline.String()
	}
	if h.Holder() == lifecycle.HolderProvisioning {
		shown.Deadline = showTime(h.StateProgress.Deadline)
	}
	if instance.LastSeenAddress.IsValid() {
		shown.LastSeenAddress = instance.LastSeenAddress.String()
	}
	return shown
}

// showInstanceAlone adds what only a GET of the one instance has.
func (s *service) showInstanceAlone(c *call, h *lifecycle.Host) wire.Instance {
	shown := s.showInstance(h)
	shown.Tagged = c.tag(s.store.InstanceETag(h))
	shown.UserDataDigest = c.digest(auth.ChangeInstances, string(h.Instance.Spec.UserData))
	shown.NetworkConfigDigest = c.digest(auth.ChangeInstances, string(h.Instance.Spec.NetworkConfig))
	return shown
}

// showInstanceInList leaves out the script, keys, requirements and console, which would make a page of any size.
func (s *service) showInstanceInList(h *lifecycle.Host) wire.Instance {
	shown := s.showInstance(h)
	shown.IPXEScript, shown.SSHKeys, shown.Requires = "", nil, nil
	shown.Failure = withoutConsole(shown.Failure)
	return shown
}
