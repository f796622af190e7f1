package lifecycle

import "time"

// PowerState is a BMC's word on power.
type PowerState string

// The power states. Whatever else a BMC says, PoweringOn and PoweringOff included, is Unknown.
const (
	On           PowerState = "On"
	Off          PowerState = "Off"
	PowerUnknown PowerState = "Unknown"
)

// OtherPower is a BMC's own word for a power state that is neither On nor Off.
type OtherPower string

// The words that the rules tell apart.
const (
	PoweringOff OtherPower = "PoweringOff"
	// PowerPaused is what a DPU without an OS shows.
	PowerPaused OtherPower = "Paused"
)

// BootMode is a BMC's word for how an override boots, such as UEFI or Legacy.
type BootMode string

// BootProgress is how far a machine has come since it was switched on.
type BootProgress string

// The stages that the rules tell apart.
const (
	ProgressUnreported BootProgress = ""
	// ProgressPOST is firmware that is still setting up the hardware.
	ProgressPOST    BootProgress = "post"
	ProgressBooting BootProgress = "booting"
	ProgressSetup   BootProgress = "setup"
	ProgressRunning BootProgress = "running"
)

// Target is one of a host's BMCs: its own, or from 1 on its DPUs'.
type Target int

// HostTarget is the host's own BMC.
const HostTarget Target = 0

// OperationID ties a result to the read or write that it answers.
type OperationID uint64

// Access is what a BMC client needs to reach one system.
type Access struct {
	Endpoint
	// SystemURI is the path that identification found; empty before it.
	SystemURI string
	// Pin is the certificate that trust-on-first-use has seen; empty before the first use.
	Pin string
	// RetryLogin is an operator's word that a refused password is worth one more try now.
	RetryLogin bool
}

// System is what identification finds behind an [Endpoint].
type System struct {
	ID  string `json:"id,omitzero"`
	URI string `json:"uri,omitzero"`
	// Peer is the IP address and port that answered, which two names of one BMC have in common.
	Peer   string `json:"peer,omitzero"`
	Vendor string `json:"vendor,omitzero"`
	Model  string `json:"model,omitzero"`
	Serial string `json:"serial,omitzero"`
	// MACs holds the usable addresses that the BMC reports, normalised.
	MACs []MAC  `json:"macs,omitzero"`
	Pin  string `json:"pin,omitzero"`

	NoPowerControl bool `json:"noPowerControl,omitzero"`
	NoBootOverride bool `json:"noBootOverride,omitzero"`
}

// Reading is one look at a system.
type Reading struct {
	Power PowerState
	// OtherPower is set when Power is Unknown and the BMC has a word for it.
	OtherPower OtherPower
	Progress   BootProgress
	// ProgressName is the BMC's own word for Progress, such as SetupEntered.
	ProgressName string
	BootMode     BootMode
	// Serial is found as in [System]; empty when the system's own resource has none.
	Serial string
}

func (r Reading) otherPower() string { return Printable(string(r.OtherPower), maxBMCWordBytes) }

// Inventory is the firmware that a BMC reports as running.
type Inventory struct {
	// Versions has those of the components asked for that exist, under the names asked by.
	Versions map[string]string
	// Known lists all components, for the message about one that does not exist.
	Known []string
	// Obstacle says why this BMC cannot take the image that was named; empty when it can.
	Obstacle string
	// OfTargets says that it could take the image without the update's targets.
	OfTargets bool
	// OfBMC says that every component asked for is the BMC's own firmware, which a restart of the host cannot activate.
	OfBMC bool
	// Updating says that one of them gives that as its status.
	Updating bool
}

// Component is one entry of a BMC's firmware inventory.
type Component struct{ ID, Name, Version string }

// TaskState is how far an update or an erase has come.
type TaskState string

// The task states.
const (
	TaskRunning TaskState = "running"
	// TaskScheduled writes nothing now, and will during the host's next boot.
	TaskScheduled TaskState = "scheduled"
	TaskDone      TaskState = "done"
	TaskFailed    TaskState = "failed"
	// TaskMissing means that the BMC answers, and knows no such task.
	TaskMissing TaskState = "missing"
)

// TaskReport is one look at a task.
type TaskReport struct {
	// State is empty when the BMC could not be asked.
	State TaskState
	// URI is where to look from now on, when the work was found or has moved to a job.
	URI     string
	Message string
	// NeedsBMCRestart and NeedsHostRestart are what a task that is done says will activate its image.
	NeedsBMCRestart, NeedsHostRestart bool
	// Unexplained marks work that was found and says nothing of what it does.
	Unexplained bool
	// Idle marks work that was found and counts as running only because it does not say what it waits for.
	Idle bool
}

// Drive is a disk that a BMC lists for a system.
type Drive struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Erasable bool   `json:"erasable"`
}

// BMCErrorKind sorts BMC errors by what helps.
type BMCErrorKind string

// The kinds of fault.
const (
	Temporary   BMCErrorKind = "temporary"
	Credentials BMCErrorKind = "credentials"
	Unsupported BMCErrorKind = "unsupported"
	Refused     BMCErrorKind = "refused"
)

// BMCError is the only error that a BMC client returns.
type BMCError struct {
	Kind BMCErrorKind
	// Message tells an operator what happened, in the BMC's own words too, and what to do.
	Message string
	// Unanswered marks a write that left and may have been carried out.
	Unanswered bool
	// Permanent marks a refusal that no retry mends, such as for a missing licence.
	Permanent bool
	// RetryAfter is the pause that the BMC asked for.
	RetryAfter time.Duration
	// NewPin is the certificate that was presented in place of the pinned one.
	NewPin string
	// SystemGone says that the system is no longer at the path that identification found.
	SystemGone bool
}

func (f *BMCError) Error() string { return f.Message }

func (f *BMCError) text() string {
	if f == nil {
		return ""
	}
	return Printable(f.Message, maxMessageBytes)
}

// harmless says that the write was surely not carried out, and that trying again may work.
func (f *BMCError) harmless() bool { return f != nil && f.Kind == Temporary && !f.Unanswered }

// lasting says that sending the same again is of no use.
func (f *BMCError) lasting() bool { return f != nil && (f.Permanent || f.Kind == Unsupported) }
