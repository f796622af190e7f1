package redfish

import (
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
)

const drivePath = systemPath + "/Storage/1/Drives/0"

func (p *plain) startErase(t testing.TB, answer http.HandlerFunc) *follower {
	t.Helper()
	p.resource(drivePath,
		`{"Actions": {"#Drive.SecureErase": {"target": "/erase",
			"SanitizationType@Redfish.AllowableValues": ["Overwrite"]}}}`)
	p.on("POST /erase", answer)
	uri, err := p.EraseDrive(t.Context(), p.access, drivePath)
	ok(t, err)
	return &follower{p, uri}
}

func eraseOf(drive, state string) string {
	return `{"TaskState": "` + state + `", "Payload": {"TargetUri": "` + drive + `/Actions/Drive.SecureErase"}}`
}

func TestEraseInTheNextBoot(t *testing.T) {
	p := newWorkshop(t, "")
	task := p.lists(tasksPath, "JID_1", saying("Pending", scheduledWords))
	erase := p.startErase(t, respond(202, "", "Location", task))
	erase.sees(t, driver.TaskScheduled)

	p.on("GET "+task, http.NotFound)
	job := p.lists(queuePath, "JID_1",
		`{"Name": "Configure: RAID.SL.3-1", "JobType": "RAIDConfiguration", "JobState": "Running"}`)
	erase.sees(t, driver.TaskRunning)
	p.resource(job, `{"JobState": "Completed", "Messages": [{"Message": "`+scheduledWords+
		`"}, {"Message": "Job completed successfully."}]}`)
	erase.sees(t, driver.TaskDone)
}

func TestEraseThatEndsByAskingForARestartIsNotDone(t *testing.T) {
	for _, body := range []string{
		saying("Completed", scheduledWords),
		`{"TaskState": "Completed", "Messages": [{"MessageId": "` + resetRequired +
			`"}, {"MessageId": "TaskEvent.1.0.TaskCompletedOK"}]}`,
	} {
		p := newWorkshop(t, "")
		erase := p.startErase(t, respond(202, "", "Location", p.lists(tasksPath, "1", body)))
		contains(t, erase.sees(t, driver.TaskFailed).Message, "wipe script")
	}
}

func TestEraseTakesNoOtherTasksSuccess(t *testing.T) {
	p := newWorkshop(t, "")
	erase := p.startErase(t, respond(202, ""))
	task := p.lists(tasksPath, "1", `{"Name": "Secure erase", "TaskState": "Running"}`)
	erase.sees(t, driver.TaskRunning)
	p.resource(task, `{"Name": "Secure erase", "TaskState": "Completed"}`)
	erase.sees(t, driver.TaskMissing)

	p.resource(task, eraseOf(drivePath, "Running"))
	erase.sees(t, driver.TaskRunning)
	// The BMC has restarted, and given the id to other work.
	for _, other := range []string{
		eraseOf(systemPath+"/Storage/1/Drives/1", "Completed"), eraseOf(systemPath+"/Storage/2/Drives/0", "Completed"),
		`{"Name": "Firmware update", "TaskState": "Completed"}`, `{"Name": "Log export", "TaskState": "Completed"}`,
	} {
		p.resource(task, other)
		erase.sees(t, driver.TaskMissing)
	}
	for _, own := range []string{drivePath, "/redfish/v1/Chassis/1/Drives/0"} {
		p.resource(task, eraseOf(own, "Completed"))
		erase.sees(t, driver.TaskDone)
	}
}

func TestEraseThatOnlyTheDriveShows(t *testing.T) {
	p := newWorkshop(t, "")
	erase := p.startErase(t, respond(202, ""))
	for _, look := range []struct {
		operations string
		want       driver.TaskState
	}{
		{`{"OperationName": "Erasing", "PercentageComplete": 100}`, driver.TaskMissing},
		{`{"OperationName": "Erasing", "PercentageComplete": 10}`, driver.TaskRunning},
		{``, driver.TaskMissing},
		{`{"OperationName": "Erasing", "PercentageComplete": 100}`, driver.TaskDone},
	} {
		p.resource(drivePath, `{"Operations": [`+look.operations+`]}`)
		erase.sees(t, look.want)
	}
}

func TestEraseParametersAreSentOnDemand(t *testing.T) {
	p := newPlain(t)
	p.startErase(t, p.demanding(`"SanitizationType":"Overwrite"`, `"OverwritePasses":1`)).sees(t, driver.TaskDone)
	equal(t, "first try", p.written()[0], "{}")
}
