package lifecycle

import (
	"cmp"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// ConsolePlan is what a host's state asks of its serial console. No rule waits for the console or depends on it.
type ConsolePlan struct {
	// Access is the zero value for a host that has no console.
	Access driver.Access
	// Machine is set where the console has an address of its own, and is what must answer there.
	Machine MachineID
	// Unusable says why the console must not be opened now.
	Unusable string

	Record bool
	// Tokens must not be stored.
	Tokens []spec.Secret
	// Attachable is the instance whose terminals may stay attached.
	Attachable string
	Scope      ConsoleScope
}

// ConsoleScope says to whom and to what a machine's output belongs.
type ConsoleScope struct {
	// InstanceID is empty for output that only operators may see.
	InstanceID string
	// Attempt names the attempt or erase whose failure would show the output.
	Attempt string
}

// ConsoleLines is the end of what a machine printed during an attempt. Its JSON form is a stored format.
type ConsoleLines struct {
	Text       string `json:"text"`
	InstanceID string `json:"instanceId,omitzero"`
}

// Of gives the text if it was printed during an instance, for that instance's tenant.
func (l ConsoleLines) Of(instanceID string) string {
	if instanceID == "" || l.InstanceID != instanceID {
		return ""
	}
	return l.Text
}

// ConsoleReader is a host's serial console as the rules see it.
type ConsoleReader interface {
	// LastLines is empty unless that attempt is the last that was recorded.
	LastLines(attempt string) ConsoleLines
	// Problem says, for operators, why a console that is wanted is not open.
	Problem() string
}

// HasConsole says whether Reeve can reach the host's serial port.
func (h *Host) HasConsole() bool {
	_, found := h.Spec.BMC.SerialPort()
	return found
}

// RecordsConsole is false under a lock, whose operator may want the serial port for a tool of its own.
func (h *Host) RecordsConsole() bool {
	return h.recordedAttempt() != "" && h.Lock == nil && h.HasConsole()
}

// recordedAttempt is empty in a state in which nothing is recorded.
func (h *Host) recordedAttempt() string {
	if attempt := h.RunningAttempt(); attempt != nil {
		return attempt.SeedID
	}
	if h.State == ReleasingErasingDrives {
		return "erase-" + h.StateSince.UTC().Format(time.RFC3339Nano)
	}
	return ""
}

// ConsolePlan is the zero value for a host that has no console.
func (h *Host) ConsolePlan(env Env) ConsolePlan {
	if !h.HasConsole() {
		return ConsolePlan{}
	}
	access := h.Access(spec.HostTarget)
	port, _ := access.SerialPort()
	plan := ConsolePlan{
		Access:   driver.Access{Endpoint: port, OtherPassword: access.OtherPassword},
		Unusable: h.whyConsoleIsUnusable(),
		Record:   h.RecordsConsole(),
	}
	portHost, _ := spec.HostAndPort(port.Address)
	if bmcHost, _ := spec.HostAndPort(access.Address); portHost != bmcHost {
		known := h.Hardware.Of(spec.HostTarget)
		plan.Machine = MachineID{UUID: known.UUID, Serial: known.Serial}
	}
	for _, purpose := range purposes {
		if token := purpose.attempt(h).Token; token != "" {
			plan.Tokens = append(plan.Tokens, token)
		}
	}
	if h.refuseInstanceConsole(env) == nil {
		plan.Attachable = h.Instance.ID
	}
	switch {
	case !h.HasInstance() || h.State.Workflow() == WorkflowRelease:
		plan.Scope = ConsoleScope{Attempt: h.recordedAttempt()}
	case plan.Attachable != "" && !h.Instance.MayRunOtherSystem:
		plan.Scope = ConsoleScope{InstanceID: h.Instance.ID, Attempt: h.recordedAttempt()}
	}
	return plan
}

// whyConsoleIsUnusable keeps everyone from a machine that may be another host's, and a refused password from
// locking the account.
func (h *Host) whyConsoleIsUnusable() string {
	condition := h.bmcCondition(spec.HostTarget)
	switch {
	case condition.Code == BMCCredentials || condition.Code == BMCRefused:
		return condition.Message
	case !h.Hardware.Of(spec.HostTarget).identified():
		return "the host's BMC has not been identified yet"
	}
	return h.identityDoubt()
}

// refuseInstanceConsole keeps a tenant from the site's wipe script, from whatever an operator does on the host, and
// from a later tenant of whom a restored database knows nothing.
func (h *Host) refuseInstanceConsole(env Env) *spec.RequestError {
	switch {
	case h.Instance.Deleting:
		return errDeleting
	case !env.RestoredAt.IsZero():
		return wrongState("the site's records are being checked after a restore; ask again once it is resumed")
	case h.Override != nil:
		return wrongState("an operator has given the host another script to boot; ask again once that is cleared")
	}
	return h.refuseIfLocked()
}

// lastConsoleLines is for the running attempt.
func (t *turn) lastConsoleLines() ConsoleLines {
	if attempt := t.recordedAttempt(); attempt != "" && t.env.Console != nil {
		return t.env.Console.LastLines(attempt)
	}
	return ConsoleLines{}
}

// KernelPanic is how Linux begins the line that says why it has stopped.
const KernelPanic = "Kernel panic - not syncing"

// kernelPanic gives the running attempt's last such line, if whoever reads the failure's message may see it.
func (t *turn) kernelPanic() string {
	const shown = 200
	lines := t.lastConsoleLines()
	at := strings.LastIndex(lines.Text, KernelPanic)
	if at < 0 || lines.InstanceID != t.Instance.ID {
		return ""
	}
	line, _, _ := strings.Cut(lines.Text[at:], "\n")
	// After its call trace, Linux says it again in brackets.
	return spec.Printable(strings.TrimSuffix(line, "]---"), shown)
}

// consoleLinesToExplain prefers what is being printed to what an earlier failure has kept.
func (t *turn) consoleLinesToExplain() ConsoleLines {
	if t.recordedAttempt() != "" {
		return cmp.Or(t.lastConsoleLines(), t.Instance.RescueConsole)
	}
	return cmp.Or(t.Instance.RescueConsole, t.Failure.Console)
}

// AttachConsole asks that a terminal may be attached to the serial console.
type AttachConsole struct {
	// InstanceID is empty for an operator's terminal on the host, which outlasts any instance.
	InstanceID string
}

// Kind names the message.
func (AttachConsole) Kind() string { return "attach-console" }

func (m AttachConsole) apply(t *turn) *spec.RequestError {
	if m.InstanceID != "" {
		if refusal := cmp.Or(t.ownInstance(m.InstanceID), t.refuseInstanceConsole(t.env)); refusal != nil {
			return refusal
		}
	}
	if !t.HasConsole() {
		return wrongState("the host has no serial console; an operator can give it one with: " +
			"reeve host update " + t.Name + " --bmc-console ipmi://ADDRESS")
	}
	t.emitForTenant(Event{Kind: EventConsoleAttached, Message: "a terminal was attached to the serial console"})
	return nil
}
