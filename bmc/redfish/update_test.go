package redfish

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

func from(imageURI string) driver.Update { return driver.Update{ImageURI: imageURI} }

func TestUpdateByEachMethod(t *testing.T) {
	for _, method := range []sim.UpdateMethod{sim.SimpleUpdate, sim.MultipartPush, sim.HTTPPush} {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			images := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Auth-Token")+r.Header.Get("Authorization") != "" {
					t.Error("the image's server was sent credentials")
				}
				_, _ = w.Write(sim.FirmwareImage(sim.HostFirmware, "2.0"))
			}))
			s, ctx := simulate(t, sim.Config{OnlyUpdateMethod: method, Faults: []sim.Fault{sim.VersionMatching}}), t.Context()
			const oldID = "Installed-159-" + sim.FactoryHostVersion + "__BIOS"
			update := driver.Update{ImageURI: images.URL + "/bios.bin", Components: []string{"BIOS", oldID}}
			runs := func(version string) bool {
				inventory, err := s.Firmware(ctx, s.access, update)
				if err != nil {
					// The ids changed between the list and its member.
					wantError(t, err, driver.Temporary, "404")
				}
				return inventory.Versions["BIOS"] == version && inventory.Versions[oldID] == version && inventory.Obstacle == ""
			}
			equal(t, "runs the old version", runs(sim.FactoryHostVersion), true)
			task, err := s.StartUpdate(ctx, s.access, update)
			ok(t, err)
			equal(t, "task", awaitTask(t, s.testClient, s.access, task).State, driver.TaskDone)
			ok(t, errorOf(s.Reset(ctx, s.access, driver.PowerOn)))
			eventually(t, "the new version", func() bool { return runs("2.0") })
		})
	}
}

func TestUpdateTasksThroughFaults(t *testing.T) {
	image := sim.FirmwareURL(serve(t, &sim.Images{}).URL, sim.HostFirmware, "2.0")
	start := func(fault sim.Fault) (*simulated, string) {
		s := simulate(t, sim.Config{
			Faults: []sim.Fault{fault}, Timing: sim.Timing{Update: time.Millisecond, Glitch: 50 * time.Millisecond},
		})
		task, err := s.StartUpdate(t.Context(), s.access, from(image))
		ok(t, err)
		return s, task
	}
	for fault, want := range map[sim.Fault]driver.TaskState{
		sim.UpdateFails: driver.TaskFailed, sim.TaskVanishes: driver.TaskMissing,
	} {
		s, task := start(fault)
		equal(t, string(fault), awaitTask(t, s.testClient, s.access, task).State, want)
	}

	s, task := start(sim.BMCReboots)
	eventually(t, "the task after the reboot", func() bool {
		return awaitTask(t, s.testClient, s.access, task).State == driver.TaskDone
	})
	equal(t, "logins", s.machine.BMC().Counts().Logins, 2)

	s, task = start(sim.UpdateHangs)
	report, err := s.Task(t.Context(), s.access, "")
	ok(t, err)
	equal(t, "any running task", report, driver.TaskReport{
		State: driver.TaskRunning, URI: task, Message: "Firmware update: The task has started.",
	})
	equal(t, "unanswered", wantError(t, errorOf(s.StartUpdate(t.Context(), s.access, from(image))), driver.Temporary,
		"in progress").Unanswered, false)
}

func TestUpdatesInTheSimulatorsDialects(t *testing.T) {
	images := serve(t, &sim.Images{}).URL
	for _, row := range []struct {
		fault     sim.Fault
		component string
		want      driver.TaskState
	}{
		{sim.UpdateScheduled, sim.HostFirmware, driver.TaskScheduled},
		{sim.UpdateInJob, sim.HostFirmware, driver.TaskDone},
		{sim.UpdateJobFails, sim.HostFirmware, driver.TaskFailed},
		{sim.UpdateWithoutTask, sim.HostFirmware, driver.TaskDone},
		{sim.UpdateUnseen, sim.HostFirmware, driver.TaskMissing},
		{sim.BMCUpdateNeedsReset, sim.BMCFirmware, driver.TaskDone},
	} {
		t.Run(string(row.fault), func(t *testing.T) {
			quick := sim.Timing{Update: time.Millisecond, LongWrite: 50 * time.Millisecond, Glitch: time.Millisecond}
			s, ctx := simulate(t, sim.Config{Faults: []sim.Fault{row.fault}, Timing: quick}), t.Context()
			update := driver.Update{
				ImageURI: sim.FirmwareURL(images, row.component, "2.0"), Components: []string{row.component},
			}
			ofBMC := row.component == sim.BMCFirmware
			inventory, err := s.Firmware(ctx, s.access, update)
			ok(t, err)
			equal(t, "of the BMC", inventory.OfBMC, ofBMC)
			task, err := s.StartUpdate(ctx, s.access, update)
			ok(t, err)
			report := awaitTask(t, s.testClient, s.access, task)
			equal(t, "state", report.State, row.want)
			equal(t, "needs a restart of the BMC", report.NeedsBMCRestart, ofBMC)
			work, err := s.Activity(ctx, s.access)
			ok(t, err)
			equal(t, "lists work", len(work) == 1, row.want == driver.TaskScheduled)
			if ofBMC {
				ok(t, s.ResetBMC(ctx, s.access))
				eventually(t, "the new version", func() bool {
					inventory, _ := s.Firmware(ctx, s.access, update)
					return inventory.Versions[row.component] == "2.0"
				})
			}
		})
	}
}

