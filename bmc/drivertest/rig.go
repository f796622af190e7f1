package drivertest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

// patience bounds a wait for the simulator, which needs well under a second on an idle computer.
const patience = time.Minute

// rig is one simulated machine, and a driver that has identified it.
type rig struct {
	*testing.T
	subject Subject
	peer    Peer
	driver  driver.Driver
	machine *sim.Machine
	access  driver.Access
	system  driver.System
}

func newRig(t *testing.T, subject Subject, config sim.Config) *rig {
	t.Helper()
	r := &rig{T: t, subject: subject, machine: sim.New(config)}
	r.peer = subject.Serve(t, r.machine)
	r.access.Endpoint = spec.Endpoint{
		Address:  r.peer.Address(),
		Username: sim.DefaultUsername, Password: sim.DefaultPassword, TLS: spec.TLSFirstUse,
	}
	t.Cleanup(r.machine.Close)
	r.openDriver()
	r.access.SystemURI, r.access.Pin = r.system.URI, r.system.Pin
	return r
}

// openDriver stands for a node that starts. A first login that loses too much is held back for longer than a test
// lasts, so each try has a driver of its own.
func (r *rig) openDriver() {
	r.Helper()
	r.ok(r.retrying(func() (err error) {
		r.driver = r.subject.Open(r.T)
		r.system, err = r.driver.Identify(r.Context(), r.access)
		return err
	}))
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// wantError also checks that the error does not hold the password.
func (r *rig) wantError(call string, err error, kind driver.BMCErrorKind) driver.BMCError {
	r.Helper()
	bmcErr, isBMCError := errors.AsType[*driver.BMCError](err)
	if !isBMCError || bmcErr.Kind != kind || bmcErr.Message == "" {
		r.Fatalf("%s: got %#v, want a BMCError of the kind %s with a message", call, err, kind)
	}
	if strings.Contains(bmcErr.Message, string(r.access.Password)) {
		r.Errorf("%s: the error holds the password: %s", call, bmcErr.Message)
	}
	return *bmcErr
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("timed out waiting for %s; the machine is %+v", what, r.machine.Status())
		}
	}
}

func (r *rig) identify() (system driver.System) {
	r.Helper()
	r.ok(r.retrying(func() (err error) {
		system, err = r.driver.Identify(r.Context(), r.access)
		return err
	}))
	return system
}

func (r *rig) read() (reading driver.Reading) {
	r.Helper()
	r.ok(r.retrying(func() (err error) {
		reading, err = r.driver.Read(r.Context(), r.access)
		return err
	}))
	return reading
}

func (r *rig) reset(command driver.Command) {
	r.Helper()
	r.write(switchesPower, func() error { return errorOf(r.driver.Reset(r.Context(), r.access, command)) })
}

func (r *rig) awaitStage(stage sim.Stage) {
	r.Helper()
	r.eventually("the stage "+string(stage), func() bool { return r.machine.Status().Stage == stage })
}

// awaitTask follows a task wherever its work moves, until it no longer runs.
func (r *rig) awaitTask(uri string) (report driver.TaskReport) {
	r.Helper()
	r.eventually("the end of the task", func() bool {
		var err error
		report, err = driver.TasksOf(r.driver).Task(r.Context(), r.access, uri)
		r.ok(err)
		if report.URI != "" {
			uri = report.URI
		}
		return report.State != driver.TaskRunning
	})
	return report
}
