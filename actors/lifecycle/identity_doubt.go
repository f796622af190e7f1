package lifecycle

import (
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// identityDoubt says why one of the host's BMCs may be another machine's; it is empty when none may. No erase and no
// image goes to such a host.
func (h *Host) identityDoubt() string {
	if doubts := h.doubtConditions(); len(doubts) > 0 {
		return doubts[0].Message
	}
	return ""
}

func (h *Host) doubtConditions() []Condition {
	var conditions []Condition
	for target := range h.Spec.Targets() {
		if other := h.Hardware.Of(target).SameAs; other != "" {
			conditions = append(conditions, Condition{
				Code: DuplicateMachine, DPU: h.Spec.DPUName(target), Since: h.HardwareConditionsSince,
				Message: fmt.Sprintf("%s shows the serial and UUID that host %s has, so the two may be one machine; "+
					"remove one, or if they are two, run: reeve host accept-hardware %s", h.Spec.BMCName(target), other, h.Name),
			})
		}
	}
	if h.showsOtherMACs() {
		conditions = append(conditions, Condition{
			Code: OtherMACs, Since: h.HardwareConditionsSince,
			Message: fmt.Sprintf("the BMC reports none of the host's MACs (it has %s); check that this is the right BMC, "+
				"and if it is, run: reeve host accept-hardware %s", h.Hardware.Of(spec.HostTarget).MACs[0], h.Name),
		})
	}
	return conditions
}

// showsOtherMACs counts the MACs of the DPUs as the host's, since it boots through them.
func (h *Host) showsOtherMACs() bool {
	own := h.Hardware.Of(spec.HostTarget)
	if len(own.MACs) == 0 || own.MACsAccepted || own.MACsPartial || len(h.Spec.MACs) == 0 {
		return false
	}
	for target := range h.Spec.Targets() {
		if slices.ContainsFunc(h.Hardware.Of(target).MACs, func(mac spec.MAC) bool {
			return slices.Contains(h.Spec.MACs, mac)
		}) {
			return false
		}
	}
	return true
}

// isDuplicate says that another host's actor may hold this machine's power.
func (h *Host) isDuplicate() bool { return h.Hardware.Of(spec.HostTarget).SameAs != "" }

// refuseIfDuplicate keeps an operator from switching a machine whose power token another host has. A host that was
// rented out before that was known stays as it is.
func (h *Host) refuseIfDuplicate() *spec.RequestError {
	if !h.isDuplicate() || h.HasInstance() {
		return nil
	}
	return wrongState(h.identityDoubt() + ". To switch the machine, name host " + h.Hardware.Of(spec.HostTarget).SameAs)
}

// identitiesDue is the systems that a poll identifies again: a duplicate, whose other host may have gone, and one that
// 0.1.0 identified without its UUID. Of those, rented hosts go first, so that a free duplicate is the one blocked.
func (t *turn) identitiesDue() (due spec.TargetSet) {
	// A list of drives tells nothing unless they are this host's, and many BMCs show its MACs only while it runs.
	if t.Live.ReadQuery.DrivesIfListed && t.Power != driver.Off && len(t.Hardware.Of(spec.HostTarget).MACs) == 0 {
		due = due.With(spec.HostTarget)
	}
	if t.ipmiSerialIsDue() {
		due = due.With(spec.HostTarget)
	}
	if t.working || !t.env.CanStore(FormatConditions) {
		return due
	}
	mayIdentify := t.HasInstance() || t.now.Sub(t.Live.ListeningSince) >= 2*t.env.PowerPollInterval
	for target := range t.Spec.Targets() {
		if known := t.Hardware.Of(target); known.SameAs != "" || known.identified() && !known.UUIDRead && mayIdentify {
			due = due.With(target)
		}
	}
	return due
}

// acceptDoubts is an operator's word that the BMCs are this host's.
func (t *turn) acceptDoubts() {
	for _, doubt := range t.doubtConditions() {
		t.emitForOperator(Event{Kind: EventConfigured, Message: "accepted the hardware in spite of " + string(doubt.Code)})
	}
	otherMACs := t.showsOtherMACs()
	for target := range t.Spec.Targets() {
		known := t.Hardware.Of(target)
		next := known
		next.SameAs, next.SharedIDAccepted = "", known.SharedIDAccepted || known.SameAs != ""
		next.MACsAccepted = known.MACsAccepted || otherMACs && target == spec.HostTarget
		if !next.equal(known) {
			t.Hardware = t.Hardware.with(target, next)
		}
	}
}
