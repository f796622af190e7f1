package lifecycle

import (
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// The workflow that takes a new host in.
const (
	WorkflowRegistration Workflow = "registration"
	RegistrationFailed   Cause    = "RegistrationFailed"

	Registering State = "Registering"
)

const (
	// registrationDeadline is long, because racks are often listed before they are cabled.
	registrationDeadline = 24 * time.Hour
	// registrationBudget is how long a BMC that can be reached may need to be identified.
	registrationBudget = 10 * time.Minute

	registeringNote = "the host is being registered"
)

// registrationWorkflow names no cause, because there is nothing to abort: the host can simply be removed.
func registrationWorkflow() *workflow {
	return &workflow{
		name:            WorkflowRegistration,
		holder:          HolderNone,
		availability:    Unregistered,
		runsWhilePaused: true,
		entries: []entry{
			{Failed, Registering, "it is recovered from `RegistrationFailed`, or its BMC's entry is corrected"},
		},
		states: []stateRow{{
			state:   Registering,
			summary: "Reeve is finding the host behind its BMC, and changes no power.",
			status:  StatusProvisioning,
			boot:    bootFromDisk(registeringNote),
			budget:  func(*Host, *Settings) time.Duration { return registrationBudget },
			handler: (*turn).register,
			edges: []Edge{
				{Ready, "its BMC has shown its power"},
				{Failed, "its BMC has shown none for a day"},
			},
		}},
	}
}

func beginRegistration() decision { return goTo(Registering).within(registrationDeadline) }

// Register makes a new host, or says all that is wrong with the input.
func Register(name string, fields spec.HostFields, now time.Time) (Outcome, []*spec.RequestError) {
	registered, errs := spec.Host{}.With(fields)
	if err := spec.CheckHostName(name); err != nil {
		errs = slices.Insert(errs, 0, err)
	}
	if len(errs) > 0 {
		return Outcome{}, errs
	}
	t := turn{now: now, Host: Host{Name: name, Spec: registered, Status: Status{
		State: Registering, StateSince: now, Power: driver.PowerUnknown,
		StateProgress: StateProgress{Deadline: now.Add(registrationDeadline)},
		Maintenance:   fields.Maintenance.Value, MaintenanceChosen: fields.Maintenance.Set,
	}}}
	t.setDesiredPower(fields.DesiredPower.Value)
	t.emitForOperator(Event{Kind: EventRegistered, Message: "registered"})
	return t.outcome(&Host{}), nil
}

// register waits for the first reading of On or Off. It changes no power.
func (t *turn) register() decision {
	seen := t.requestReading(Query{DPUs: len(t.Spec.DPUs) > 0})
	// A host that stays at PoweringOff or Paused has power, and only an operator's command may mend that.
	stuck := t.Live.OtherPower != "" && t.now.Sub(t.Live.SeenSince) >= t.env.GracefulShutdownTimeout
	if seen != nil && (seen.power() != driver.PowerUnknown || stuck) {
		if seen.power() != driver.Off && !t.MaintenanceChosen {
			t.Maintenance = true
			t.emitForOperator(Event{
				Kind: EventConfigured, Message: "first seen On, so it may be somebody's running server: it starts in maintenance",
			})
		}
		return t.finishWorkflow()
	}
	t.wait(Wait{
		Code: WaitPowerState, Audience: Operators,
		For:  "the BMC to say whether the host is On or Off",
		Then: "take the host in",
	})
	if !t.env.Paused && t.awaitDeadline() {
		return failWith(Failure{
			Cause: RegistrationFailed, Reason: ReasonBMC, Message: "the BMC gave no power reading in a day",
			Detail: t.heldUpBy(),
		})
	}
	return keepWaiting()
}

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
	before := t.Host
	if len(specChanges(t.Spec, registered)) > 0 {
		t.adoptSpec(registered)
	}
	if m.Maintenance.Set {
		t.setMaintenance(m.Maintenance.Value)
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
	t.Hardware = t.Hardware.carriedOver(t.Spec, registered)
	t.Spec = registered
	t.clearCondition(ForeignBootSource)
	t.forgetRemovedDPUs()
	t.Stale &= registered.AllTargets()
	// Another account may be offered more, or less.
	t.refresh(changed)
	t.noteLimits()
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

func (t *turn) setMaintenance(on bool) {
	if t.State == Registering || t.Failure.Cause == RegistrationFailed {
		t.MaintenanceChosen = true
	}
	if t.Maintenance && !on {
		t.Manager.Urgent = true
		t.forgetReadings()
	}
	t.Maintenance = on
}

// Changes names the registered fields in which two versions of a host differ. It gives no values.
func Changes(before, after *Host) []string {
	changes := specChanges(before.Spec, after.Spec)
	if before.Maintenance != after.Maintenance {
		changes = append(changes, "maintenance")
	}
	if before.DesiredPower != after.DesiredPower {
		changes = append(changes, "desiredPowerState")
	}
	return changes
}

func specChanges(a, b *spec.Host) []string {
	var changes []string
	for _, field := range [...]struct {
		name string
		same bool
	}{
		{"macs", slices.Equal(a.MACs, b.MACs)},
		{"labels", maps.Equal(a.Labels, b.Labels)},
		{"bmc.address", a.BMC.Address == b.BMC.Address},
		{"bmc.username", a.BMC.Username == b.BMC.Username},
		{"bmc.password", a.BMC.Password == b.BMC.Password},
		{"bmc.systemId", a.BMC.SystemID == b.BMC.SystemID},
		{"bmc.tls", a.BMC.TLS == b.BMC.TLS},
		{"bmc.legacyCiphers", a.BMC.LegacyCiphers == b.BMC.LegacyCiphers},
		{"dpus", slices.Equal(a.DPUs, b.DPUs)},
		{"bootAddresses", slices.Equal(a.BootAddresses, b.BootAddresses)},
		{"unmanagedNetwork", a.UnmanagedNetwork == b.UnmanagedNetwork},
	} {
		if !field.same {
			changes = append(changes, field.name)
		}
	}
	return changes
}

// Remove makes Reeve forget a host. It changes no power.
type Remove struct{ Force bool }

// Kind names the message.
func (Remove) Kind() string { return "remove" }

func (m Remove) apply(t *turn) *spec.RequestError {
	switch {
	case m.Force:
	case t.HasInstance():
		return wrongState("the host has instance " + t.Instance.ID + "; delete that first, or remove the host with force")
	case t.DataOwner != "":
		return wrongState("the host's disks hold data of tenant " + t.DataOwner +
			"; mark it clean first, or remove it with force")
	case t.workflowCause() != "" || t.writingFirmware():
		return wrongState("the host is busy in " + string(t.State) + "; wait for that to end, or remove it with force")
	}
	if t.HasInstance() {
		t.endInstance()
	}
	t.emitForOperator(Event{Kind: EventRemoved, Message: "removed"})
	t.remove()
	return nil
}
