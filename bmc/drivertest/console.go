package drivertest

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

var consoleTests = map[string]func(*testing.T, Subject){
	"console carries every byte once": testConsoleBytes,
	"console is opened again":         testConsoleReopened,
	"console is taken over":           testConsoleTakeover,
	"console's session ends":          testConsoleSessionEnds,
	"sessions are closed":             testSessionsAreClosed,
}

func newConsoleRig(t *testing.T, subject Subject) *rig {
	return newRig(t, subject, sim.Config{OS: "linux", On: true})
}

// openConsole gives a console that is closed when the test ends, or has waited too long.
func (r *rig) openConsole(backlog driver.Backlog) (console driver.Console) {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r.ok(r.retrying(func() (err error) {
		console, err = driver.ConsolesOf(r.driver).OpenConsole(ctx, driver.Access{Endpoint: r.access.Endpoint}, backlog)
		return err
	}))
	overdue := time.AfterFunc(2*patience, func() {
		r.Error("timed out waiting for a console")
		_ = console.Close() // The test has failed already.
	})
	r.Cleanup(func() {
		overdue.Stop()
		r.ok(console.Close())
	})
	return console
}

func (r *rig) wantPrinted(console driver.Console, output []byte) {
	r.Helper()
	r.machine.WriteSerial(output)
	got := make([]byte, len(output))
	if _, err := io.ReadFull(console, got); err != nil || !bytes.Equal(got, output) {
		r.Fatalf("read %q, %v; want %q", got, err, output)
	}
}

func (r *rig) wantTyped(console driver.Console, keys []byte) {
	r.Helper()
	before := len(r.machine.Typed())
	if written, err := console.Write(keys); written != len(keys) || err != nil {
		r.Fatalf("wrote %d of %d bytes: %v", written, len(keys), err)
	}
	r.eventually("the keys", func() bool { return len(r.machine.Typed()) >= before+len(keys) })
	if typed := r.machine.Typed()[before:]; !bytes.Equal(typed, keys) {
		r.Errorf("the machine got %q, want %q", typed, keys)
	}
}

// everyByte has no period that a packet's size could match.
func everyByte(length int) []byte {
	text := make([]byte, length)
	for i := range text {
		text[i] = byte(i + i/256)
	}
	return text
}

func testConsoleBytes(t *testing.T, subject Subject) {
	r := newConsoleRig(t, subject)
	console := r.openConsole(driver.DiscardBacklog)
	r.wantPrinted(console, everyByte(1200))
	r.wantTyped(console, everyByte(300))
	if writes := r.machine.BMC().Writes(); len(writes) > 0 {
		t.Errorf("a console wrote to the BMC: %+v", writes)
	}
}

// A BMC may remember the last packet of the console before, and take the first of this one for a repeat.
func testConsoleReopened(t *testing.T, subject Subject) {
	r := newConsoleRig(t, subject)
	for _, backlog := range []driver.Backlog{driver.KeepBacklog, driver.KeepBacklog, driver.DiscardBacklog} {
		console := r.openConsole(backlog)
		r.wantTyped(console, []byte("x"))
		r.ok(console.Close())
	}
}

func testConsoleTakeover(t *testing.T, subject Subject) {
	r := newConsoleRig(t, subject)
	first := r.openConsole(driver.KeepBacklog)
	r.wantPrinted(first, []byte("first"))
	r.openDriver()
	second := r.openConsole(driver.KeepBacklog)
	r.wantError("Read", errorOf(io.ReadAll(first)), driver.Temporary)
	r.ok(first.Close())
	r.wantPrinted(second, []byte("second"))
}

func testConsoleSessionEnds(t *testing.T, subject Subject) {
	r := newConsoleRig(t, subject)
	console := r.openConsole(driver.KeepBacklog)
	r.peer.EndSessions()
	r.wantError("Read", errorOf(io.ReadAll(console)), driver.Temporary)
	r.wantError("Write", errorOf(console.Write([]byte("late"))), driver.Temporary)
	r.wantPrinted(r.openConsole(driver.KeepBacklog), []byte("back"))
}

func testSessionsAreClosed(t *testing.T, subject Subject) {
	subject.need(t, CountSessions)
	r := newConsoleRig(t, subject)
	before := r.peer.Counts().OpenSessions
	console := r.openConsole(driver.KeepBacklog)
	r.ok(console.Close())
	r.wantError("Read", errorOf(io.ReadAll(console)), driver.Temporary)
	r.eventually("the port and the session to be given back", func() bool {
		return !r.machine.SOLActive() && r.peer.Counts().OpenSessions <= before
	})
}
