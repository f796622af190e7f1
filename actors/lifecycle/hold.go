package lifecycle

import "time"

// held says that the host's workflow stands still, with its deadline's clock stopped.
func (t *turn) held() bool { return t.Lock != nil || t.heldBySite() }

func (t *turn) heldBySite() bool { return t.env.Paused || t.awaitsUpgrade() }

// awaitsUpgrade keeps a flash or an erase from beginning while the site has a node of 0.1.0. That node could take
// the host over, would not understand the stored task, and might cut the power in the middle of the work.
// A queued update stays in its queue meanwhile, where it can be withdrawn; this is for one that 0.1.0 has taken out.
func (t *turn) awaitsUpgrade() bool {
	if t.env.CanStore(FormatConditions) {
		return false
	}
	beginsTask := t.workflow().isAboutToStartTask
	return beginsTask != nil && beginsTask(&t.Host)
}

// hold runs in place of the state's handler.
func (t *turn) hold() decision {
	t.stopClock()
	t.BMCRestart.Since = time.Time{}
	if !t.env.RestoredAt.IsZero() {
		t.Instance.doubtHalfWrittenDisk()
	}
	if t.Lock.passesPause(t.env) {
		return t.keepLocked()
	}
	if t.workflow().runsWhilePaused {
		if next := t.State.row().handler(t); !next.waits() {
			return next
		}
	}
	wait := Wait{
		Code: WaitSiteUpgrade, Audience: Everyone,
		For:  "every node of the site to be upgraded",
		Then: "carry on where it stopped",
	}
	if t.env.Paused {
		wait.Code, wait.For = WaitSiteResume, "the site to be resumed"
	}
	t.wait(wait)
	return keepWaiting()
}
