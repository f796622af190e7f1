package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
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
	// LeavesRollouts has the commit keep the host from every baseline that selects it, until that is resumed.
	LeavesRollouts bool
	// The commit stores LeftData, and deletes InheritedData.
	LeftData, InheritedData []LeftData
	// Facts, if set, replaces the host's stored record.
	Facts *FactsRecord
	// NeedsFacts says that nothing was done, and that the message must be applied again with [Env.Facts].
	NeedsFacts bool

	Read         *Read
	Write        *Write
	FactsRead    *FactsRead
	PasswordCall *PasswordCall

	// Err is the reply to a message that changed nothing because it was not allowed.
	Err *spec.RequestError
	// Boot is the reply to a [BootRequest].
	Boot BootAnswer
	// Agent is the reply to the agent.
	Agent AgentAnswer
}

// turn is one message's work on a copy of the host.
type turn struct {
	Host
	env Env
	now time.Time

	// seen is the good reading that this turn's message brought; nil if there is none, or a write has outdated it.
	seen *Observed
	// observed is the same, but also when the host's own BMC failed.
	observed *Observed
	// need is what the next read must cover, and working that it is a workflow that needs it.
	need    Query
	working bool

	events  []Event
	read    *Read
	write   *Write
	boot    BootAnswer
	agent   AgentAnswer
	removed bool

	facts        *FactsRecord
	factsRead    *FactsRead
	passwordCall *PasswordCall

	leavesRollouts          bool
	leftData, inheritedData []LeftData
	// waits is collected only for [Explain].
	waits *[]Wait
}

// Step applies a message to a copy of a host, and then does whatever is due. Hosts go in and out by pointer, since
// thousands of actors can be in a turn at once, and each copy of a host would take 4 KiB of every stack.
func Step(host *Host, message Message, env Env) *Outcome {
	t := &turn{Host: *host, env: env, now: env.Now}
	// The time that a hold has taken is known only once a step of the clock is accounted for.
	clockStep, stepped := message.(ClockStepped)
	if !stepped {
		t.resumeClock()
	}
	if err := message.apply(t); err != nil {
		return &Outcome{Host: *host, Err: err}
	}
	if t.facts != nil && env.Facts == nil {
		return &Outcome{Host: *host, NeedsFacts: true}
	}
	if !t.removed {
		t.advance()
		t.scheduleFacts(host.Refreshing || t.State == InspectingWaitingForBMC)
	}
	// A host at rest has no timer to move, and costs no commit.
	if stepped && !t.SameRecord(host) {
		t.ClockStep = clockStep
	}
	return t.outcome(host)
}

func (t *turn) outcome(before *Host) *Outcome {
	return &Outcome{Host: t.Host, Events: t.events, Removed: t.removed, Read: t.read, Write: t.write, Boot: t.boot,
		Agent: t.agent, LeftData: t.leftData, InheritedData: t.inheritedData, LeavesRollouts: t.leavesRollouts,
		Facts: t.facts, FactsRead: t.factsRead, PasswordCall: t.passwordCall,
		Changed: t.removed || t.leavesRollouts || len(t.events) > 0 || len(t.inheritedData) > 0 || t.facts != nil ||
			!t.SameRecord(before)}
}

// advance runs the current state's handler, and the next one's, until the host has to wait.
func (t *turn) advance() {
	t.noteStart(t.PendingWrite.mayUndo(driver.Off))
	t.notePossibleStart(t.firmwareMayChange())
	t.expirePendingWrite()
	t.noteCannotErase()
	for {
		t.Live.Wake, t.need, t.working = time.Time{}, Query{}, false
		if t.waits != nil {
			*t.waits = nil
		}
		next := t.decide()
		t.carryOut(next)
		if next.waits() || t.write != nil {
			break
		}
	}
	if t.PendingWrite.ID != 0 {
		t.wait(Wait{
			Code: WaitCommandEffect, Audience: Operators, Until: t.PendingWrite.Until,
			For:  "the last BMC command to show",
			Then: "read the BMC and decide afresh",
		})
	}
	t.waitForTasks()
	t.changePasswords()
	t.beginQueuedRefresh()
	t.scheduleReading()
}

// decide runs the state's handler, unless the host is held or an operator has taken the power token.
func (t *turn) decide() decision {
	switch {
	case t.heldBySite():
		return t.hold()
	case t.BMCRestart.ByOperator:
		t.disarmUnserved()
		return t.resetBMC()
	case t.Lock != nil:
		return t.keepLocked()
	}
	return t.State.row().handler(t)
}

func (t *turn) newOperation() OperationID { return NewOperation(t.env.Random) }

// Tick lets time pass.
type Tick struct{}

// Kind names the message.
func (Tick) Kind() string { return "tick" }

func (Tick) apply(*turn) *spec.RequestError { return nil }

// OperationID ties a result to the read or write that it answers.
type OperationID uint64

// NewOperation is never zero, and fits a JSON number.
func NewOperation(random func() uint64) OperationID { return OperationID(random()>>11 | 1) }
