package lifecycle_test

import (
	"maps"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// updateAccount is which firmware is wanted, and what has become of it.
type updateAccount struct {
	// wanted is the images that have been asked for, and not withdrawn.
	wanted map[image]bool
	// updateAllowed is the tenant's reboot into its updates, or an operator's retry of a failed one.
	updateAllowed bool
	// halfFlashed says that a BMC has been sent an image, which no finished update and no recovery has followed.
	halfFlashed bool
	// imageSent says that the running update has sent its image, and mayBeBegun that any has, or has failed.
	imageSent, mayBeBegun        bool
	updateBeganAt, updateEndedAt time.Duration
	// hasRun is the firmware that each target ran when its version was last read.
	hasRun [1 + spec.MaxDPUs]string
}

type image struct {
	kind          UpdateKind
	uri, baseline string
}

func imageOf(update *Update) image {
	return image{update.Kind, update.ImageURI, update.Rollout.Baseline}
}

func isUpdating(state State) bool {
	return state.Workflow() == WorkflowDPUReprovisioning || state.Workflow() == WorkflowHostReprovisioning
}

func (r *referee) want(update *Update) {
	if r.wanted == nil {
		r.wanted = map[image]bool{}
	}
	r.wanted[imageOf(update)] = true
}

func (r *referee) hearOfUpdates(w *world, message Message) {
	switch m := message.(type) {
	case Reprovision:
		r.want(m.Update)
		r.updateAllowed = r.updateAllowed || w.stored.Failure.Cause == ReprovisioningFailed
	case Observed:
		for target, bmc := range m.BMCs {
			if m.ID == w.host.Live.Reading && m.Firmware && bmc.Err == nil && !w.stored.FirmwareJob.Verified {
				r.hasRun[target] = bmc.Inventory.Versions[component]
			}
		}
	case GrantSlot:
		r.want(m.Update)
	case ChangeInstance:
		r.updateAllowed = r.updateAllowed || m.ApplyUpdates
	case WithdrawUpdates:
		maps.DeleteFunc(r.wanted, func(wanted image, _ bool) bool { return r.isWithdrawn(w, wanted, m.Baseline) })
	case Recover:
		r.halfFlashed = r.halfFlashed && w.stored.Failure.Cause != ReprovisioningFailed
	}
}

// isWithdrawn spares an update that has begun. A roll-out's own withdrawal also spares one that has left the queue,
// which asks its baseline again.
func (r *referee) isWithdrawn(w *world, wanted image, baseline string) bool {
	job := &w.stored.FirmwareJob
	underWay := job.Update != nil && imageOf(job.Update) == wanted &&
		(baseline != "" || isUpdating(w.stored.State) && (job.Started != 0 || job.Update.Staged))
	interrupted := slices.ContainsFunc(w.stored.Queue.List(), func(u *Update) bool {
		return u.Begun && imageOf(u) == wanted
	})
	return (baseline == "" || baseline == wanted.baseline) && !underWay && !interrupted
}

func (r *referee) checkImage(w *world, write *Write) {
	promise(2, r.wanted[imageOf(write.Update)], "an image was sent that had been withdrawn")
	if write.Update.Rollout.Baseline != "" {
		promise(2, w.standing == BaselineRolling || w.standing == BaselinePaused && r.imageSent ||
			w.standing == BaselineHalted && r.mayBeBegun, "an image was sent whose baseline is "+string(w.standing))
	}
	promise(2, (!r.bmcIsAnothers(w) || w.macsAfterPOST) && (w.duplicateOf == "" || r.hardwareAccepted),
		"an image was sent to another machine")
}

func (r *referee) checkUpdateEvent(w *world, outcome *Outcome, event *Event) {
	switch event.Kind {
	case EventStateChanged:
		if isUpdating(event.State) && !isUpdating(event.From) {
			promise(2, r.updateAllowed || !outcome.Host.HasInstance(), "an update began under a tenant unasked")
			r.updateBeganAt = w.clock
		}
		if !isUpdating(event.State) {
			r.updateAllowed, r.imageSent = false, false
		}
	case EventPowerCommand:
		// Reeve cannot tell later whether a command that it has stored ever left.
		if event.Command == driver.StartUpdate {
			r.checkImage(w, outcome.Write)
			r.imageSent, r.mayBeBegun = true, true
		}
	case EventUpdateFailed:
		r.mayBeBegun, r.updateEndedAt = true, w.clock
	case EventUpdateFinished:
		r.checkFinishedUpdate(w, event)
		r.halfFlashed, r.imageSent = false, false
	default:
	}
}

func (r *referee) checkFinishedUpdate(w *world, event *Event) {
	job := &w.stored.FirmwareJob
	if job.Update == nil {
		return
	}
	for _, target := range job.Update.Targets(w.stored.Spec) {
		promise(2, r.hasRun[target] == job.Update.Versions[component],
			"an update has finished with another version running")
	}
	cycled := r.heldOffAt > r.updateBeganAt && event.Result == UpdateInstalled && job.ColdCycles > 0
	promise(2, !cycled || !w.showsProgress || w.bootedAt > r.heldOffAt,
		"a host counts as updated, and has not come through its firmware")
	wasOff := job.PowerBefore == driver.Off
	keptOn := r.desiredOn || w.stored.DesiredPower == spec.DesiredOn || w.stored.HasInstance()
	promise(2, !wasOff || keptOn || w.power == driver.Off || r.lastShown == driver.Off || !cycled,
		"an update has left a host On that was Off")
}
