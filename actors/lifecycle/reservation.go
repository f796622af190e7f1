package lifecycle

import (
	"cmp"
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Reservation is a decision that spans hosts, and so is stored for all of them in one transaction.
type Reservation interface {
	Message
	reservable()
}

// Reserve records a reservation on a stored host. It starts no workflow and has no effects: the
// host's actor takes it up once it has read the host again.
func Reserve(host Host, reservation Reservation, env Env) Outcome {
	t := &turn{Host: host, env: env, now: env.Now}
	if err := reservation.apply(t); err != nil {
		return Outcome{Host: host, Err: err}
	}
	return *t.outcome(&host)
}

// startReservedInstance lets a request that overtook the reservation find the instance in its state.
func (t *turn) startReservedInstance() {
	if t.State == Ready && t.HasInstance() {
		t.carryOut(t.beginInstance())
	}
}

// Allocate gives a free host to a new instance.
type Allocate struct {
	Tenant, Name string
	// Spec has passed [InstanceSpec.Check].
	Spec *InstanceSpec
	// NamedByOperator takes the host in spite of maintenance or a blocking condition.
	NamedByOperator bool
}

// Kind names the message.
func (Allocate) Kind() string { return "allocate" }

func (Allocate) reservable() {}

func (m Allocate) apply(t *turn) *spec.RequestError {
	wanted := m.Spec.withDefaults(t.Spec)
	if err := cmp.Or(wanted.CheckArmable(t.env.Settings), t.checkInstanceStorable(wanted)); err != nil {
		return err
	}
	// The setting may be newer than the host's last turn.
	t.noteCannotErase()
	why := string(t.Availability())
	if m.NamedByOperator || t.Availability() == Free {
		why = t.whyOperatorMayNotRent()
	}
	if why != "" {
		return &spec.RequestError{Code: spec.CodeNoFreeHost, Message: fmt.Sprintf("host %s is not free: %s", t.Name, why)}
	}
	return t.rentOut(Instance{Tenant: m.Tenant, Name: m.Name, Spec: wanted,
		MayRunOtherSystem: t.env.CanStore(FormatConditions),
		Attempt:           Attempt{Number: 1, Armed: wanted.installs(), Completion: wanted.Completion}}, "created")
}

// Adopt makes an instance of a host that is already running. It sends nothing to the BMC.
type Adopt struct{ Tenant, Name string }

// Kind names the message.
func (Adopt) Kind() string { return "adopt" }

func (Adopt) reservable() {}

func (m Adopt) apply(t *turn) *spec.RequestError {
	// A release that a restore may have brought back gives way, or it would erase what is being adopted.
	stopped := t.env.Paused || t.Failure.Reason == ReasonAborted
	if !t.HasInstance() && t.releaseCanBeCancelled() && stopped && t.EraseAsked == "" {
		t.cancelRelease()
	}
	switch {
	case t.Instance.Deleting:
		return wrongState("the host is releasing instance " + t.Instance.ID + "; to stop that, use cancel-release")
	case t.HasInstance():
		return wrongState("the host already has instance " + t.Instance.ID)
	case t.releaseCanBeCancelled():
		return wrongState("the host has a release to finish; to drop that, use cancel-release")
	case t.State != Ready || t.Queue != nil:
		return wrongState("the host is " + string(t.State) +
			" or about to be updated; only a host at rest in Ready can be adopted")
	case t.Tasks != nil:
		return wrongState(t.heldUpByTask() + "; adopt the host once that has ended" + unlessForgotten)
	case t.Override != nil:
		return wrongState("the host has a boot override, which the tenant's next reboot would run; clear it first")
	case t.isDuplicate():
		return wrongState(t.identityDoubt())
	case t.lacksMACs():
		// The instance could not be rescued or erased, and its data might not be known again after a removal.
		return wrongState(t.noMACsMessage())
	case t.Power == driver.On && (t.PendingWrite.mayUndo(driver.On) || t.shutdownIsExpected()):
		return wrongState("the host has been told to switch off or restart; ask again once that has shown or run out")
	case t.Power != driver.On:
		return wrongState("the host is not running, so there is nothing to adopt; create an instance on it instead")
	}
	if t.DesiredPower == spec.DesiredOff {
		t.setDesiredPower(spec.DesiredOn)
	}
	return t.rentOut(Instance{Tenant: m.Tenant, Name: m.Name, Spec: new(InstanceSpec).withDefaults(t.Spec),
		Evidence: EvidenceAdopted}, "adopted")
}

func (t *turn) rentOut(instance Instance, how string) *spec.RequestError {
	if err := spec.CheckName("name", instance.Name); err != nil {
		return err
	}
	if t.DataOwner != "" && t.DataOwner != instance.Tenant {
		return &spec.RequestError{
			Code: spec.CodeNoFreeHost, Message: "host " + t.Name +
				" holds another tenant's data until it is erased or marked clean",
		}
	}
	instance.ID, instance.CreatedAt = t.newUUID(), t.now
	t.Instance, t.DataOwner = instance, instance.Tenant
	t.emitForTenant(Event{
		Kind: EventInstanceCreated, Evidence: instance.Evidence,
		Message: fmt.Sprintf("%s %s on host %s", instance.Name, how, t.Name),
	})
	return nil
}

func (t *turn) newUUID() string {
	high, low := t.env.Random(), t.env.Random()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>48&0x3fff|0x8000,
		low&0xffffffffffff)
}
