package lifecycle

import (
	"cmp"

	"example.com/reeve/actors/spec"
)

// Erase has a host without an instance erased, whether or not Reeve knows of data on it.
type Erase struct {
	// Method is the site's when it is empty.
	Method EraseMode
}

// Kind names the message.
func (Erase) Kind() string { return "erase" }

func (m Erase) apply(t *turn) *spec.RequestError {
	method := cmp.Or(m.Method, t.env.ReleaseErase)
	if err := cmp.Or(t.checkEraseMethod(method), t.env.requireFormat(FormatConditions), t.refuseIfLocked()); err != nil {
		return err
	}
	switch {
	case t.HasInstance():
		return wrongState("the host has instance " + t.Instance.ID + ", whose data is on its disks; delete that first")
	case t.State != Ready && (t.State != Failed || t.Failure.Cause != ReleaseFailed):
		return wrongState("the host is " + string(t.State) +
			"; only one that is Ready, or whose release has failed, can be erased")
	case t.Tasks != nil:
		return wrongState(t.heldUpByTask() + "; erase the host once that has ended" + unlessForgotten)
	case t.identityDoubt() != "":
		return wrongState("nothing is erased while " + t.identityDoubt())
	case t.Override != nil:
		return wrongState("the host has a boot override, which would run during the erase; clear it first")
	}
	t.Failure, t.EraseAsked, t.ReleaseDue = Failure{}, method, true
	t.emitForOperator(Event{Kind: EventConfigured, Message: "asked for an erase by " + string(method)})
	t.carryOut(t.beginRelease())
	return nil
}

func (t *turn) checkEraseMethod(method EraseMode) *spec.RequestError {
	switch {
	case method == EraseNone:
		return spec.Invalid("method", "must be agent, redfish or script, where the site's release_erase is none")
	case method != EraseRedfish && method != EraseScript && method != EraseAgent:
		return spec.Invalid("method", spec.Quoted(string(method))+" is none of agent, redfish and script")
	case method == EraseRedfish && t.speaksIPMI():
		return spec.Invalid("method", "must be agent or script, because "+noRedfishErase+" as redfish does")
	case method == EraseScript && t.env.EraseScript == "":
		return spec.Invalid("method", "cannot be script, because the site has no release_erase_script")
	}
	return nil
}

// MarkClean is an operator's statement that a host's disks hold no tenant's data.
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
	}
	t.forgetData()
	t.forgetMissingDrives()
	return nil
}

// CancelRelease drops what is left of a release, and leaves the host in maintenance as it is. It is for a release
// that a restored database has brought back, on a host that has been rented out since.
type CancelRelease struct{}

// Kind names the message.
func (CancelRelease) Kind() string { return "cancel-release" }

func (CancelRelease) apply(t *turn) *spec.RequestError {
	switch {
	case !t.releaseCanBeCancelled():
		return wrongState("the host is " + string(t.State) + ", and has no release to cancel")
	case t.writingFirmware():
		return wrongState("a BMC is still at work on a task; ask again once it has ended, or abort the release" +
			unlessForgotten)
	}
	t.beginMaintenance("its release was cancelled")
	t.cancelRelease()
	return nil
}

// releaseCanBeCancelled leaves out the release of a host whose update has failed, which must be recovered.
func (s *Status) releaseCanBeCancelled() bool {
	return s.ReleaseDue && (s.State.releasing() && s.Failure.Cause == "" ||
		s.State == Failed && s.Failure.Cause == ReleaseFailed)
}

func (t *turn) cancelRelease() {
	t.Failure, t.ReleaseDue, t.EraseAsked = Failure{}, false, ""
	// The release has set this, and the end of maintenance must not switch the host off for it.
	if t.DesiredPower == spec.DesiredOff {
		t.DesiredPower = ""
	}
	t.emitForOperator(Event{Kind: EventConfigured, Message: "cancelled the release"})
	t.carryOut(goTo(Ready))
}
