package lifecycle

import (
	"time"

	"example.com/reeve/actors/spec"
)

// Cause is the workflow that failed.
type Cause string

// The causes.
const (
	ProvisioningFailed   Cause = "ProvisioningFailed"
	ReprovisioningFailed Cause = "ReprovisioningFailed"
	ReleaseFailed        Cause = "ReleaseFailed"
	RebootFailed         Cause = "RebootFailed"
	RegistrationFailed   Cause = "RegistrationFailed"
	// NeverBoots takes a host that fails one instance after another out of the pool.
	NeverBoots Cause = "NeverBoots"
)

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
)

// Failure says why a host is Failed.
type Failure struct {
	Cause  Cause  `json:"cause"`
	Reason Reason `json:"reason"`
	// Message is fit for the tenant. Detail, which may name a BMC, is for operators.
	Message string `json:"message"`
	Detail  string `json:"detail,omitzero"`
}

// Full is the failure in words, for operators.
func (f Failure) Full() string {
	return withDetail(f.Message, f.Detail)
}

// fail ends the running workflow in Failed.
func (t *turn) fail(failure Failure) {
	// A half-flashed host must not lose its mark to a lesser failure on the way.
	if t.Failure.Cause != ReprovisioningFailed {
		t.Failure = failure
	}
	if failure.Cause == ReprovisioningFailed {
		t.emitForOperator(Event{Kind: EventUpdateFailed, Message: failure.Full(), Rollout: t.FirmwareJob.Update.Rollout})
	}
	t.Instance.Attempt.Armed, t.FirmwareJob.Reinstall = false, false
	if !t.BMCRestart.ByOperator {
		t.BMCRestart = BMCRestart{}
	}
	if t.State.releasing() {
		t.BootToken, t.Wipe, t.Erase = "", Attempt{}, DriveErase{}
	}
	if t.Instance.Deleting && t.State.releasing() {
		t.endInstance()
	}
	t.enter(Failed, 0)
	t.emitForTenant(Event{
		Kind: EventFailed, Cause: failure.Cause, Reason: failure.Reason, Message: failure.Message, Detail: failure.Detail,
	})
	if t.Instance.Deleting {
		t.beginRelease()
	}
}

// workflowCause is the cause under which the running workflow fails.
func (s *Status) workflowCause() Cause {
	switch s.stateHolder() {
	case HolderProvisioning:
		return ProvisioningFailed
	case HolderDPUReprovisioning, HolderHostReprovisioning:
		return ReprovisioningFailed
	case HolderRelease:
		return ReleaseFailed
	case HolderReboot:
		return RebootFailed
	}
	return ""
}

// failWorkflow fails the running workflow.
func (t *turn) failWorkflow(reason Reason, message, detail string) {
	t.fail(Failure{Cause: t.workflowCause(), Reason: reason, Message: message, Detail: detail})
}

// Abort ends the running workflow in Failed.
type Abort struct{}

// Kind names the message.
func (Abort) Kind() string { return "abort" }

func (Abort) apply(t *turn) *spec.RequestError {
	switch {
	case t.workflowCause() == "":
		return wrongState("the host is " + string(t.State) + " and runs no workflow to abort")
	case t.State.updating() && t.writingFirmware():
		return wrongState("a BMC is writing firmware, which must not be interrupted; abort once its task has ended")
	case t.State.updating() && t.now.Before(t.updateUnreadUntil()):
		return wrongState("a BMC that has the image does not say whether it is still writing; ask again after " +
			t.updateUnreadUntil().UTC().Format(time.RFC3339))
	case t.State == PowerCycling && t.Failure.Cause != "":
		t.finishWorkflow()
	default:
		t.failWorkflow(ReasonAborted, "an operator aborted "+string(t.State), "")
	}
	return nil
}

// Recover leads a host out of Failed. It never arms an install.
type Recover struct{}

// Kind names the message.
func (Recover) Kind() string { return "recover" }

func (Recover) apply(t *turn) *spec.RequestError {
	cause := t.Failure.Cause
	switch {
	case t.State == Ready && t.NoBootFailures > 0:
		t.clearNoBootFailures()
		return nil
	case t.State != Failed:
		return wrongState("the host is " + string(t.State) + "; only a Failed host can be recovered")
	case cause == ProvisioningFailed:
		return wrongState("the tenant's install failed, and only the tenant can decide about its disks: " + tenantWaysOut)
	case t.writingFirmware():
		return wrongState("a BMC is still at work on a task; recover the host once that has ended" + unlessForgotten)
	}
	t.Failure, t.FirmwareJob = Failure{}, FirmwareJob{}
	t.emitForOperator(Event{Kind: EventRecovered, Message: "recovering from " + string(cause)})
	switch cause {
	case RegistrationFailed:
		t.enter(Registering, registrationDeadline)
	case NeverBoots:
		t.clearNoBootFailures()
		t.finishWorkflow()
	default:
		t.finishWorkflow()
	}
	return nil
}

const tenantWaysOut = "reboot with rebootWithCustomIpxe to install again, accept the instance if its OS is " +
	"fine, or delete it"

// withDetail joins a message and its detail, which may be empty.
func withDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}

func wrongState(message string) *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeWrongState, Message: message}
}
