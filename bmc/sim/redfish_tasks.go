package sim

import (
	"context"
	"net/http"
	"strconv"
)

const maxTasks = 64

type taskKind string

const (
	updateTask taskKind = "Firmware update"
	eraseTask  taskKind = "Secure erase"
)

type task struct {
	id      string
	kind    taskKind
	cancel  context.CancelFunc // nil once it has ended
	failure string
}

func (t *task) running() bool { return t.cancel != nil }

func (t *task) finish(failure string) {
	t.cancel()
	t.cancel, t.failure = nil, failure
}

// startTask runs work without the lock. The function that work returns makes its result real, and
// is run with the lock unless the task was ended meanwhile.
func (b *BMC) startTask(kind taskKind, work func(context.Context) (func(), error)) reply {
	b.taskCount++
	ctx, cancel := context.WithCancel(b.m.alive)
	t := &task{id: strconv.Itoa(b.taskCount), kind: kind, cancel: cancel}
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
	return reply{status: http.StatusAccepted, body: t.resource()}.with("Location", monitorsPath+"/"+t.id)
}

func (t *task) resource() object {
	state, status, percent, note := "Completed", "OK", 100, message("TaskEvent.1.0.TaskCompletedOK", "The task has completed.")
	switch {
	case t.running():
		state, percent, note = "Running", 50, message("TaskEvent.1.0.TaskStarted", "The task has started.")
	case t.failure != "":
		state, status, note = "Exception", "Critical", message("TaskEvent.1.0.TaskAborted", t.failure)
	}
	return resource(tasksPath+"/"+t.id, "Task.v1_7_0", object{
		"Name": t.kind, "TaskState": state, "TaskStatus": status, "PercentComplete": percent,
		"Messages": []object{note}, "TaskMonitor": monitorsPath + "/" + t.id,
	})
}

// monitor answers 202 while the task runs, and then as the operation itself would have.
func (t *task) monitor(c call) reply {
	answer := c.read(t.resource())
	switch {
	case answer.status != http.StatusOK:
	case t.running():
		answer.status = http.StatusAccepted
	case t.failure != "":
		answer = refusal(http.StatusBadRequest, "OperationFailed", t.failure)
	}
	return answer
}

func (b *BMC) serveTasks(c call, rest string) reply {
	var ids []string
	for _, t := range b.tasks {
		if t.kind == updateTask && b.faults.has(TaskVanishes) {
			continue
		}
		ids = append(ids, t.id)
		switch c.path {
		case tasksPath + "/" + t.id:
			return c.read(t.resource())
		case monitorsPath + "/" + t.id:
			return t.monitor(c)
		}
	}
	switch rest {
	case "":
		return c.read(resource(c.path, "TaskService.v1_2_0", object{"ServiceEnabled": true, "Tasks": link(tasksPath)}))
	case "Tasks":
		return c.read(collection(tasksPath, "Task", ids...))
	default:
		return notFound(c)
	}
}
