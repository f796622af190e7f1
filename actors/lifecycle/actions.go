package lifecycle

import (
	"slices"

	"example.com/reeve/actors/spec"
)

// Action is something that a caller can ask of a host or an instance. The routes, the commands, the messages between
// nodes and the ways out that explain offers all come from [Actions].
type Action struct {
	// ID is also the last part of a simple action's path, and the name of its command.
	ID         ActionID
	Permission Permission
	// Message is what the host's actor gets. A route that takes input fills it in.
	Message Message
	Summary string
	// Simple is set where a host's name is all the input. Such an action gets its route and its command by itself.
	Simple bool
	// StartsWork is set where the reply comes before the work is done.
	StartsWork bool

	// effect makes the action a way out, which explain offers whenever the rules would carry it out.
	effect string
	// offeredIf, if set, also asks that the host has the problem that the action mends.
	offeredIf func(*Host) bool
	// trial, if set, is what explain tries in place of Message.
	trial func(*Host) Message
}

// ActionID is the stable name of an action.
type ActionID string

// Permission is the right that a caller needs for an action.
type Permission string

// The permissions of actions. A tenant has only the second, for its own instances.
const (
	ChangeHosts     Permission = "hosts:change"
	ChangeInstances Permission = "instances:change"
)

// The actions that other code names.
const (
	ActionAbort             ActionID = "abort"
	ActionAcceptCertificate ActionID = "accept-certificate"
	ActionAcceptHardware    ActionID = "accept-hardware"
	ActionCancelRelease     ActionID = "cancel-release"
	ActionErase             ActionID = "erase"
	ActionClearBootOverride ActionID = "clear-boot-override"
	ActionCorrectBMC        ActionID = "correct-bmc"
	ActionEndMaintenance    ActionID = "end-maintenance"
	ActionForgetTasks       ActionID = "forget-tasks"
	ActionInspect           ActionID = "inspect"
	ActionLock              ActionID = "lock"
	ActionUnlock            ActionID = "unlock"
	ActionMarkClean         ActionID = "mark-clean"
	ActionPowerCycle        ActionID = "power-cycle"
	ActionRecover           ActionID = "recover"
	ActionRefresh           ActionID = "refresh"
	ActionRemove            ActionID = "remove"
	ActionReprovision       ActionID = "reprovision"
	ActionResetBMC          ActionID = "reset-bmc"
	ActionRotatePassword    ActionID = "rotate-password"
	ActionSetBootOverride   ActionID = "boot-override"
	ActionUpdateHost        ActionID = "update-host"
	ActionWithdrawUpdates   ActionID = "withdraw-updates"

	ActionAccept         ActionID = "accept"
	ActionApplyUpdates   ActionID = "apply-updates"
	ActionCorrectInstall ActionID = "correct-install"
	ActionDelete         ActionID = "delete"
	ActionReinstall      ActionID = "reinstall"
	ActionRescue         ActionID = "rescue"
	ActionUnrescue       ActionID = "unrescue"
	ActionUpdateInstance ActionID = "update-instance"

	// ActionResumeSite is a way out for any host, and has no row, because it is no message to one.
	ActionResumeSite ActionID = "resume-site"
)

// Actions gives every action, in the order in which explain usually offers them.
func Actions() []Action { return slices.Concat(hostActions(), instanceActions()) }

// Action gives the row of an action, and panics if there is none.
func (id ActionID) Action() Action {
	for _, action := range Actions() {
		if action.ID == id {
			return action
		}
	}
	panic("lifecycle: there is no action " + id)
}

