package lifecycle

import (
	"cmp"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// UpdateResult is how an update has ended on a host.
type UpdateResult string

// The results.
const (
	// UpdateInstalled is the only one that shows the image to be good.
	UpdateInstalled  UpdateResult = "installed"
	UpdateNotNeeded  UpdateResult = "not-needed"
	UpdateUnsuitable UpdateResult = "unsuitable"
	// UpdateDropped was stopped before its image was sent, and UpdateWithdrawn by an operator for this host alone.
	UpdateDropped   UpdateResult = "dropped"
	UpdateWithdrawn UpdateResult = "withdrawn"
	UpdateFailed    UpdateResult = "failed"
)

// endOfUpdate is the edges of a state in which an update may end.
var endOfUpdate = []Edge{
	{Ready, "the update has ended, and it has no instance"},
	{AssignedReady, "the update has ended, and its instance has evidence"},
	{AssignedWaitingForRebootToReady, "the update has ended, and the tenant had asked for a new install"},
	{ReprovisioningPoweringOnHost, "the update has ended, and the tenant's next is of the DPUs"},
	{HostReprovisioningInstallFirmware, "the update has ended, and the tenant's next is of the host"},
	toRelease, toFailed,
}

var toRebootAfterUpdate = Edge{AssignedRebooting, "the update has ended, and has not served as the tenant's reboot"}

// notePowerAndProgress keeps what the end of the update needs to know of this turn's reading.
func (t *turn) notePowerAndProgress() {
	job := &t.FirmwareJob
	if t.seen == nil {
		return
	}
	if power := t.seen.power(); power != driver.PowerUnknown && job.Started == 0 {
		job.PowerBefore = cmp.Or(job.PowerBefore, power)
	}
	stage := t.BootProgress.Stage
	job.ShowsProgress = job.ShowsProgress || stage.PastPOST() || t.BootProgress.inFirmware()
}

// updateMayMeetOS says that an OS may be running, which is then asked before the power is cut. One that has no
// tenant may be anybody's.
func (h *Host) updateMayMeetOS() bool {
	job := &h.FirmwareJob
	switch {
	case h.HasInstance():
		return h.mayRunTenantsOS()
	case job.Booted && !h.Maintenance && h.Override == nil:
		return false
	}
	return job.PowerBefore != driver.Off || h.BootProgress.Stage.InOS()
}

// endUpdate leaves a free host that was Off as it was, unless the power manager would switch it on again.
func (t *turn) endUpdate(result UpdateResult, note string) decision {
	job := &t.FirmwareJob
	job.Result, job.Note = result, note
	wantedOn := t.DesiredPower == spec.DesiredOn && !t.Maintenance
	switchedOn := job.Update.Kind == UpdateDPUs || job.ColdCycles > 0 || job.StartedToListen
	if t.HasInstance() || job.PowerBefore != driver.Off || !switchedOn || wantedOn {
		return t.leaveUpdate()
	}
	t.StateProgress.Sequence = switchOff(t.updateMayMeetOS())
	t.StateProgress.Deadline = t.now.Add(t.sequenceBudget(t.StateProgress.Sequence))
	return runAgain()
}

func (t *turn) leaveUpdate() decision {
	job := t.FirmwareJob
	event := Event{
		Kind: EventUpdateFinished, Message: "the firmware is up to date", Detail: job.Update.describe(),
		Rollout: job.Update.Rollout, Result: job.Result, Note: job.Note,
	}
	if job.Note != "" {
		event.Detail += "; " + job.Note
	}
	if job.Result == UpdateDropped || job.Result == UpdateUnsuitable {
		event.Kind, event.Message = EventUpdateWithdrawn, "a firmware update was dropped before it began"
	}
	t.emitForTenant(event)
	// New firmware may offer what the old did not.
	t.refresh(t.Spec.AllTargets())
	switch {
	case t.HasInstance() && t.Queue != nil && !t.Instance.Deleting:
		return t.beginUpdate(FirmwareJob{Update: t.dequeueUpdate(), Reinstall: job.Reinstall, Reboot: job.Reboot})
	case job.Reinstall:
		return t.beginInstall()
	case job.Reboot && t.Instance.Evidence != "" && !t.Instance.Deleting:
		return t.beginReboot()
	}
	return t.finishWorkflow()
}

// exitUpdate keeps the job of an update that has failed, so that the tenant can try it again.
func (t *turn) exitUpdate() {
	if !t.BMCRestart.ByOperator {
		t.BMCRestart = BMCRestart{}
	}
	job := &t.FirmwareJob
	if t.Failure.Cause != ReprovisioningFailed {
		*job = FirmwareJob{}
		return
	}
	job.Reinstall = false
	event := Event{Kind: EventUpdateFailed, Message: t.Failure.Full(), Note: t.Failure.Full()}
	if !job.Stopped {
		event.Rollout, event.Result = job.Update.Rollout, UpdateFailed
	}
	t.emitForOperator(event)
}
