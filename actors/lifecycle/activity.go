package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// confirmNothingIsWritten is asked before anything that would cut a flash short. It is true only if this turn's
// reading has listed each BMC's activity (tasks, jobs and update service), and requests such a reading otherwise.
func (t *turn) confirmNothingIsWritten() bool {
	if t.taskHoldsBack(driver.ForceOff) || t.startingTask() || t.BMCRestart.activatingFirmware() {
		return false
	}
	t.working, t.Live.NeedsActivity = true, true
	if t.observed == nil {
		return false
	}
	if !t.observed.Activity {
		t.Live.Eager = true
		return false
	}
	for i, bmc := range t.observed.BMCs {
		bmcErr := cmp.Or(bmc.Err, bmc.ActivityErr)
		if bmcErr == nil {
			continue
		}
		if until := t.activityUnreadUntil(spec.Target(i)); t.now.Before(until) {
			t.Live.HeldUpBy = t.Spec.BMCName(spec.Target(i)) + " does not say whether it is writing firmware: " + bmcErr.Text()
			t.wait(Wait{
				Code: WaitBMCTask, Audience: Operators, Until: until,
				For:  "the BMCs to show that no firmware is being written",
				Then: "go on",
			})
			return false
		}
	}
	t.Live.NeedsActivity, t.Live.HeldUpBy = false, ""
	return true
}

// activityUnreadUntil is how long power commands wait for a BMC whose activity cannot be read. That is short
// unless Reeve has sent it an image, or a broken task service would take power control away.
func (t *turn) activityUnreadUntil(target spec.Target) time.Time {
	switch {
	case t.hasSentImageTo(target):
		return t.updateUnreadUntil()
	case t.bmcCondition(target).Code != "":
		return time.Time{}
	}
	return t.Live.ActivityUnreadSince.Add(time.Duration(t.env.PowerMaxAttempts) * t.env.BMCRetryInterval)
}

// updateUnreadUntil is the end of that wait for a BMC that has been sent the running update's image.
func (t *turn) updateUnreadUntil() time.Time {
	return t.FirmwareJob.ActivityUnreadSince.Add(t.env.unseenWorkTime())
}

// noteActivity records as tasks the work that the BMCs list, whoever started it.
func (t *turn) noteActivity(readings []BMCReading) {
	var updateUnread, otherUnread bool
	for i, bmc := range readings {
		target := spec.Target(i)
		switch {
		case bmc.Err == nil && bmc.ActivityErr == nil:
			t.keepForgotten(target, bmc.Activity)
		case t.hasSentImageTo(target):
			updateUnread = true
		default:
			otherUnread = true
		}
		// Work that was found counts even if the rest of the read then failed, unless it is another machine's.
		if t.Hardware.Of(target).NewSerial != "" {
			continue
		}
		for _, report := range bmc.Activity {
			t.noteFound(target, report)
		}
	}
	t.FirmwareJob.ActivityUnreadSince = t.sinceWhile(updateUnread, t.FirmwareJob.ActivityUnreadSince)
	// The wait counts from the start of the read, so a read that timed out is not waited for twice.
	t.Live.ActivityUnreadSince = t.sinceWhile(otherUnread, cmp.Or(t.Live.ActivityUnreadSince, t.Live.ReadStartedAt))
}

func (t *turn) noteFound(target spec.Target, report driver.TaskReport) {
	same := func(task BMCTask) bool { return task.Target == target && task.URI == report.URI }
	tasks := slices.Clone(t.Tasks.List())
	if i := slices.IndexFunc(tasks, same); i >= 0 {
		// The activity was read after the task itself, and a scheduled task may have begun in between.
		if report.State == driver.TaskRunning {
			tasks[i] = t.taskAfter(tasks[i], report)
			t.Tasks = replaced(t.Tasks, tasks)
		}
		return
	}
	writes := report.State == driver.TaskRunning && !report.Unexplained && !report.Idle
	// Whatever has turned up since the image was sent may be part of the update.
	mayBeOurs := t.hasSentImageTo(target) && !t.FirmwareJob.Earlier.has(same)
	if !writes && !mayBeOurs || t.isForgotten(target, report.URI) {
		return
	}
	task := t.taskAfter(BMCTask{Target: target, Found: true, Erase: report.Erase && !mayBeOurs,
		Name: spec.Printable(report.Message, spec.MaxLabelValueLength)}, report)
	t.addTask(task)
	t.emitForOperator(Event{Kind: EventTaskFound, Message: t.describeTask(task)})
}
