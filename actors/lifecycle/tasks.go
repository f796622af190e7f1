package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// BMCTask is an update or an erase that a BMC has not finished. While one may be writing, nobody
// changes the host's power, whatever state it is in.
type BMCTask struct {
	Target spec.Target `json:"target"`
	// URI is empty when the BMC named no task; a read then looks for the work.
	URI   string    `json:"uri,omitzero"`
	Phase taskPhase `json:"phase,omitzero"`
	// Erase marks work that writes no firmware.
	Erase bool `json:"erase,omitzero"`
	// Found marks work that a BMC listed, as opposed to a task that it named in answer to a command.
	Found bool      `json:"found,omitzero"`
	Since time.Time `json:"since,omitzero"`
	// Name is how the BMC described work that was found.
	Name string `json:"name,omitzero"`
	// ScheduledSince is when the task began to read as scheduled.
	ScheduledSince time.Time `json:"scheduledSince,omitzero"`
	// BootedAt is when the host began the boot that the task was scheduled for.
	BootedAt     time.Time `json:"bootedAt,omitzero"`
	MissingSince time.Time `json:"missingSince,omitzero"`
}

type taskPhase string

// A task that is scheduled for the next boot goes from phaseScheduled through the next two to phaseWriting.
const (
	phaseWriting   taskPhase = ""
	phaseScheduled taskPhase = "scheduled"
	phaseHostOff   taskPhase = "host-off"
	// phaseStarting still reads as scheduled, but its boot has begun, so it can write at any moment.
	phaseStarting taskPhase = "starting"
)

func (t BMCTask) mayBeWriting() bool { return t.Phase == phaseWriting || t.Phase == phaseStarting }
func (t BMCTask) awaitsBoot() bool   { return !t.mayBeWriting() }
func (t BMCTask) missing() bool      { return t.mayBeWriting() && !t.MissingSince.IsZero() }
func (t BMCTask) ours() bool         { return !t.Found }

// BMCTasks is a list of tasks; the pointer is nil when there are none.
type BMCTasks []BMCTask

// List gives the tasks.
func (t *BMCTasks) List() []BMCTask { return itemsOf(t) }

func (t *BMCTasks) has(match func(BMCTask) bool) bool { return slices.ContainsFunc(t.List(), match) }

func (t *BMCTasks) with(task BMCTask) *BMCTasks {
	return replaced(t, append(slices.Clone(t.List()), task))
}

func (t *BMCTasks) without(match func(BMCTask) bool) *BMCTasks {
	return replaced(t, slices.DeleteFunc(slices.Clone(t.List()), match))
}

func (t *turn) addTask(task BMCTask) {
	task.Since = t.now
	t.Tasks = t.Tasks.with(task)
}

// followTasks moves each task on by its report, and drops those that have ended.
func (t *turn) followTasks(reports []driver.TaskReport) {
	var left BMCTasks
	t.Live.TaskSays = ""
	for i, task := range t.Tasks.List() {
		var report driver.TaskReport
		if i < len(reports) {
			report = reports[i]
		}
		report.Message = spec.Printable(report.Message, spec.MaxMessageBytes)
		task = t.taskAfter(task, report)
		switch {
		case task.Found && task.awaitsBoot() && !t.State.updating():
			// Somebody else's job for a later boot is not writing now, so it need not block power commands.
		case report.State == driver.TaskDone, report.State == driver.TaskFailed,
			report.State == driver.TaskMissing && t.missedLongEnough(task):
			t.taskEnded(task, report)
		default:
			left = append(left, task)
			t.Live.TaskSays = cmp.Or(t.Live.TaskSays, report.Message)
		}
	}
	t.Tasks = replaced(t.Tasks, left)
}

func (t *turn) taskAfter(task BMCTask, report driver.TaskReport) BMCTask {
	task.URI = cmp.Or(report.URI, task.URI)
	switch report.State {
	case driver.TaskRunning:
		task.Phase, task.ScheduledSince, task.MissingSince = phaseWriting, time.Time{}, time.Time{}
	case driver.TaskScheduled:
		task.ScheduledSince, task.MissingSince = cmp.Or(task.ScheduledSince, t.now), time.Time{}
		switch {
		case t.now.Sub(task.ScheduledSince) < t.env.steadyTime():
			// Work that needs no boot may read as scheduled for a moment on its way to running.
		case task.Phase == phaseWriting && task.BootedAt.IsZero():
			task.Phase = phaseScheduled
			t.emitForOperator(Event{Kind: EventTaskScheduled, Detail: report.Message,
				Message: "the task on " + t.Spec.TargetName(task.Target) + " is scheduled for the next boot"})
		case task.Phase == phaseWriting:
			// A job of several parts restarts the host by itself between them.
			task.Phase, task.BootedAt = phaseStarting, t.now
		case task.Phase == phaseStarting && t.now.Sub(task.BootedAt) >= t.env.unseenWorkTime():
			task.Phase, task.BootedAt = phaseScheduled, time.Time{}
		}
	case driver.TaskMissing:
		task.MissingSince = cmp.Or(task.MissingSince, t.now)
	case driver.TaskDone, driver.TaskFailed:
	}
	return task
}

