package lifecycle_test

import (
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// powerAccount is what is known of the host's power, and who may change it.
type powerAccount struct {
	// heldOffAt is when the host entered PowerDown, and shutdownAt when its OS was last asked to stop.
	heldOffAt, shutdownAt time.Duration
	// lastShown is the power in the last reading that Reeve has taken, and shownOffAt the last that was Off.
	lastShown  driver.PowerState
	shownOffAt time.Duration
	// adopted says that the host was adopted running, and that nobody has asked for it to be off since.
	adopted bool
	// desiredOn is the wish as this turn leaves it.
	desiredOn bool
}

func (r *referee) hearOfPower(w *world, message Message, outcome *Outcome) {
	r.desiredOn = outcome.Host.DesiredPower == spec.DesiredOn
	// Reeve cannot tell later whether a command that it has stored ever left.
	if outcome.Write != nil && outcome.Write.Command == driver.GracefulOff {
		r.shutdownAt = w.clock
	}
	switch m := message.(type) {
	case Observed:
		if own := m.BMCs[spec.HostTarget]; m.ID == w.host.Live.Reading && own.Err == nil && outcome.Host.Power == own.Power {
			if r.lastShown = own.Power; own.Power == driver.Off {
				r.shownOffAt = w.clock
			}
		}
	case Adopt:
		promise(1, r.lastShown == driver.On, "a host that was not seen running was adopted")
		r.adopted = true
	case Configure:
		r.adopted = r.adopted && m.DesiredPower.Value != spec.DesiredOff
	case ChangeInstance:
		r.adopted = r.adopted && m.DesiredPower.Value != spec.DesiredOff
	case Delete:
		r.adopted = false
	}
}

func (r *referee) checkPowerDown(w *world, event *Event) {
	if event.Kind != EventStateChanged {
		return
	}
	if inPowerDown(event.State) {
		r.heldOffAt = w.clock
	}
	if inPowerDown(event.From) && event.State != Failed && event.State != ReleasingPoweringOff {
		promise(2, w.clock-r.heldOffAt >= w.PowerDownWait, "PowerDown ended before its wait")
		for _, command := range w.log {
			promise(2, command.at < r.heldOffAt || command.action != driver.PowerOn,
				"the BMC's log shows a power-on during PowerDown")
		}
	}
}

func inPowerDown(state State) bool {
	return state == ReprovisioningPowerDown || state == HostReprovisioningPowerDown
}

// rightfulHolder is the table of the manual, written out apart from the rules.
func (r *referee) rightfulHolder(host *Host) Holder {
	group, _, _ := strings.Cut(string(host.State), "/")
	switch {
	case r.locked, host.BMCRestart.ByOperator:
		return HolderOperator
	case host.State == Ready, host.State == AssignedReady,
		host.State == Failed && host.Failure.Cause == ProvisioningFailed:
		return HolderPowerManager
	case host.State == AssignedRebooting, host.State == PowerCycling, host.State == AssignedLeavingRescue:
		return HolderReboot
	case strings.HasSuffix(string(host.State), "Rescue"):
		return HolderRescue
	case group == "Assigned":
		return HolderProvisioning
	case group == "Reprovisioning":
		return HolderDPUReprovisioning
	case group == "HostReprovisioning":
		return HolderHostReprovisioning
	case group == "Inspecting":
		return HolderInspection
	case group == "Releasing":
		return HolderRelease
	}
	return HolderNone
}

func (r *referee) checkToken(w *world, write *Write, readings []BMCReading) {
	host := &w.stored
	holder := r.rightfulHolder(host)
	promise(2, holder != HolderNone && write.Holder() == holder && host.Permits(write),
		"a write does not come from the token's holder")
	promise(4, host.PendingWrite.ID == write.ID, "a write left before its intent was stored")
	promise(2, w.travelling == 0 && !w.uploading && w.switching == "",
		"a write left while an earlier one could still land")
	if holder == HolderPowerManager {
		managed := host.DesiredPower == spec.DesiredOn || host.DesiredPower == spec.DesiredOff ||
			write.Command == driver.BootDisk
		promise(2, managed && !host.Maintenance, "the power manager wrote to a host that it only watches")
		// A shutdown that hangs has to be ended before the host can be kept on.
		promise(2, !r.adopted || write.Command.Goal() != driver.Off || readings[spec.HostTarget].Power != driver.On ||
			host.StateProgress.Sequence.ThenOn, "an adopted host was switched off unasked")
	}
	// A BMC that cannot be read can still be restarted.
	bmc := readings[spec.HostTarget]
	unread := write.Command == driver.RestartBMC && (bmc.Err != nil || write.Target != spec.HostTarget)
	// IPMI shows the serial only when it is asked, which it must be before the power is cut.
	if w.ipmi && bmc.System != nil {
		bmc.Serial = bmc.System.Serial
	} else if w.ipmi && !write.Command.InterruptsFlash() {
		bmc.Serial = host.Hardware.Of(spec.HostTarget).Serial
	}
	promise(2, unread || bmc.Err == nil && bmc.Serial == host.Hardware.Of(spec.HostTarget).Serial,
		"a write left for another machine")
}

// checkFlash holds a write to what the BMCs are really doing. Reeve cannot know of work that began
// after its last look, nor of somebody else's on a BMC that it cannot read.
func (r *referee) checkFlash(w *world, write *Write, readings []BMCReading) {
	for slot, task := range w.tasks {
		if task.state != driver.TaskRunning || task.forgotten || slot == foreignSlot && r.tasksForgotten {
			continue
		}
		switch {
		case task.erase && write.Holder() == HolderOperator && write.Command.Goal() == driver.Off:
			// A lock waits for firmware alone.
		case write.Command.InterruptsFlash():
			own := readings[spec.HostTarget]
			unread := slot == foreignSlot && (own.Err != nil || own.Serial != w.stored.Hardware.Of(spec.HostTarget).Serial)
			promise(2, task.beganAt >= w.sampledAt || unread, "a write would cut a flash or an erase short")
		case slot != foreignSlot && task.kind == plainTask && (!task.erase || write.Command == driver.EraseDrive):
			elsewhere := write.Command == driver.StartUpdate && write.Target != spec.Target(slot)
			promise(2, elsewhere, "a write left while a BMC was writing firmware or erasing")
		}
	}
	// Reeve knows of a flash in POST only for as long as the update that has staged it runs.
	updateHasEnded := r.updateEndedAt > min(w.onAt, w.postFlashEnds-postFlashTime)
	promise(2, w.clock >= w.postFlashEnds || !write.Command.InterruptsFlash() || updateHasEnded,
		"a write would cut short a flash in POST")
}

// shutdownLands is an OS that has come to the end of a shutdown which Reeve asked for.
func (r *referee) shutdownLands(w *world, askedAt time.Duration) {
	for _, task := range w.tasks[:foreignSlot] {
		promise(2, task.state != driver.TaskRunning || task.kind == scheduledTask || task.beganAt < askedAt,
			"Reeve's own shutdown has landed in a flash or an erase that it began afterwards")
	}
}

// checkShutdown wants an OS that ran before an update to be asked before the update cuts its power.
func (r *referee) checkShutdown(w *world, write *Write) {
	updating := write.Holder() == HolderDPUReprovisioning || write.Holder() == HolderHostReprovisioning
	installing := w.stored.HasInstance() && w.stored.Instance.Evidence == ""
	if write.Command == driver.ForceOff && updating && !installing && w.osRunning && w.osAt < r.updateBeganAt &&
		w.stored.StateProgress.Sequence.UnsettledSince.IsZero() {
		// A power cycle between two readings goes unseen, so the OS before it counts as this one.
		promise(2, r.shutdownAt > min(w.onAt, r.shownOffAt), "an update forced off a running OS without asking it first")
	}
}
