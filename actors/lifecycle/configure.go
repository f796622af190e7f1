package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/spec"
)

// Configure changes a host's registration.
type Configure struct{ spec.HostFields }

// Kind names the message.
func (Configure) Kind() string { return "configure" }

func (Configure) reservable() {}

func (m Configure) apply(t *turn) *spec.RequestError {
	registered, errs := t.Spec.With(m.HostFields)
	if len(errs) > 0 {
		return errs[0]
	}
	sameDPUs := registered.SameDPUs(t.Spec)
	if !sameDPUs && (t.State.updating() || t.startingTask() || t.Tasks != nil || t.Queue.has(UpdateDPUs)) {
		return wrongState("DPUs cannot be added, removed or renamed while a firmware update is running or pending")
	}
	if !sameDPUs && t.BMCRestart.running() {
		return wrongState("DPUs cannot be added, removed or renamed while a BMC is being restarted")
	}
	if err := cmp.Or(t.checkPasswordEdits(registered), t.checkChangeToIPMI(registered)); err != nil {
		return err
	}
	before := t.Host
	if len(t.Spec.Differences(registered)) > 0 {
		t.adoptSpec(registered)
		t.carryPasswordsOver(&before)
	}
	if len(m.MACs.Value) > 0 {
		t.LearnsMACs = false
		t.clearCondition(MACTaken)
	}
	t.configureMaintenance(&m.HostFields)
	if err := t.CheckStorable(t.env); err != nil {
		return err
	}
	if m.DesiredPower.Set {
		t.setDesiredPower(m.DesiredPower.Value)
	}
	if changes := Changes(&before, &t.Host); len(changes) > 0 {
		t.emitForOperator(Event{Kind: EventConfigured, Message: "changed " + strings.Join(changes, ", ")})
	}
	return nil
}

func (t *turn) adoptSpec(registered *spec.Host) {
	var changed spec.TargetSet
	for target := range registered.Targets() {
		if target >= t.Spec.Targets() || registered.Endpoint(target) != t.Spec.Endpoint(target) {
			changed = changed.With(target)
		}
	}
	if !registered.SameDPUs(t.Spec) {
		t.Forgotten = t.Forgotten.without(func(task BMCTask) bool { return task.Target != spec.HostTarget })
		t.Live.DPUErrors = [spec.MaxDPUs]uint8{}
	}
	before := t.Spec
	t.leaveDataIfMoved(registered)
	t.Hardware = t.Hardware.carriedOver(before, registered)
	t.Spec = registered
	if t.speaksIPMI() {
		// No reading would ever replace what Redfish has last said.
		t.Health, t.Forgotten = "", t.Forgotten.without(func(task BMCTask) bool { return task.Target == spec.HostTarget })
	}
	t.noteCannotErase()
	t.machineMayGoUnheard(before)
	if !slices.Equal(before.BootAddresses, registered.BootAddresses) || !slices.Equal(before.MACs, registered.MACs) {
		t.expectNewPOST()
	}
	t.clearCondition(ForeignBootSource)
	t.forgetRemovedDPUs()
	t.Stale &= registered.AllTargets()
	// Another account may be offered more, or less.
	t.refresh(changed)
	if !slices.Equal(before.MACs, registered.MACs) {
		t.refresh(spec.TargetSet(0).With(spec.HostTarget))
	}
	t.noteHardwareConditions()
	t.forgetReadings()
	if !changed.Has(spec.HostTarget) {
		return
	}
	t.Live.NotBefore, t.Live.ReadErrors, t.Live.RefusedReads, t.Live.ErrorStoredAt = time.Time{}, 0, 0, time.Time{}
	t.retryPowerNow()
	if t.State == Failed && t.Failure.Cause == RegistrationFailed {
		t.Failure = Failure{}
		t.carryOut(beginRegistration())
	}
}

// Changes names the registered fields in which two versions of a host differ. It gives no values.
func Changes(before, after *Host) []string {
	changes := before.Spec.Differences(after.Spec)
	if before.Maintenance != after.Maintenance {
		changes = append(changes, "maintenance")
	}
	if before.MaintenanceReason != after.MaintenanceReason && after.Maintenance {
		changes = append(changes, "maintenanceReason")
	}
	if before.DesiredPower != after.DesiredPower {
		changes = append(changes, "desiredPowerState")
	}
	return changes
}
