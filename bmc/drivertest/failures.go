package drivertest

import (
	"context"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

// call is one method of a driver, with arguments that a healthy BMC accepts.
type call struct {
	name   string
	writes bool
	run    func(context.Context) error
}

func errorOf[T any](_ T, err error) error { return err }

// calls lists every method that the driver has. They use the rig's driver and access as they are when run.
func (r *rig) calls() []call {
	calls := []call{
		{"Identify", false, func(ctx context.Context) error { return errorOf(r.driver.Identify(ctx, r.access)) }},
		{"Read", false, func(ctx context.Context) error { return errorOf(r.driver.Read(ctx, r.access)) }},
		{"Reset", true, func(ctx context.Context) error { return errorOf(r.driver.Reset(ctx, r.access, driver.PowerOn)) }},
		{"SetBoot", true, func(ctx context.Context) error {
			return errorOf(r.driver.SetBoot(ctx, r.access, driver.BootNetwork, ""))
		}},
	}
	add := func(name string, writes bool, run func(context.Context) error) {
		calls = append(calls, call{name, writes, run})
	}
	if _, has := r.driver.(driver.TaskReader); has {
		add("Task", false, func(ctx context.Context) error {
			return errorOf(driver.TasksOf(r.driver).Task(ctx, r.access, ""))
		})
		add("Activity", false, func(ctx context.Context) error {
			return errorOf(driver.TasksOf(r.driver).Activity(ctx, r.access))
		})
	}
	if _, has := r.driver.(driver.FirmwareUpdater); has {
		update := driver.Update{ImageURI: sim.FirmwareURL(serveImages(r.T), sim.HostFirmware, "2.0")}
		add("Firmware", false, func(ctx context.Context) error {
			return errorOf(driver.FirmwareOf(r.driver).Firmware(ctx, r.access, update))
		})
		add("ListFirmware", false, func(ctx context.Context) error {
			return errorOf(driver.FirmwareOf(r.driver).ListFirmware(ctx, r.access))
		})
		add("StartUpdate", true, func(ctx context.Context) error {
			return errorOf(driver.FirmwareOf(r.driver).StartUpdate(ctx, r.access, update))
		})
	}
	if eraser, has := r.driver.(driver.DriveEraser); has {
		drives, err := eraser.Drives(r.Context(), r.access)
		r.ok(err)
		add("Drives", false, func(ctx context.Context) error {
			return errorOf(driver.EraserOf(r.driver).Drives(ctx, r.access))
		})
		add("EraseDrive", true, func(ctx context.Context) error {
			return errorOf(driver.EraserOf(r.driver).EraseDrive(ctx, r.access, drives[0].URI))
		})
	}
	if _, has := r.driver.(driver.BMCResetter); has {
		add("ResetBMC", true, func(ctx context.Context) error { return driver.ResetterOf(r.driver).ResetBMC(ctx, r.access) })
	}
	if _, has := r.driver.(driver.ConsoleOpener); has {
		add("OpenConsole", false, func(ctx context.Context) error {
			return errorOf(driver.ConsolesOf(r.driver).OpenConsole(ctx, r.access, driver.KeepBacklog))
		})
	}
	if _, has := r.driver.(driver.FactsReader); has {
		add("Facts", false, func(ctx context.Context) error { return errorOf(driver.FactsOf(r.driver).Facts(ctx, r.access)) })
	}
	if _, has := r.driver.(driver.PasswordChanger); has {
		add("CheckPassword", false, func(ctx context.Context) error {
			return errorOf(driver.PasswordsOf(r.driver).CheckPassword(ctx, r.access))
		})
		add("ChangePassword", true, func(ctx context.Context) error {
			return driver.PasswordsOf(r.driver).ChangePassword(ctx, r.access, newPassword)
		})
	}
	return calls
}

func testUnsupported(t *testing.T, subject Subject) {
	subject.need(t, LackCommands)
	r := newRig(t, subject, sim.Config{})
	r.peer.Inject(sim.NoBootOverride, sim.NoResetAction)
	for _, c := range r.calls() {
		if c.name == "SetBoot" || c.name == "Reset" {
			var err error
			r.eventually("an answer", func() bool {
				err = c.run(t.Context())
				return !subject.Retries || err == nil || asBMCError(err).Kind != driver.Temporary
			})
			r.wantError(c.name, err, driver.Unsupported)
		}
	}
}

// briefly is for a BMC that may answer nothing, which only the driver's timeout would otherwise end.
func (r *rig) briefly(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond)
	defer cancel()
	return call(ctx)
}

