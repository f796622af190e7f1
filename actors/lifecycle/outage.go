package lifecycle

import (
	"time"

	"example.com/reeve/actors/spec"
)

// EntryRetryTime is how long the entry script keeps asking a Reeve that does not answer before it
// boots the disk.
const EntryRetryTime = 2 * time.Minute

// answerTime is the most that can pass between committing a serve and its script leaving.
const answerTime = 15 * time.Second

// Loaded is the first message after a host is read from the store, and after a failed commit.
type Loaded struct {
	// DownSince is the last time that Reeve is known to have served this host. It is zero when
	// there was no gap, as when the host is read again to take up a reservation.
	DownSince time.Time
	// StillSending says that this process has yet to hear the end of a write that it began.
	StillSending bool
	// Held is the BMC answers whose commit failed. They are applied first, or their writes would expire unanswered.
	Held []Written
}

// Kind names the message.
func (Loaded) Kind() string { return "loaded" }

func (m Loaded) apply(t *turn) *spec.RequestError {
	for _, written := range m.Held {
		_ = written.apply(t) // it is never refused
	}
	// A condition that 0.1.0 lacked gets its time, and that commit stores the host's availability afresh.
	t.noteHardwareConditions()
	if m.DownSince.IsZero() && !t.Live.ListeningSince.IsZero() {
		t.forgetReadings()
		t.Live.NotBefore, t.Live.RefusedReads = time.Time{}, 0
		// The reservation may have changed credentials.
		if t.Stale != 0 {
			t.Live.DPUsReadAt = time.Time{}
		}
		return nil
	}
	t.listenAfresh()
	// A write ends with the process that sends it, however long it was allowed.
	if limit := t.now.Add(t.env.BMCTimeout); !m.StillSending && t.PendingWrite.Answer == unanswered &&
		t.PendingWrite.Expires.After(limit) {
		t.PendingWrite.Expires, t.PendingWrite.Until = limit, limit.Add(t.env.PowerSettleTimeout)
	}
	// 0.1.0 kept a shutdown only in the sequence that sent it.
	if sequence := &t.StateProgress.Sequence; sequence.Step == stepOff && sequence.GracefulSent && t.ShutdownAt.IsZero() {
		t.ShutdownAt = sequence.GracefulSince
	}
	if !m.DownSince.IsZero() {
		t.moveDeadline()
		t.voidUndelivered(m.DownSince)
	}
	return nil
}

// listenAfresh forgets all that was kept in memory.
func (t *turn) listenAfresh() {
	busy := !t.StateProgress.Deadline.IsZero() || t.Manager.Urgent || t.BMCRestart.running() || t.Refreshing ||
		t.Lock != nil && t.Lock.Off
	// Hosts at rest keep their place in the poll interval, so a start sends no burst of reads.
	t.Live = Live{ListeningSince: t.now, LastReadAt: t.now, Eager: busy}
	t.notePossibleStart(true)
}

// moveDeadline lets a phone-home that has been waiting for Reeve get in before the deadline. It
// does so once, or a Reeve that keeps restarting would keep a host waiting for ever.
func (t *turn) moveDeadline() {
	progress := &t.StateProgress
	soonest := t.now.Add(t.env.QuietWindow)
	if progress.Deadline.IsZero() || progress.DeadlineExtended || !progress.HeldAt.IsZero() ||
		!progress.Deadline.Before(soonest) {
		return
	}
	progress.Deadline, progress.DeadlineExtended = soonest, true
	t.emitForTenant(Event{
		Kind: EventDeadlineMoved, Message: "Reeve was away, so the deadline is now " + soonest.Format(time.RFC3339),
	})
}

// voidUndelivered covers a serve that was committed but whose script may never have left. Once
// the entry script has given up asking, the machine is on its old disk and silent.
func (t *turn) voidUndelivered(downSince time.Time) {
	// A rescue system cannot show that it runs, and must not be restarted on a doubt.
	if !t.attempting() || t.State.rescuing() {
		return
	}
	attempt := t.RunningAttempt()
	// A machine may not get through between two outages that are close together, so they count as one.
	if downSince.Sub(attempt.OutageUntil) > answerTime {
		attempt.OutageSince = downSince
	}
	attempt.OutageUntil = t.now
	servedAsItWentDown := attempt.LastServedAt.After(attempt.OutageSince.Add(-answerTime))
	askingFor := max(t.now.Sub(attempt.OutageSince), t.now.Sub(attempt.LastServedAt))
	if !attempt.Installed && servedAsItWentDown && askingFor >= EntryRetryTime {
		t.voidServe("Reeve went down as it answered, and the machine may have given up on it")
	}
}

// Undelivered follows a serve whose machine hung up before the commit had ended. It asks again, but
// if Reeve stays too busy to answer, it ends up on its old disk and silent.
type Undelivered struct{}

// Kind names the message.
func (Undelivered) Kind() string { return "undelivered" }

func (Undelivered) apply(t *turn) *spec.RequestError {
	if t.attempting() {
		t.voidServe("the machine hung up before its script was sent")
	}
	return nil
}

// listeningSince is the start of the time in which Reeve would have heard any boot request.
func (t *turn) listeningSince() time.Time { return latest(t.Live.ListeningSince, t.env.ListeningSince) }
