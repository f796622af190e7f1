package lifecycle

import (
	"fmt"
	"time"
)

// Flight is the stored intent of a BMC write that may still take effect. Whoever holds the token
// next waits for it.
type Flight struct {
	ID     OperationID `json:"id"`
	Holder Holder      `json:"holder"`
	Target Target      `json:"target,omitzero"`
	Action Action      `json:"action"`
	Answer answer      `json:"answer,omitzero"`
	// Task is where the BMC reports on a power command that it has accepted, until that has ended.
	Task string `json:"task,omitzero"`
	// Expires is when its sender gives up, and Until when it can no longer land.
	Expires time.Time `json:"expires"`
	Until   time.Time `json:"until"`
}

type answer string

const (
	unanswered answer = ""
	accepted   answer = "accepted"
	lost       answer = "lost"
)

// mayUndo says whether the write could still take the host out of the given power state.
func (f *Flight) mayUndo(power PowerState) bool {
	goal := f.Action.goal()
	return f.Action == WarmRestart || goal != "" && goal != power
}

// mayWrite is the gate before every write: a fresh reading, nothing earlier in flight, and no flash
// that the write could cut short.
func (t *turn) mayWrite(action Action) bool {
	// A BMC that cannot show its host is the very one that needs a restart.
	fresh := t.seen != nil || action == RestartBMC && t.observed != nil
	if t.env.Paused || !fresh || t.Holder() == HolderNone {
		return false
	}
	// The step is about to be given up, and its holder with it.
	if deadline := t.Work.Deadline; !deadline.IsZero() && !t.now.Before(deadline) && t.Holder() != HolderOperator {
		return false
	}
	if t.Tasks.has(Task.mayBeWriting) && action != StartUpdate {
		return false
	}
	// ForceOff may overtake an accepted GracefulOff, since both end in Off.
	overtakes := action == ForceOff && t.Flight.Action == GracefulOff && t.Flight.Answer == accepted
	if t.Flight.ID != 0 && !overtakes {
		return false
	}
	return !action.interruptsFlash() || t.nothingIsWritten()
}

// send builds a write from the token and records its intent. It says whether the write may go.
func (t *turn) send(target Target, action Action) bool {
	if !t.mayWrite(action) {
		return false
	}
	expires := t.now.Add(t.env.CallTimeout())
	if action == StartUpdate {
		// A pushed image can take as long as its step.
		expires = latest(expires, t.Work.Deadline)
	}
	t.write = &Write{ID: t.newOperation(), Target: target, Action: action, Expires: expires, holder: t.Holder()}
	t.Flight = Flight{ID: t.write.ID, Holder: t.write.holder, Target: target, Action: action,
		Expires: expires, Until: expires.Add(t.env.PowerSettleTimeout)}
	if action.setsBootDevice() {
		t.write.BootMode = t.rememberBootMode()
	}
	if action != RestartBMC {
		t.Work.Sequence.Sent = t.write.ID
	}
	t.Live.ActivityUnreadSince = time.Time{}
	if action == StartUpdate || action == PowerOn {
		// Either can start a flash, so a BMC that cannot show one gets its long wait again.
		t.Job.ActivityUnreadSince = time.Time{}
	}
	t.forgetReadings()
	t.record(Event{Kind: EventPowerCommand, Action: action,
		Message: fmt.Sprintf("%s sends %s to %s", t.write.holder, action, t.Spec.targetName(target))})
	return true
}

// Written is the result of a [Write].
type Written struct {
	ID OperationID
	// Task is where the command can be followed; empty when the BMC named nothing.
	Task string
	// Continuous says that a boot override holds for every boot, and not just the next.
	Continuous bool
	Fault      *Fault
}

// Kind names the message.
func (Written) Kind() string { return "written" }

func (m Written) apply(t *turn) *Refusal {
	flight := t.Flight
	if flight.ID != m.ID || flight.Answer != unanswered {
		return nil
	}
	t.forgetReadings()
	t.Live.AnsweredAt = t.now
	switch {
	case m.Fault == nil:
		t.Live.WriteFaults = 0
		t.accept(flight, m.Task)
	case m.Fault.Unanswered:
		t.Flight.Answer, t.Flight.Until = lost, t.now.Add(t.env.PowerSettleTimeout)
	default:
		t.Flight = Flight{}
		t.Live.WriteFaults++
		t.Live.NotBefore = t.now.Add(t.pause(t.Live.WriteFaults, m.Fault))
	}
	// A busy BMC is retried for as long as the deadline allows; one event says so.
	if m.Fault != nil && (m.Fault.Kind != Temporary || t.Live.WriteFaults <= 1) {
		t.record(Event{Kind: EventCommandFailed, Action: flight.Action,
			Message: fmt.Sprintf("%s failed: %s", flight.Action, m.Fault.text())})
	}
	switch {
	case flight.Action == RestartBMC:
		t.bmcRestartAnswered(m.Fault)
	case flight.Action.setsBootDevice():
		t.bootDeviceAnswered(flight.Action, m)
	}
	if t.Work.Sequence.Sent == m.ID {
		t.answered(flight, m.Fault)
	}
	return nil
}

// accept keeps an accepted write in flight until its effect has had the chance to show.
func (t *turn) accept(flight Flight, task string) {
	switch flight.Action {
	case PowerOn, GracefulOff, ForceOff, WarmRestart:
		t.Flight.Answer, t.Flight.Task, t.Flight.Until = accepted, task, t.now.Add(t.env.PowerSettleTimeout)
		if flight.Action == WarmRestart && task == "" {
			// It reads On before and after, so no reading can show it.
			t.Flight.Until = t.now.Add(t.env.BMCRetryInterval)
		}
	case StartUpdate, EraseDrive:
		t.Flight = Flight{}
		t.addTask(Task{Target: flight.Target, URI: task})
	case BootNetwork, BootDisk, RestartBMC:
		t.Flight = Flight{}
	}
}

// answered tells the step that sent a write how it went.
func (t *turn) answered(flight Flight, fault *Fault) {
	t.Work.Sequence.Fault = fault.text()
	switch {
	case flight.Action == StartUpdate:
		t.updateAnswered(flight.Target, fault)
	case flight.Action == EraseDrive:
		t.eraseAnswered(fault)
	case t.Work.Sequence.running():
		t.sequenceAnswered(flight.Action, fault)
	default:
		t.Work.Sequence = Sequence{}
		t.nextBootAnswered(flight.Action, fault)
	}
}

// expireFlight ends a flight that can no longer land.
func (t *turn) expireFlight() {
	flight := t.Flight
	if flight.ID == 0 || t.now.Before(flight.Until) {
		return
	}
	if flight.Action == WarmRestart && flight.Task != "" {
		// Only a reading can tell how its task stands.
		return
	}
	t.Flight = Flight{}
	t.forgetReadings()
	if flight.Action == StartUpdate || flight.Action == EraseDrive {
		// The BMC may be at work on a task whose name never got here.
		t.addTask(Task{Target: flight.Target, MissingSince: flight.Until.Add(-t.env.PowerSettleTimeout)})
		t.lostAnswer(flight)
	}
}

func (t *turn) lostAnswer(flight Flight) {
	switch {
	case t.Work.Sequence.Sent != flight.ID:
	case flight.Action == StartUpdate:
		t.Job.Unsure = t.Job.Unsure.with(flight.Target)
	default:
		t.Erase.Error = "the BMC never answered the erase command, so its outcome is unknown"
	}
}