// missedLongEnough ends a task that its BMC does not show. BMCs lose sight of work that goes on, so
// that takes long, and a workflow still gives a scheduled task its boot.
func (t *turn) missedLongEnough(task BMCTask) bool {
	return t.now.Sub(task.MissingSince) >= t.env.unseenWorkTime() && (task.mayBeWriting() || t.workflowCause() == "")
}

// noteBootForTasks tells scheduled tasks of a reading, because an Off and then an On is their boot.
func (t *turn) noteBootForTasks(power driver.PowerState) {
	tasks := slices.Clone(t.Tasks.List())
	for i := range tasks {
		switch task := &tasks[i]; {
		case power == driver.Off && task.Phase != phaseWriting:
			task.Phase = phaseHostOff
		case power != driver.Off && task.Phase == phaseHostOff:
			task.Phase, task.BootedAt, task.MissingSince = phaseStarting, t.now, time.Time{}
		}
	}
	t.Tasks = replaced(t.Tasks, tasks)
}

func (t *turn) taskEnded(task BMCTask, report driver.TaskReport) {
	message := "the task on " + t.Spec.TargetName(task.Target) + " is " + string(report.State)
	if report.State == driver.TaskMissing {
		message += ", and nothing has shown its progress for " + t.now.Sub(task.MissingSince).Round(time.Second).String()
	}
	t.emitForOperator(Event{Kind: EventTaskEnded, Message: message, Detail: report.Message})
	switch {
	case t.hasSentImageTo(task.Target):
		t.updateTaskEnded(task.Target, report)
	case t.State == ReleasingErasingDrives && task.ours():
		t.eraseEnded(task, report)
	}
}

// waitForTasks notes what the host's tasks hold up.
func (t *turn) waitForTasks() {
	for _, task := range t.Tasks.List() {
		switch {
		case task.awaitsBoot():
			t.wait(Wait{
				Code: WaitBMCTask, Audience: Operators,
				For:  "the host's next boot, for which a BMC has scheduled a task",
				Then: "follow the task to its end",
			})
		case task.missing():
			t.wait(Wait{
				Code: WaitBMCTask, Audience: Operators, Until: task.MissingSince.Add(t.env.unseenWorkTime()),
				For:  "work that its BMC does not show, and that may still be writing",
				Then: "allow power commands again",
			})
		case task.Phase == phaseStarting:
			t.wait(Wait{
				Code: WaitBMCTask, Audience: Operators, Until: task.BootedAt.Add(t.env.unseenWorkTime()),
				For:  "a BMC to start the task that it scheduled for this boot",
				Then: "follow the task to its end",
			})
		default:
			t.wait(Wait{
				Code: WaitBMCTask, Audience: Operators,
				For:  "a task on the BMC to end",
				Then: "allow power commands again",
			})
		}
	}
}

func (h *Host) describeTask(task BMCTask) string {
	work := "an update or erase"
	if task.Name != "" {
		work += " (" + task.Name + ")"
	}
	switch bmc := h.Spec.BMCName(task.Target); {
	case task.missing():
		return bmc + " shows nothing of " + work + " that may still be running"
	case task.Phase == phaseWriting && task.ScheduledSince.IsZero():
		return bmc + " has " + work + " that has not ended"
	default:
		return bmc + " has " + work + " that is scheduled for a boot of the host, and has not started"
	}
}

// taskConditions has an entry for each task that no workflow expects.
func (h *Host) taskConditions() []Condition {
	var conditions []Condition
	for _, task := range h.Tasks.List() {
		if h.workflowCause() == "" || task.Found && !h.State.updating() {
			conditions = append(conditions, Condition{
				Code: BMCTaskPending, DPU: h.Spec.DPUName(task.Target), Since: task.Since, Message: h.describeTask(task),
			})
		}
	}
	return conditions
}

// heldUpByTask says in words, the BMC's too, which task holds the host up.
func (h *Host) heldUpByTask() string {
	if h.Tasks == nil {
		return ""
	}
	return withDetail(h.describeTask(h.Tasks.List()[0]), h.Live.TaskSays)
}

// writingFirmware says whether a BMC may be writing firmware or erasing a drive right now.
func (s *Status) writingFirmware() bool {
	return s.Tasks.has(BMCTask.mayBeWriting) || s.startingTask() || s.BMCRestart.activatingFirmware()
}

func (s *Status) startingTask() bool {
	return s.PendingWrite.Command == driver.StartUpdate || s.PendingWrite.Command == driver.EraseDrive
}