func testUnreachable(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{})
	calls := r.calls()
	r.peer.Inject(sim.Unreachable)
	for _, c := range calls {
		if r.wantError(c.name, r.briefly(c.run), driver.Temporary).Unanswered && !c.writes {
			t.Errorf("%s: a read is marked as a write that may have been carried out", c.name)
		}
	}
	r.peer.Clear(sim.Unreachable)
	r.read()
}

func testWrongPassword(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{})
	calls, before := r.calls(), r.peer.Counts().FailedLogins
	r.access.Password = "not-the-password"
	for _, c := range calls {
		err, kind := c.run(t.Context()), driver.Credentials
		if subject.Retries && asBMCError(err).Harmless() {
			// The refusal was lost.
			kind = driver.Temporary
		}
		if r.wantError(c.name, err, kind).Unanswered {
			t.Errorf("%s: a refused login is marked as a write that may have been carried out", c.name)
		}
	}
	const lockedAt = 3
	if failed := r.peer.Counts().FailedLogins - before; failed >= lockedAt || failed == 0 && !subject.Retries {
		t.Errorf("a wrong password was tried %d times; strict BMCs lock the account at %d", failed, lockedAt)
	}
}

func testForgottenSession(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{OS: "linux"})
	r.peer.EndSessions()
	r.reset(driver.PowerOn)
	r.awaitStage(sim.StageRunning)
}

func testLostReply(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{OS: "linux", On: true})
	r.peer.Inject(sim.LostReply)
	var err error
	r.eventually("the restart to get through", func() bool {
		err = errorOf(r.driver.Reset(t.Context(), r.access, driver.WarmRestart))
		r.read()
		return !subject.Retries || len(r.machine.BMC().Writes()) > 0
	})
	if !r.wantError("Reset", err, driver.Temporary).Unanswered {
		t.Error("a restart that was carried out is not marked Unanswered, so it would be repeated")
	}
	if writes := r.machine.BMC().Writes(); len(writes) != 1 {
		t.Errorf("the BMC got %+v, want one restart", writes)
	}
}

func testEndedContext(t *testing.T, subject Subject) {
	subject.need(t, CountRequests)
	r := newRig(t, subject, sim.Config{})
	calls := r.calls()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	// The first driver is logged in, and the second is not.
	for _, r.driver = range []driver.Driver{r.driver, subject.Open(t)} {
		before := r.peer.Counts()
		for _, c := range calls {
			if r.wantError(c.name, c.run(ended), driver.Temporary).Unanswered {
				t.Errorf("%s: marked as sent", c.name)
			}
		}
		if after := r.peer.Counts(); after.Requests != before.Requests {
			t.Errorf("the BMC got %d requests", after.Requests-before.Requests)
		}
	}
	// A login that was begun behind the caller's back would have left a session, and this read would need none.
	logins := r.peer.Counts().Logins
	if r.read(); r.peer.Counts().Logins > logins+1 {
		t.Error("the driver logged in more than once")
	}
}

// expiringContext ends as soon as it is asked after its time is up. So does a write's context when the
// node has lost its lease.
type expiringContext struct {
	context.Context
	cancel  context.CancelFunc
	expired func() bool
}

func (c expiringContext) Err() error {
	if c.expired() {
		c.cancel()
	}
	return c.Context.Err()
}

func testContextEndsDuringWrite(t *testing.T, subject Subject) {
	subject.need(t, CountRequests)
	r := newRig(t, subject, sim.Config{})
	requests := func() int { return r.peer.Counts().Requests }
	for _, c := range r.calls() {
		if !c.writes {
			continue
		}
		before := requests()
		ctx, cancel := context.WithCancel(t.Context())
		// The result depends on whether the first request is the write itself.
		_ = c.run(expiringContext{ctx, cancel, func() bool { return requests() > before }})
		cancel()
		if sent := requests() - before; sent != 1 {
			t.Errorf("%s: the context ended with the first request, and the BMC got %d", c.name, sent)
		}
	}
}
