package lifecycle_test

import (
	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
)

// operatorAccount is what operators have stopped, and what they have allowed.
type operatorAccount struct {
	locked, lockedOff, inMaintenance bool
	// lockIsFromBackup says that no off has been asked for since the last restore.
	lockIsFromBackup bool
	// resetAsked is a request to restart a BMC.
	resetAsked      bool
	inspectionAsked bool
	// tasksForgotten is their word that nothing is written. It covers the tasks of the time, and other people's.
	tasksForgotten bool
}

func (r *referee) hearOfOperator(w *world, message Message) {
	switch m := message.(type) {
	case Lock:
		r.locked, r.lockedOff = true, m.Off.Or(r.lockedOff)
		r.lockIsFromBackup = r.lockIsFromBackup && !m.Off.Set
	case Unlock:
		r.locked, r.lockedOff = false, false
	case Configure:
		r.inMaintenance = m.Maintenance.Or(r.inMaintenance)
	case Inspect:
		r.inspectionAsked = true
	case ResetBMC:
		r.resetAsked = true
	case ForgetTasks:
		r.tasksForgotten, w.postFlashEnds = true, 0
		for i := range w.tasks {
			w.tasks[i].forgotten = true
		}
	case Allocate, GrantSlot:
		order, _ := m.(Allocate)
		promise(2, !r.locked && (!r.inMaintenance || order.NamedByOperator),
			"a host that an operator has taken out was given away")
		promise(5, w.stored.Override == nil, "a host was given away with an operator's script in force")
	case Adopt:
		promise(5, w.stored.Override == nil, "a host was adopted with an operator's script in force")
	}
}

func (r *referee) checkOperatorsStops(w *world, write *Write) {
	byLock := write.Holder() == HolderOperator && write.Command.Goal() == driver.Off
	promise(2, !w.paused || byLock && (w.restoredAt.IsZero() || !r.lockIsFromBackup),
		"a write left while the site was paused")
	promise(2, !byLock || w.stored.Hardware.Of(0).SameAs == "" || w.stored.HasInstance(),
		"a lock has switched off a machine that is another host's")
	if write.Holder() == HolderOperator {
		promise(2, r.resetAsked && write.Command == driver.RestartBMC || r.lockedOff && write.Command.Goal() == driver.Off,
			"an operator's token was used for what nobody had asked")
	}
}

// checkOverride wants an operator's script served. One that is for a single boot may wait for Reeve's last restart.
func (r *referee) checkOverride(w *world, message Message, answer BootAnswer) {
	request, isBoot := message.(BootRequest)
	override := w.stored.Override
	if isBoot && override != nil && !w.paused && w.stored.Spec.BootsFrom(request.Source) {
		promise(2, answer.Kind == RunOverride || override.Once && answer.Kind == AskAgain,
			"an operator's boot override was not served")
	}
}
