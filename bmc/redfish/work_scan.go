package redfish

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// maxTasksRead bounds the members of one list that are read one by one, where $expand is not to be had.
const maxTasksRead = 1024

// workScan is one look at every place where a BMC shows work, ended work too.
type workScan struct {
	// tasks holds tasks, then jobs, then the entries of vendors' queues.
	tasks   []*task
	service serviceProgress
	// busy is the BMC's word that it is updating, where that is in neither of the above.
	busy string
	// forbidden says that a part was skipped for a 403.
	forbidden bool
}

// jobWithIDOf finds the job that goes on under the id of a task that has vanished. A vendor's queue says most,
// and is last.
func (s *workScan) jobWithIDOf(vanished link) *task {
	for _, t := range slices.Backward(s.tasks) {
		if id := vanished.uniqueID(); id != "" && t.id() == id && t.phase() != "" {
			return t
		}
	}
	return nil
}

// scanWork gives what it could read, with the first failure that may pass.
func (v *conversation) scanWork() (workScan, *failure) {
	root, f := v.root()
	if f != nil {
		return workScan{}, f
	}
	before, f := v.ownSession()
	if f != nil {
		return workScan{}, f
	}
	seen, f := v.scanWorkOnce(root)
	if seen.forbidden && before.token != "" && v.access.SystemURI != "" {
		// The 403 may have been for a dead session, which a read of the system renews.
		if _, unread := v.fetch(v.access.SystemURI); unread != nil && !unread.lacking() {
			return seen, unread
		}
		if after, _ := v.currentSession(); after != before {
			return v.scanWorkOnce(root)
		}
	}
	return seen, f
}

func (v *conversation) scanWorkOnce(root serviceRoot) (workScan, *failure) {
	var seen workScan
	var systemUpdating, managerUpdating bool
	sources := []func(*conversation) ([]link, *failure){
		func(v *conversation) ([]link, *failure) { return v.listOf(cmp.Or(root.Tasks, root.TaskService)) },
		func(v *conversation) ([]link, *failure) { return v.listOf(root.JobService) },
		func(v *conversation) (queues []link, f *failure) {
			queues, managerUpdating, f = v.managersQueues(root)
			return queues, f
		},
		func(v *conversation) ([]link, *failure) {
			systemUpdating = v.systemIsUpdating()
			return nil, nil
		},
		func(v *conversation) ([]link, *failure) {
			service, f := v.updateServiceAt(root.UpdateService)
			if f != nil {
				return nil, f
			}
			seen.service = service.progress()
			return service.queues(), nil
		},
	}
	listed, unlisted := make([][]member, len(sources)), make([][]*failure, len(sources))
	v.inParallel(len(sources), func(v *conversation, i int) {
		lists, f := sources[i](v)
		unlisted[i] = append(unlisted[i], f)
		for _, list := range lists {
			members, f := v.expandedMembers(root, list.URI)
			listed[i], unlisted[i] = append(listed[i], bothEnds(members, maxTasksRead)...), append(unlisted[i], f)
		}
	})
	members := slices.Concat(listed...)
	tasks, unread := v.readTasks(members)
	jobs, unreadJobs := v.readTasks(unlistedJobs(tasks))
	seen.tasks = append(tasks, jobs...)

	if systemUpdating || managerUpdating {
		seen.busy = "the status of the system or its manager is Updating"
	}
	var first *failure
	for _, f := range slices.Concat(slices.Concat(unlisted...), unread, unreadJobs) {
		seen.forbidden = seen.forbidden || f != nil && f.status == http.StatusForbidden
		if f.busyWithFirmware() {
			seen.busy = f.Message
		}
		if first == nil && f != nil && !f.lacking() {
			first = f
		}
	}
	return seen, first
}

// listOf gives the collection of a task service or a job service.
func (v *conversation) listOf(service link) ([]link, *failure) {
	if service.URI == "" {
		return nil, nil
	}
	var lists struct{ Tasks, Jobs link }
	_, f := v.get(service.URI, &lists)
	return present(lists.Tasks, lists.Jobs), f
}

func (v *conversation) managersQueues(root serviceRoot) (queues []link, updating bool, f *failure) {
	if root.Managers.URI == "" {
		return nil, false, nil
	}
	members, f := v.expandedMembers(root, root.Managers.URI)
	for _, listed := range members[:min(len(members), maxManagers)] {
		var m struct {
			Status resourceStatus
			Oem    map[string]struct{ Jobs link }
			Links  struct {
				Oem map[string]struct{ Jobs link }
			}
		}
		unread := v.readMember(listed, &m)
		// A satellite controller fails while the host is off, and keeps no queue for this one.
		if unread != nil && len(members) > 1 && unread.status >= http.StatusInternalServerError {
			continue
		}
		for _, vendor := range slices.AppendSeq(slices.Collect(maps.Values(m.Links.Oem)), maps.Values(m.Oem)) {
			queues = append(queues, vendor.Jobs)
		}
		updating, f = updating || m.Status.updating(), cmp.Or(f, unread)
	}
	return present(queues...), updating, f
}

func (s *updateService) queues() []link {
	var queues []link
	for _, extension := range s.extensions() {
		queues = append(queues, extension.UpdateTaskQueue)
	}
	return present(queues...)
}

// bothEnds cuts the middle out of a list that costs too many requests, since the newest member may be first or last.
func bothEnds(members []member, limit int) []member {
	for i := range members {
		members[i].depth = min(i, len(members)-1-i)
	}
	if len(members) <= limit || !slices.ContainsFunc(members, func(m member) bool { return m.body == nil }) {
		return members
	}
	return slices.Concat(members[:limit/2], members[len(members)-limit/2:])
}

func (v *conversation) readTasks(members []member) ([]*task, []*failure) {
	tasks, failures := readMembers[task](v, members)
	for i, t := range tasks {
		if t != nil {
			t.URI = members[i].URI
		}
	}
	return slices.DeleteFunc(tasks, func(t *task) bool { return t == nil }), failures
}

// unlistedJobs gives the jobs that tasks name and no list has shown.
func unlistedJobs(tasks []*task) []member {
	known := map[string]bool{"": true}
	for _, t := range tasks {
		known[strings.TrimSuffix(t.URI, "/")] = true
	}
	var jobs []member
	for _, t := range tasks {
		job, _ := t.successor()
		if path := strings.TrimSuffix(pathOf(job), "/"); !known[path] {
			jobs, known[path] = append(jobs, member{link: link{path}}), true
		}
	}
	return jobs
}
