package redfish

import (
	"context"
	"slices"

	"example.com/reeve/actors/driver"
)

// Activity lists the firmware and erase work that runs or is scheduled, whoever started it. With
// an error it gives what it found in the parts that it could read.
func (c *Client) Activity(ctx context.Context, access driver.Access) ([]driver.TaskReport, error) {
	var reports []driver.TaskReport
	_, err := call(ctx, c, access, func(v *conversation) (struct{}, *failure) {
		seen, f := v.scanWork()
		for _, w := range v.unfinished(seen.tasks) {
			reports = append(reports, w.TaskReport)
		}
		if service := v.serviceReport(seen.service, ""); service.State == driver.TaskRunning {
			reports = append(reports, service)
		}
		if report, busy := seen.busyReport(); busy {
			reports = append(reports, report)
		}
		return struct{}{}, f
	})
	return reports, err
}

// work is a task that runs or is scheduled, and may write to a flash or a drive.
type work struct {
	driver.TaskReport
	subject subject
	task    *task
}

// unfinished gives work once, however many lists show it.
func (v *conversation) unfinished(tasks []*task) []work {
	// What one list says of some work holds in the others, and for the job that takes it over.
	subjects, inherited := map[string]subject{}, map[string]subject{}
	for _, t := range tasks {
		if id := t.uniqueID(); id != "" {
			subjects[id] = max(subjects[id], t.subject())
		}
		if job, _ := t.successor(); job != "" {
			inherited[pathOf(job)] = t.subject()
		}
	}
	var works []work
	for _, t := range tasks {
		about := max(t.subject(), subjects[t.uniqueID()], inherited[t.URI])
		w := work{v.report(t, about == subjectErase), about, t}
		if about == subjectOther || w.State != driver.TaskRunning && w.State != driver.TaskScheduled {
			continue
		}
		w.URI, w.Unexplained, w.Message = t.URI, about == subjectUnexplained, v.quote(t.title())+": "+w.Message
		w.Idle = w.State == driver.TaskRunning && t.idle()
		if about == subjectErase {
			// An update erases its flash, too.
			w.URI, w.Erase = (&erasure{task: t.URI}).uri(), !t.mentionsFirmware()
		}
		switch at := slices.IndexFunc(works, func(other work) bool {
			return t.uniqueID() != "" && other.task.uniqueID() == t.uniqueID()
		}); {
		case at < 0:
			works = append(works, w)
		case works[at].State == driver.TaskScheduled && t.stage() == stageActive:
			works[at] = w
		// The standard lists may lack the sign that a waiting job is for the next boot.
		case works[at].task.stage() == stageWaiting && w.State == driver.TaskScheduled:
			works[at] = w
		}
	}
	return works
}
