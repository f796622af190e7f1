package redfish

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stmcginnis/gofish/schemas"
)

// task is a Task, a Job, an entry of a vendor's queue, or whatever a task monitor gives.
type task struct {
	link
	vendorJob
	Type                  string `json:"@odata.type"`
	Description           string
	TaskState             string
	TaskStatus, JobStatus schemas.Health
	TaskMonitor           string
	PercentComplete       json.RawMessage
	Messages              messages
	Payload               struct {
		Target string `json:"TargetUri"`
		Body   string `json:"JsonBody"`
	}
	Links struct{ CreatedResources []link }
	Oem   map[string]vendorJob

	// An entry of an update service's queue has these in place of the standard fields.
	State, Command string
	UpdatableBy    []string
	Result         messages
}

// vendorJob is a job in a vendor's own queue, which a task may repeat in its Oem section.
type vendorJob struct {
	Name, JobState, JobType string
	Message                 string
	MessageID               string `json:"MessageId"`
}

// vendorsView is the job that the task repeats, if any.
func (t *task) vendorsView() vendorJob {
	for _, vendor := range slices.Sorted(maps.Keys(t.Oem)) {
		if t.Oem[vendor].JobState != "" {
			return t.Oem[vendor]
		}
	}
	return vendorJob{}
}

func (t *task) phase() string          { return cmp.Or(t.TaskState, t.JobState, t.State) }
func (t *task) health() schemas.Health { return cmp.Or(t.TaskStatus, t.JobStatus) }

// percent is 0 for a task that gives none.
func (t *task) percent() float64 {
	percent, _ := strconv.ParseFloat(strings.Trim(string(t.PercentComplete), `"%`), 64)
	return percent
}

// said gives the task's messages, oldest first, without those that only count its progress.
func (t *task) said() messages {
	job := t.vendorsView()
	all := slices.Concat(t.Messages, t.Result, messages{{ID: t.MessageID, Message: t.Message}})
	if job.Message != "" && !strings.Contains(all.text(), job.Message) {
		all = append(all, message{ID: job.MessageID, Message: job.Message})
	}
	return slices.DeleteFunc(all, func(m message) bool {
		return m.ID+m.Message == "" || m.name() == "TaskProgressChanged"
	})
}

// successor is the job that has taken over the task's work. It is empty if the task names none,
// and moved may be true even so.
func (t *task) successor() (job string, moved bool) {
	for _, m := range t.Messages {
		transition := m.name() == "OperationTransitionedToJob"
		moved = moved || transition
		for _, word := range slices.Concat(m.Args, strings.Fields(m.Message)) {
			word = strings.Trim(word, `'".,;()`)
			if strings.Contains(word, "/Jobs/") && (link{word}).id() != t.id() || transition && strings.HasPrefix(word, "/") {
				return word, true
			}
		}
	}
	for _, created := range t.Links.CreatedResources {
		if strings.Contains(created.URI, "/Jobs/") && created.id() != t.id() {
			return created.URI, true
		}
	}
	return "", moved
}
