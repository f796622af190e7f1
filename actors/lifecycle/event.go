package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
)

// EventKind names what an event reports.
type EventKind string

// The kinds of event.
const (
	EventRegistered     EventKind = "host-registered"
	EventConfigured     EventKind = "host-changed"
	EventRemoved        EventKind = "host-removed"
	EventStateChanged   EventKind = "state-changed"
	EventFailed         EventKind = "failed"
	EventRecovered      EventKind = "recovered"
	EventProblem        EventKind = "problem"
	EventProblemCleared EventKind = "problem-cleared"
	EventLocked         EventKind = "host-locked"
	EventUnlocked       EventKind = "host-unlocked"
	EventDeadlineMoved  EventKind = "deadline-moved"

	EventConsoleAttached EventKind = "console-attached"

	EventHardwareChanged    EventKind = "hardware-changed"
	EventPasswordChanged    EventKind = "password-changed"
	EventPasswordNotChanged EventKind = "password-not-changed"

	EventPowerCommand  EventKind = "power-command"
	EventCommandFailed EventKind = "command-failed"
	EventPowerChanged  EventKind = "power-changed"
	EventPowerDrift    EventKind = "power-drift"
	EventTaskFound     EventKind = "task-found"
	EventTaskScheduled EventKind = "task-scheduled"
	EventBMCRestarted  EventKind = "bmc-restarted"
	EventTaskEnded     EventKind = "task-ended"

	EventInstanceCreated EventKind = "instance-created"
	EventInstanceChanged EventKind = "instance-changed"
	EventDeleteAccepted  EventKind = "delete-accepted"
	EventInstanceEnded   EventKind = "instance-ended"

	EventArmed           EventKind = "attempt-armed"
	EventDisarmed        EventKind = "attempt-disarmed"
	EventServed          EventKind = "script-served"
	EventServeVoid       EventKind = "serve-void"
	EventSentToDisk      EventKind = "sent-to-disk"
	EventRestarted       EventKind = "attempt-restarted"
	EventProgress        EventKind = "progress"
	EventInstalled       EventKind = "installed"
	EventFailureReported EventKind = "failure-reported"
	EventPhoneHome       EventKind = "phone-home"
	EventReady           EventKind = "instance-ready"
	EventOverrideServed  EventKind = "boot-override-served"

	EventUpdateQueued    EventKind = "update-queued"
	EventUpdateWithdrawn EventKind = "update-withdrawn"
	EventUpdateFinished  EventKind = "update-finished"
	EventUpdateFailed    EventKind = "update-failed"
	EventErased          EventKind = "disks-clean"
)

// Event is one line of a host's history. It never holds a secret.
type Event struct {
	Time time.Time
	Kind EventKind
	// Message may be shown to the tenant when InstanceID is set. Detail is for operators only.
	Message, Detail string
	// Log is the end of an installer's log.
	Log string
	// Console is set when an attempt has failed.
	Console ConsoleLines

	// State and Holder are the host's once the event has happened.
	State  State
	Holder Holder
	// InstanceID, Tenant and Status are set on the events that the instance's tenant may see.
	InstanceID string
	Tenant     string
	Status     InstanceStatus

	// From is the state that was left. Took is the time spent in it, or the time to Ready.
	From     State
	Took     time.Duration
	Command  driver.Command
	Evidence Evidence
	Cause    Cause
	Reason   Reason
	// Result is set when an update has ended. Rollout and Note are then for its baseline, if it has one.
	Result  UpdateResult
	Rollout Rollout
	Note    string
}

// emitForOperator adds an event for operators.
func (t *turn) emitForOperator(event Event) {
	event.Time, event.State, event.Holder = t.now, t.State, t.Holder()
	t.events = append(t.events, event)
}

// emitForTenant adds an event that the host's tenant, if it has one, sees too.
func (t *turn) emitForTenant(event Event) {
	if t.HasInstance() {
		event.InstanceID, event.Tenant = t.Instance.ID, t.Instance.Tenant
		if event.Status == "" {
			event.Status = t.InstanceStatus()
		}
	}
	t.emitForOperator(event)
}
