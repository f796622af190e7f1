//go:build e2e && linux

package manual

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

func TestSerialConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	// No install waits for its console to log in, which on busy cores can take longer than the usual POST.
	s.rack(".", sim.Config{IPMI: true, Timing: sim.Timing{POST: 2 * time.Second}})
	s.run("reeve host import inventory.csv --available --wait")
	s.run("reeve host console sim-1 --log", "Nothing has been recorded")
	s.write("token", s.run("reeve tenant create blue"))
	const blue, escape, connected = "reeve --token-file token instance ", "\x1d", "[reeve: connected to the serial port]"
	s.run(blue + "create web --ipxe-script panic.ipxe --completion phone-home")
	s.await(blue+"console web --log", sim.PanicLine)
	s.run("reeve instance console web --log", sim.PanicLine)
	s.exits(3, "reeve instance console web", "write blue/web")
	// Completion offers nothing when the server is slow to answer.
	s.await("reeve __complete instance console bl", "blue/web")
	s.await("reeve __complete host console s", "sim-1")
	s.run(`printf 'hostname\r' | `+blue+"console web", "hostname\nsim-1\nsim-1#\n")

	first := s.onTerminal(blue + "console web").expect("Press Ctrl-] to detach").expect(connected)
	first.send("\x03echo one\r").expect("\r\none\r\nsim-1# ")
	if typed := string(s.machines[0].Typed()); !strings.HasSuffix(typed, "\x03echo one\r") || first.echoes() {
		t.Errorf("the machine got %q; the terminal echoes: %t", typed, first.echoes())
	}
	second := s.onTerminal("reeve host console sim-1 --force").expect(connected)
	first.expect("has taken the keyboard")
	second.send("echo two\r")
	first.expect("\r\ntwo\r\n").send(escape).expect("\x1b[?25h").exits(0)
	must(t, second.cmd.Process.Signal(syscall.SIGTERM))
	second.expect("interrupted").exits(130)

	piped := s.onTerminal("reeve host console sim-1 > >(true)").expect(connected)
	piped.send("\r").expect("broken pipe").exits(1)

	revoked := s.onTerminal(blue + "console web").expect(connected)
	s.run("reeve tenant revoke-token blue")
	revoked.expect("revoked").exits(5)

	deleted, onHost := s.onTerminal("reeve instance console blue/web"), s.onTerminal("reeve host console sim-1")
	deleted.expect(connected)
	s.run("reeve instance delete blue/web --yes")
	deleted.expect("the session has ended").exits(4)
	onHost.expect(connected)
	must(t, s.Stop(t.Context()))
	onHost.expect("shutting down").exits(6)
	for i, term := range []*terminal{first, second, piped, revoked, deleted, onHost} {
		if !term.echoes() {
			t.Errorf("terminal %d was left in raw mode", i)
		}
	}
}
