package redfish

import (
	"net/http"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func TestEraseEveryDrive(t *testing.T) {
	s := simulate(t, sim.Config{
		OS: "tenant", Drives: 3, Faults: []sim.Fault{sim.EraseFails}, Timing: sim.Timing{Install: time.Millisecond},
	})
	drives, err := s.Drives(t.Context(), s.access)
	ok(t, err)
	equal(t, "drives", len(drives), 3)
	erase := func(drive driver.Drive) driver.TaskState {
		task, err := s.EraseDrive(t.Context(), s.access, drive.URI)
		ok(t, err)
		return awaitTask(t, s.testClient, s.access, task).State
	}
	equal(t, "the erase that fails", erase(drives[0]), driver.TaskFailed)
	for _, drive := range drives {
		equal(t, "erase", erase(drive), driver.TaskDone)
	}
	equal(t, "blank", s.machine.Disk().Blank, true)
}

func TestDrivesFailsRatherThanMissOne(t *testing.T) {
	p, ctx := newPlain(t), t.Context()
	wantError(t, errorOf(p.Drives(ctx, p.access)), driver.Unsupported, "no storage")
	p.system("On", `, "Storage": {"@odata.id": "/storage"}`)
	p.collection("/storage", "a", "b")
	p.resource("/storage/a", `{"Drives": [{"@odata.id": "/disk"}, {"@odata.id": "/bay"}]}`)
	p.resource("/disk", `{"Name": "Disk", "SerialNumber": "S1"}`)
	p.resource("/bay", `{"Status": {"State": "Absent"}}`)
	for _, controller := range []string{
		`{"Drives": {"@odata.id": "/disks"}}`, `{"Drives": [], "Drives@odata.count": 1}`,
		`{"Drives": [{"@odata.id": "/gone"}]}`,
	} {
		p.resource("/storage/b", controller)
		wantError(t, errorOf(p.Drives(ctx, p.access)), driver.Temporary, "")
	}
	p.resource("/storage/b", `{"Drives": [], "Drives@odata.nextLink": "/more"}`)
	wantError(t, errorOf(p.Drives(ctx, p.access)), driver.Unsupported, "only a part")
	p.resource("/storage", `{"Members": [{"@odata.id": "/storage/a"}], "Members@odata.count": 2}`)
	wantError(t, errorOf(p.Drives(ctx, p.access)), driver.Temporary, "counts 2 storage controllers")
	p.resource("/storage", `{"Members": [], "Members@odata.count": 2, "Members@odata.nextLink": "/rest"}`)
	p.resource("/rest", `{"Members": [{"@odata.id": "/storage/a"}, {"@odata.id": "/storage/b"}]}`)
	p.resource("/storage/b", `{"Drives": [{"@odata.id": "/disk"}]}`)
	drives, err := p.Drives(ctx, p.access)
	ok(t, err)
	equal(t, "drives", len(drives), 1)
	equal(t, "drive", drives[0], driver.Drive{URI: "/disk", Name: "Disk (S1)", Serial: "S1"})
}

func TestEraseIsDoneOnlyWhenVerified(t *testing.T) {
	tracked := respond(202, "", "Location", "/task")
	for name, row := range map[string]struct {
		answer      http.HandlerFunc
		task, drive string
		want        driver.TaskState
	}{
		"at once": {respond(204, ""), "", `{}`, driver.TaskDone},
		"drive still at work": {respond(204, ""), "",
			`{"Operations": [{"OperationName": "Sanitize", "PercentageComplete": 5}]}`, driver.TaskRunning},
		"promised, no task":   {respond(202, ""), "", `{}`, driver.TaskMissing},
		"success in an error": {refuse(200, "Success", ""), "", `{}`, driver.TaskDone},
		"200, task running":   {respond(200, `{"TaskState": "Running"}`), "", `{}`, driver.TaskMissing},
		"task out of reach":   {respond(201, "", "Location", "https://localhost:1/task"), "", `{}`, driver.TaskMissing},
		"monitor ends badly":  {tracked, `{"error": {"code": "Base.1.8.GeneralError"}}`, `{}`, driver.TaskFailed},
		"task vanished":       {tracked, "", `{}`, driver.TaskMissing},
		"task warns":          {tracked, `{"TaskState": "Completed", "TaskStatus": "Warning"}`, `{}`, driver.TaskFailed},
		"awaits a restart": {tracked, `{"TaskState": "Pending", "Messages": [{"MessageId": "ResetRequired"}]}`, `{}`,
			driver.TaskScheduled},
		"drive broke": {tracked, `{"TaskState": "Completed"}`, `{"Status": {"Health": "Critical"}}`,
			driver.TaskFailed},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlain(t)
			p.resource("/disk", `{"Actions": {"#Drive.SecureErase": {"target": "/erase"}}}`)
			p.on("POST /erase", row.answer)
			uri, err := p.EraseDrive(t.Context(), p.access, "/disk")
			ok(t, err)
			if p.resource("/disk", row.drive); row.task != "" {
				p.resource("/task", row.task)
			}
			report, err := p.Task(t.Context(), p.access, uri)
			ok(t, err)
			equal(t, "state", report.State, row.want)
		})
	}
}

func TestEraseThatIsRefusedUnderA200(t *testing.T) {
	p := newPlain(t)
	p.resource("/disk", `{"Actions": {"#Drive.SecureErase": {"target": "/erase"}}}`)
	for words, answer := range map[string]http.HandlerFunc{
		"frozen":              refuse(200, "OperationFailed", "The drive is frozen."),
		"SystemResetRequired": refuse(200, "SystemResetRequired", ""),
		"Nothing": respond(200,
			`{"@Message.ExtendedInfo": [{"Message": "Nothing was done.", "MessageSeverity": "Warning"}]}`),
		"Exception": respond(200, `{"TaskState": "Exception"}`),
	} {
		p.on("POST /erase", answer)
		wantError(t, errorOf(p.EraseDrive(t.Context(), p.access, "/disk")), driver.Refused, words)
	}
}
