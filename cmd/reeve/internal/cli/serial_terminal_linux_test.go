package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// pseudoTerminal is a real one. Commands run on its device, and the test is the person at its other end.
type pseudoTerminal struct {
	t              *testing.T
	person, device *os.File
	shown          string
}

func newPseudoTerminal(t *testing.T) *pseudoTerminal {
	t.Setenv("TERM", "xterm")
	p := &pseudoTerminal{t: t}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	p.check(err)
	p.person = os.NewFile(uintptr(fd), "/dev/ptmx")
	p.check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	p.check(err)
	p.device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	p.check(err)
	t.Cleanup(func() { _, _ = p.person.Close(), p.device.Close() })
	p.check(p.person.SetDeadline(time.Now().Add(2 * time.Minute)))
	return p
}

func (p *pseudoTerminal) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v; the terminal shows %q", err, p.shown)
	}
}

func (p *pseudoTerminal) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(p.device.Fd()), unix.TCGETS)
	p.check(err)
	return *modes
}

func (p *pseudoTerminal) expect(text string) {
	p.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(p.shown, text); {
		n, err := p.person.Read(buffer)
		p.check(err)
		p.shown += string(buffer[:n])
	}
}

func (p *pseudoTerminal) press(keys string) {
	_, err := p.person.WriteString(keys)
	p.check(err)
}

// start runs a command. Its end checks the exit code, and that the terminal's modes are as they were.
func (p *pseudoTerminal) start(stdin io.Reader, stdout io.Writer, line string) (exits func(code int)) {
	before, ended := p.modes(), make(chan int, 1)
	go func() { ended <- reeveOn(stdin, stdout, p.device, line) }()
	return func(want int) {
		p.t.Helper()
		if code := <-ended; code != want || p.modes() != before {
			p.t.Errorf("exit code %d, want %d; the modes were %+v, and are %+v", code, want, before, p.modes())
		}
	}
}

func TestOnATerminalEveryKeyButTheEscapeGoesToTheMachine(t *testing.T) {
	const screen = "\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b[31m\xffsetup\n"
	typed := make(chan string, 1)
	serveConsole(t, func(far farEnd) {
		far.print(screen)
		far.notify("a\x1b[2Jb")
		typed <- far.typed()
	})
	p := newPseudoTerminal(t)
	exits := p.start(p.device, p.device, "host console a --escape ^X")
	p.expect("Press Ctrl-X to detach.\r\n" + screen + "\r\n[reeve: a\ufffd[2Jb]\r\n")
	const keys = "ls\r\x03\x1a\x13\x04\x1d\x1b[A\xff"
	p.press(keys + "\x18not sent")
	exits(0)
	if got := <-typed; got != keys {
		t.Errorf("the machine got %q", got)
	}
	for _, undone := range []string{"\x1b[?1049l", "\x1b[?25h", "\x1b[?1000l", "\x1b[0m"} {
		p.expect(undone)
	}
	if strings.Contains(p.shown, "ls") {
		t.Errorf("the terminal echoed by itself: %q", p.shown)
	}
}

func TestASignalRestoresTheTerminal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		serveConsole(t, func(far farEnd) {
			far.print("login:")
			far.typed()
		})
		p := newPseudoTerminal(t)
		exits := p.start(p.device, p.device, "host console a")
		p.expect("login:")
		p.check(syscall.Kill(os.Getpid(), signal))
		exits(exitInterrupted)
		p.expect(resetTerminal + "\r\nreeve: interrupted")
	}
}

func TestALostConnectionRestoresTheTerminal(t *testing.T) {
	serveConsole(t, func(far farEnd) { far.print("\x1b]0;unfinished") })
	p := newPseudoTerminal(t)
	p.start(p.device, p.device, "host console a")(exitUnavailable)
	p.expect("unfinished" + resetTerminal + "\r\nreeve: no answer")
}

func TestTheEscapeKeyWorksWhileNothingIsTaken(t *testing.T) {
	released := make(chan struct{})
	serveConsole(t, func(far farEnd) {
		far.print("never printed\n")
		<-released
	})
	defer close(released)
	unread, stdout := io.Pipe()
	defer unread.Close()
	p := newPseudoTerminal(t)
	exits := p.start(p.device, stdout, "host console a")
	_, err := unread.Read(make([]byte, 1))
	p.check(err)
	p.press(strings.Repeat("a long paste ", 10_000) + "\x1d")
	exits(0)
}

func TestSequencesNeedATerminalAtBothEnds(t *testing.T) {
	serveConsole(t, func(far farEnd) {
		far.print("\x1b[6n\x1b[31mred\r\n")
		far.notify("printed")
		far.typed()
	})
	p := newPseudoTerminal(t)
	var stdout bytes.Buffer
	exits := p.start(p.device, &stdout, "host console a")
	p.expect("[reeve: printed]\r\n")
	p.press("\x1d")
	if exits(0); stdout.String() != "red\n" {
		t.Errorf("the pipe got %q", &stdout)
	}
	p.start(strings.NewReader("input"), p.device, "host console a")(0)
	if p.expect("red\r\n[reeve: printed]"); strings.Contains(p.shown, "\x1b") {
		t.Errorf("the terminal got %q", p.shown)
	}
}
