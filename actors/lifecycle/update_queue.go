package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	"example.com/reeve/actors/spec"
)

// UpdateQueue is the updates that wait for a host; the pointer is nil when none does.
type UpdateQueue []*Update

// List gives the waiting updates, oldest first.
func (q *UpdateQueue) List() []*Update { return itemsOf(q) }

func (q *UpdateQueue) has(kind UpdateKind) bool {
	return slices.ContainsFunc(q.List(), func(u *Update) bool { return u.Kind == kind })
}

func (t *turn) setQueue(queue UpdateQueue) { t.Queue = replaced(t.Queue, queue) }

// RolloutSlot names the roll-out of which the host holds a slot: while it runs that update, or is
// about to. A failed host is not about to.
func (h *Host) RolloutSlot() Rollout {
	switch {
	case h.State.updating():
		return h.FirmwareJob.Update.Rollout
	case h.Failure.Cause != "":
		return Rollout{}
	}
	for _, update := range h.Queue.List() {
		if update.Slot {
			return update.Rollout
		}
	}
	return Rollout{}
}

// Reprovision asks for an update. It starts at once on a free host and is queued on a busy one;
// on a host with a tenant it waits for the tenant. A baseline's update is taken only by a host with a tenant.
type Reprovision struct{ Update *Update }

// Kind names the message.
func (Reprovision) Kind() string { return "reprovision" }

func (m Reprovision) apply(t *turn) *spec.RequestError {
	t.startReservedInstance()
	if err := t.checkUpdate(m.Update); err != nil {
		return err
	}
	askedAgain := t.State == Failed && t.Failure.Cause == ReprovisioningFailed
	switch {
	case m.Update.offered() &&
		(!t.HasInstance() || t.Instance.Deleting || t.Maintenance || t.Lock != nil ||
			t.Failure.Cause == ReprovisioningFailed):
		return wrongState("only a host that is in a tenant's use waits for a baseline's update without a slot")
	case t.State == Registering:
		return wrongState("the host is still Registering; ask again once it is Ready")
	case t.identityDoubt() != "":
		return wrongState("no image is sent while " + t.identityDoubt())
	case askedAgain:
		if err := t.env.requireFormat(FormatConditions); err != nil {
			return err
		}
		t.Failure = Failure{}
		t.carryOut(t.beginUpdate(FirmwareJob{Update: m.Update, Retry: true}))
		return nil
	case t.Failure.Cause != "" && !t.HasInstance():
		return wrongState("the host has failed with " + string(t.Failure.Cause) + "; recover it first")
	}
	return t.enqueue(m.Update)
}

func (t *turn) checkUpdate(update *Update) *spec.RequestError {
	if err := update.Check(); err != nil {
		return err
	}
	return update.Compare(t.Spec, nil).Err
}

func (t *turn) enqueue(update *Update) *spec.RequestError {
	if t.State.updating() && t.FirmwareJob.Update.Same(update) {
		return nil
	}
	for _, queued := range t.Queue.List() {
		if queued.Same(update) && (update.offered() || !queued.offered()) {
			return nil
		}
		if queued.Rollout == update.Rollout && queued.Kind == update.Kind && maps.Equal(queued.Versions, update.Versions) &&
			!queued.Begun {
			return wrongState(fmt.Sprintf("a %s is pending with another image or other targets; withdraw it first",
				queued.describe()))
		}
		if component, found := queued.Disagrees(update); found {
			return wrongState(fmt.Sprintf("a %s is pending and wants another version of %s; withdraw it first",
				queued.describe(), component))
		}
	}
	// An operator's request takes the place of a baseline's offer of the same, which could be withdrawn.
	queue := slices.DeleteFunc(slices.Clone(t.Queue.List()), update.Same)
	if len(queue) >= MaxQueuedUpdates {
		return wrongState(fmt.Sprintf("the host has %d updates pending, which is the limit", MaxQueuedUpdates))
	}
	t.setQueue(append(queue, update))
	t.emitForTenant(Event{Kind: EventUpdateQueued, Message: "a firmware update is pending", Detail: update.describe()})
	return nil
}

// GrantSlot gives a free host one of a roll-out's slots.
type GrantSlot struct{ Update *Update }

// Kind names the message.
func (GrantSlot) Kind() string { return "grant-slot" }

func (GrantSlot) reservable() {}

func (m GrantSlot) apply(t *turn) *spec.RequestError {
	if err := t.checkUpdate(m.Update); err != nil {
		return err
	}
	if availability := t.Availability(); availability != Free {
		return wrongState("the host is not free: " + string(availability))
	}
	update := *m.Update
	update.Slot = true
	return t.enqueue(&update)
}

// dequeueUpdate takes the oldest update off a queue that is not empty.
func (t *turn) dequeueUpdate() *Update {
	queue := t.Queue.List()
	t.setQueue(queue[1:])
	return queue[0]
}
