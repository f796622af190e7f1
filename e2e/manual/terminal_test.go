//go:build e2e && linux

package manual

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/reeve/bmc/sim"
)

// terminal is a command on a pseudo-terminal, and all that it has shown.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	master *os.File
	shown  string
}

func (s *site) onTerminal(line string) *terminal {
	s.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(s.t, err)
	s.t.Cleanup(func() { _ = master.Close() })
	fd := int(master.Fd())
	must(s.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(s.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 120}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	must(s.t, err)
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(s.t, err)
	defer slave.Close()
	cmd := s.shell("exec " + line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(s.t, cmd.Start())
	return &terminal{t: s.t, cmd: cmd, master: master}
}

func (term *terminal) expect(text string) *terminal {
	term.t.Helper()
	for !strings.Contains(term.shown, text) {
		if err := term.read(); err != nil {
			term.t.Fatalf("%q was not shown (%v):\n%s", text, err, term.shown)
		}
	}
	return term
}

// read waits for more output. Linux looks for output first and for a closed terminal second, so it
// can answer EIO for a command that wrote and ended in between. Only a second EIO is the end.
func (term *terminal) read() error {
	buffer := make([]byte, 4096)
	n, err := term.master.Read(buffer)
	if errors.Is(err, unix.EIO) {
		n, err = term.master.Read(buffer)
	}
	term.shown += string(buffer[:n])
	return err
}

func (term *terminal) send(keys string) *terminal {
	term.t.Helper()
	_, err := term.master.WriteString(keys)
	must(term.t, err)
	return term
}

func (term *terminal) exits(code int) {
	term.t.Helper()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("got %v, want exit code %d:\n%s", err, code, term.shown)
	}
}

func (term *terminal) echoes() bool {
	settings, err := unix.IoctlGetTermios(int(term.master.Fd()), unix.TCGETS)
	must(term.t, err)
	return settings.Lflag&unix.ECHO != 0
}

func TestOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{Faults: []sim.Fault{sim.NeverPhonesHome}})
	s.run("reeve host import inventory.csv --available --wait")
	const ctrlC = "\x03"
	s.onTerminal(create + "web --wait").expect("serve 1 of 4 · ").expect(" left").send(ctrlC).expect("the work goes on").
		exits(130)

	s.onTerminal("reeve instance list").expect("\x1b[33mProvisioning").exits(0)
	s.onTerminal("reeve instance delete web").expect("[y/N]").send("\n").expect("nothing was changed").exits(1)
	s.onTerminal("reeve instance reboot web --custom-ipxe").expect("[y/N]").send(ctrlC).expect("nothing was changed").
		exits(130)
	s.run("reeve instance show web -o json | jq -c '[.status, .attempt]'", `["Provisioning",1]`)
	s.onTerminal("reeve instance delete web --wait").expect("[y/N]").send("y\n").expect("has ended").exits(0)

	asking := s.onTerminal("reeve host update sim-1 --bmc-password-file -").expect("BMC password: ")
	eventually(t, func() bool { return !asking.echoes() })
	asking.send(ctrlC).expect("interrupted").exits(130)
	if !asking.echoes() {
		t.Error("Ctrl-C left the terminal without echo")
	}
}
