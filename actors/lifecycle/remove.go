package lifecycle

import "example.com/reeve/actors/spec"

// Remove makes Reeve forget a host. It changes no power.
type Remove struct{ Force bool }

// Kind names the message.
func (Remove) Kind() string { return "remove" }

func (m Remove) apply(t *turn) *spec.RequestError {
	switch {
	case m.Force:
	case t.Lock != nil:
		return wrongState(t.Lock.describe() + "; unlock it first, or remove it with force")
	case t.HasInstance():
		return wrongState("the host has instance " + t.Instance.ID + "; delete that first, or remove the host with force")
	case t.DataOwner != "":
		return wrongState("the host's disks hold data of tenant " + t.DataOwner +
			"; mark it clean first, or remove it with force")
	case t.PasswordChanges != nil:
		return wrongState("the password of one of the host's BMCs is being changed; wait for that to end, " +
			"or remove it with force")
	case t.workflowCause() != "" || t.writingFirmware():
		return wrongState("the host is busy in " + string(t.State) + "; wait for that to end, or remove it with force")
	}
	if t.HasInstance() {
		t.endInstance()
	}
	t.leaveData(append(macKeys(t.Spec.MACs), t.ownSerialKeys()...))
	t.emitForOperator(Event{Kind: EventRemoved, Message: "removed"})
	t.remove()
	return nil
}
