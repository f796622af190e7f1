package redfish

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// followErasure calls an erase done only when the BMC has said so and the drive agrees.
func (v *conversation) followErasure(e erasure) (driver.TaskReport, *failure) {
	report, f := v.erasureTask(&e)
	if f != nil {
		return driver.TaskReport{}, f
	}
	if e.drive != "" && (report.State == driver.TaskDone || report.State == driver.TaskMissing) {
		d, f := v.readDrive(e.drive)
		if f != nil {
			return driver.TaskReport{}, f
		}
		switch {
		case d.working():
			report, e.begun = driver.TaskReport{State: driver.TaskRunning}, true
		case d.Status.Health == schemas.CriticalHealth:
			const critical = "its health is Critical after the erase, which therefore cannot be trusted"
			report = driver.TaskReport{State: driver.TaskFailed, Message: critical}
		case e.begun && e.task == "" && d.showsEraseComplete():
			report.State = driver.TaskDone
		}
	}
	report.URI = e.uri()
	return report, nil
}

// erasureTask gives the BMC's word on the erase, and notes in e where the work has moved.
func (v *conversation) erasureTask(e *erasure) (driver.TaskReport, *failure) {
	if e.finished {
		return driver.TaskReport{State: driver.TaskDone}, nil
	}
	if e.task != "" {
		found, f := v.followTask(e.task, true)
		if f != nil {
			return driver.TaskReport{}, f
		}
		if !e.excludes(&found.task) {
			if e.task = cmp.Or(found.URI, e.task); found.State != driver.TaskMissing {
				return e.judge(found.TaskReport, &found.task), nil
			}
		}
	}
	seen, f := v.scanWork()
	if twin := seen.jobWithIDOf(link{e.task}); twin != nil && !e.excludes(twin) {
		e.task = twin.URI
		return e.judge(v.report(twin, true), twin), nil
	}
	if f != nil {
		return driver.TaskReport{}, f
	}
	report := missingTask
	for _, w := range v.unfinished(seen.tasks) {
		switch {
		case e.aimedAtBy(w.task):
			e.task = w.task.URI
			return e.judge(w.TaskReport, w.task), nil
		// This may be the erase, so it is waited for. It may be another, so its end proves nothing.
		case w.State == driver.TaskRunning && !e.excludes(w.task):
			report = w.TaskReport
		}
	}
	return report, nil
}

// judge refuses the success of a task that has only arranged for the erase.
func (e *erasure) judge(report driver.TaskReport, t *task) driver.TaskReport {
	said := t.said()
	if e.scheduled {
		said = said.last(1)
	}
	if report.State == driver.TaskDone && slices.ContainsFunc(said, message.defers) {
		const advice = "; the BMC leaves the erase to a restart and would not confirm it, so use a wipe script"
		return driver.TaskReport{State: driver.TaskFailed, Message: strings.TrimSuffix(report.Message, ".") + advice}
	}
	e.scheduled = e.drive != "" && (e.scheduled || report.State == driver.TaskScheduled)
	return report
}

func (e *erasure) aimedAtBy(t *task) bool {
	under := strings.TrimSuffix(e.drive, "/") + "/"
	return e.drive != "" && strings.HasPrefix(pathOf(t.Payload.Target), under) && t.declaredSubject() == subjectErase
}

// excludes is true of a task that shows itself to be other work. A BMC that restarts gives out its tasks' ids again.
func (e *erasure) excludes(t *task) bool {
	declared := t.declaredSubject()
	if _, rest, ofDrive := strings.Cut(t.Payload.Target, "/Drives/"); ofDrive && e.drive != "" && !e.aimedAtBy(t) {
		// Only a chassis's path may differ from the drive's own and still mean it.
		id, _, _ := strings.Cut(rest, "/")
		sameTree := strings.Contains(t.Payload.Target, "/Chassis/") == strings.Contains(e.drive, "/Chassis/")
		return sameTree || declared != subjectErase || (link{id}).id() != (link{e.drive}).id()
	}
	return declared == subjectFirmware || declared == subjectOther
}
