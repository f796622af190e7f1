package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// maxInterruptions is how often something else may switch the host on during PowerDown.
	maxInterruptions = 3
	// maxColdCycles is the first cold cycle, and the one more that a mismatch gets.
	maxColdCycles = 2
	// steadyReadings is how many good readings in a row show that a BMC is back from its own update.
	steadyReadings = 3
)

// Job is the progress of the running update, or of the one that failed.
type Job struct {
	Update *Update `json:"update,omitzero"`
	// Reinstall arms an attempt afterwards, because the tenant's request asked for one.
	Reinstall bool `json:"reinstall,omitzero"`
	// Checked says that the BMCs know the components and can take the image.
	Checked bool `json:"checked,omitzero"`
	// Started is the targets that have been sent the image, and Unsure those that never answered.
	Started TargetSet `json:"started,omitzero"`
	Unsure  TargetSet `json:"unsure,omitzero"`
	// Resent says that the unsure targets have had their second command.
	Resent        bool   `json:"resent,omitzero"`
	Error         string `json:"error,omitzero"`
	ColdCycles    int    `json:"coldCycles,omitzero"`
	Interruptions int    `json:"interruptions,omitzero"`
}

// updateSteps names the states of the steps that the two workflows share.
type updateSteps struct{ first, install, poweringOff, powerDown, poweringOn State }

func (t *turn) steps() updateSteps {
	if t.Job.Update.Kind == UpdateDPUs {
		return updateSteps{DPUPoweringOn, DPUInstall, DPUPoweringOff, DPUPowerDown, DPUWaiting}
	}
	return updateSteps{HostInstall, HostInstall, HostPoweringOff, HostPowerDown, HostVerify}
}

func (t *turn) startUpdate(update *Update, reinstall bool) {
	t.disarm()
	t.Job = Job{Update: update, Reinstall: reinstall}
	t.enter(t.steps().first, t.env.StepTimeout)
	if t.State == DPUPoweringOn {
		t.switchOnForUpdate()
	}
}

// switchOnForUpdate leaves the warm restart out of the DPU workflow, where it is a step of its own.
func (t *turn) switchOnForUpdate() {
	t.Work.Sequence = switchOn(t.restingBoot())
	t.Work.Sequence.NoWarmRestart = t.State.updatingDPUs()
}

func (t *turn) reprovision() {
	if t.Instance.Deleting && !t.writingFirmware() && t.Job.Error == "" {
		t.yieldToRelease()
		return
	}
	moves := t.moves
	if t.Work.Sequence.running() {
		if _, stuck := t.runSequence(); stuck != nil {
			t.giveUp(stuck.reason, stuck.message, stuck.detail)
			return
		}
	}
	if !t.Work.Sequence.running() {
		t.runUpdateStep()
	}
	if t.moves == moves && t.overdue() {
		t.giveUp(ReasonDeadline, "the firmware update timed out in "+string(t.State), cmp.Or(t.Job.Error, t.bmcTrouble()))
	}
}

// runUpdateStep runs once the state's power sequence, if it has one, is done.
func (t *turn) runUpdateStep() {
	switch t.State {
	case DPUPoweringOn:
		if t.Job.Update.Staged {
			t.beginColdCycle()
		} else {
			t.enter(DPUInstall, t.env.StepTimeout)
		}
	case DPUInstall, HostInstall:
		t.install()
	case DPUPoweringOff, HostPoweringOff:
		t.enter(t.steps().powerDown, t.env.StepTimeout+t.env.PowerDownWait)
		if t.seen != nil && t.seen.power() == Off {
			// The reading that ended the step before is the first of the wait.
			t.Live.Streak, t.Live.SeenSince = 1, t.now
		}
	case DPUPowerDown, HostPowerDown:
		t.powerDown()
	case DPUWaiting:
		t.enter(DPUVerify, t.env.StepTimeout)
	case DPUVerify, HostVerify:
		t.verify()
	case DPURebootHost:
		t.finishUpdate()
	}
}

// compare reads the running versions.
func (t *turn) compare() (Comparison, bool) {
	update := t.Job.Update
	seen := t.look(Query{DPUs: update.Kind == UpdateDPUs, Firmware: true})
	if seen == nil {
		return Comparison{}, false
	}
	comparison := update.Compare(t.Spec, seen.Sights)
	t.Live.DPUFault = comparison.Unread
	return comparison, comparison.Unread == ""
}

func (t *turn) install() {
	job := &t.Job
	if job.Update.Staged {
		t.beginColdCycle()
		return
	}
	if !job.Checked && !t.checkBeforeInstall() {
		return
	}
	seen := t.look(Query{DPUs: job.Update.Kind == UpdateDPUs})
	targets := job.Update.Targets(t.Spec)
	next := slices.IndexFunc(targets, func(target Target) bool { return !job.Started.has(target) })
	t.wait(time.Time{}, "the BMCs to write the firmware", "switch the host off")
	switch {
	case job.Error != "" && !t.writingFirmware():
		t.giveUp(ReasonUpdate, "the firmware could not be written", job.Error)
	case seen == nil || job.Error != "":
	case next >= 0:
		target := targets[next]
		if fault := seen.Sights[target].Fault; fault != nil {
			t.Live.DPUFault = t.Spec.targetName(target) + ": " + fault.text()
		} else if t.send(target, StartUpdate) {
			t.write.Update, job.Started = job.Update, job.Started.with(target)
		}
	case !t.writingFirmware() && t.Live.Steady >= steadyReadings:
		t.beginColdCycle()
	}
}

