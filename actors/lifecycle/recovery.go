package lifecycle

import (
	"time"

	"example.com/reeve/actors/spec"
)

// Abort ends the running workflow in Failed.
type Abort struct{}

// Kind names the message.
func (Abort) Kind() string { return "abort" }

func (Abort) apply(t *turn) *spec.RequestError {
	switch {
	case t.State.rescuing():
		return wrongState("the host's instance is in a rescue; to end that, run: reeve instance unrescue " + t.Instance.ID)
	case t.workflowCause() == "":
		return wrongState("the host is " + string(t.State) + " and runs no workflow to abort")
	case t.State.updating() && t.writingFirmware():
		return wrongState("a BMC is writing firmware, which must not be interrupted; abort once its task has ended")
	case t.State.updating() && t.now.Before(t.updateUnreadUntil()):
		return wrongState("a BMC that has the image does not say whether it is still writing; ask again after " +
			t.updateUnreadUntil().UTC().Format(time.RFC3339))
	case t.State.onlyRestarts() && t.Failure.Cause != "":
		t.carryOut(t.finishWorkflow())
	default:
		t.carryOut(fail(ReasonAborted, "an operator aborted "+string(t.State), ""))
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
	if cause == NeverBoots {
		t.clearNoBootFailures()
	}
	if cause == RegistrationFailed {
		t.carryOut(beginRegistration())
	} else {
		t.carryOut(t.finishWorkflow())
	}
	return nil
}

const tenantWaysOut = "reboot with rebootWithCustomIpxe to install again, accept the instance if its OS is " +
	"fine, or delete it"
