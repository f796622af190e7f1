package lifecycle

import (
	"cmp"
	"net/netip"
)

// Failed is the state of a host that stays stopped until someone acts.
const Failed State = "Failed"

func failedState() *workflow {
	return &workflow{
		name:         WorkflowNone,
		holder:       HolderNone,
		availability: Broken,
		states: []stateRow{{
			state:   Failed,
			summary: "The host has stopped, and stays so until someone acts.",
			status:  StatusFailed,
			boot: bootRule{
				summary: "disk with an instance or after `RegistrationFailed`, else wait; the console shows the cause",
				answer:  (*turn).answerFailed,
			},
			handler: (*turn).awaitWayOut,
			edges: []Edge{
				{Ready, "it is recovered and has no instance, or its release is cancelled"},
				{AssignedReady, "it is recovered with an instance that has evidence, or the tenant accepts the install"},
				{Failed, "it is recovered, and its instance has no evidence"},
			},
		}},
	}
}

func (t *turn) awaitWayOut() decision {
	t.wait(Wait{
		Code: WaitWayOut, Audience: Everyone,
		For:  "someone to take one of the ways out",
		Then: "do as asked",
	})
	if t.Holder() == HolderPowerManager {
		return t.rest()
	}
	return keepWaiting()
}

func (t *turn) answerFailed(netip.Addr) BootAnswer {
	note := string(t.Failure.Cause) + ": " + t.Failure.Message
	switch {
	case t.Failure.Cause == RegistrationFailed:
		return toDisk(registeringNote)
	case t.HasInstance():
		return toDisk(note)
	}
	return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: note}
}

// Cause is the workflow that failed. Each workflow declares its own.
type Cause string

// Reason is why it failed.
type Reason string

// The reasons.
const (
	ReasonServeBudget Reason = "serve-budget"
	ReasonNeverBooted Reason = "never-booted"
	ReasonDeadline    Reason = "deadline"
	ReasonBMC         Reason = "bmc"
	ReasonDPU         Reason = "dpu"
	ReasonAborted     Reason = "aborted"
	ReasonUpdate      Reason = "update"
	ReasonVersion     Reason = "version-mismatch"
	ReasonPoweredOn   Reason = "powered-on"
	ReasonErase       Reason = "erase"

	ReasonEvidenceWithdrawn Reason = "evidence-withdrawn"
)

// Failure says why a host is Failed.
type Failure struct {
	Cause  Cause  `json:"cause"`
	Reason Reason `json:"reason"`
	// Message is fit for the tenant. Detail, which may name a BMC, is for operators.
	Message string `json:"message"`
	Detail  string `json:"detail,omitzero"`
	// Console is set if an attempt has failed on a host that has a serial console.
	Console ConsoleLines `json:"console,omitzero"`
}

// Full is the failure in words, for operators.
func (f Failure) Full() string {
	return withDetail(f.Message, f.Detail)
}

// toFailed is the edge that every state of a workflow has.
var toFailed = Edge{Failed, "the step fails, runs out of time or is aborted"}

// enterFailed ends the running workflow. A failure that names no cause gets the workflow's.
func (t *turn) enterFailed(failure Failure) {
	failure.Cause = cmp.Or(failure.Cause, t.workflowCause())
	failure.Console = t.lastConsoleLines()
	// A host whose update failed may be half flashed, and a later failure must not hide that.
	if t.Failure.Cause != ReprovisioningFailed {
		t.Failure = failure
	}
	t.enter(Failed, StateProgress{})
	t.emitForTenant(Event{
		Kind: EventFailed, Cause: failure.Cause, Reason: failure.Reason, Message: failure.Message, Detail: failure.Detail,
		Console: failure.Console,
	})
	if t.Instance.Deleting {
		t.carryOut(t.beginRelease())
	}
}

// workflowCause is the cause under which the running workflow fails; empty when there is none to abort.
func (s *Status) workflowCause() Cause { return s.workflow().cause }

// withDetail joins a message and its detail, which may be empty.
func withDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}