func TestImageThatCannotBeFetchedIsRefused(t *testing.T) {
	for words, handler := range map[string]http.HandlerFunc{
		"404 Not Found":  http.NotFound,
		"is empty":       respond(200, ""),
		"unexpected EOF": respond(200, strings.Repeat("x", 50_000), "Content-Length", "60000"),
		"at most 70000":  respond(200, "", "Content-Length", "70001"),
	} {
		t.Run(words, func(t *testing.T) {
			p := newPlain(t)
			p.resource("/update", `{"HttpPushUri": "/push", "MaxImageSizeBytes": 70000}`)
			fault := wantError(t, errorOf(p.StartUpdate(t.Context(), p.access,
				from(serve(t, handler).URL+"/a?signature=s3cret"))), driver.Refused, words)
			equal(t, "unanswered", fault.Unanswered, false)
			equal(t, "shows the signature", strings.Contains(fault.Message, "s3cret"), false)
			equal(t, "whole bodies received", len(p.written()), 0)
		})
	}
}

func TestPushIsStreamed(t *testing.T) {
	half, arrived := strings.Repeat("x", 1<<20), make(chan struct{})
	images := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		respond(200, half, "Content-Length", fmt.Sprint(2*len(half)))(w, r)
		select {
		case <-arrived:
			_, _ = fmt.Fprint(w, half)
		case <-r.Context().Done():
		}
	}))
	p := newPlain(t)
	p.resource("/update", `{"MultipartHttpPushUri": "/push"}`)
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/push" {
			p.ServeHTTP(w, r)
			return
		}
		close(arrived)
		if _, file, err := r.FormFile("UpdateFile"); err != nil || file.Filename != "a.bin" || file.Size != 2<<20 ||
			r.ContentLength < file.Size {
			t.Errorf("got %+v in %d bytes, %v", file, r.ContentLength, err)
		}
	}))
	ok(t, errorOf(p.StartUpdate(t.Context(), accessTo(front.URL), from(images.URL+"/a.bin"))))
}

func TestSimpleUpdateThatDoesNotExistGivesWayToAPush(t *testing.T) {
	p := newPlain(t)
	p.resource("/update", `{"HttpPushUri": "/push", "Actions": {"#UpdateService.SimpleUpdate": {"target": "/simple"}}}`)
	p.on("POST /push", respond(202, "", "Location", "/monitor/1"))
	image := serve(t, respond(200, "image")).URL

	p.on("POST /simple", drop)
	equal(t, "unanswered", wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, from(image))), driver.Temporary,
		"").Unanswered, true)
	equal(t, "writes", len(p.written()), 1)

	p.on("POST /simple", respond(501, ""))
	task, err := p.StartUpdate(t.Context(), p.access, from(image))
	ok(t, err)
	equal(t, "task and body", task+" "+p.written()[2], "/monitor/1 image")
}

func TestTargetsAreSentAsTheyWereGiven(t *testing.T) {
	const target = "redfish/v1/UpdateService/FirmwareInventory/DPU_OS"
	image := serve(t, respond(200, "firmware")).URL
	aimed := driver.Update{ImageURI: image, Targets: []string{target}}
	for _, service := range []string{
		`{"Actions": {"#UpdateService.SimpleUpdate": {"target": "/take"}}}`, `{"MultipartHttpPushUri": "/take"}`,
	} {
		p := newPlain(t)
		p.resource("/update", service)
		p.on("POST /take", respond(http.StatusNoContent, ""))
		ok(t, errorOf(p.StartUpdate(t.Context(), p.access, aimed)))
		ok(t, errorOf(p.StartUpdate(t.Context(), p.access, from(image))))
		if bodies := p.written(); !strings.Contains(bodies[0], `"Targets":["`+target+`"]`) ||
			strings.Contains(bodies[1], `"Targets":[]`) != strings.Contains(service, "Multipart") {
			t.Errorf("%s got %q", service, bodies)
		}
	}

	p := newPlain(t)
	p.resource("/update", `{"HttpPushUri": "/take"}`)
	wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, aimed)), driver.Unsupported, "carries no targets")
	equal(t, "writes", len(p.written()), 0)
	inventory, err := p.Firmware(t.Context(), p.access, aimed)
	ok(t, err)
	compared := (&lifecycle.Update{Kind: lifecycle.UpdateHost}).Compare(&spec.Host{},
		[]lifecycle.BMCReading{{Inventory: inventory}})
	equal(t, "field at fault", compared.Err.Field, "targets")
}

