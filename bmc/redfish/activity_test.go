package redfish

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/actors/driver"
)

func (p *plain) activity(t testing.TB, want int) []driver.TaskReport {
	t.Helper()
	reports, err := p.Activity(t.Context(), p.access)
	ok(t, err)
	equal(t, fmt.Sprint("number of ", reports), len(reports), want)
	return reports
}

func TestActivityLooksEverywhere(t *testing.T) {
	const updateQueue = "/update/queue"
	p := newWorkshop(t, "")
	p.access.SystemURI = ""
	p.activity(t, 0)
	p.lists(tasksPath, "1",
		`{"Name": "Task 1", "TaskState": "Running", "Payload": {"TargetUri": "/redfish/v1/UpdateService/update"}}`)
	p.lists(jobsPath, "1", `{"Name": "Secure erase", "JobState": "Running"}`)
	p.lists(queuePath, "JID_1", `{"Name": "BIOS", "JobType": "FirmwareUpdate", "JobState": "Scheduled"}`)
	p.lists(updateQueue, "a", `{"Name": "NIC", "Command": "ApplyUpdate", "State": "Pending", "UpdatableBy": ["Uefi"]}`)
	p.updateService(`"State": "Writing", "UpdateTaskQueue": {"@odata.id": "` + updateQueue + `"}`)
	reports := p.activity(t, 5)
	for i, want := range []string{
		"running Task 1", "running Secure erase", "scheduled BIOS", "scheduled NIC", "running the update service",
	} {
		contains(t, string(reports[i].State)+" "+reports[i].Message, want)
		equal(t, want+" is an erase", reports[i].Erase, strings.Contains(want, "erase"))
		equal(t, want+" is unexplained", reports[i].Unexplained, false)
		equal(t, "another uri", (&follower{p, reports[i].URI}).sees(t, reports[i].State).URI, "")
	}

	p.resource(tasksPath+"/1", `{"TaskState": "Completed"}`)
	p.resource(jobsPath+"/1", `{"JobState": "Completed"}`)
	p.resource(queuePath+"/JID_1", `{"JobState": "Completed"}`)
	p.resource(updateQueue+"/a", `{"State": "Complete"}`)
	p.updateService(`"State": "Complete"`)
	p.activity(t, 0)
	for _, report := range reports {
		(&follower{p, report.URI}).sees(t, driver.TaskDone)
	}
}

func TestActivityLeavesOutOnlyWhatIsPlainlyOtherWork(t *testing.T) {
	p := newWorkshop(t, "")
	for want, rows := range map[string][]string{
		"other": {
			`"Name": "Export: Lifecycle log"`, `"Name": "Initialize volume"`, `"Name": "Reboot1", "JobType": "RebootForce"`,
			`"Name": "Task 3", "Payload": {"TargetUri": "` + resetPath + `"}`, `"Name": "Configure: BIOS.Setup.1-1"`,
			`"Name": "Update-3", "Command": "Wait"`, `"Messages": [{"Message": "Collecting the dump."}]`,
		},
		"unexplained": {
			`"Name": "Task 3"`, `"Name": "Frobnicate"`, `"Name": "Configure: RAID.SL.3-1", "JobType": "RAIDConfiguration"`,
			`"Messages": [{"MessageId": "Base.1.13.ResetRequired"}]`,
		},
		"named": {
			`"Name": "Update and reboot"`, `"Name": "SystemErase"`, `"Messages": [{"Message": "Writing BIOS image, 40%"}]`,
			`"Messages": [{"Message": "Flashing the CPLD."}]`,
			`"Name": "Reset", "Messages": [{"MessageId": "Update.1.0.ApplyingOnComponent"}]`,
		},
	} {
		for _, fields := range rows {
			p.lists(tasksPath, "3", `{"TaskState": "Running", `+fields+`}`)
			reports, err := p.Activity(t.Context(), p.access)
			ok(t, err)
			got := "other"
			if len(reports) > 0 {
				got = map[bool]string{true: "unexplained", false: "named"}[reports[0].Unexplained]
			}
			equal(t, fields, got, want)
		}
	}
}

