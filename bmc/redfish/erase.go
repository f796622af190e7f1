package redfish

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
)

// erasure is an erase that a BMC has accepted. The rules store it as the URI of a task.
type erasure struct {
	// drive is empty for an erase that somebody else started.
	drive, task string
	// finished says that the BMC answered with the result, not with a promise.
	finished bool
	// begun says that the drive has been seen at work, so that its 100% is not an earlier erase's.
	begun bool
	// scheduled says that the task has been seen waiting for a restart, which its messages may go on asking for.
	scheduled bool
}

const erasureScheme = "erase:?"

func (e *erasure) uri() string {
	values := url.Values{"drive": {e.drive}}
	if e.task != "" {
		values.Set("task", e.task)
	}
	for name, set := range map[string]bool{"finished": e.finished, "begun": e.begun, "scheduled": e.scheduled} {
		if set {
			values.Set(name, "true")
		}
	}
	return erasureScheme + values.Encode()
}

func parseErasure(uri string) (erasure, bool) {
	query, ok := strings.CutPrefix(uri, erasureScheme)
	values, err := url.ParseQuery(query)
	return erasure{
		drive: values.Get("drive"), task: values.Get("task"),
		finished: values.Has("finished"), begun: values.Has("begun"), scheduled: values.Has("scheduled"),
	}, ok && err == nil
}

// EraseDrive starts a secure erase, and gives a URI that Task can follow to a verified end.
func (c *Client) EraseDrive(ctx context.Context, access driver.Access, driveURI string) (string, error) {
	return callToWrite(ctx, c, access, func(v *conversation) (string, *failure) {
		v.startsLongWork = true
		d, f := v.readDrive(driveURI)
		if f != nil {
			return "", f
		}
		if d.extra.Actions.Erase.Target == "" {
			return "", failPermanently(driver.Unsupported, "drive %s offers no secure erase; use a wipe script",
				v.quote(link{driveURI}.id()))
		}
		answer, f := v.sendErase(&d.extra.Actions.Erase)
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
	failed := t.phase() != "" && e.judge(v.report(&t, true), &t).State == driver.TaskFailed
	if failed || answer.status != http.StatusAccepted && slices.ContainsFunc(said, message.doubtful) {
		return e, fail(driver.Refused, "the BMC took the erase of drive %s, but did not confirm it (the BMC says: %s)",
			v.quote(link{driveURI}.id()), v.quote(cmp.Or(said.text(), t.Messages.text(), t.phase())))
	}
	taskOutOfReach := e.task == "" && cmp.Or(answer.header.Get("Location"), t.TaskMonitor) != ""
	finished := answer.status != http.StatusAccepted && !taskOutOfReach &&
		(t.phase() == "" || t.state(true) == driver.TaskDone)
	return erasure{drive: driveURI, finished: finished}, nil
}
