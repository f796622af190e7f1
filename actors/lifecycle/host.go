package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Host is all that Reeve knows of one machine.
type Host struct {
	Name string
	Spec *spec.Host
	Status
	// Instance is the zero value while the host is not rented out.
	Instance Instance
	// Live is not stored, so changing it costs no commit.
	Live Live
}

// Status is the stored part of a host that the rules change. Its JSON form is a stored format.
type Status struct {
	State      State     `json:"state"`
	StateSince time.Time `json:"stateSince"`
	// Failure stays set through a power cycle or a release, which then end in Failed again.
	Failure Failure `json:"failure,omitzero"`

	// Lock is nil unless an operator has the power token.
	Lock *HostLock `json:"lock,omitzero"`

	Maintenance bool `json:"maintenance,omitzero"`
	// MaintenanceReason is for operators only.
	MaintenanceReason string `json:"maintenanceReason,omitzero"`
	// MaintenanceChosen is set if it is an operator who has last chosen Maintenance, and not Reeve.
	MaintenanceChosen bool              `json:"maintenanceChosen,omitzero"`
	DesiredPower      spec.DesiredPower `json:"desiredPower,omitzero"`
	// Power is On, Off or Unknown.
	Power        driver.PowerState `json:"power"`
	BootProgress ShownProgress     `json:"progress,omitzero"`
	// Health is the last word that the host's BMC has had on it.
	Health   driver.Health `json:"health,omitzero"`
	Hardware *Hardware     `json:"hardware,omitzero"`
	Drives   *KnownDrives  `json:"drives,omitzero"`
	Disks    *KnownDisks   `json:"disks,omitzero"`
	// FactsRead says that the BMC's facts have been read since they were last asked for, and FactsReadUpAt when that
	// was last done past POST, since the host last started. The facts themselves are in a [FactsRecord].
	FactsRead     bool      `json:"factsRead,omitzero"`
	FactsReadUpAt time.Time `json:"factsReadUpAt,omitzero"`
	// LearnsMACs is set from a registration without MACs until an operator gives some.
	LearnsMACs bool `json:"learnsMacs,omitzero"`
	// BootsFromNetwork is set once the machine has been heard from, in an install, a wipe or an update.
	BootsFromNetwork bool `json:"bootsFromNetwork,omitzero"`
	// Stale is the BMCs that are to be identified again.
	Stale spec.TargetSet `json:"stale,omitzero"`
	// Refreshing is set from an operator's refresh until the BMCs have been tried, with whatever result.
	Refreshing bool `json:"refreshing,omitzero"`
	// Raised is the conditions that cannot be derived from the rest; [Host.Conditions] gives all.
	Raised *ConditionList `json:"conditions,omitzero"`
	// HardwareConditionsSince is when the first of the conditions that follow from its hardware appeared.
	HardwareConditionsSince time.Time     `json:"limitedSince,omitzero"`
	Override                *BootOverride `json:"override,omitzero"`

	// DataOwner is the tenant whose data is on the disks.
	DataOwner string `json:"dataOwner,omitzero"`
	// ReleaseDue is set from a delete until the release has run to its end.
	ReleaseDue bool `json:"releaseDue,omitzero"`
	// EraseAsked is the method of an operator's erase, until that has succeeded.
	EraseAsked EraseMode `json:"eraseAsked,omitzero"`
	// NoBootFailures counts the instances in a row that failed without a single boot request.
	NoBootFailures int `json:"strikes,omitzero"`
	// LastNoBootFailure is why the last of them failed.
	LastNoBootFailure string `json:"lastStrike,omitzero"`

	Wipe  Attempt    `json:"wipe,omitzero"`
	Erase DriveErase `json:"erase,omitzero"`
	// Rescue is zero unless the instance is in one.
	Rescue     Attempt `json:"rescue,omitzero"`
	Inspection Attempt `json:"inspection,omitzero"`

	StateProgress StateProgress `json:"work,omitzero"`
	Manager       PowerManager  `json:"manager,omitzero"`
	PendingWrite  PendingWrite  `json:"flight,omitzero"`
	// ShutdownAt is when the host was last asked to shut down, until it is seen Off.
	ShutdownAt time.Time `json:"shutdownAt,omitzero"`

	Tasks       *BMCTasks    `json:"tasks,omitzero"`
	FirmwareJob FirmwareJob  `json:"job,omitzero"`
	Queue       *UpdateQueue `json:"queue,omitzero"`

	PasswordChanges *PasswordChanges `json:"passwordChanges,omitzero"`
	// PasswordRotatedAt is when one of the host's BMCs last took a password that Reeve had sent.
	PasswordRotatedAt time.Time `json:"passwordRotatedAt,omitzero"`

	// Forgotten is the work that a BMC still lists, and that an operator has given up.
	Forgotten  *BMCTasks  `json:"forgotten,omitzero"`
	BMCRestart BMCRestart `json:"bmcRestart,omitzero"`
	BootDevice BootDevice `json:"bootDevice,omitzero"`
	// ClockStep is the last by which the timers were moved.
	ClockStep ClockStepped `json:"clockStep,omitzero"`
}

// StateProgress is the progress within the current state.
type StateProgress struct {
	Deadline time.Time `json:"deadline,omitzero"`
	// DeadlineExtended is set once an outage has extended the deadline, which happens only once.
	DeadlineExtended bool `json:"moved,omitzero"`
	// HeldAt is when a pause, a lock, a BMC's reset or the wait for an upgrade stopped the deadline's clock.
	HeldAt   time.Time     `json:"heldAt,omitzero"`
	Sequence PowerSequence `json:"sequence,omitzero"`
}

// HasInstance says whether the host is rented out.
func (h *Host) HasInstance() bool { return h.Instance.ID != "" }

// SameRecord says whether the two would be stored alike.
func (h *Host) SameRecord(other *Host) bool {
	return h.Spec == other.Spec && h.Status == other.Status && h.Instance == other.Instance
}
