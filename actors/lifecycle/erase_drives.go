package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// DriveErase is the progress of a Redfish secure erase, one drive at a time.
type DriveErase struct {
	// Drives begins with those whose task has ended well, which Done counts. Started says that the next has its command.
	Drives  *[]driver.Drive `json:"drives,omitzero"`
	Done    int             `json:"done,omitzero"`
	Started bool            `json:"started,omitzero"`
	Error   string          `json:"error,omitzero"`
	// Restarts counts the boots that the next drive's erase has been given.
	Restarts int `json:"restarts,omitzero"`
	// Starts counts the times that the host was found Off, and switched on.
	Starts int `json:"starts,omitzero"`
	// AskedAt is when the machine first asked what to boot, since it was last started.
	AskedAt time.Time `json:"askedAt,omitzero"`
	// ListedSince is when the BMC's list of drives began to count, since the host was last started.
	ListedSince time.Time `json:"listedSince,omitzero"`
	// POSTUnseen says that nothing has shown the end of a POST, and Reeve has only waited for it.
	POSTUnseen bool `json:"postUnseen,omitzero"`
}

func (e *DriveErase) erased() []driver.Drive { return itemsOf(e.Drives)[:e.Done] }

// forgetBoot makes the list of drives wait for the end of another POST.
func (e *DriveErase) forgetBoot() { e.AskedAt, e.ListedSince = time.Time{}, time.Time{} }

func (t *turn) beginDriveErase() decision {
	t.Erase = DriveErase{}
	return goTo(ReleasingErasingDrives).within(t.env.ProvisioningDeadline)
}

func (h *Host) isAboutToErase() bool {
	return h.State == ReleasingErasingDrives && !h.Erase.Started && h.Erase.Done == 0
}

func (t *turn) eraseDrives() decision {
	if t.StateProgress.Sequence.running() {
		done, stepErr := t.runInTime()
		if stepErr != nil {
			return stepErr.fail()
		}
		if !done {
			return keepWaiting()
		}
	}
	erase := &t.Erase
	if t.Tasks != nil && !t.writingFirmware() && erase.Error == "" {
		t.restartForScheduledTask()
		return runAgain()
	}
	if !erase.Started && erase.Error == "" {
		if next := t.eraseNext(); !next.waits() {
			return next
		}
	}
	t.requestReading(t.need)
	t.wait(Wait{
		Code: WaitErase, Audience: Operators,
		For:  "the BMC to erase the drives",
		Then: "switch the host off and return it to the pool",
	})
	switch {
	case erase.Error != "":
		return fail(ReasonErase, "the drives could not be erased", erase.Error)
	case t.keepsRefusing(spec.HostTarget):
		return fail(ReasonBMC, "the drives could not be erased", t.hostBMCError())
	case t.awaitDeadline():
		return fail(ReasonDeadline, t.withProgress("the drives were not erased in time"), t.heldUpBy())
	}
	return keepWaiting()
}

// restartForScheduledTask gives a task the boot that it waits for.
func (t *turn) restartForScheduledTask() {
	switch erase := &t.Erase; {
	case erase.Restarts >= maxRestarts:
		erase.Error = fmt.Sprintf("after %d restarts, %s", maxRestarts, t.heldUpByTask())
	case t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) && len(t.Drives.list()) > 1:
		erase.Error = "the BMC erases a drive only during a boot, and without a boot override that could start the old " +
			"OS from another drive; " +
			"clean the host, and mark it clean"
	default:
		erase.Restarts++
		t.StateProgress.Sequence = restart(driver.BootNetwork, false)
	}
}

// eraseNext starts on a drive that is not erased yet. The list is read before each drive and after the last, so
// that one that shows up late is not missed.
func (t *turn) eraseNext() decision {
	erase := &t.Erase
	if next, listed := t.awaitDriveList(); !listed {
		return next
	}
	listed := t.seen.Drives
	left := slices.DeleteFunc(slices.Clone(listed), func(d driver.Drive) bool { return hasDrive(erase.erased(), d) })
	unerasable := slices.IndexFunc(left, func(d driver.Drive) bool { return !d.Erasable })
	var marked Status
	marked.Drives, marked.Disks = t.markedAfterBMCErase(erase.erased())
	missing := marked.missingDrives() != ""
	switch {
	case t.Tasks != nil:
	case t.identityDoubt() != "":
		erase.Error = t.identityDoubt()
	case unerasable >= 0:
		erase.Error = "drive " + left[unerasable].Name +
			" offers no secure erase; use a wipe script, or clean the host and mark it clean"
	case len(left) > 0:
		t.startErase(left[0])
	case erase.Done > 0 && !missing:
		t.Drives, t.Disks = marked.Drives, marked.Disks
		t.noteHardwareConditions()
		return t.erased(erase.describe())
	case t.now.Sub(erase.ListedSince) < t.env.PowerSettleTimeout:
		// A BMC may learn of a drive some time after its host has.
	case missing:
		t.Drives, t.Disks = marked.Drives, marked.Disks
		t.noteHardwareConditions()
		erase.Error = t.missingDrivesMessage()
	default:
		erase.Error = "the BMC lists no drives; if the host has none, mark it clean"
	}
	return keepWaiting()
}

func (t *turn) startErase(drive driver.Drive) {
	erase := &t.Erase
	if !t.send(spec.HostTarget, driver.EraseDrive) {
		return
	}
	drives := append(slices.Clone(erase.erased()), drive)
	t.write.Drive, erase.Drives, erase.Started = drive.URI, &drives, true
	// Each drive has the whole time, or a host with many could never finish.
	if t.Live.WriteErrors == 0 {
		t.StateProgress.Deadline = t.now.Add(t.env.ProvisioningDeadline)
	}
}

func (e *DriveErase) describe() string {
	text := fmt.Sprintf("the BMC has erased all %d drives", e.Done)
	if e.POSTUnseen {
		text += "; nothing showed the end of POST, so they were listed after a long wait"
	}
	return text
}

func (t *turn) eraseAnswered(bmcErr *driver.BMCError) {
	switch {
	case bmcErr == nil || bmcErr.Unanswered:
	case bmcErr.Harmless():
		t.Erase.Started = false
	default:
		t.Erase.Error = bmcErr.Text()
	}
}

func (t *turn) eraseEnded(task BMCTask, report driver.TaskReport) {
	erase := &t.Erase
	erase.Restarts, erase.Starts = 0, 0
	if !task.BootedAt.IsZero() {
		// Firmware that erases during a boot restarts the host afterwards.
		t.expectNewPOST()
	}
	switch {
	case !erase.Started || erase.Error != "":
	case report.State == driver.TaskDone:
		erase.Done, erase.Started = erase.Done+1, false
	case report.State == driver.TaskFailed:
		erase.Error = "drive " + (*erase.Drives)[erase.Done].Name + ": " + report.Message
	default:
		erase.Error = "the BMC lost the task for drive " + (*erase.Drives)[erase.Done].Name + ", so its outcome is unknown"
	}
}
