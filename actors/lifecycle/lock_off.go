package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// lockRetryPolls is how many poll intervals pass between two tries, once a lock has spent its budget.
const lockRetryPolls = 5

// keepLocked runs in place of the state's handler while an operator has the token.
func (t *turn) keepLocked() decision {
	t.stopClock()
	t.disarmUnserved()
	t.followActivation()
	if t.seen != nil && t.seen.power() == driver.Off {
		t.editLock(func(l *HostLock) { l.WasOff = true })
	}
	if t.Lock.Off {
		t.holdOff()
	}
	t.wait(Wait{
		Code: WaitUnlock, Audience: Everyone,
		For:  "an operator to unlock the host",
		Then: "carry on where it stopped",
	})
	if t.workflow().runsWhilePaused && t.write == nil {
		return t.State.row().handler(t)
	}
	return keepWaiting()
}

// followActivation sees a BMC back that an update has restarted, and that may be writing its firmware until then.
// An error is kept for the update, which fails with it once it goes on.
func (t *turn) followActivation() {
	restart := &t.BMCRestart
	switch {
	case !restart.activatingFirmware():
	case t.now.Sub(restart.SentAt) >= t.env.StepTimeout:
		restart.SentAt, restart.Error = time.Time{}, "it did not come back"
	default:
		_ = t.activateByBMCRestart()
	}
}

// holdOff switches the host off whenever it is seen otherwise.
func (t *turn) holdOff() {
	lock := t.Lock
	if t.Power == driver.Off && !t.PendingWrite.mayUndo(driver.Off) {
		t.clearCondition(LockNotKept)
		// An off that something undoes at once has not worked, so the budget is not refilled yet.
		if t.now.Sub(lock.TriedAt) >= t.env.PowerSettleTimeout {
			t.editLock(func(l *HostLock) { l.Tries, l.LastError, l.Graceful = 0, "", false })
		}
		return
	}
	if refusal := t.refuseIfDuplicate(); refusal != nil {
		t.raiseLockNotKept("the lock does not switch the host off: " + refusal.Message)
		return
	}
	if t.writingFirmware() && t.now.Sub(lock.OffSince) >= t.env.StepTimeout {
		t.raiseLockNotKept("the lock has waited long to switch the host off: " + t.heldUpByTask() + unlessForgotten)
	}
	if lock.Tries >= t.env.PowerMaxAttempts && t.PendingWrite.ID == 0 && !t.mayTryOffAgain() {
		return
	}
	seen := t.requestReading(t.need)
	switch graceEnds := lock.AskedAt.Add(t.env.GracefulShutdownTimeout); {
	case t.updateMayBeWritingUnseen():
	case lock.Graceful && t.now.Before(graceEnds):
		t.wait(Wait{
			Code: WaitShutdown, Audience: Everyone, Until: graceEnds,
			For:  "the OS to shut down",
			Then: "force the host off",
		})
	case seen == nil || seen.power() == driver.Off:
		t.wait(Wait{
			Code: WaitPowerState, Audience: Everyone,
			For:  "the host to be seen Off",
			Then: "hold it off",
		})
	case lock.Graceful && lock.AskedAt.IsZero():
		if t.send(spec.HostTarget, driver.GracefulOff) {
			t.switchedOffUnderLock(func(l *HostLock) { l.AskedAt = t.now })
		}
	case t.send(spec.HostTarget, driver.ForceOff):
		t.switchedOffUnderLock(func(l *HostLock) { l.Tries, l.TriedAt = min(l.Tries+1, t.env.PowerMaxAttempts), t.now })
	}
}

func (t *turn) switchedOffUnderLock(count func(*HostLock)) {
	t.editLock(count)
	t.editLock(func(l *HostLock) { l.WasOff = true })
	// An erase that loses its power is not trusted, whatever its task comes to say.
	t.Erase.Started = false
}

func (t *turn) raiseLockNotKept(message string) {
	if !t.HasRaised(LockNotKept) {
		t.raiseForOperator(LockNotKept, message)
	}
}

// mayTryOffAgain slows down a lock that has spent its budget, and says so. It never gives up.
func (t *turn) mayTryOffAgain() bool {
	if t.seen != nil {
		t.raiseLockNotKept("the lock cannot hold the host off, and keeps trying: " +
			cmp.Or(t.Lock.LastError, "the BMC accepts the command, and the host does not stay Off"))
	}
	retryAt := t.Lock.TriedAt.Add(lockRetryPolls * t.env.PowerPollInterval)
	t.wait(Wait{
		Code: WaitPowerState, Audience: Operators, Until: retryAt,
		For:  "the next try at switching the host off",
		Then: "force it off",
	})
	return !t.now.Before(retryAt)
}

func (t *turn) lockAnswered(command driver.Command, bmcErr *driver.BMCError) {
	t.editLock(func(l *HostLock) {
		l.LastError = bmcErr.Text()
		switch {
		case bmcErr.Harmless() && command == driver.GracefulOff:
			l.AskedAt = time.Time{}
		case bmcErr.Harmless():
			l.Tries = max(l.Tries-1, 0)
		case bmcErr != nil && !bmcErr.Unanswered:
			l.Graceful = false
		}
	})
}

// updateMayBeWritingUnseen covers the firmware work that no task shows: the next part of an image just after a task's
// end, a component that reads Updating, and a write during the first POST.
func (t *turn) updateMayBeWritingUnseen() bool {
	job := &t.FirmwareJob
	if !t.State.updating() || !job.begun() || job.Verified {
		return false
	}
	until := job.ChangedAt.Add(t.env.steadyTime())
	if inPOST := t.postMayWriteUntil(); job.Unseen || t.now.Before(inPOST) {
		t.Live.NeedsActivity = true
		switch comparison, read := t.readVersions(); {
		case read && job.Unseen && comparison.Updating:
			until = t.now.Add(t.env.BMCRetryInterval)
		case !read && job.Unseen:
			until = latest(inPOST, job.ChangedAt.Add(t.env.unseenWorkTime()))
		case !read || comparison.Differing != 0:
			until = latest(until, inPOST)
		}
	}
	if !t.now.Before(until) {
		return false
	}
	t.wait(Wait{
		Code: WaitFirmwareWrite, Audience: Operators, Until: until,
		For:  "firmware that may still be being written",
		Then: "switch the host off",
	})
	return true
}
