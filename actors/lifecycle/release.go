package lifecycle

import (
	"fmt"
	"slices"

	"example.com/reeve/actors/spec"
)

// maxNoBootFailures is how many instances in a row may fail without a boot request before the host is blamed.
const maxNoBootFailures = 3

func (s *Status) clearNoBootFailures() { s.NoBootFailures, s.LastNoBootFailure = 0, "" }

func (t *turn) beginRelease() {
	t.Override, t.Trouble.Reboot = nil, ""
	t.setPowerAfterWorkflow(spec.DesiredOff)
	// A baseline waits for tenants only; a free host must have a slot of its roll-out.
	t.setQueue(slices.DeleteFunc(slices.Clone(t.Queue.List()), (*Update).offered))
	t.enterSequence(ReleasingPoweringOff, switchOff(t.Instance.Evidence != ""))
}

func (t *turn) release() {
	switch t.State {
	case ReleasingRebootingToErase, ReleasingErasing:
		t.runAttempt()
		return
	case ReleasingErasingDrives:
		t.eraseDrives()
		return
	}
	done, stuck := t.runInTime()
	if stuck != nil {
		t.failWorkflow(stuck.reason, "the host could not be switched off", stuck.full())
	}
	if !done {
		return
	}
	if t.HasInstance() {
		t.endInstance()
	}
	switch {
	case t.Failure.Cause != "":
		// The rest of the release waits for the host to be recovered.
		t.finishWorkflow()
	case t.DataOwner != "" && t.env.ReleaseErase == EraseRedfish:
		t.beginDriveErase()
	case t.DataOwner != "" && t.env.ReleaseErase == EraseScript:
		t.Wipe = Attempt{Number: 1, Completion: CompletionPhoneHome, Armed: true}
		t.beginAttempt(t.env.ProvisioningDeadline, false)
	default:
		t.finishRelease()
	}
}

func (t *turn) endInstance() {
	t.emitForTenant(Event{Kind: EventInstanceEnded, Status: StatusEnded, Message: "the instance has ended"})
	if t.Instance.NeverAsked {
		t.NoBootFailures++
	}
	t.Instance, t.BootToken = Instance{}, ""
}

// erased is the only way, beside an operator's word, by which a host loses its data owner.
func (t *turn) erased(how string) {
	t.emitForOperator(Event{
		Kind: EventErased, Message: fmt.Sprintf("the data of tenant %s is gone: %s", t.DataOwner, how),
	})
	t.DataOwner, t.Erase = "", DriveErase{}
	t.enterSequence(ReleasingPoweringOffAfterErase, switchOff(false))
}

func (t *turn) finishRelease() {
	// Until the host was off, a wipe script could still repeat its phone-home.
	t.ReleaseDue, t.BootToken, t.Wipe = false, "", Attempt{}
	if t.env.ReleaseHold {
		t.Maintenance = true
	}
	if t.NoBootFailures >= maxNoBootFailures {
		message := fmt.Sprintf("%d instances in a row failed without one boot request, so the host is kept from tenants "+
			"until it is recovered", t.NoBootFailures)
		t.fail(Failure{Cause: NeverBoots, Reason: ReasonNeverBooted, Message: message, Detail: t.LastNoBootFailure})
		return
	}
	t.finishWorkflow()
}

// MarkClean is an operator's word that a host's disks hold no tenant's data.
type MarkClean struct{}

// Kind names the message.
func (MarkClean) Kind() string { return "mark-clean" }

func (MarkClean) apply(t *turn) *spec.RequestError {
	switch {
	case t.HasInstance():
		return wrongState("the host has instance " + t.Instance.ID + ", whose data is on its disks; delete that first")
	case t.State.releasing():
		return wrongState("the host is being released; wait for that, or abort it first")
	case t.DataOwner != "":
		t.emitForOperator(Event{
			Kind: EventErased, Message: "an operator marked the disks clean of the data of tenant " + t.DataOwner,
		})
		t.DataOwner = ""
	}
	return nil
}
