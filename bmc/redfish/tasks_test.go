package redfish

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
)

const (
	tasksPath   = "/redfish/v1/TaskService/Tasks"
	jobsPath    = "/redfish/v1/JobService/Jobs"
	queuePath   = "/redfish/v1/Managers/BMC/Oem/Vendor/Jobs"
	managerPath = "/redfish/v1/Managers/BMC"
)

// newWorkshop is a plain BMC with every place for work, all of them empty. It takes further fields
// of the service root, each after a comma.
func newWorkshop(t testing.TB, rootFields string) *plain {
	p := newPlain(t)
	p.resource(rootPath, `{"UpdateService": {"@odata.id": "/update"}, "Tasks": {"@odata.id": "/tasks"},
		"JobService": {"@odata.id": "/jobs"}, "Managers": {"@odata.id": "/redfish/v1/Managers"}`+rootFields+`}`)
	p.resource("/tasks", `{"Tasks": {"@odata.id": "`+tasksPath+`"}}`)
	p.resource("/jobs", `{"Jobs": {"@odata.id": "`+jobsPath+`"}}`)
	p.collection("/redfish/v1/Managers", "BMC")
	p.resource(managerPath, `{"ManagerType": "BMC", "Links": {"Oem": {"Vendor": {"Jobs": {"@odata.id": "`+queuePath+
		`"}}}}}`)
	p.updateService("")
	for _, list := range []string{tasksPath, jobsPath, queuePath} {
		p.collection(list)
	}
	return p
}

func (p *plain) updateService(vendorFields string) {
	p.resource("/update", `{"Actions": {"#UpdateService.SimpleUpdate": {"target": "/simple"}}, "Oem": {"Vendor": {`+
		vendorFields+`}}}`)
}

// lists makes one resource the only member of a list.
func (p *plain) lists(list, id, body string) string {
	p.collection(list, id)
	p.resource(list+"/"+id, body)
	return list + "/" + id
}

// follower keeps the URI of some work as the rules do.
type follower struct {
	*plain
	uri string
}

func (f *follower) sees(t testing.TB, want driver.TaskState) driver.TaskReport {
	t.Helper()
	report, err := f.Task(t.Context(), f.access, f.uri)
	ok(t, err)
	equal(t, fmt.Sprintf("state of %q (%s)", f.uri, report.Message), report.State, want)
	if report.URI != "" {
		f.uri = report.URI
	}
	return report
}