func TestActivityJoinsATaskWithItsJob(t *testing.T) {
	p := newWorkshop(t, "")
	p.lists(tasksPath, "JID_1", `{"TaskState": "Pending"}`)
	job := p.lists(queuePath, "JID_1", `{"JobType": "FirmwareUpdate", "JobState": "Scheduled"}`)
	equal(t, "state", p.activity(t, 1)[0].State, driver.TaskScheduled)
	p.resource(tasksPath+"/JID_1", saying("Pending", scheduledWords))
	p.resource(job, `{"JobType": "FirmwareUpdate", "JobState": "Running"}`)
	equal(t, "state", p.activity(t, 1)[0].State, driver.TaskRunning)

	p.collection(queuePath)
	p.lists(tasksPath, "2", withMessage("Completed", "Update.1.0.OperationTransitionedToJob", jobsPath+"/5"))
	p.resource(jobsPath+"/5", `{"JobState": "Running"}`)
	unlisted := p.activity(t, 1)[0]
	equal(t, "uri", unlisted.URI, jobsPath+"/5")
	equal(t, "unexplained", unlisted.Unexplained, false)
}

func TestActivitySkipsOnlyWhatIsLackingForGood(t *testing.T) {
	for _, part := range []string{"/jobs", jobsPath, jobsPath + "/1", managerPath, queuePath, "/update"} {
		p := newWorkshop(t, "")
		p.lists(tasksPath, "1", `{"Name": "Firmware update", "TaskState": "Running"}`)
		p.lists(jobsPath, "1", `{"JobState": "Completed"}`)
		for _, status := range []int{403, 404, 405, 501} {
			p.on("GET "+part, respond(status, ""))
			p.activity(t, 1)
		}
		for _, trouble := range []http.HandlerFunc{respond(500, ""), respond(503, ""), respond(200, "<html>"), drop} {
			p.on("GET "+part, trouble)
			reports, err := p.Activity(t.Context(), p.access)
			wantError(t, err, driver.Temporary, "")
			equal(t, "found despite "+part, len(reports), 1)
		}
	}
}

func TestActivityFindsWorkInTheMiddleOfALongList(t *testing.T) {
	var ids, bodies []string
	p := newWorkshop(t, `, "ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": true}}`)
	var reads atomic.Int64
	for n := range 300 {
		id, state := strconv.Itoa(n), "Completed"
		if n == 160 {
			state = "Running"
		}
		body := `{"@odata.id": "` + jobsPath + "/" + id + `", "Id": "` + id + `", "Name": "Firmware update", "JobState": "` +
			state + `"}`
		ids, bodies = append(ids, id), append(bodies, body)
		p.on("GET "+jobsPath+"/"+id, func(w http.ResponseWriter, r *http.Request) {
			reads.Add(1)
			respond(200, body)(w, r)
		})
	}
	p.collection(jobsPath, ids...)
	p.resource(jobsPath+"?$expand=.",
		`{"Members": [`+strings.Join(bodies[:150], ",")+`], "Members@odata.nextLink": "/more"}`)
	p.resource("/more", `{"Members": [`+strings.Join(bodies[150:], ",")+`]}`)
	equal(t, "uri", p.activity(t, 1)[0].URI, jobsPath+"/160")
	equal(t, "members read one by one", reads.Load(), 0)

	p.on("GET "+jobsPath+"?$expand=.", respond(500, ""))
	equal(t, "uri without $expand", p.activity(t, 1)[0].URI, jobsPath+"/160")
}

