package bmc

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/lifecycle"
)

// erasure is an erase that a BMC has accepted. The rules store it as the URI of a task.
type erasure struct {
	// drive is empty for an erase that somebody else started.
	drive, task string
	// finished says that the BMC answered with the result, not with a promise.
	finished bool
	// begun says that the drive has been seen at work, so that its 100% is not an earlier erase's.
	begun bool
}

const erasureScheme = "erase:?"

func (e erasure) uri() string {
	values := url.Values{"drive": {e.drive}}
	if e.task != "" {
		values.Set("task", e.task)
	}
	if e.finished {
		values.Set("finished", "true")
	}
	if e.begun {
		values.Set("begun", "true")
	}
	return erasureScheme + values.Encode()
}

func parseErasure(uri string) (erasure, bool) {
	query, ok := strings.CutPrefix(uri, erasureScheme)
	values, err := url.ParseQuery(query)
	e := erasure{drive: values.Get("drive"), task: values.Get("task"), finished: values.Has("finished"), begun: values.Has("begun")}
	return e, ok && err == nil
}

// EraseDrive starts a secure erase, and gives a URI that Task can follow to a verified end.
func (c *Client) EraseDrive(ctx context.Context, access lifecycle.Access, driveURI string) (string, error) {
	return call(ctx, c, access, func(v *conversation) (string, *failure) {
		var d drive
		if _, f := v.get(driveURI, &d); f != nil {
			return "", f
		}
		if d.Actions.Erase.Target == "" {
			return "", failForGood(lifecycle.Unsupported, "drive %s offers no secure erase; use a wipe script", v.quote(link{driveURI}.id()))
		}
		answer, f := v.sendErase(&d.Actions.Erase)
		if f != nil {
			return "", f
		}
		e, f := v.erasureOf(driveURI, answer)
		return e.uri(), f
	})
}

// sanitizations are for a BMC that will not choose by itself, best first.
var sanitizations = []string{"CryptographicErase", "BlockErase", "Overwrite"}

func (v *conversation) sendErase(erase *action) (*reply, *failure) {
	var parameters struct {
		SanitizationType string `json:",omitempty"`
		OverwritePasses  int    `json:",omitempty"`
	}
	answer, f := post(v, erase.Target, parameters)
	if f.asksFor("SanitizationType") {
		if kind := firstAllowed(sanitizations, allowedValues(v, erase, "SanitizationType", erase.Sanitizations)); kind != "" {
			parameters.SanitizationType = kind
			answer, f = post(v, erase.Target, parameters)
		}
	}
	if f.asksFor("OverwritePasses") && parameters.SanitizationType == "Overwrite" {
		parameters.OverwritePasses = 1
		answer, f = post(v, erase.Target, parameters)
	}
	return answer, f
}

// erasureOf does not go by the status alone: a 200 may hold a warning, or a task that has not ended.
func (v *conversation) erasureOf(driveURI string, answer *reply) (erasure, *failure) {
	e := erasure{drive: driveURI, task: v.taskOf(answer)}
	if e.task != "" && e.task != driveURI {
		return e, nil
	}
	var t task
	_ = answer.decode(&t) // The body is optional.
	said := readMessages(answer)
	failed := t.phase() != "" && t.state(true) == lifecycle.TaskFailed
	if failed || answer.status != http.StatusAccepted && slices.ContainsFunc(said, message.doubtful) {
		return e, fail(lifecycle.Refused, "the BMC took the erase of drive %s, but did not confirm it (the BMC says: %s)",
			v.quote(link{driveURI}.id()), v.quote(cmp.Or(said.text(), t.Messages.text(), t.phase())))
	}
	taskOutOfReach := e.task == "" && cmp.Or(answer.header.Get("Location"), t.TaskMonitor) != ""
	finished := answer.status != http.StatusAccepted && !taskOutOfReach && (t.phase() == "" || t.state(true) == lifecycle.TaskDone)
	return erasure{drive: driveURI, finished: finished}, nil
}

// followErasure calls an erase done only when the BMC has said so and the drive agrees.
func (v *conversation) followErasure(e erasure) (lifecycle.TaskReport, *failure) {
	report, f := v.erasureTask(&e)
	if f != nil {
		return lifecycle.TaskReport{}, f
	}
	if e.drive != "" && (report.State == lifecycle.TaskDone || report.State == lifecycle.TaskMissing) {
		var d drive
		if _, f := v.get(e.drive, &d); f != nil {
			return lifecycle.TaskReport{}, f
		}
		switch {
		case d.working():
			report, e.begun = lifecycle.TaskReport{State: lifecycle.TaskRunning}, true
		case d.Status.Health == schemas.CriticalHealth:
			const critical = "its health is Critical after the erase, which therefore cannot be trusted"
			report = lifecycle.TaskReport{State: lifecycle.TaskFailed, Message: critical}
		case e.begun && e.task == "" && d.showsEraseComplete():
			report.State = lifecycle.TaskDone
		}
	}
	report.URI = e.uri()
	return report, nil
}

// erasureTask gives the BMC's word on the erase, and notes in e where the work has moved.
func (v *conversation) erasureTask(e *erasure) (lifecycle.TaskReport, *failure) {
	if e.finished {
		return lifecycle.TaskReport{State: lifecycle.TaskDone}, nil
	}
	if e.task != "" {
		found, f := v.followTask(e.task, true)
		if f != nil {
			return lifecycle.TaskReport{}, f
		}
		if !e.excludes(&found.task) {
			if e.task = cmp.Or(found.URI, e.task); found.State != lifecycle.TaskMissing {
				return found.TaskReport, nil
			}
		}
	}
	seen, f := v.survey()
	if twin := seen.twinOf(link{e.task}); twin != nil && !e.excludes(twin) {
		e.task = twin.URI
		return v.report(twin, true), nil
	}
	if f != nil {
		return lifecycle.TaskReport{}, f
	}
	report := missingTask
	for _, w := range v.unfinished(seen.tasks) {
		switch {
		case e.aimedAtBy(w.task):
			e.task = w.task.URI
			return w.TaskReport, nil
		// This may be the erase, so it is waited for. It may be another, so its end proves nothing.
		case w.State == lifecycle.TaskRunning && !e.excludes(w.task):
			report = w.TaskReport
		}
	}
	return report, nil
}

func (e erasure) aimedAtBy(t *task) bool {
	return e.drive != "" && strings.HasPrefix(pathOf(t.Payload.Target), strings.TrimSuffix(e.drive, "/")+"/") && t.subject() == subjectErase
}

// excludes is true of a task that shows itself to be other work. A BMC that restarts gives out its tasks' ids again.
func (e erasure) excludes(t *task) bool {
	target := t.Payload.Target
	if e.drive != "" && strings.Contains(target, "/Drives/") {
		// A drive may be reached by a system's path and by a chassis's.
		return !strings.Contains(target+"/", "/"+link{e.drive}.id()+"/") && !e.aimedAtBy(t) || t.subject() != subjectErase
	}
	about := t.subject()
	return about == subjectFirmware || about == subjectOther && !strings.Contains(strings.ToLower(t.title()), "config")
}
