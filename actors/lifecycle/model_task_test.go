package lifecycle_test

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// taskKind is how a BMC carries out an update or an erase, and what it shows of that.
type taskKind int

const (
	plainTask taskKind = iota
	// scheduledTask writes during the host's next boot.
	scheduledTask
	// unnamedTask is missing from the answer, and found by a search.
	unnamedTask
	// hiddenTask shows nowhere.
	hiddenTask
	// earlyTask reads as done at once, and its work shows only in a look at the whole BMC.
	earlyTask
	// bmcTask is the BMC's own firmware, which runs once the BMC has been restarted.
	bmcTask
	// stagedTask only stages a host's image, which the first POST after a cold cycle then writes.
	stagedTask
	taskKinds
)

// foreignSlot is the place in the list of tasks for one that Reeve did not start, on the host's BMC.
const foreignSlot = 1 + spec.MaxDPUs

// task is work as it really is.
type task struct {
	uri   string
	kind  taskKind
	state driver.TaskState
	// erase writes no firmware, and forgotten is given up by an operator.
	erase, forgotten bool
	// begin starts the writing, which began at beganAt.
	begin   func()
	beganAt time.Duration
}

// startTask gives the URI with which the BMC answers.
func (w *world) startTask(slot spec.Target, kind taskKind, succeed func()) string {
	uri, end, length := fmt.Sprintf("task-%d-%d", slot, w.turns), cmp.Or(w.taskEnd, driver.TaskDone), max(w.taskTime,
		15*time.Second)
	started := &w.tasks[slot]
	*started = task{uri: uri, kind: kind, state: driver.TaskScheduled, begin: func() {
		started.state, started.beganAt = driver.TaskRunning, w.clock
		w.after(length, func() {
			if started.uri != uri {
				return
			}
			if started.state = end; end != driver.TaskFailed {
				succeed()
			}
		})
	}}
	if kind != scheduledTask {
		started.begin()
	}
	if kind == unnamedTask || kind == hiddenTask {
		return ""
	}
	return uri
}

func (w *world) startFlash(target spec.Target, version string) string {
	kind := w.taskKind
	return w.startTask(target, kind, func() {
		switch kind {
		case scheduledTask:
			w.running[target] = version
		case bmcTask:
			w.readyForBMC[target] = version
		case stagedTask:
			if w.ready[target] = version; target == spec.HostTarget {
				w.stagedForPOST = version
			}
		default:
			w.ready[target] = version
		}
	})
}

// postFlashTime is well within the half of a step that Reeve gives such a flash.
const postFlashTime = 50 * time.Second

// flashInPOST gives the time that staged firmware adds to this POST. Only an update's own start counts, since
// Reeve can know of no other.
func (w *world) flashInPOST() time.Duration {
	version := w.stagedForPOST
	if w.stagedForPOST = ""; version == "" || w.stored.State != HostReprovisioningVerifyFirmwareVersions ||
		w.stored.FirmwareJob.Verified || w.running[spec.HostTarget] != version {
		return max(w.postFlashEnds-w.clock, 0)
	}
	w.running[spec.HostTarget], w.postFlashEnds = "being written", w.clock+postFlashTime
	w.after(postFlashTime, func() { w.running[spec.HostTarget] = version })
	return postFlashTime
}

// flashBehindReevesBack is an operator at the BMC's own web page.
func (w *world) flashBehindReevesBack() {
	if w.tasks[foreignSlot].state != driver.TaskRunning {
		w.startTask(foreignSlot, plainTask, func() {})
	}
}

// bootScheduledTasks has a boot pick up the tasks that waited for one.
func (w *world) bootScheduledTasks() {
	for i := range w.tasks {
		if waiting := &w.tasks[i]; waiting.state == driver.TaskScheduled && !w.skipsScheduled {
			w.plan(cmp.Or(w.jobDelay, postTime/2), func() {
				if waiting.state == driver.TaskScheduled {
					waiting.begin()
				}
			})
		}
	}
}

func (w *world) tasksOf(target spec.Target) []task {
	if target == spec.HostTarget {
		return []task{w.tasks[target], w.tasks[foreignSlot]}
	}
	return []task{w.tasks[target]}
}

func (t task) listed() bool {
	return t.kind != hiddenTask && (t.state == driver.TaskRunning || t.state == driver.TaskScheduled)
}

func (w *world) report(asked BMCTask) driver.TaskReport {
	for i, known := range w.tasksOf(asked.Target) {
		report := driver.TaskReport{State: known.state, Message: "the task says so", NeedsBMCRestart: known.kind == bmcTask}
		switch {
		case known.uri == "":
		case asked.URI == known.uri && known.kind == earlyTask:
			return driver.TaskReport{State: driver.TaskDone}
		case asked.URI == known.uri, asked.URI == "job-of-"+known.uri:
			return report
		case asked.URI == "" && i == 0 && known.listed():
			report.URI = "job-of-" + known.uri
			return report
		}
	}
	return driver.TaskReport{State: driver.TaskMissing}
}

func (w *world) activity(target spec.Target) (reports []driver.TaskReport) {
	for _, known := range w.tasksOf(target) {
		if known.listed() {
			reports = append(reports, driver.TaskReport{
				State: known.state, URI: "job-of-" + known.uri, Message: "a job", Erase: known.erase,
			})
		}
	}
	return append(reports, w.idleWork...)
}

// writingSince gives the start of the oldest flash or erase that is under way.
func (w *world) writingSince() (since time.Duration, writing bool) {
	since = w.clock
	for _, task := range w.tasks {
		if task.state == driver.TaskRunning {
			since, writing = min(since, task.beganAt), true
		}
	}
	return since, writing
}
