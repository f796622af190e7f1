package driver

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
	// Erase marks work that was found, and that erases a drive and writes no firmware.
	Erase bool
	// Idle marks work that was found and counts as running only because it does not say what it waits for.
	Idle bool
}
