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

// mayWrite is the gate before every write: a fresh reading, and nothing earlier in flight.
func (t *turn) mayWrite(action Action) bool {
	if t.env.Paused || t.seen == nil || t.Holder() == HolderNone {
		return false
	}
	// The step is about to be given up, and its holder with it.
	if !t.now.Before(t.Work.Deadline) {
		return false
	}
	if t.Tasks != nil && action != StartUpdate {
		return false
	}
	// Forcing a shutdown that the BMC has accepted only gets to the same place sooner.
	return t.Flight.ID == 0 || action == ForceOff && t.Flight.Action == GracefulOff && t.Flight.Answer == accepted
}

// send builds a write from the token and records its intent. It says whether the write may go.
func (t *turn) send(target Target, action Action) bool {
	if !t.mayWrite(action) {
		return false
	}
	expires := t.now.Add(t.env.BMCTimeout)
	if action == StartUpdate {
		// A pushed image can take as long as its step.
		expires = latest(expires, t.Work.Deadline)
	}
	t.write = &Write{ID: t.newOperation(), Target: target, Action: action, Expires: expires, holder: t.Holder()}
	t.Flight = Flight{ID: t.write.ID, Holder: t.write.holder, Target: target, Action: action,
		Expires: expires, Until: expires.Add(t.env.PowerSettleTimeout)}
	t.Work.Sequence.Sent = t.write.ID
	t.forgetReadings()
	t.record(Event{Kind: EventPowerCommand, Action: action,
		Message: fmt.Sprintf("%s sends %s to %s", t.write.holder, action, t.Spec.targetName(target))})
	return true
}

// Written is the result of a [Write].
type Written struct {
	ID OperationID
	// Task is where an update or an erase can be followed; empty when the BMC named nothing.
	Task  string
	Fault *Fault
}

// Kind names the message.
func (Written) Kind() string { return "written" }

func (m Written) apply(t *turn) *Refusal {
	flight := t.Flight
	if flight.ID != m.ID || flight.Answer != unanswered {
		return nil
	}
	t.forgetReadings()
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
	if t.Work.Sequence.Sent == m.ID {
		t.answered(flight, m.Fault)
	}
	return nil
}

// accept keeps an accepted write in flight until its effect has had the chance to show.
func (t *turn) accept(flight Flight, task string) {
	switch flight.Action {
	case PowerOn, GracefulOff, ForceOff:
		t.Flight.Answer, t.Flight.Until = accepted, t.now.Add(t.env.PowerSettleTimeout)
	case WarmRestart:
		// It reads On before and after, so no reading can show it.
		t.Flight.Answer, t.Flight.Until = accepted, t.now.Add(t.env.BMCRetryInterval)
	case StartUpdate, EraseDrive:
		t.Flight = Flight{}
		t.addTask(Task{Target: flight.Target, URI: task})
	case BootNetwork, BootDisk:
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
	}
}

// expireFlight ends a flight that can no longer land.
func (t *turn) expireFlight() {
	flight := t.Flight
	if flight.ID == 0 || t.now.Before(flight.Until) {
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
