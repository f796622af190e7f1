package lifecycle

import (
	"slices"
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
		LearnsMACs:    len(registered.MACs) == 0,
	}}}
	t.configureMaintenance(&fields)
	t.setDesiredPower(fields.DesiredPower.Value)
	t.emitForOperator(Event{Kind: EventRegistered, Message: "registered"})
	return *t.outcome(&Host{}), nil
}

// CheckStorable refuses a registration that a node of an older release would drop or misread.
func (h *Host) CheckStorable(env Env) *spec.RequestError {
	_, usesIPMI := h.Spec.BMC.SerialPort()
	if h.Spec.Pool == "" && h.MaintenanceReason == "" && len(h.Spec.MACs) > 0 && !usesIPMI {
		return nil
	}
	return env.requireFormat(FormatConditions)
}

// register waits for the first reading of On or Off. It changes no power.
func (t *turn) register() decision {
	seen := t.requestReading(Query{DPUs: len(t.Spec.DPUs) > 0})
	// A host that stays at PoweringOff or Paused has power, and only an operator's command may mend that.
	stuck := t.Live.OtherPower != "" && t.now.Sub(t.Live.SeenSince) >= t.env.GracefulShutdownTimeout
	if seen != nil && (seen.power() != driver.PowerUnknown || stuck) {
		if seen.power() != driver.Off && !t.MaintenanceChosen {
			t.beginMaintenance("it was first seen On, so it may be somebody's running server")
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
	// This is the one handler that runs during a hold.
	if !t.held() && t.awaitDeadline() {
		return failWith(Failure{
			Cause: RegistrationFailed, Reason: ReasonBMC, Message: "the BMC gave no power reading in a day",
			Detail: t.heldUpBy(),
		})
	}
	return keepWaiting()
}
