package sim

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"
)

// tool is a machine in real time, and Debian's ipmitool pointed at it.
type tool struct {
	*Machine
	t      *testing.T
	port   string
	socket *watchedSocket
}

type watchedSocket struct {
	net.PacketConn
	solSent atomic.Int64
}

func (s *watchedSocket) WriteTo(datagram []byte, client net.Addr) (int, error) {
	if kind, _ := payloadOf(datagram); kind == types.PayloadTypeSOL {
		s.solSent.Add(1)
	}
	return s.PacketConn.WriteTo(datagram, client)
}

func newTool(t *testing.T, config Config) *tool {
	t.Parallel()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	m := New(config)
	t.Cleanup(m.Close)
	socket := &watchedSocket{PacketConn: conn}
	m.BMC().ServeIPMI(socket)
	_, port, _ := net.SplitHostPort(conn.LocalAddr().String())
	return &tool{m, t, port, socket}
}

// command takes flags before the command's words, and they win over the defaults.
func (m *tool) command(words string) *exec.Cmd {
	// Without -N, ipmitool repeats a request after a second, and the BMC would count it twice.
	login := "-I lanplus -N 30 -H 127.0.0.1 -p " + m.port + " -C 17 -U " + DefaultUsername + " -P " + DefaultPassword + " "
	return exec.CommandContext(m.t.Context(), "ipmitool", strings.Fields(login+words)...)
}

func (m *tool) run(words string, want ...string) {
	m.t.Helper()
	output, err := m.command(words).CombinedOutput()
	if err != nil {
		m.t.Fatalf("ipmitool %s: %v\n%s", words, err, output)
	}
	m.contains(words, string(output), want...)
}

func (m *tool) refused(words string, want ...string) {
	m.t.Helper()
	output, err := m.command(words).CombinedOutput()
	if err == nil {
		m.t.Fatalf("ipmitool %s succeeded:\n%s", words, output)
	}
	m.contains(words, string(output), want...)
}

func (m *tool) contains(what, output string, want ...string) {
	m.t.Helper()
	for _, part := range want {
		if !strings.Contains(output, part) {
			m.t.Errorf("%s: %q is not in:\n%q", what, part, output)
		}
	}
}

func (m *tool) await(what string, holds func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("timed out waiting for %s; the machine is %+v", what, m.Status())
		}
	}
}

func (m *tool) awaitStage(stage Stage) {
	m.t.Helper()
	m.await(string(stage), func() bool { return m.Status().Stage == stage })
}

// terminal is a running "ipmitool sol activate".
type terminal struct {
	m    *tool
	keys io.Writer

	mu     sync.Mutex
	output bytes.Buffer
}

func (m *tool) attach() *terminal {
	m.t.Helper()
	command, term := m.command("sol activate"), &terminal{m: m}
	command.Stdout, command.Stderr = term, term
	before := m.BMC().Counts().SOLActivations
	var err error
	if term.keys, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = command.Wait() }) // The end of the test kills it.
	m.await("SOL", func() bool { return m.BMC().Counts().SOLActivations > before })
	return term
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.Write(output)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.String()
}

func (t *terminal) await(text string) {
	t.m.t.Helper()
	t.m.await(text, func() bool { return strings.Contains(t.text(), text) })
}

func TestIpmitoolReadsIdentity(t *testing.T) {
	m := newTool(t, Config{Number: 7})
	m.run("fru print 0", "Product Serial        : SIM0000000007", "Product Name          : Server 1U")
	m.run("mc guid", "5e1a2b00-0102-4304-8506-000000000007")
	m.run("-C 3 mc info", "IPMI Version              : 2.0")
	m.Inject(SerialSwapped)
	m.run("fru print 0", "SIM1000000007")
	counts := m.BMC().Counts()
	if counts.Logins != 4 || counts.FailedLogins != 0 || counts.OpenSessions != 0 || counts.Writes != 0 {
		t.Errorf("the counts are %+v", counts)
	}
}

func TestIpmitoolSwitchesPower(t *testing.T) {
	m := newTool(t, Config{OS: "linux"})
	m.run("power status", "is off")
	m.refused("power cycle", "not supported in present state")
	m.run("chassis bootdev bios")
	m.run("chassis bootparam get 5", "Boot Flag Valid", "only next boot", "BIOS Setup")
	m.run("power on")
	m.awaitStage(StageSetup)
	m.run("power soft")
	m.run("power status", "is on")
	m.run("power reset")
	m.awaitStage(StageRunning)
	m.run("power soft")
	m.await("off", func() bool { return m.Status().Power == Off })
	var asked []string
	for _, write := range m.BMC().Writes() {
		asked = append(asked, write.ResetType+write.BootTarget)
	}
	got := strings.Join(strings.Fields(strings.Join(asked, " ")), " ")
	if got != "PowerCycle BiosSetup On GracefulShutdown ForceRestart GracefulShutdown" || m.Status().Boots != 2 {
		t.Errorf("the log has %q, and the machine is %+v", got, m.Status())
	}
}

func TestIpmitoolOnTheSerialPort(t *testing.T) {
	var images Images
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/boot.ipxe" {
			_, _ = io.WriteString(w, Script{Images: "http://" + r.Host, Mode: Panic}.String())
			return
		}
		images.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m := newTool(t, Config{Number: 3, EntryURL: server.URL + "/boot.ipxe"})
	m.WriteSerial([]byte("unheard"))
	term := m.attach()
	m.run("power on")
	term.await("---[ end " + PanicLine + " ]---\r\n")
	m.contains("the boot", term.text(), "\x1b[2J", server.URL+"/vmlinuz...\r\n", "Command line: ", "sim.mode=panic")
	if strings.Contains(term.text(), "unheard") {
		t.Error("output from before the activation was kept")
	}

	const keys = "hostnamx\x7fe\r"
	_, _ = io.WriteString(term.keys, keys)
	term.await("\r\nsim-3\r\nsim-3# ")
	if typed := string(m.Typed()); typed != keys {
		t.Errorf("the machine got %q", typed)
	}
	long := strings.Repeat("0123456789\x00\xff", 2000)
	m.WriteSerial([]byte(long))
	term.await(long)
	m.refused("sol activate", "already active")
}
