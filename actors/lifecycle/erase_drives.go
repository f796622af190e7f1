package lifecycle

import (
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// DriveErase is the progress of a Redfish secure erase, one drive at a time.
type DriveErase struct {
	Drives *[]driver.Drive `json:"drives,omitzero"`
	// Done counts the drives whose task has ended well. Started says that the next has its command.
	Done    int    `json:"done,omitzero"`
	Started bool   `json:"started,omitzero"`
	Error   string `json:"error,omitzero"`
	// Restarts counts the boots that the next drive's erase has been given.
	Restarts int `json:"restarts,omitzero"`
}

func (t *turn) beginDriveErase() decision {
	t.Erase = DriveErase{}
	next := goTo(ReleasingErasingDrives).within(t.env.ProvisioningDeadline)
	// Many drives show only while the host has power. It waits in iPXE meanwhile; without an
	// override it would boot the very OS that is to be erased, so then it stays Off.
	if !t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) {
		return next.running(switchOn(driver.BootNetwork))
	}
	return next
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
	seen := t.requestReading(Query{Drives: !erase.Started})
	if seen != nil && !erase.Started && erase.Error == "" && t.Tasks == nil {
		if t.eraseNext(seen.Drives) {
			return t.erased(fmt.Sprintf("the BMC has erased all %d drives", erase.Done))
		}
	}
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
		return fail(ReasonDeadline, "the drives were not erased in time", t.heldUpBy())
	}
	return keepWaiting()
}

// restartForScheduledTask gives a task the boot that it waits for.
func (t *turn) restartForScheduledTask() {
	switch erase := &t.Erase; {
	case erase.Restarts >= maxRestarts:
		erase.Error = fmt.Sprintf("after %d restarts, %s", maxRestarts, t.heldUpByTask())
	case t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) && erase.Drives != nil && len(*erase.Drives) > 1:
		erase.Error = "the BMC erases a drive only during a boot, and without a boot override that could start the old " +
			"OS from another drive; " +
			"clean the host, and mark it clean"
	default:
		erase.Restarts++
		t.StateProgress.Sequence = restart(driver.BootNetwork, false)
	}
}

// eraseNext starts on the next drive, and says whether none is left. The list is read before each
// drive and after the last, so that one that shows up late is not missed.
func (t *turn) eraseNext(listed []driver.Drive) bool {
	erase := &t.Erase
	var drives []driver.Drive
	if erase.Drives != nil {
		drives = *erase.Drives
	}
	for _, drive := range listed {
		drive.Name = spec.Printable(drive.Name, spec.MaxLabelValueLength)
		if !drive.Erasable {
			erase.Error = "drive " + drive.Name +
				" offers no secure erase; use a wipe script, or clean the host and mark it clean"
			return false
		}
		if !slices.ContainsFunc(drives, func(known driver.Drive) bool { return known.URI == drive.URI }) {
			drives = append(slices.Clone(drives), drive)
			erase.Drives = &drives
		}
	}
	switch {
	case len(drives) == 0:
		// Drives appear some time after power does.
		if t.now.Sub(t.Live.SeenSince) >= t.env.PowerSettleTimeout {
			erase.Error = "the BMC lists no drives; if the host has none, mark it clean"
		}
	case erase.Done == len(drives):
		return true
	case t.send(spec.HostTarget, driver.EraseDrive):
		t.write.Drive, erase.Started = drives[erase.Done].URI, true
		// Each drive has the whole time, or a host with many could never finish.
		if t.Live.WriteErrors == 0 && erase.Done > 0 {
			t.StateProgress.Deadline = t.now.Add(t.env.ProvisioningDeadline)
		}
	}
	return false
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

func (t *turn) eraseEnded(report driver.TaskReport) {
	erase := &t.Erase
	erase.Restarts = 0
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
