package sim

import (
	"context"
	"strconv"
)

const maxTasks = 64

type taskKind string

const (
	updateTask taskKind = "Firmware update"
	eraseTask  taskKind = "Secure erase"
	resetTask  taskKind = "Reset"
)

// taskStyle is when a task's work is done, and where the BMC shows it.
type taskStyle int

const (
	plainTask       taskStyle = iota
	atNextBoot                // Dell: a task and a job, which wait for the host to boot
	movedToJob                // Lenovo: the task covers the transfer, and a job the writing
	inUpdateService           // HPE: no task, only the update service's state
	shownNowhere
)

type taskPhase int

const (
	preparing taskPhase = iota // an image is being fetched and checked
	scheduled
	writing
	ended
)

// task is work that a BMC goes on with after it has answered.
type task struct {
	kind  taskKind
	style taskStyle
	// machine is the one worked on, which in a shared chassis may not be the BMC's own.
	machine *Machine

	id      string
	phase   taskPhase
	failure string
	// hasJob is set once a job shows the work.
	hasJob bool
	// needsBMCReset says that what was written runs only after Manager.Reset.
	needsBMCReset bool

	cancel context.CancelFunc
	done   <-chan struct{}
	booted chan struct{} // closed when the boot that a scheduled task waits for has come
}

func (t *task) finish(failure string) {
	t.cancel()
	t.phase, t.failure = ended, failure
}

// startTask runs work without the lock. The function that work returns makes its result real, and
// is run with the lock unless the task was ended meanwhile.
func (b *BMC) startTask(t *task, work func(context.Context) (func(), error)) reply {
	b.taskCount++
	ctx, cancel := context.WithCancel(b.m.alive)
	t.id, t.cancel, t.done = strconv.Itoa(b.taskCount), cancel, ctx.Done()
	if t.style == atNextBoot {
		t.id, t.hasJob, t.booted = "JID_"+t.id, true, make(chan struct{})
	}
	b.tasks = appendBounded(b.tasks, t, maxTasks)
	go func() {
		defer cancel()
		apply, err := work(ctx)
		b.m.do(ctx, func() {
			if err != nil {
				t.finish(err.Error())
				return
			}
			apply()
			t.finish("")
		})
	}()
	return t.accepted()
}
