package redfish

import (
	"slices"

	"example.com/reeve/actors/driver"
)

// searchUpdate looks for an update that has no task, or whose task has vanished. was is what the
// update service showed at the last look, if that is known.
func (v *conversation) searchUpdate(was serviceMark, vanished link) (driver.TaskReport, *failure) {
	if was != "" {
		service, f := v.readUpdateService()
		if f != nil {
			return driver.TaskReport{}, f
		}
		if report := v.serviceReport(service.progress(), was); report.State != driver.TaskMissing {
			return report, nil
		}
	}
	seen, f := v.scanWork()
	if twin := seen.jobWithIDOf(vanished); twin != nil {
		report := v.report(twin, false)
		report.URI = twin.URI
		return report, nil
	}
	service := v.serviceReport(seen.service, was)
	if service.State != driver.TaskMissing {
		return service, nil
	}
	if report, busy := seen.busyReport(); busy {
		return report, nil
	}
	// A verdict on a part of the lists could pass over the work that runs.
	if f != nil {
		return driver.TaskReport{}, f
	}
	works := slices.DeleteFunc(v.unfinished(seen.tasks), func(w work) bool { return w.Idle && w.Unexplained })
	for _, state := range []driver.TaskState{driver.TaskRunning, driver.TaskScheduled} {
		inState := slices.DeleteFunc(slices.Clone(works), func(w work) bool { return w.State != state })
		updates := slices.DeleteFunc(slices.Clone(inState), func(w work) bool { return w.subject != subjectFirmware })
		switch {
		case len(updates) == 1:
			return updates[0].TaskReport, nil
		// This may be the update, so it is waited for. It may be other work, so its end proves nothing.
		case len(updates) > 1, len(inState) > 0 && state == driver.TaskRunning:
			report := append(updates, inState...)[0].TaskReport
			report.URI = service.URI
			return report, nil
		}
	}
	return service, nil
}
