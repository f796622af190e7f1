package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// FirmwareJob is the progress of the running update, or of the one that failed.
type FirmwareJob struct {
	Update *Update `json:"update,omitzero"`
	// Reinstall arms an attempt afterwards, because the tenant's request asked for one.
	Reinstall bool `json:"reinstall,omitzero"`
	// Reboot is the tenant's reboot, until a cold cycle has served as that.
	Reboot bool   `json:"reboot,omitzero"`
	Error  string `json:"error,omitzero"`

	// Retry says that the host's last update has failed, so that it may be half flashed.
	Retry bool `json:"retry,omitzero"`
	// Withdrawn says that an operator has taken the update back from this host.
	Withdrawn bool `json:"withdrawn,omitzero"`
	// Stopped says that it has failed only because its image may no longer be sent.
	Stopped bool `json:"stopped,omitzero"`
	// Result is set once all that is left is to switch the host off again. Note says more about it.
	Result UpdateResult `json:"result,omitzero"`
	Note   string       `json:"note,omitzero"`

	// What was found before the image was sent.

	// PowerBefore is the update's first reading of On or Off.
	PowerBefore driver.PowerState `json:"powerBefore,omitzero"`
	// Checked says that the BMCs know the components and can take the image.
	Checked bool `json:"checked,omitzero"`
	// Outdated is the targets that ran other versions, and WithoutOS the DPUs that had no OS.
	Outdated  spec.TargetSet `json:"outdated,omitzero"`
	WithoutOS spec.TargetSet `json:"withoutOs,omitzero"`
	// StartedToListen says that a canary has been started on its old firmware, and Unheard that it stayed silent.
	StartedToListen bool `json:"startedToListen,omitzero"`
	Unheard         bool `json:"unheard,omitzero"`
	// Earlier is the work that the BMCs listed, which is no part of the update.
	Earlier *BMCTasks `json:"earlier,omitzero"`

	// Writing the image.

	// Started is the targets that have been sent the image, and Unsure those that never answered.
	Started spec.TargetSet `json:"started,omitzero"`
	Unsure  spec.TargetSet `json:"unsure,omitzero"`
	// Resent is set once the unsure targets have been sent the image again, which happens only once.
	Resent bool `json:"resent,omitzero"`
	// Unseen says that a task vanished from its BMC, and was never seen to end.
	Unseen bool `json:"unseen,omitzero"`
	// ActivityUnreadSince is when a BMC that has the image first could not say whether it is writing.
	ActivityUnreadSince time.Time `json:"activityUnreadSince,omitzero"`
	// ChangedAt is when a task last ended, or a BMC came back from its restart.
	ChangedAt time.Time `json:"changedAt,omitzero"`
	// CameOnAt is when the host was last seen to come on, from which firmware may be written in POST.
	CameOnAt time.Time `json:"cameOnAt,omitzero"`

	// Activating it.

	// OfBMC says that the image is the BMCs' own firmware, and NeedsColdCycle that one has asked for a cycle all the same.
	OfBMC          bool `json:"ofBmc,omitzero"`
	NeedsColdCycle bool `json:"needsColdCycle,omitzero"`
	// RestartBMCs is the targets that have asked to be restarted, and Restarted those that have been.
	RestartBMCs   spec.TargetSet `json:"restartBmcs,omitzero"`
	Restarted     spec.TargetSet `json:"restarted,omitzero"`
	ColdCycles    int            `json:"coldCycles,omitzero"`
	Interruptions int            `json:"interruptions,omitzero"`
	// Booted says that the machine has asked what to boot since the last cold cycle, so it is through its firmware.
	Booted bool `json:"booted,omitzero"`
	// BootedWithoutDPUs calls for a warm restart of an updated host, once it is Verified.
	BootedWithoutDPUs bool `json:"bootedWithoutDpus,omitzero"`
	// Verified says that the new versions run.
	Verified bool `json:"verified,omitzero"`
	// ShowsProgress says that the BMC has shown a stage of a boot during this update.
	ShowsProgress bool `json:"showsProgress,omitzero"`
	// BootRepeated is set once a host that has the new versions has been started again, which happens only once.
	BootRepeated bool `json:"bootRepeated,omitzero"`
}

// begun says that a BMC of the host has been sent an image, by this job or by the one that it takes up.
func (j *FirmwareJob) begun() bool { return j.Started != 0 || j.Retry || j.Update.Begun }

// leavesPowerAlone says that a cold cycle of the host would activate nothing.
func (j *FirmwareJob) leavesPowerAlone() bool { return j.OfBMC && !j.NeedsColdCycle }