func (p *plain) startUpdate(t testing.TB, answer http.HandlerFunc) *follower {
	t.Helper()
	p.on("POST /simple", answer)
	uri, err := p.StartUpdate(t.Context(), p.access, from("http://images.example/a"))
	ok(t, err)
	return &follower{p, uri}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func saying(state, text string) string {
	return `{"TaskState": "` + state + `", "Messages": [{"Message": "` + text + `"}]}`
}

func withMessage(state, id string, args ...string) string {
	return `{"TaskState": "` + state + `", "Messages": [{"MessageId": "` + id + `", "MessageArgs": ["` +
		strings.Join(args, `","`) + `"]}]}`
}

const (
	scheduledWords = "Task successfully scheduled."
	resetRequired  = "Base.1.13.ResetRequired"
)

func TestPhasesOfAnUpdate(t *testing.T) {
	for want, bodies := range map[driver.TaskState][]string{
		driver.TaskScheduled: {
			saying("Pending", scheduledWords),
			saying("Starting", scheduledWords),
			saying("Pending", "The image is installed during the next system boot."),
			withMessage("Pending", "Update.1.0.AwaitToUpdate"),
			withMessage("Pending", resetRequired, resetPath, "ForceRestart"),
			withMessage("Stopping", "TaskEvent.1.0.TaskPaused", "0"),
			`{"JobState": "Scheduled"}`,
			`{"TaskState": "Running", "PercentComplete": 0, "Messages": [{"Message": "` + scheduledWords + `"}]}`,
			withMessage("Pending", "IDRAC.2.8.JCP001"),
			withMessage("Running", "Update.1.0.AwaitToUpdate"),
			`{"TaskState": "Running", "PercentComplete": 0, "Oem": {"Dell": {"JobState": "Scheduled"}}}`,
			`{"TaskState": "Completed", "Oem": {"Dell": {"JobState": "Scheduled"}}}`,
			`{"TaskState": "Pending", "Payload": {"JsonBody": "{\"@Redfish.OperationApplyTime\": \"OnReset\"}"}}`,
			`{"State": "Pending", "Command": "ApplyUpdate", "UpdatableBy": ["Uefi"]}`,
		},
		driver.TaskRunning: {
			`{"TaskState": "New"}`, `{"TaskState": "Pending"}`, `{"TaskState": "Stopping"}`, `{"TaskState": "Downloading 40%"}`,
			saying("Running", scheduledWords),
			saying("Running", "Update of the first device failed."),
			saying("Pending", "No reboot is required."),
			withMessage("Running", "Update.1.0.AwaitToActivate"),
			`{"TaskState": "Pending", "Messages": [{"Message": "` + scheduledWords +
				`"}], "Oem": {"Dell": {"JobState": "Running"}}}`,
			`{"TaskState": "Completed", "Oem": {"Dell": {"JobState": "Running"}}}`,
			`{"TaskState": "Running", "PercentComplete": 20, "Oem": {"Dell": {"JobState": "Scheduled"}}}`,
			`{"JobState": "Scheduled", "JobType": "RealTimeNoRebootConfiguration"}`,
			`{"JobState": "UserIntervention", "PercentComplete": 30}`,
			`{"State": "Pending", "Command": "ApplyUpdate", "UpdatableBy": ["Bmc"]}`,
			`{"State": "InProgress", "UpdatableBy": ["Uefi"]}`,
		},
		driver.TaskFailed: {
			saying("Completed", "Unable to transfer the file."),
			withMessage("Completed", "Update.1.0.NoTargetsDetermined", "a.bin"),
			`{"TaskState": "Completed", "TaskStatus": "OK",
				"Messages": [{"MessageSeverity": "Critical", "Message": "No."}, {"Message": "Over."}]}`,
			`{"TaskState": "Completed", "Oem": {"Dell": {"JobState": "CompletedWithErrors"}}}`,
			`{"TaskState": "Pending", "Oem": {"Dell": {"JobState": "Failed"}}}`,
			`{"TaskState": "Interrupted", "TaskStatus": "Critical"}`,
			`{"JobState": "Completed", "PercentComplete": 60}`,
			`{"State": "Expired"}`,
		},
		driver.TaskDone: {
			saying("Completed", "3 updated, 0 failed."),
			`{"TaskState": "Completed", "PercentComplete": 60}`,
			`{"TaskState": "UserIntervention", "PercentComplete": 100}`,
			`{"State": "Complete"}`,
		},
	} {
		p := newPlain(t)
		for _, body := range bodies {
			report, err := p.Task(t.Context(), p.access, p.lists(tasksPath, "1", body))
			ok(t, err)
			equal(t, body, report.State, want)
		}
	}
}

func TestWhatMustRestart(t *testing.T) {
	const managerReset = managerPath + "/Actions/Manager.Reset"
	p := newPlain(t)
	for body, want := range map[string]restarts{
		withMessage("Completed", resetRequired, managerReset, "GracefulRestart"):       {ofBMC: true},
		withMessage("Pending", resetRequired, managerReset, "PowerCycle"):              {ofBMC: true},
		withMessage("Completed", "iLO.2.15.iLOResetRequired"):                          {ofBMC: true},
		saying("Completed", "Restart the BMC to activate the new image."):              {ofBMC: true},
		saying("Completed", "The BMC must be rebooted."):                               {ofBMC: true},
		withMessage("Completed", resetRequired, resetPath, "ForceRestart"):             {ofHost: true},
		withMessage("Completed", resetRequired, "/redfish/v1/Chassis/1/Actions/Reset"): {ofHost: true},
		withMessage("Completed", "iLO.2.15.SystemResetRequired"):                       {ofHost: true},
		saying("Completed", "BMC firmware written, reboot the server to apply it."):    {ofHost: true},
		saying("Completed", "A virtual AC cycle is needed."):                           {ofHost: true},
		saying("Completed", "A BMC reset and a host reboot are required."):             {ofBMC: true, ofHost: true},
		saying("Completed", "The BMC will restart to apply the image."):                {},
		saying("Completed", "A server reboot is not required."):                        {},
		withMessage("Completed", "IDRAC.2.8.ResetRequired"):                            {},

		`{"TaskState": "Completed", "Messages": [{"MessageId": "Update.1.0.AwaitToActivate",
			"Resolution": "DC power cycle"}]}`: {ofHost: true},
	} {
		report := (&follower{p, p.lists(tasksPath, "1", body)}).sees(t, driver.TaskDone)
		equal(t, body, restarts{report.NeedsBMCRestart, report.NeedsHostRestart}, want)
	}
}

func TestTaskThatMovesToAJob(t *testing.T) {
	p := newWorkshop(t, "")
	job := p.lists(jobsPath, "JobR1", `{"JobState": "Running"}`)
	task := p.lists(tasksPath, "7",
		withMessage("Completed", "Update.1.0.OperationTransitionedToJob", "https://bmc.example"+job))
	update := &follower{p, task}
	update.sees(t, driver.TaskRunning)
	equal(t, "uri", update.uri, job)

	p.resource(job,
		`{"JobState": "Exception", "Messages": [{"Message": "The image signature is invalid.", "Severity": "Critical"},
		{"Message": "Cleaning up."}, {"Message": "Unlocking."}, {"Message": "Over."}]}`)
	contains(t, (&follower{p, task}).sees(t, driver.TaskFailed).Message, "signature is invalid", "whole, signed")

	p.on("GET "+job, http.NotFound)
	(&follower{p, task}).sees(t, driver.TaskMissing)
	p.resource(task, withMessage("Completed", "Update.1.0.OperationTransitionedToJob"))
	(&follower{p, task}).sees(t, driver.TaskMissing)
}

func TestVanishedTaskGoesOnAsAJobOfItsID(t *testing.T) {
	p := newWorkshop(t, "")
	job := p.lists(queuePath, "JID_12", `{"JobState": "Failed", "Message": "The flash is worn out."}`)
	update := &follower{p, tasksPath + "/JID_12"}
	contains(t, update.sees(t, driver.TaskFailed).Message, "worn out")
	equal(t, "uri", update.uri, job)

	p.lists(jobsPath, "12", `{"Name": "Firmware update", "JobState": "Completed"}`)
	(&follower{p, tasksPath + "/12"}).sees(t, driver.TaskMissing)
	p.on("GET "+jobsPath, refuse(503, "ServiceTemporarilyUnavailable", ""))
	wantError(t, errorOf(p.Task(t.Context(), p.access, tasksPath+"/12")), driver.Temporary, "503")
}

func TestMonitorDoesNotHideItsTask(t *testing.T) {
	const monitor = "/redfish/v1/TaskService/TaskMonitors/0"
	p := newWorkshop(t, "")
	task := p.lists(tasksPath, "0", withMessage("Exception", "TaskEvent.1.0.TaskAborted", "0"))
	for _, end := range []http.HandlerFunc{respond(204, ""), http.NotFound} {
		p.on("GET "+monitor, end)
		(&follower{p, monitor}).sees(t, driver.TaskFailed)
	}
	p.resource(task, `{"TaskState": "Completed"}`)
	(&follower{p, monitor}).sees(t, driver.TaskMissing)

	p.resource(task, `{"TaskState": "Exception", "TaskMonitor": "/redfish/v1/TaskService/TaskMonitors/5"}`)
	p.on("GET "+monitor, respond(204, ""))
	(&follower{p, monitor}).sees(t, driver.TaskDone)

	p.on("GET "+monitor, respond(202, `{"@odata.id": "`+task+`", "TaskState": "Running"}`))
	equal(t, "uri", (&follower{p, monitor}).sees(t, driver.TaskRunning).URI, task)
	p.on("GET "+monitor, refuse(200, "ApplyFailed", "Bad flash."))
	(&follower{p, monitor}).sees(t, driver.TaskFailed)
}

func TestUpdateThatOnlyTheServiceShows(t *testing.T) {
	const (
		running, done, failed, missing = driver.TaskRunning, driver.TaskDone, driver.TaskFailed, driver.TaskMissing

		idle, writing, complete = `"State": "Idle"`, `"State": "Writing"`, `"State": "Complete"`
		oldError                = `"State": "Error", "Result": {"MessageId": "iLO.2.15.Old"}`
		newError                = `"State": "Error", "Result": {"MessageId": "iLO.2.15.New"}`
	)
	type look struct {
		service string
		want    driver.TaskState
	}
	for name, row := range map[string]struct {
		before string
		looks  []look
	}{
		"written": {idle, []look{
			{idle, missing}, {writing, running}, {complete, done}, {complete, done},
		}},
		"old success":        {complete, []look{{complete, missing}, {writing, running}, {complete, done}}},
		"idle between":       {complete, []look{{idle, missing}, {complete, done}}},
		"old error":          {oldError, []look{{oldError, missing}, {writing, running}, {oldError, failed}}},
		"another error":      {oldError, []look{{newError, failed}}},
		"error at once":      {complete, []look{{newError, failed}}},
		"idle after writing": {idle, []look{{writing, running}, {idle, done}}},
		"only the upload is complete": {idle, []look{
			{`"State": "Uploading"`, running}, {complete, missing}, {writing, running}, {complete, done},
		}},
		"idle after the upload": {idle, []look{{`"State": "Uploading"`, running}, {idle, missing}}},
		"a step is complete": {idle, []look{
			{`"State": "Upload complete"`, running}, {`"State": "Pondering"`, running},
		}},
		"other words": {`"UpdateStatus": "Idle"`, []look{
			{`"UpdateStatus": "Flashing"`, running}, {`"UpdateStatus": "Done"`, done},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newWorkshop(t, "")
			p.updateService(row.before)
			update := p.startUpdate(t, refuse(200, "Success", ""))
			for _, look := range row.looks {
				p.updateService(look.service)
				update.sees(t, look.want)
			}
		})
	}

	p := newWorkshop(t, "")
	p.updateService(complete)
	lost := &follower{p, ""}
	lost.sees(t, missing)
	p.updateService(newError)
	contains(t, lost.sees(t, failed).Message, "iLO.2.15.New")

	p.updateService(writing)
	wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, from("http://images.example/a"))), driver.Temporary,
		"another update")
	equal(t, "writes", len(p.written()), 0)
}

