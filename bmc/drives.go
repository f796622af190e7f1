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

// maxDrives bounds the drives of one system.
const maxDrives = 1024

type drive struct {
	Name, SerialNumber string
	Status             struct {
		State  schemas.State
		Health schemas.Health
	}
	Operations []struct {
		Operation, OperationName string
		PercentageComplete       float64
	}
	Actions struct {
		Erase action `json:"#Drive.SecureErase"`
	}
}

func (d *drive) working() bool {
	for _, operation := range d.Operations {
		if operation.PercentageComplete < 100 && changesFlash.MatchString(operation.Operation+operation.OperationName) {
			return true
		}
	}
	return d.Status.State == schemas.UpdatingState
}

// Drives lists every drive that is present. It fails rather than leave one out.
func (c *Client) Drives(ctx context.Context, access lifecycle.Access) ([]lifecycle.Drive, error) {
	return call(ctx, c, access, func(v *conversation) ([]lifecycle.Drive, *failure) {
		s, f := v.ownSystem()
		if f != nil {
			return nil, f
		}
		return v.drives(s)
	})
}

func (v *conversation) drives(s *system) ([]lifecycle.Drive, *failure) {
	links, f := v.driveLinks(s)
	if f != nil {
		return nil, f
	}
	var drives []lifecycle.Drive
	for _, member := range links {
		var d drive
		if _, f := v.get(member.URI, &d); f != nil {
			return nil, f
		}
		if d.Status.State == schemas.AbsentState {
			continue
		}
		name := cmp.Or(d.Name, member.id())
		if serial := strings.TrimSpace(d.SerialNumber); serial != "" {
			name += " (" + serial + ")"
		}
		drives = append(drives, lifecycle.Drive{URI: member.URI, Name: lifecycle.Printable(name, maxQuoteBytes), Erasable: d.Actions.Erase.Target != ""})
	}
	return drives, nil
}

func (v *conversation) driveLinks(s *system) ([]link, *failure) {
	if s.Storage.URI == "" {
		return nil, fail(lifecycle.Unsupported, "the BMC shows no storage that it could erase; use a wipe script, or clean the host and mark it clean")
	}
	controllers, count, f := v.countedMembers(s.Storage.URI)
	if f != nil {
		return nil, f
	}
	if count > len(controllers) {
		return nil, fail(lifecycle.Temporary, "the BMC counts %d storage controllers, and lists only %d", count, len(controllers))
	}
	var links []link
	for _, controller := range controllers {
		var storage struct {
			Drives []link
			Count  int    `json:"Drives@odata.count"`
			Next   string `json:"Drives@odata.nextLink"`
		}
		if f := v.getStrictly(controller.URI, &storage); f != nil {
			return nil, f
		}
		if storage.Next != "" {
			return nil, fail(lifecycle.Unsupported, "the BMC lists only a part of the drives on %s; use a wipe script", v.quote(controller.id()))
		}
		if storage.Count > len(storage.Drives) {
			return nil, fail(lifecycle.Temporary, "the BMC counts %d drives on %s, and lists only %d", storage.Count, v.quote(controller.id()), len(storage.Drives))
		}
		if len(links)+len(storage.Drives) > maxDrives {
			return nil, fail(lifecycle.Refused, "the BMC lists more than %d drives", maxDrives)
		}
		for _, member := range storage.Drives {
			// A drive with two ports is listed under two controllers.
			if !slices.Contains(links, member) {
				links = append(links, member)
			}
		}
	}
	return links, nil
}

// erasure is an erase that a BMC has accepted. The rules store it as the URI of a task.
type erasure struct {
	drive, task string
	// finished says that the BMC answered with the result, not with a promise.
	finished bool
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
	return erasureScheme + values.Encode()
}

func parseErasure(uri string) (erasure, bool) {
	query, ok := strings.CutPrefix(uri, erasureScheme)
	values, err := url.ParseQuery(query)
	return erasure{drive: values.Get("drive"), task: values.Get("task"), finished: values.Has("finished")}, ok && err == nil
}

// EraseDrive starts a secure erase, and gives a URI that Task can follow to a verified end.
func (c *Client) EraseDrive(ctx context.Context, access lifecycle.Access, driveURI string) (string, error) {
	return call(ctx, c, access, func(v *conversation) (string, *failure) {
		var d drive
		if _, f := v.get(driveURI, &d); f != nil {
			return "", f
		}
		if d.Actions.Erase.Target == "" {
			return "", fail(lifecycle.Unsupported, "drive %s offers no secure erase; use a wipe script", v.quote(link{driveURI}.id()))
		}
		answer, f := post(v, d.Actions.Erase.Target, struct{}{})
		if f != nil && f.final() && f.mentions("sanitizationtype") {
			erase := &d.Actions.Erase
			if kind := firstAllowed(sanitizations, allowedValues(v, erase, "SanitizationType", erase.Sanitizations)); kind != "" {
				answer, f = post(v, erase.Target, struct{ SanitizationType string }{kind})
			}
		}
		if f != nil {
			return "", f
		}
		e, f := v.erasureOf(driveURI, answer)
		return e.uri(), f
	})
}

// sanitizations are for a BMC that will not choose by itself, best first.
var sanitizations = []string{"CryptographicErase", "BlockErase", "Overwrite"}

// erasureOf does not go by the status alone: a 200 may hold an error, or a task that has not ended.
func (v *conversation) erasureOf(driveURI string, answer *reply) (erasure, *failure) {
	e := erasure{drive: driveURI, task: v.taskOf(answer)}
	if e.task != "" && e.task != driveURI {
		return e, nil
	}
	var t task
	_ = answer.decode(&t) // The body is optional.
	said := readMessages(answer)
	if t.phase() != "" && t.state(true) == lifecycle.TaskFailed || answer.status != http.StatusAccepted && slices.ContainsFunc(said, message.doubtful) {
		return e, fail(lifecycle.Refused, "the BMC took the erase of drive %s, but did not confirm it (the BMC says: %s)",
			v.quote(link{driveURI}.id()), v.quote(cmp.Or(said.text(), t.Messages.text(), string(t.phase()))))
	}
	taskOutOfReach := e.task == "" && cmp.Or(answer.header.Get("Location"), t.TaskMonitor) != ""
	finished := answer.status != http.StatusAccepted && !taskOutOfReach && (t.phase() == "" || t.state(true) == lifecycle.TaskDone)
	return erasure{drive: driveURI, finished: finished}, nil
}

// followErasure calls an erase done only when the BMC has said so and the drive agrees.
func (v *conversation) followErasure(e erasure) (lifecycle.TaskReport, *failure) {
	report := lifecycle.TaskReport{State: lifecycle.TaskDone}
	var f *failure
	switch {
	case e.task != "":
		report, f = v.readTask(e.task, true)
	case !e.finished:
		report, f = v.anyRunningTask()
	}
	if f != nil || report.State == lifecycle.TaskRunning || report.State == lifecycle.TaskFailed {
		return report, f
	}
	var d drive
	if _, f := v.get(e.drive, &d); f != nil {
		return lifecycle.TaskReport{}, f
	}
	switch {
	case d.working():
		return lifecycle.TaskReport{State: lifecycle.TaskRunning}, nil
	case d.Status.Health == schemas.CriticalHealth:
		return lifecycle.TaskReport{State: lifecycle.TaskFailed, Message: "its health is Critical after the erase, which therefore cannot be trusted"}, nil
	}
	return report, nil
}
