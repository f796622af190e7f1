package lifecycle

import (
	"slices"
	"time"
)

// Task is an update or an erase that a BMC may still be working on. While a host has one, nobody
// changes its power, whatever state it is in.
type Task struct {
	Target Target `json:"target"`
	// URI is empty when the BMC named no task; a read then looks for any that is running.
	URI          string    `json:"uri,omitzero"`
	MissingSince time.Time `json:"missingSince,omitzero"`
}

// Tasks is a host's running tasks; the pointer is nil when there are none.
type Tasks []Task

// List gives the tasks.
func (t *Tasks) List() []Task {
	if t == nil {
		return nil
	}
	return *t
}

func (t *turn) addTask(task Task) {
	t.setTasks(append(slices.Clone(t.Tasks.List()), task))
}

func (t *turn) setTasks(tasks Tasks) {
	switch {
	case len(tasks) == 0:
		t.Tasks = nil
	case !slices.Equal(tasks, t.Tasks.List()):
		t.Tasks = &tasks
	}
}

// followTasks drops the tasks that have ended. BMCs lose sight of tasks that are still running,
// so a missing one counts as running for as long as an unanswered write would.
func (t *turn) followTasks(reports []TaskReport) {
	var running Tasks
	for i, task := range t.Tasks.List() {
		var report TaskReport
		if i < len(reports) {
			report = reports[i]
		}
		ended := report.State == TaskDone || report.State == TaskFailed
		switch report.State {
		case TaskRunning:
			task.MissingSince = time.Time{}
			if task.URI == "" {
				task.URI = report.URI
			}
		case TaskMissing:
			if task.MissingSince.IsZero() {
				task.MissingSince = t.now
			}
			ended = t.now.Sub(task.MissingSince) >= t.env.PowerSettleTimeout
		}
		if ended {
			t.taskEnded(task, report)
		} else {
			running = append(running, task)
		}
	}
	t.setTasks(running)
}

func (t *turn) taskEnded(task Task, report TaskReport) {
	message := Printable(report.Message, maxMessageBytes)
	t.record(Event{Kind: EventTaskEnded, Detail: message,
		Message: "the task on " + t.Spec.targetName(task.Target) + " is " + string(report.State)})
	switch t.State {
	case DPUInstall, HostInstall:
		if report.State == TaskFailed && t.Job.Started.has(task.Target) {
			t.Job.Error = "the update failed on " + t.Spec.targetName(task.Target) + ": " + message
		}
	case ErasingDrives:
		t.eraseEnded(report.State, message)
	}
}

// ForgetTasks is an operator's word that a BMC's tasks will never end. It is taken only once the
// workflow that started them has failed, and it changes no power.
type ForgetTasks struct{}

// Kind names the message.
func (ForgetTasks) Kind() string { return "forget-tasks" }

func (ForgetTasks) apply(t *turn) *Refusal {
	switch {
	case t.startingTask():
		return wrongState("a command that starts a task may still reach the BMC; ask again after " + t.Flight.Until.UTC().Format(time.RFC3339))
	case t.Tasks == nil:
		return wrongState("Reeve is waiting for no task of this host's BMCs")
	case t.State != Failed:
		return wrongState("the host is " + string(t.State) + ", and its task still has time; ask again if the host fails with the task running")
	}
	for _, task := range t.Tasks.List() {
		t.record(Event{Kind: EventTaskEnded, Message: "an operator gave up the task on " + t.Spec.targetName(task.Target)})
	}
	t.Tasks = nil
	t.forgetReadings()
	return nil
}

const unlessForgotten = "; if it never will, reset that BMC, or use forget-tasks"

// writingFirmware says whether a BMC may be writing firmware or erasing a drive right now.
func (s *Status) writingFirmware() bool {
	return s.Tasks != nil || s.startingTask()
}

func (s *Status) startingTask() bool {
	return s.Flight.Action == StartUpdate || s.Flight.Action == EraseDrive
}
