package lifecycle

import (
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// WayOut is a command that moves a host on.
type WayOut struct{ Command, Effect string }

// findWaysOut lists what an operator can do for the host, and the part of it that the instance's tenant can do.
func findWaysOut(host Host, env Env) (forOperator, forTenant []WayOut) {
	if host.HasInstance() {
		forTenant = waysOut(host, env, tenantCommands(&host))
	}
	if env.Paused {
		forOperator = append(forOperator, WayOut{"reeve site resume", "releases the brake on the whole site"})
	}
	forOperator = append(forOperator, waysOut(host, env, operatorCommands(&host))...)
	return append(forOperator, forTenant...), forTenant
}

type candidateWayOut struct {
	message Message
	WayOut
}

// waysOut keeps the commands that the rules would carry out right now.
func waysOut(host Host, env Env, commands []candidateWayOut) []WayOut {
	var ways []WayOut
	for _, command := range commands {
		trial := turn{Host: host, env: env, now: env.Now}
		if command.message.apply(&trial) == nil && !trial.SameRecord(&host) {
			ways = append(ways, command.WayOut)
		}
	}
	return ways
}

func operatorCommands(h *Host) []candidateWayOut {
	run := func(verb string) string { return "reeve host " + verb + " " + h.Name }
	commands := []candidateWayOut{
		{AcceptHardware{}, WayOut{run("accept-hardware"), "takes the new hardware as this host's"}},
		{AcceptCertificate{}, WayOut{run("accept-certificate"), "pins the BMC's new certificate"}},
		{Recover{}, WayOut{run("recover"), "leaves the failure behind and carries on"}},
		{ForgetTasks{}, WayOut{
			run("forget-tasks"), "allows power commands again, on your word that the BMC has stopped writing",
		}},
		{Abort{}, WayOut{run("abort"), "stops the workflow, and leaves the host Failed"}},
		{ClearOverride{}, WayOut{run("boot-override") + " --clear", "removes the boot override"}},
		{MarkClean{}, WayOut{run("mark-clean"), "lets any tenant have the host, on your word that its disks are clean"}},
	}
	if h.Maintenance {
		commands = append(commands, candidateWayOut{
			Configure{spec.HostFields{Maintenance: spec.Some(false)}}, WayOut{run("maintenance") + " off", "ends maintenance"},
		})
	}
	if slices.ContainsFunc(h.Conditions(), Condition.refreshable) {
		commands = append(commands, candidateWayOut{
			Refresh{}, WayOut{run("refresh"), "reads the BMCs again, and what they can do"},
		})
	}
	if h.bmcCondition(spec.HostTarget).BMCError == driver.Temporary || h.HasRaised(PowerNotKept) || h.Failure.Reason == ReasonBMC {
		commands = append(commands, candidateWayOut{
			ResetBMC{}, WayOut{run("reset-bmc"), "restarts the BMC, and changes no power"},
		})
	}
	if h.bmcIsUnusable() {
		fix := Configure{spec.HostFields{BMC: spec.EndpointFields{Password: spec.Some(h.Spec.BMC.Password + "?")}}}
		commands = append(commands, candidateWayOut{
			fix, WayOut{run("update") + " --help", "shows how to correct the BMC's address, credentials or TLS mode"},
		})
	}
	if h.State == Failed || h.HasRaised(PowerNotKept) {
		commands = append(commands, candidateWayOut{
			PowerCycle{}, WayOut{run("power-cycle"), "forces the host off and on again"},
		})
	}
	return commands
}

func tenantCommands(h *Host) []candidateWayOut {
	id := h.Instance.ID
	run := func(verb string) string { return "reeve instance " + verb + " " + id }
	var commands []candidateWayOut
	if h.Queue != nil || h.Failure.Cause == ReprovisioningFailed {
		commands = append(commands, candidateWayOut{
			ChangeInstance{InstanceID: id, ApplyUpdates: true}, WayOut{
				run("reboot") + " --apply-updates", "updates the firmware, and keeps the disks",
			},
		})
	}
	if h.State == Failed || h.State.provisioning() {
		commands = append(commands,
			candidateWayOut{
				ChangeInstance{InstanceID: id, Reinstall: true}, WayOut{
					run("reboot") + " --custom-ipxe", "installs again, with a fresh budget",
				},
			},
			candidateWayOut{Accept{id}, WayOut{run("accept"), "calls the instance Ready, if you can see that its OS is fine"}},
			candidateWayOut{Delete{id}, WayOut{run("delete"), "ends the instance and releases the host"}})
	}
	return commands
}