func TestObstacles(t *testing.T) {
	const simple = `"Actions": {"#UpdateService.SimpleUpdate": {"TransferProtocol@Redfish.AllowableValues": ["TFTP"]}}`
	p := newPlain(t)
	for _, row := range []struct{ service, scheme, obstacle string }{
		{``, "http", "the BMC offers no way to update firmware: neither SimpleUpdate nor a push"},
		{`"ServiceEnabled": false, "HttpPushUri": "/push"`, "http", "the BMC's update service is switched off"},
		{`"HttpPushUri": "/push"`, "nfs", "the BMC cannot take an image over NFS; serve it over one of: HTTP, HTTPS"},
		{simple, "http", "the BMC cannot take an image over HTTP; serve it over one of: TFTP"},
		{simple, "tftp", ""},
		{simple + `, "HttpPushUri": "/push"`, "http", ""},
	} {
		p.resource("/update", "{"+row.service+"}")
		inventory, err := p.Firmware(t.Context(), p.access, driver.Update{ImageURI: row.scheme + "://images.example/a"})
		ok(t, err)
		equal(t, "obstacle", inventory.Obstacle, row.obstacle)
	}
}

func TestFirmwareReadsOnlyRunningMembersThatItNeeds(t *testing.T) {
	p := newPlain(t)
	p.resource("/update", `{"FirmwareInventory": {"@odata.id": "/fw"}}`)
	p.collection("/fw", "Previous-9-1.0__A", "Installed-9-3.0__A", "Current-9-2.0__A", "Installed-25-7.1", "BIOS-1.3",
		"Backup_BIOS", "Unreadable")
	p.resource("/fw/Current-9-2.0__A", `{"Version": "2.0"}`)
	p.resource("/fw/Installed-25-7.1", `{"Version": "7.1"}`)
	p.resource("/fw/BIOS-1.3", `{"Version": "1.3"}`)
	want := map[string]string{
		"A": "2.0", "Installed-9-3.0__A": "2.0", "Installed-25-6.0": "7.1", "BIOS": "1.3", "BIOS-1.2": "1.3",
	}
	inventory, err := p.Firmware(t.Context(), p.access, driver.Update{Components: slices.Collect(maps.Keys(want))})
	ok(t, err)
	equal(t, "versions", fmt.Sprint(inventory.Versions), fmt.Sprint(want))
	equal(t, "known", join(inventory.Known), "A, Installed-25, BIOS-1.3, Unreadable")
}

func TestTaskStates(t *testing.T) {
	const task, monitor = "/TaskService/Tasks/1", "/TaskMonitors/1"
	for _, row := range []struct {
		uri     string
		handler http.HandlerFunc
		want    driver.TaskState // empty: the BMC could not be asked
	}{
		{monitor, respond(202, ""), driver.TaskRunning},
		{monitor, respond(204, ""), driver.TaskDone},
		{monitor, respond(200, "<html>"), ""},
		{monitor, refuse(400, "OperationFailed", "Bad image."), driver.TaskFailed},
		{monitor, refuse(500, "ApplyFailed", "Bad flash."), driver.TaskFailed},
		{monitor, refuse(500, "InternalError", "Oops."), ""},
		{monitor, refuse(400, "SWC0700", "Not ready."), ""},
		{task, respond(200, `{}`), driver.TaskRunning},
		{task, respond(200, `{"TaskState": "Interrupted"}`), driver.TaskRunning},
		{task, respond(202, `{"TaskState": "Completed"}`), driver.TaskDone},
		{task, respond(200, `{"TaskState": "Completed", "TaskStatus": "Critical"}`), driver.TaskFailed},
		{task, respond(200, `{"JobState": "Cancelled"}`), driver.TaskFailed},
		{task, respond(200, `{"TaskState": "Pending", "Messages": [{"MessageId": "Update.1.0.AwaitToActivate"}]}`),
			driver.TaskDone},
		{task, http.NotFound, driver.TaskMissing},
	} {
		p := newPlain(t)
		p.on("GET "+row.uri, row.handler)
		report, err := p.Task(t.Context(), p.access, row.uri)
		equal(t, fmt.Sprint(row.uri, report, err), report.State, row.want)
		equal(t, "failed", err != nil, row.want == "")
	}
}

func TestPushOutlastsTheTimeoutButAStalledImageDoesNot(t *testing.T) {
	p := newPlain(t)
	v, _ := p.converse(t.Context(), driver.Access{Endpoint: spec.Endpoint{Address: p.access.Address}})
	image, f := v.openImage(serve(t, respond(200, "image")).URL, nil, 0)
	equal(t, "failure", f, nil)
	// From here on every request with the client's own limit would fail at once.
	p.timeout = time.Nanosecond
	p.on("POST /push", respond(204, ""))
	_, f = v.send(request{
		method: http.MethodPost, path: "/push", changesMachine: true, upload: func() (*upload, *failure) {
			return image, nil
		},
	})
	equal(t, "failure of the push", f, nil)

	stalled := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	_, f = v.openImage(stalled.URL, nil, 0)
	wantError(t, &f.BMCError, driver.Refused, "stopped answering")
}
