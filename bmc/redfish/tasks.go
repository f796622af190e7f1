package redfish

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
)

// maxHandOvers bounds the way from a task through the jobs that take over its work.
const maxHandOvers = 3

var missingTask = driver.TaskReport{State: driver.TaskMissing}

// taskOf prefers the task to its monitor, which may answer only once after the end.
func (v *conversation) taskOf(answer *reply) string {
	var t task
	_ = answer.decode(&t) // The body is optional.
	candidates := []string{answer.header.Get("Location"), t.TaskMonitor}
	if t.isTask() {
		candidates = slices.Insert(candidates, 0, t.URI)
	}
	for _, m := range slices.Concat(t.Messages, readMessages(answer)) {
		candidates = append(candidates, slices.DeleteFunc(m.Args, func(arg string) bool {
			return !taskPath.MatchString(arg)
		})...)
	}
	for _, candidate := range candidates {
		if path, f := v.resolve(candidate); f == nil {
			return path
		}
	}
	return ""
}

var (
	taskPath    = regexp.MustCompile(`/(Tasks|Jobs)/[^/]+/?$`)
	monitorPath = regexp.MustCompile(`^(.*/TaskService)/(?:TaskMonitors/([^/]+)|Tasks/([^/]+)/Monitor)/?$`)
)

func (t *task) isTask() bool {
	return t.phase() != "" || strings.Contains(t.Type, "Task") || strings.Contains(t.Type, "Job")
}

// Task looks at the work behind a URI that this client gave. With no URI it searches for an update.
func (c *Client) Task(ctx context.Context, access driver.Access, uri string) (driver.TaskReport, error) {
	return call(ctx, c, access, func(v *conversation) (driver.TaskReport, *failure) {
		report, f := v.follow(uri)
		if report.URI == uri {
			report.URI = ""
		}
		return report, f
	})
}

func (v *conversation) follow(uri string) (driver.TaskReport, *failure) {
	if erase, ok := parseErasure(uri); ok {
		return v.followErasure(erase)
	}
	if uri == busyStatusURI {
		return v.followBusyStatus()
	}
	if was, ok := parseServiceWatch(uri); ok || uri == "" {
		return v.searchUpdate(was, link{})
	}
	found, f := v.followTask(uri, false)
	if f != nil || found.State != driver.TaskMissing {
		return found.TaskReport, f
	}
	return v.searchUpdate("", link{cmp.Or(found.URI, uri)})
}

// taskReading is a report, with the task that gave it. A monitor may end without one.
type taskReading struct {
	driver.TaskReport
	task task
}

// followTask goes on to the job that has taken over. The report's URI is empty while the work has not moved.
func (v *conversation) followTask(uri string, erase bool) (taskReading, *failure) {
	var moved string
	for range maxHandOvers + 1 {
		found, f := v.readTask(uri, erase)
		found.URI = cmp.Or(found.URI, moved)
		job, handedOver := found.task.successor()
		if f != nil || !handedOver || found.State == driver.TaskFailed || found.task.stage() == stageActive {
			return found, f
		}
		// Only the path counts, as a BMC behind address translation names itself by another address.
		if moved = pathOf(job); moved == "" {
			break
		}
		uri = moved
	}
	return taskReading{TaskReport: missingTask}, nil
}

// readTask reads a task or its monitor. OpenBMC's monitor ends with 204 even after a failure and
// then gives 404, so the task of the same id has the last word.
func (v *conversation) readTask(uri string, erase bool) (taskReading, *failure) {
	found, f := v.readOneTask(uri, erase)
	parts := monitorPath.FindStringSubmatch(uri)
	if f != nil || parts == nil || found.task.phase() != "" || found.State == driver.TaskRunning ||
		found.State == driver.TaskFailed {
		return found, f
	}
	path := parts[1] + "/Tasks/" + parts[2] + parts[3]
	behind, f := v.readOneTask(path, erase)
	// Nothing promises that a monitor and its task are numbered alike.
	proven := parts[3] != "" || link{path}.uniqueID() != "" || pathOf(behind.task.TaskMonitor) == uri
	switch {
	case f != nil && !f.lacking():
		return taskReading{}, f
	case behind.task.phase() == "", !proven && behind.task.TaskMonitor != "",
		!proven && behind.State == driver.TaskDone && found.State == driver.TaskMissing:
		return found, nil
	case proven:
		behind.URI = path
	}
	return behind, nil
}

func (v *conversation) readOneTask(uri string, erase bool) (taskReading, *failure) {
	answer, f := v.fetch(uri)
	switch {
	case f != nil && (f.status == http.StatusNotFound || f.status == http.StatusGone):
		return taskReading{TaskReport: missingTask}, nil
	case f != nil && f.isOutcome(uri):
		return taskReading{TaskReport: driver.TaskReport{State: driver.TaskFailed, Message: f.Message}}, nil
	case f != nil:
		return taskReading{}, f
	}
	var t task
	// A monitor need not say more than its status.
	if err := answer.decode(&t); len(bytes.TrimSpace(answer.body)) > 0 && answer.status != http.StatusAccepted &&
		err != nil {
		return taskReading{}, v.unreadable(answer, err)
	}
	// A task without a state is only garbled.
	if t.isTask() || answer.status == http.StatusAccepted || taskPath.MatchString(uri) && answer.status == http.StatusOK {
		found := taskReading{v.report(&t, erase), t}
		if own := pathOf(t.URI); taskPath.MatchString(own) && !taskPath.MatchString(uri) && t.phase() != "" {
			found.URI = own
		}
		return found, nil
	}
	// A monitor that has ended gives no body, or the operation's own.
	if string(bytes.Join(bytes.Fields(answer.body), nil)) == "{}" {
		return taskReading{TaskReport: missingTask}, nil
	}
	return taskReading{TaskReport: v.outcome(readMessages(answer), erase)}, nil
}

// outcome judges the answer of the operation itself, with which a monitor ends.
func (v *conversation) outcome(said messages, erase bool) driver.TaskReport {
	if said.tellOfError() || erase && slices.ContainsFunc(said, message.doubtful) {
		return driver.TaskReport{State: driver.TaskFailed, Message: v.failureInWords(said, "")}
	}
	restart := said.restarts()
	return driver.TaskReport{
		State: driver.TaskDone, Message: v.quote(said.text()), NeedsBMCRestart: restart.ofBMC,
		NeedsHostRestart: restart.ofHost,
	}
}

// isOutcome tells a monitor that hands over its operation's failure from a BMC that has trouble
// answering, after which the operation may well go on.
func (f *failure) isOutcome(uri string) bool {
	if len(f.ids) == 0 || f.status == http.StatusMethodNotAllowed || f.status == http.StatusForbidden {
		return false
	}
	return f.final() || f.status == http.StatusInternalServerError && strings.Contains(strings.ToLower(uri), "monitor") &&
		!f.mentions("internalerror") && !f.mentions(busy...)
}