func hostActions() []Action {
	return []Action{
		{
			ID: ActionLock, Permission: ChangeHosts, Message: Lock{},
			Summary: "Take a host's power token, and hold the host off if asked",
		},
		{
			ID: ActionUnlock, Permission: ChangeHosts, Message: Unlock{},
			Summary: "Give a locked host's power token back",
			effect:  "gives the power token back",
		},
		{
			ID: ActionAcceptHardware, Permission: ChangeHosts, Message: AcceptHardware{}, Simple: true,
			Summary: "Take the machine that is behind a host's BMC, as it is now, as that host",
			effect:  "takes the new hardware as this host's",
		},
		{
			ID: ActionAcceptCertificate, Permission: ChangeHosts, Message: AcceptCertificate{}, Simple: true,
			Summary: "Pin the new certificate of a host's BMC",
			effect:  "pins the BMC's new certificate",
		},
		{
			ID: ActionRecover, Permission: ChangeHosts, Message: Recover{}, Simple: true, StartsWork: true,
			Summary: "Lead a host out of Failed; this never installs",
			effect:  "leaves the failure behind and carries on",
		},
		{
			ID: ActionForgetTasks, Permission: ChangeHosts, Message: ForgetTasks{}, Simple: true,
			Summary: "Stop waiting for BMC tasks that block a resting or failed host's power",
			effect:  "allows power commands again, on your word that the BMC has stopped writing",
		},
		{
			ID: ActionAbort, Permission: ChangeHosts, Message: Abort{}, Simple: true, StartsWork: true,
			Summary: "Stop a host's workflow, and leave it Failed",
			effect:  "stops the workflow, and leaves the host Failed",
		},
		{
			ID: ActionSetBootOverride, Permission: ChangeHosts, Message: SetOverride{},
			Summary: "Give a host a script that wins in every state",
		},
		{
			ID: ActionClearBootOverride, Permission: ChangeHosts, Message: ClearOverride{},
			Summary: "Remove a host's boot override",
			effect:  "removes the boot override",
		},
		{
			ID: ActionMarkClean, Permission: ChangeHosts, Message: MarkClean{}, Simple: true,
			Summary: "Say that a host's disks hold no tenant's data",
			effect:  "lets any tenant have the host, on your word that its disks are clean",
		},
		{
			ID: ActionErase, Permission: ChangeHosts, Message: Erase{}, StartsWork: true,
			Summary: "Erase the disks of a host that has no instance",
		},
		{
			ID: ActionInspect, Permission: ChangeHosts, Message: Inspect{}, StartsWork: true,
			Summary:   "Boot the agent on a host that has no instance, to learn its hardware and switch ports",
			effect:    "boots the agent to look at the hardware again, and touches no disk",
			offeredIf: func(h *Host) bool { return h.Failure.Cause == InspectionFailed || h.HasRaised(HardwareLost) },
		},
		{
			ID: ActionCancelRelease, Permission: ChangeHosts, Message: CancelRelease{}, Simple: true,
			Summary: "Drop the rest of a host's release, and leave it in maintenance with its data",
			effect:  "drops the rest of the release, and leaves the host in maintenance with its data",
		},
		{
			ID: ActionEndMaintenance, Permission: ChangeHosts,
			Message:   Configure{spec.HostFields{Maintenance: spec.Some(false)}},
			Summary:   "End a host's maintenance",
			effect:    "ends maintenance",
			offeredIf: func(h *Host) bool { return h.Maintenance },
		},
		{
			ID: ActionRefresh, Permission: ChangeHosts, Message: Refresh{}, Simple: true, StartsWork: true,
			Summary:   "Read a host's BMCs again: what they are, what they can do, and what the host holds",
			effect:    "reads the BMCs again, and what they can do",
			offeredIf: func(h *Host) bool { return slices.ContainsFunc(h.Conditions(), Condition.refreshable) },
		},
		{
			ID: ActionResetBMC, Permission: ChangeHosts, Message: ResetBMC{}, StartsWork: true,
			Summary:   "Restart a host's BMC, or a DPU's; this changes no power",
			effect:    "restarts the BMC, and changes no power",
			offeredIf: (*Host).bmcSeemsStuck,
		},
		{
			ID: ActionRotatePassword, Permission: ChangeHosts, Message: RotatePassword{}, StartsWork: true,
			Summary: "Change the password on the BMCs of a host and its DPUs",
		},
		{
			ID: ActionCorrectBMC, Permission: ChangeHosts, Message: Configure{},
			Summary:   "Correct how a host's BMC is reached",
			effect:    "shows how to correct the BMC's address, credentials or TLS mode",
			offeredIf: func(h *Host) bool { return h.bmcIsUnusable() || h.HasRaised(PasswordInDoubt) },
			trial:     anotherPassword,
		},
		{
			ID: ActionPowerCycle, Permission: ChangeHosts, Message: PowerCycle{}, Simple: true, StartsWork: true,
			Summary:   "Force a resting or failed host off, and on again",
			effect:    "forces the host off and on again",
			offeredIf: (*Host).powerCycleMayHelp,
		},
		{
			ID: ActionReprovision, Permission: ChangeHosts, Message: Reprovision{}, StartsWork: true,
			Summary: "Update the firmware of a host or of its DPUs",
		},
		{
			ID: ActionWithdrawUpdates, Permission: ChangeHosts, Message: WithdrawUpdates{},
			Summary: "Take back the firmware updates that have not begun",
		},
		{
			ID: ActionUpdateHost, Permission: ChangeHosts, Message: Configure{},
			Summary: "Change a host's registration",
		},
		{
			ID: ActionRemove, Permission: ChangeHosts, Message: Remove{},
			Summary: "Forget a host",
		},
	}
}

