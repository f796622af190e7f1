package bmc

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/lifecycle"
)

// maxTasksSearched is how many of a BMC's newest tasks are read in looking for one that runs.
const maxTasksSearched = 64

// task is a Task, a Job, or whatever a task monitor gives.
type task struct {
	link
	Type                  string `json:"@odata.type"`
	Name                  string
	TaskState, JobState   schemas.TaskState
	TaskStatus, JobStatus schemas.Health
	TaskMonitor           string
	Messages              messages
	Payload               struct {
		Target string `json:"TargetUri"`
	}
}

var (
	awaitsRestart = regexp.MustCompile(`(?i)AwaitToActivate|(Reset|Restart|Reboot)Required|successfully scheduled`)
	changesFlash  = regexp.MustCompile(`(?i)update|firmware|upload|install|flash|erase|saniti`)
	plainTaskName = regexp.MustCompile(`(?i)^(task|job)?[ _-]*\d*$`)
)

func (t *task) phase() schemas.TaskState { return cmp.Or(t.TaskState, t.JobState) }
func (t *task) health() schemas.Health   { return cmp.Or(t.TaskStatus, t.JobStatus) }

// state judges an erase more strictly than an update, whose real proof is the running version.
func (t *task) state(erase bool) lifecycle.TaskState {
	switch t.phase() {
	case schemas.CompletedTaskState:
		if t.health() == schemas.CriticalHealth || erase && t.health() == schemas.WarningHealth {
			return lifecycle.TaskFailed
		}
		return lifecycle.TaskDone
	case schemas.ExceptionTaskState, schemas.KilledTaskState, schemas.CancelledTaskState, "Failed", "CompletedWithErrors":
		return lifecycle.TaskFailed
	case schemas.RunningTaskState:
		return lifecycle.TaskRunning
	}
	// A staged image waits for the cold cycle, which would otherwise wait for it.
	if last := t.lastMessages(1); !erase && awaitsRestart.MatchString(join(last.ids())+last.text()) {
		return lifecycle.TaskDone
	}
	return lifecycle.TaskRunning
}

func (t *task) lastMessages(n int) messages { return t.Messages[max(len(t.Messages)-n, 0):] }

// taskOf prefers the task to its monitor, which may answer only once after the end.
func (v *conversation) taskOf(answer *reply) string {
	var t task
	_ = answer.decode(&t) // The body is optional.
	candidates := []string{answer.header.Get("Location"), t.TaskMonitor}
	if t.phase() != "" || strings.Contains(t.Type, "Task") {
		candidates = slices.Insert(candidates, 0, t.URI)
	}
	for _, candidate := range candidates {
		if path, f := v.resolve(candidate); f == nil {
			return path
		}
	}
	return ""
}

// Task looks at a task. With no URI it reports any running update or erase, or else a missing task.
func (c *Client) Task(ctx context.Context, access lifecycle.Access, uri string) (lifecycle.TaskReport, error) {
	return call(ctx, c, access, func(v *conversation) (lifecycle.TaskReport, *failure) {
		if erase, ok := parseErasure(uri); ok {
			return v.followErasure(erase)
		}
		if uri == "" {
			return v.anyRunningTask()
		}
		return v.readTask(uri, false)
	})
}

func (v *conversation) readTask(uri string, erase bool) (lifecycle.TaskReport, *failure) {
	answer, f := v.fetch(uri)
	switch {
	case f != nil && (f.status == http.StatusNotFound || f.status == http.StatusGone):
		return lifecycle.TaskReport{State: lifecycle.TaskMissing}, nil
	case f != nil && f.isOutcome(uri):
		return lifecycle.TaskReport{State: lifecycle.TaskFailed, Message: f.Message}, nil
	case f != nil:
		return lifecycle.TaskReport{}, f
	}
	var t task
	if len(bytes.TrimSpace(answer.body)) > 0 && answer.status != http.StatusAccepted {
		if f := v.unreadable(answer, answer.decode(&t)); f != nil {
			return lifecycle.TaskReport{}, f
		}
	} else {
		_ = answer.decode(&t) // A monitor need not say more than its status.
	}
	report := lifecycle.TaskReport{State: t.state(erase), Message: v.quote(cmp.Or(t.lastMessages(3).text(), string(t.phase())))}
	// A monitor ends with the answer of the operation itself; a task without a state is only garbled.
	isTask := strings.Contains(t.Type, "Task") || strings.HasSuffix(strings.TrimSuffix(uri, link{uri}.id()), "/Tasks/") && answer.status == http.StatusOK
	if t.phase() == "" && answer.status != http.StatusAccepted && !isTask {
		report.State = lifecycle.TaskDone
		if said := readMessages(answer); erase && slices.ContainsFunc(said, message.doubtful) {
			report = lifecycle.TaskReport{State: lifecycle.TaskFailed, Message: v.quote(said.text())}
		}
	}
	return report, nil
}

// isOutcome tells a monitor that hands over its operation's failure from a BMC that has trouble
// answering, after which the operation may well go on.
func (f *failure) isOutcome(uri string) bool {
	if len(f.ids) == 0 || f.status == http.StatusMethodNotAllowed {
		return false
	}
	return f.final() || f.status == http.StatusInternalServerError && strings.Contains(strings.ToLower(uri), "monitor") &&
		!f.mentions("internalerror") && !f.mentions(busy...)
}

func (v *conversation) anyRunningTask() (lifecycle.TaskReport, *failure) {
	missing := lifecycle.TaskReport{State: lifecycle.TaskMissing}
	root, f := v.root()
	if f != nil || root.Tasks.URI == "" {
		return missing, f
	}
	var service struct{ Tasks link }
	var members []link
	if _, f = v.get(root.Tasks.URI, &service); f == nil && service.Tasks.URI != "" {
		members, f = v.members(service.Tasks.URI)
	}
	if f != nil && f.status != http.StatusNotFound {
		return missing, f
	}
	for _, member := range slices.Backward(members[max(len(members)-maxTasksSearched, 0):]) {
		var t task
		answer, f := v.get(member.URI, &t)
		switch {
		case f != nil && f.status != http.StatusNotFound:
			return missing, f
		case f == nil && t.phase() != "" && t.state(false) == lifecycle.TaskRunning && t.mayChangeFlash():
			return lifecycle.TaskReport{State: lifecycle.TaskRunning, URI: answer.path}, nil
		}
	}
	return missing, nil
}

// mayChangeFlash is true of a task that says so, and of one that says nothing of itself.
func (t *task) mayChangeFlash() bool {
	return changesFlash.MatchString(t.Name+" "+t.Payload.Target+" "+join(t.Messages.ids())) ||
		t.Payload.Target == "" && plainTaskName.MatchString(t.Name)
}
