package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/spec"
)

// ClockStepped says that the node's wall clock has jumped, with no such time passing. Every running timer moves with
// it, so that no wait is cut short or drawn out. The rest is as after an outage.
type ClockStepped struct {
	// ID stays the same until the message is known to be stored, and By grows with any further step meanwhile. So
	// a repeat after a commit of unknown outcome counts no step twice.
	ID OperationID   `json:"id"`
	By time.Duration `json:"by"`
}

// Kind names the message.
func (ClockStepped) Kind() string { return "clock-stepped" }

func (m ClockStepped) apply(t *turn) *spec.RequestError {
	by := m.By
	if t.ClockStep.ID == m.ID {
		by -= t.ClockStep.By
	}
	t.moveTimers(by)
	t.resumeClock()
	t.listenAfresh()
	t.moveDeadline()
	return nil
}

// moveTimers leaves alone the times that only say when something happened.
func (t *turn) moveTimers(by time.Duration) {
	move := func(times ...*time.Time) {
		for _, at := range times {
			if !at.IsZero() {
				*at = at.Add(by)
			}
		}
	}
	progress, sequence, job := &t.StateProgress, &t.StateProgress.Sequence, &t.FirmwareJob
	if !progress.Deadline.IsZero() && t.stateHolder() != HolderPowerManager {
		move(&t.StateSince)
	}
	move(&progress.Deadline, &progress.HeldAt, &sequence.GracefulSince, &sequence.UnsettledSince, &sequence.DPUsSince,
		&t.Manager.LastAt, &t.Manager.RetryAt, &t.PendingWrite.Expires, &t.PendingWrite.Until, &t.ShutdownAt,
		&job.ActivityUnreadSince, &job.ChangedAt, &job.CameOnAt, &t.BMCRestart.Since, &t.BMCRestart.SentAt,
		&t.Erase.AskedAt, &t.Erase.ListedSince)
	if attempt := t.RunningAttempt(); attempt != nil {
		move(&attempt.ArmedAt, &attempt.LastServedAt, &attempt.QuietSince, &attempt.AwaitingSince,
			&attempt.OutageSince, &attempt.OutageUntil)
	} else if t.Instance.Attempt.Armed || t.hasLeftNetworkBoot() {
		move(&t.Instance.Attempt.AwaitingSince)
	}
	tasks := slices.Clone(t.Tasks.List())
	for i := range tasks {
		move(&tasks[i].ScheduledSince, &tasks[i].BootedAt, &tasks[i].MissingSince)
	}
	t.Tasks = replaced(t.Tasks, tasks)
	changes := slices.Clone(t.PasswordChanges.List())
	for i := range changes {
		move(&changes[i].SendBy, &changes[i].Expires, &changes[i].MayLandUntil)
	}
	t.PasswordChanges = replaced(t.PasswordChanges, changes)
	if t.Lock != nil {
		t.editLock(func(l *HostLock) { move(&l.OffSince, &l.AskedAt, &l.TriedAt) })
	}
}