func instanceActions() []Action {
	unproven := func(h *Host) bool { return h.State == Failed || h.State.provisioning() || h.installIsInDoubt() }
	reinstall := func(h *Host) Message { return ChangeInstance{InstanceID: h.Instance.ID, Reinstall: true} }
	return []Action{
		{
			ID: ActionUpdateInstance, Permission: ChangeInstances, Message: ChangeInstance{},
			Summary: "Edit, reboot or reinstall an instance",
		},
		{
			ID: ActionApplyUpdates, Permission: ChangeInstances, Message: ChangeInstance{},
			Summary:   "Reboot an instance into its host's pending firmware updates",
			effect:    "updates the firmware, and keeps the disks",
			offeredIf: func(h *Host) bool { return h.Queue != nil || h.Failure.Cause == ReprovisioningFailed },
			trial:     func(h *Host) Message { return ChangeInstance{InstanceID: h.Instance.ID, ApplyUpdates: true} },
		},
		{
			ID: ActionCorrectInstall, Permission: ChangeInstances, Message: ChangeInstance{},
			Summary:   "Install an instance again, by another script or image, or on another disk",
			effect:    "installs again with a correction, which you write in place of the word in capitals",
			offeredIf: func(h *Host) bool { return h.PartToCorrect() != "" },
			trial:     reinstall,
		},
		{
			ID: ActionReinstall, Permission: ChangeInstances, Message: ChangeInstance{},
			Summary:   "Install an instance again, by its script or its image",
			effect:    "installs again with nothing changed, and a fresh budget",
			offeredIf: unproven,
			trial:     reinstall,
		},
		{
			ID: ActionAccept, Permission: ChangeInstances, Message: Accept{},
			Summary:   "Call an instance Ready on your own word",
			effect:    "calls the instance Ready, if you can see that its OS is fine",
			offeredIf: unproven,
			trial:     func(h *Host) Message { return Accept{h.Instance.ID} },
		},
		{
			ID: ActionRescue, Permission: ChangeInstances, Message: Rescue{}, StartsWork: true,
			Summary:   "Boot another script on an instance, and leave its disks alone",
			effect:    "boots the site's rescue system, and leaves the disks alone",
			offeredIf: unproven,
			trial:     func(h *Host) Message { return Rescue{InstanceID: h.Instance.ID} },
		},
		{
			ID: ActionUnrescue, Permission: ChangeInstances, Message: Unrescue{}, StartsWork: true,
			Summary: "End a rescue, and restart the instance as what it was",
			effect:  "ends the rescue, and restarts the instance as what it was",
			trial:   func(h *Host) Message { return Unrescue{h.Instance.ID} },
		},
		{
			ID: ActionDelete, Permission: ChangeInstances, Message: Delete{}, StartsWork: true,
			Summary:   "End an instance, and release its host",
			effect:    "ends the instance and releases the host",
			offeredIf: unproven,
			trial:     func(h *Host) Message { return Delete{h.Instance.ID} },
		},
	}
}
