package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/spec"
)

// Message is anything that can happen to a host.
type Message interface {
	// Kind names the message in logs and metrics.
	Kind() string
	apply(*turn) *spec.RequestError
}

// Outcome is the result of one turn. Its reply and effects may leave only once Host and Events
// are committed.
type Outcome struct {
	Host   Host
	Events []Event
	// Changed says whether there is anything to commit.
	Changed bool
	// Removed says that the commit deletes the host.
	Removed bool

	Read  *Read
	Write *Write

	// Err is the reply to a message that changed nothing because it was not allowed.
	Err *spec.RequestError
	// Boot is the reply to a [BootRequest].
	Boot BootAnswer
}

// turn is one message's work on a copy of the host.
type turn struct {
	Host
	env Env
	now time.Time

	// seen is the reading that this turn's message brought, until a write outdates it.
	seen *Observed
	// observed is the same, but also when the host's own BMC failed.
	observed *Observed
	// need is what the next read must cover, and working that it is a workflow that needs it.
	need    Query
	working bool
	// moves counts state changes and other progress that calls for another pass.
	moves int

	events  []Event
	read    *Read
	write   *Write
	boot    BootAnswer
	removed bool
	// waits is collected only for [Explain].
	waits *[]Wait
}

// Step applies a message to a host, and then does whatever is due.
func Step(host Host, message Message, env Env) Outcome {
	t := &turn{Host: host, env: env, now: env.Now}
	t.resumeClock()
	if err := message.apply(t); err != nil {
		return Outcome{Host: host, Err: err}
	}
	if !t.removed {
		t.advance()
	}
	return t.outcome(&host)
}

func (t *turn) outcome(before *Host) Outcome {
	return Outcome{Host: t.Host, Events: t.events, Removed: t.removed, Read: t.read, Write: t.write, Boot: t.boot,
		Changed: t.removed || len(t.events) > 0 || !t.SameRecord(before)}
}

// advance runs the current state's rule, and the next one's, until the host has to wait.
func (t *turn) advance() {
	t.expirePendingWrite()
	for {
		moves := t.moves
		t.Live.Wake, t.need, t.working = time.Time{}, Query{}, false
		if t.waits != nil {
			*t.waits = nil
		}
		if t.holdForPause() {
			break
		}
		t.act()
		if t.moves == moves || t.write != nil {
			break
		}
	}
	if t.PendingWrite.ID != 0 {
		t.wait(t.PendingWrite.Until, "the last BMC command to show", "read the BMC and decide afresh")
	}
	t.waitForTasks()
	t.scheduleReading()
}

// act hands the turn to the token's holder.
func (t *turn) act() {
	if t.State == Failed {
		t.wait(time.Time{}, "someone to take one of the ways out", "do as asked")
	}
	switch t.Holder() {
	case HolderPowerManager:
		if !t.startWaitingWork() {
			t.disarmUnserved()
			t.managePower()
			t.takeBackNetworkBoot()
		}
	case HolderOperator:
		t.disarmUnserved()
		t.resetBMC()
	case HolderProvisioning:
		t.runAttempt()
	case HolderReboot:
		t.reboot()
	case HolderDPUReprovisioning, HolderHostReprovisioning:
		t.reprovision()
	case HolderRelease:
		t.release()
	case HolderNone:
		if t.State == Registering {
			t.register()
		}
	}
}

// enter moves the host to a state, with the time that it may take there; zero is no limit.
func (t *turn) enter(state State, limit time.Duration) {
	progress := StateProgress{}
	if limit > 0 {
		progress.Deadline = t.now.Add(limit)
	}
	t.enterWith(state, progress)
}

func (t *turn) enterWith(state State, progress StateProgress) {
	from := t.State
	if !from.mayBecome(state) {
		panic(fmt.Sprintf("lifecycle: no transition from %s to %s", from, state))
	}
	took := t.now.Sub(t.StateSince)
	t.State, t.StateSince, t.StateProgress = state, t.now, progress
	t.moves++
	t.Live.Streak, t.Live.RefusedReads = 0, 0
	if t.seen == nil {
		t.forgetReadings()
	}
	t.emitForTenant(Event{Kind: EventStateChanged, From: from, Took: took,
		Message: fmt.Sprintf("%s; the power token is with %s", state, t.Holder())})
}

// finishWorkflow ends a workflow. Where it leaves the host follows from what is known, never from where the
// workflow began, so no way back can reach Assigned/Ready without evidence.
func (t *turn) finishWorkflow() {
	switch {
	case t.Failure.Cause != "":
		t.enter(Failed, 0)
	case t.ReleaseDue:
		t.beginRelease()
	case !t.HasInstance():
		t.enter(Ready, 0)
	case t.Instance.Evidence != "":
		t.enter(AssignedReady, 0)
	default:
		t.fail(Failure{Cause: ProvisioningFailed, Reason: ReasonAborted,
			Message: "a firmware update interrupted the install, and it has not been started again"})
	}
}

// awaitDeadline says whether the state's deadline has passed, and wakes the host for it otherwise.
func (t *turn) awaitDeadline() bool {
	if t.now.Before(t.StateProgress.Deadline) {
		t.wait(t.StateProgress.Deadline, "this to finish before its deadline", "give up and say why")
		return false
	}
	return true
}

// wait notes what the host is waiting for and what follows, and wakes it then. A zero time means
// that only a message ends the wait.
func (t *turn) wait(until time.Time, what, then string) {
	if t.waits != nil {
		*t.waits = append(*t.waits, Wait{For: what, Until: until, Then: then})
	}
	t.wakeAt(until)
}

func (t *turn) wakeAt(at time.Time) {
	if at.After(t.now) && (t.Live.Wake.IsZero() || at.Before(t.Live.Wake)) {
		t.Live.Wake = at
	}
}

// sinceWhile keeps the time at which something became so, and is zero while it is not.
func (t *turn) sinceWhile(so bool, since time.Time) time.Time {
	if !so {
		return time.Time{}
	}
	return cmp.Or(since, t.now)
}

// newOperation is never zero, and fits a JSON number.
func (t *turn) newOperation() OperationID { return OperationID(t.env.Random()>>11 | 1) }

// Tick lets time pass.
type Tick struct{}

// Kind names the message.
func (Tick) Kind() string { return "tick" }

func (Tick) apply(*turn) *spec.RequestError { return nil }

// OperationID ties a result to the read or write that it answers.
type OperationID uint64
