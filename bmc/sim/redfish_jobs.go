package sim

import (
	"path"
	"slices"
)

// hasJobService is true only of the BMCs that use one, since many real ones have none.
func (b *BMC) hasJobService() bool {
	return slices.ContainsFunc([]Fault{UpdateScheduled, EraseScheduled, UpdateInJob, UpdateJobFails}, b.faults.has) ||
		slices.ContainsFunc(b.tasks, func(t *task) bool { return t.hasJob })
}

func (t *task) jobPath() string {
	if t.style == movedToJob {
		// The job's id cannot be had from the task's.
		return jobsPath + "/Update-" + t.id
	}
	return jobsPath + "/" + t.id
}

func (b *BMC) serveJobs(c call, rest string) reply {
	var ids []string
	for _, t := range b.tasks {
		if !t.hasJob {
			continue
		}
		ids = append(ids, path.Base(t.jobPath()))
		if c.path == t.jobPath() {
			p := t.progress()
			return c.read(resource(c.path, "Job.v1_2_0", object{
				"Name": t.kind, "JobState": p.state, "JobStatus": p.health, "PercentComplete": p.percent, "Messages": p.messages,
			}))
		}
	}
	switch {
	case !b.hasJobService():
		return notFound(c)
	case rest == "":
		return c.read(resource(c.path, "JobService.v1_0_4", object{"ServiceEnabled": true, "Jobs": link(jobsPath)}))
	case rest == "Jobs":
		return c.read(collection(jobsPath, "Job", ids...))
	default:
		return notFound(c)
	}
}