func TestActivityDoesNotTakeADeadSessionForForbiddenParts(t *testing.T) {
	p := newWorkshop(t, `, "Links": {"Sessions": {"@odata.id": "/sessions"}}`)
	var live atomic.Int64
	p.on("POST /sessions", func(w http.ResponseWriter, r *http.Request) {
		respond(201, "", "X-Auth-Token", fmt.Sprint(live.Add(1)))(w, r)
	})
	p.lists(tasksPath, "1", `{"Name": "Firmware update", "TaskState": "Running"}`)
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("X-Auth-Token"); token != "" && token != fmt.Sprint(live.Load()) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		p.ServeHTTP(w, r)
	}))
	p.access.Address = front.URL
	p.activity(t, 1)
	live.Add(1)
	p.activity(t, 1)
}

func TestActivityMarksWorkThatOnlyWaits(t *testing.T) {
	p := newWorkshop(t, "")
	for state, idle := range map[string]bool{
		"New": true, "Pending": true, "Interrupted": true, "Starting": false, "Running": false,
	} {
		p.lists(jobsPath, "1", `{"Name": "Automatic firmware update", "JobState": "`+state+`"}`)
		equal(t, state+" is idle", p.activity(t, 1)[0].Idle, idle)
	}
}

func TestActivityFollowsAJobThatATaskHasCreated(t *testing.T) {
	p := newWorkshop(t, "")
	task := p.lists(tasksPath, "1",
		`{"TaskState": "Completed", "Links": {"CreatedResources": [{"@odata.id": "`+jobsPath+`/5"}]}}`)
	p.resource(jobsPath+"/5", `{"JobState": "Running"}`)
	equal(t, "uri", (&follower{p, task}).sees(t, driver.TaskRunning).URI, jobsPath+"/5")
}

func TestActivityBelievesABMCThatOnlySaysItIsUpdating(t *testing.T) {
	const updating = `"Status": {"State": "Updating"}`
	for name, show := range map[string]func(*plain){
		"the system":  func(p *plain) { p.resource(p.access.SystemURI, `{`+updating+`}`) },
		"the manager": func(p *plain) { p.resource(managerPath, `{`+updating+`}`) },
		"a 503": func(p *plain) {
			p.on("GET "+tasksPath, respond(503, `{"error": {"message": "Firmware update in progress"}}`))
		},
	} {
		p := newWorkshop(t, "")
		show(p)
		reports, _ := p.Activity(t.Context(), p.access)
		equal(t, "work shown by "+name, len(reports), 1)
		work := &follower{p, ""}
		equal(t, "uri", work.sees(t, driver.TaskRunning).URI, reports[0].URI)
		(&follower{newWorkshop(t, ""), work.uri}).sees(t, driver.TaskDone)
	}
}

func TestActivityReadsTheEndsOfAListThatTakesTooLong(t *testing.T) {
	for _, running := range []int{0, 199} {
		p := newWorkshop(t, "")
		var ids []string
		var reads atomic.Int64
		for n := range 200 {
			ids = append(ids, strconv.Itoa(n))
			state := map[bool]string{true: "Running", false: "Completed"}[n == running]
			p.on("GET "+jobsPath+"/"+ids[n], func(w http.ResponseWriter, r *http.Request) {
				reads.Add(1)
				p.skip(defaultTimeout / 2)
				respond(200, `{"Name": "Firmware update", "JobState": "`+state+`"}`)(w, r)
			})
		}
		p.collection(jobsPath, ids...)
		p.activity(t, 1)
		equal(t, "few were read", reads.Load() < 20, true)
	}
}

func TestAComponentSaysThatItIsUpdating(t *testing.T) {
	p := newPlain(t)
	p.resource("/update", `{"FirmwareInventory": {"@odata.id": "/firmware"}}`)
	for state, want := range map[string]bool{"Updating": true, "Enabled": false} {
		p.lists("/firmware", "BIOS", `{"Version": "1", "Status": {"State": "`+state+`"}}`)
		inventory, err := p.Firmware(t.Context(), p.access, driver.Update{Components: []string{"BIOS"}})
		ok(t, err)
		equal(t, state, inventory.Updating, want)
	}
}