// checkBeforeInstall says whether the image may be sent.
func (t *turn) checkBeforeInstall() bool {
	comparison, read := t.compare()
	switch {
	case !read || t.writingFirmware():
		t.wait(time.Time{}, "the BMCs to list their firmware", "send the image")
	case comparison.Refusal != nil:
		t.giveUp(ReasonUpdate, "the firmware update does not fit this host", comparison.Refusal.Error())
	case comparison.Differing == 0 && t.Job.Update.Rollout.Baseline != "" && !t.HasInstance():
		t.finishUpdate()
	default:
		t.Job.Checked = true
		return true
	}
	return false
}

func (t *turn) updateAnswered(target Target, fault *Fault) {
	switch {
	case fault == nil || fault.Unanswered:
	case fault.harmless():
		t.Job.Started &^= 1 << target
	default:
		t.Job.Error = t.Spec.targetName(target) + " refused the update: " + fault.text()
	}
}

func (t *turn) beginColdCycle() {
	// A tenant's OS may have booted again since an earlier cycle, so each is graceful.
	graceful := t.Instance.Evidence != ""
	limit := t.env.StepTimeout
	if graceful {
		limit += t.env.GracefulShutdownTimeout
	}
	t.Job.ColdCycles++
	t.Job.Interruptions = 0
	t.enter(t.steps().poweringOff, limit)
	t.Work.Sequence = switchOff(graceful)
}

// powerDown holds the host Off, because new NIC firmware runs only once the card has lost power.
// The wait counts only unbroken readings of Off, so a restart of Reeve begins it again.
func (t *turn) powerDown() {
	seen := t.look(Query{})
	end := t.Live.SeenSince.Add(t.env.PowerDownWait)
	switch {
	case seen != nil && seen.power() == On:
		if t.Job.Interruptions++; t.Job.Interruptions > maxInterruptions {
			t.giveUp(ReasonPoweredOn, fmt.Sprintf("something else switched the host on %d times while it had to stay Off", t.Job.Interruptions), "")
			return
		}
		t.record(Event{Kind: EventPowerDrift, Message: "something else switched the host on; forcing it off, and starting the wait again"})
		t.Work.Sequence, t.Work.Deadline = switchOff(false), t.now.Add(t.env.StepTimeout+t.env.PowerDownWait)
		t.moves++
	case t.Live.Seen != Off || t.Live.Streak == 0:
		t.wait(time.Time{}, "a reading of Off to start the power-down wait", "hold the host Off")
	case seen == nil || t.now.Before(end):
		if !t.now.Before(end) && t.Live.Reading == 0 {
			t.Live.Eager = true
		}
		t.wait(end, "the host to stay Off for the whole power-down wait", "switch it on")
	default:
		t.enter(t.steps().poweringOn, t.env.StepTimeout)
		t.switchOnForUpdate()
	}
}

func (t *turn) verify() {
	job := &t.Job
	comparison, read := t.compare()
	// Some firmware reports its new version only well into the boot.
	patience := latest(t.StateSince, t.Live.CameOnAt).Add(min(t.env.PowerSettleTimeout, t.env.StepTimeout/2))
	switch {
	case read && comparison.Differing == 0 && t.State == DPUVerify:
		t.enter(DPURebootHost, t.env.StepTimeout)
		t.Work.Sequence = warmRestart(t.restingBoot())
	case read && comparison.Differing == 0:
		t.finishUpdate()
	case !read || t.now.Before(patience) || t.Live.Steady < steadyReadings:
		t.wait(patience, "the new firmware versions to run", "give the host another cold cycle, or fail with expected and actual")
	case job.Unsure&comparison.Differing != 0 && !job.Resent:
		// The command whose answer was lost never arrived.
		job.Started, job.Resent, job.ColdCycles = ^(job.Unsure & comparison.Differing), true, 0
		t.enter(t.steps().install, t.env.StepTimeout)
	case job.ColdCycles < maxColdCycles:
		t.record(Event{Kind: EventProblem, Message: "the new firmware is not running; one more cold cycle", Detail: strings.Join(comparison.Differences, "; ")})
		t.beginColdCycle()
	default:
		t.giveUp(ReasonVersion, "the new firmware is not running: "+Printable(strings.Join(comparison.Differences, "; "), maxMessageBytes), "")
	}
}

func (t *turn) finishUpdate() {
	job := t.Job
	t.tell(Event{Kind: EventUpdateFinished, Message: "the firmware is up to date", Detail: job.Update.describe(), Rollout: job.Update.Rollout})
	t.Job = Job{}
	switch {
	case t.HasInstance() && t.startQueuedUpdate(job.Reinstall):
	case job.Reinstall:
		t.arm()
	default:
		t.rest()
	}
}

// yieldToRelease carries out a delete. The update goes back to the head of the queue, which keeps
// the host out of the pool until its firmware has been checked.
func (t *turn) yieldToRelease() {
	update := *t.Job.Update
	if t.Job.Started != 0 || update.Staged {
		unsent := slices.ContainsFunc(update.Targets(t.Spec), func(target Target) bool { return !t.Job.Started.has(target) })
		update.Staged = update.Staged || !unsent && t.Job.Unsure == 0
		update.Begun, update.Slot = true, update.Rollout.Baseline != ""
	}
	t.setQueue(slices.Insert(slices.Clone(t.Queue.List()), 0, &update))
	t.Job = Job{}
	t.beginRelease()
}
