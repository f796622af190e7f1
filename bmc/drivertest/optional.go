package drivertest

import (
	"context"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func serveImages(t *testing.T) (base string) {
	server := httptest.NewServer(&sim.Images{})
	t.Cleanup(server.Close)
	return server.URL
}

func testFirmware(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{})
	firmware, ctx := driver.FirmwareOf(r.driver), t.Context()
	update := driver.Update{
		ImageURI: sim.FirmwareURL(serveImages(t), sim.HostFirmware, "2.0"), Components: []string{sim.HostFirmware, "absent"},
	}
	inventory, err := firmware.Firmware(ctx, r.access, update)
	r.ok(err)
	if len(inventory.Versions) != 1 || inventory.Versions[sim.HostFirmware] != sim.FactoryHostVersion ||
		!slices.Contains(inventory.Known, sim.BMCFirmware) || inventory.Obstacle != "" {
		t.Errorf("the inventory is %+v", inventory)
	}
	listed, err := firmware.ListFirmware(ctx, r.access)
	r.ok(err)
	if !slices.ContainsFunc(listed, func(c driver.Component) bool { return c.Version == sim.FactoryHostVersion }) {
		t.Errorf("the list %+v lacks the host's firmware", listed)
	}

	task, err := firmware.StartUpdate(ctx, r.access, update)
	r.ok(err)
	if report := r.awaitTask(task); report.State != driver.TaskDone {
		t.Fatalf("the update ended as %+v", report)
	}
	r.reset(driver.PowerOn)
	r.eventually("the new version", func() bool {
		inventory, err := firmware.Firmware(ctx, r.access, update)
		r.ok(err)
		return inventory.Versions[sim.HostFirmware] == "2.0"
	})

	wantActivity := func(want int) {
		t.Helper()
		activity, err := firmware.Activity(ctx, r.access)
		if err != nil || len(activity) != want {
			t.Errorf("the activity is %+v, %v; want %d tasks", activity, err, want)
		}
	}
	wantActivity(0)
	r.machine.Inject(sim.UpdateHangs)
	_, err = firmware.StartUpdate(ctx, r.access, update)
	r.ok(err)
	wantActivity(1)
}

// The update may fail at once or in its task, depending on who fetches the image.
func testMissingImage(t *testing.T, subject Subject) {
	const signature = "secret-signature"
	for _, method := range []sim.UpdateMethod{sim.SimpleUpdate, sim.MultipartPush} {
		r := newRig(t, subject, sim.Config{OnlyUpdateMethod: method})
		update := driver.Update{ImageURI: serveImages(t) + "/missing?signature=" + signature}
		var message string
		if task, err := driver.FirmwareOf(r.driver).StartUpdate(t.Context(), r.access, update); err != nil {
			message = r.wantError("StartUpdate", err, driver.Refused).Message
		} else if report := r.awaitTask(task); report.State == driver.TaskFailed {
			message = report.Message
		}
		if message == "" || strings.Contains(message, signature) {
			t.Errorf("by %s the failure is %q, want a message without the URI's signature", method, message)
		}
	}
}

// eraseAll returns the end of each drive's task.
func (r *rig) eraseAll() (ends []driver.TaskState) {
	eraser := driver.EraserOf(r.driver)
	drives, err := eraser.Drives(r.Context(), r.access)
	r.ok(err)
	for _, drive := range drives {
		if !drive.Erasable || drive.Name == "" {
			r.Fatalf("listed the drive %+v, want one that has a name and can be erased", drive)
		}
		task, err := eraser.EraseDrive(r.Context(), r.access, drive.URI)
		r.ok(err)
		ends = append(ends, r.awaitTask(task).State)
	}
	return ends
}

func testErase(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{OS: "linux", On: true, Drives: 3})
	ends := r.eraseAll()
	if !slices.Equal(ends, slices.Repeat([]driver.TaskState{driver.TaskDone}, 3)) || !r.machine.Disk().Blank {
		t.Errorf("the erases ended as %v, and the disk is %+v", ends, r.machine.Disk())
	}
}

func testFailedErase(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{OS: "linux", On: true, Drives: 1, Faults: []sim.Fault{sim.EraseFails}})
	if ends := r.eraseAll(); !slices.Equal(ends, []driver.TaskState{driver.TaskFailed}) {
		t.Errorf("an erase that left the data ended as %v", ends)
	}
}

func testBMCReset(t *testing.T, subject Subject) {
	subject.need(t, RestartBMC)
	// The BMC stays away for longer than the test, so its restart cannot be missed.
	r := newRig(t, subject, sim.Config{OS: "linux", On: true, Timing: sim.Timing{Glitch: time.Hour}})
	r.write(anyWrite, func() error {
		return driver.ResetterOf(r.driver).ResetBMC(t.Context(), driver.Access{Endpoint: r.access.Endpoint})
	})
	if writes := r.machine.BMC().Writes(); len(writes) != 1 {
		t.Errorf("the BMC got %+v, want one restart", writes)
	}
	r.eventually("the BMC to go away", func() bool {
		return r.briefly(func(ctx context.Context) error { return errorOf(r.driver.Read(ctx, r.access)) }) != nil
	})
	if status := r.machine.Status(); status.Stage != sim.StageRunning || status.Boots != 0 {
		t.Errorf("the restart of the BMC disturbed the host: %+v", status)
	}
}