func TestSearchAdoptsOnlyAnUpdate(t *testing.T) {
	p := newWorkshop(t, "")
	update := p.startUpdate(t, respond(204, ""))
	p.lists(tasksPath, "1", `{"Name": "Firmware update", "TaskState": "Completed"}`)
	update.sees(t, driver.TaskMissing)
	for _, name := range []string{"Task 1", "Secure erase"} {
		p.lists(tasksPath, "1", `{"Name": "`+name+`", "TaskState": "Running"}`)
		update.sees(t, driver.TaskRunning)
		equal(t, "uri after "+name, update.uri, "")
	}
	p.collection(tasksPath)
	job := p.lists(jobsPath, "2", `{"Name": "Firmware Update: BIOS", "JobState": "Scheduled"}`)
	update.sees(t, driver.TaskScheduled)
	equal(t, "uri", update.uri, job)
}

func TestTaskHidesTheSecretsOfAnImagesURI(t *testing.T) {
	p := newPlain(t)
	task := p.lists(tasksPath, "1",
		saying("Exception", "Transfer of 'sftp://me:hunter2@images.example/a?sig=s3cret' failed."))
	equal(t, "message", (&follower{p, task}).sees(t, driver.TaskFailed).Message,
		"Transfer of 'sftp://me:***@images.example/a?***' failed.")
}

func TestAMonitorThatSaysNothingHasNotEnded(t *testing.T) {
	p := newWorkshop(t, "")
	p.resource("/monitor", `{ }`)
	(&follower{p, "/monitor"}).sees(t, driver.TaskMissing)
	p.on("GET /monitor", respond(http.StatusNoContent, ""))
	(&follower{p, "/monitor"}).sees(t, driver.TaskDone)
}
