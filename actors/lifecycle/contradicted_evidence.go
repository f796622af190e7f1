package lifecycle

import (
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
)

// minLoopRequests is how many boot requests in a row show that a disk does not boot.
const minLoopRequests = 3

// failureAfterReady weighs a failure that the machine reports of an install which has counted as done.
func (t *turn) failureAfterReady() {
	switch t.Instance.Evidence {
	case EvidenceQuiet:
		t.withdrawEvidence()
	case EvidencePhoneHome:
		// The OS has been seen to run, which the report does not undo.
		if !t.alwaysPXE() {
			t.raiseForTenant(FailureAfterReady)
		}
	case EvidenceNone, EvidenceManual, EvidenceAdopted:
	}
}

// withdrawEvidence ends Ready, and arms nothing. An update that is under way runs to its end first.
func (t *turn) withdrawEvidence() {
	t.Instance.Evidence, t.Instance.EvidenceWithdrawn = "", true
	t.clearCondition(BootLoop)
	if t.State == AssignedReady || t.State == AssignedRebooting {
		t.carryOut(t.failWithoutEvidence())
	}
}

// failWithoutEvidence is the end of any workflow whose instance has no evidence.
func (t *turn) failWithoutEvidence() decision {
	if t.Instance.EvidenceWithdrawn {
		return failWith(Failure{
			Cause: ProvisioningFailed, Reason: ReasonEvidenceWithdrawn,
			Message: "the install counted as done after its quiet window, but then " + t.Instance.Attempt.LastError,
		})
	}
	return failWith(Failure{
		Cause: ProvisioningFailed, Reason: ReasonAborted,
		Message: "a firmware update interrupted the install, and it has not been started again",
	})
}

// mayRunTenantsOS says that the host is owed a graceful shutdown.
func (h *Host) mayRunTenantsOS() bool {
	return h.Instance.Evidence != "" || h.Instance.EvidenceWithdrawn
}

// watchesForBootLoop says that only silence suggests that the instance's disk boots.
func (h *Host) watchesForBootLoop() bool { return h.Instance.Evidence == EvidenceQuiet }

// countDiskBoot notes that the machine was sent to its disk. A loop does not withdraw Ready, since an owner who
// reboots again and again looks the same.
func (t *turn) countDiskBoot() {
	if !t.watchesForBootLoop() {
		return
	}
	live := &t.Live
	if t.now.Sub(live.SentToDiskAt) >= t.env.QuietWindow {
		live.DiskBoots = 0
	}
	live.DiskBoots, live.SentToDiskAt = live.DiskBoots+1, t.now
	// In one boot, the firmware may ask from each of its ports.
	if live.DiskBoots >= max(minLoopRequests, len(t.Spec.MACs)+1) && !t.HasRaised(BootLoop) {
		t.raise(Condition{Code: BootLoop, Message: BootLoop.tenantMessage()})
		t.emitForTenant(Event{Kind: EventProblem, Message: fmt.Sprintf(
			"the machine has been sent to its disk %d times in a row, and keeps coming back", live.DiskBoots)})
	}
}

// watchBootLoop ends a run of boot requests on what this turn's reading shows.
func (t *turn) watchBootLoop(reading driver.Reading) {
	if reading.Power == driver.Off {
		t.Live.DiskBoots = 0
	}
	silent := t.now.Sub(latest(t.Live.SentToDiskAt, t.Live.CameOnAt, t.listeningSince()))
	if reading.Power != driver.On || t.BootProgress.inFirmware() || silent < t.silenceThatEndsLoop(reading) {
		return
	}
	t.Live.DiskBoots = 0
	if t.HasRaised(BootLoop) {
		t.clearCondition(BootLoop)
		t.emitForTenant(Event{Kind: EventProblemCleared, Message: "the machine no longer comes back from its disk"})
	}
}

// silenceThatEndsLoop is not zero even for a running OS, because a BMC may show that of an earlier boot.
func (t *turn) silenceThatEndsLoop(reading driver.Reading) time.Duration {
	if reading.Progress == driver.ProgressRunning {
		return min(t.env.PowerSettleTimeout, t.env.QuietWindow)
	}
	return t.env.QuietWindow
}

// installIsInDoubt says that the instance is Ready, and something speaks against that.
func (s *Status) installIsInDoubt() bool {
	return s.HasRaised(BootLoop) || s.HasRaised(FailureAfterReady) || s.HasRaised(ScriptNotServed)
}

func (t *turn) clearDoubtOfInstall() {
	t.clearCondition(BootLoop)
	t.clearCondition(FailureAfterReady)
	t.clearCondition(ScriptNotServed)
}
