//go:build e2e && linux

package vm

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// serverIP is the test's end of the bridge, and guestIP the only lease.
	serverIP  = "192.0.2.1"
	guestIP   = "192.0.2.100"
	guestMAC  = "52:54:00:aa:bb:01"
	bridge    = "br0"
	bridgeMAC = "52:54:00:aa:bb:fe"
	tap       = "tap0"

	// patience bounds each wait. It is generous, because a busy machine emulates slowly.
	patience = 6 * time.Minute

	insideVariable = "REEVE_VM_TEST_INSIDE"
)

// isolated runs body in a copy of this process that has its own network.
func isolated(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		run(t, "ip", "link", "set", "lo", "up")
		body(t)
		return
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v",
		"-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = append(os.Environ(), insideVariable+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		child.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		child.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		child.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		child.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE}
	}
	runtime.LockOSThread() // the death signal follows the thread that started the child
	defer runtime.UnlockOSThread()
	output, err := child.CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("in its own network namespace: %v\n%s", err, output)
	}
	t.Logf("\n%s", output)
}

// startNetwork makes the bridge and the site's DHCP server, with any further dnsmasq options.
func startNetwork(t *testing.T, options ...string) {
	t.Helper()
	makeBridge(t)
	startDnsmasq(t, append(options, "--bind-interfaces")...)
}

func makeBridge(t *testing.T) {
	t.Helper()
	// Duplicate address detection would hold back the first router advertisement.
	if err := os.WriteFile("/proc/sys/net/ipv6/conf/default/accept_dad", []byte("0"), 0o600); err != nil {
		t.Log("boots may be slower:", err)
	}
	for _, command := range []string{
		"link add name " + bridge + " address " + bridgeMAC + " type bridge",
		"tuntap add " + tap + " mode tap",
		"link set " + tap + " master " + bridge + " up",
		"address add " + serverIP + "/24 dev " + bridge,
		"address add 2001:db8::1/64 dev " + bridge + " nodad",
		"link set " + bridge + " up",
	} {
		run(t, "ip", strings.Fields(command)...)
	}
}

func startDnsmasq(t *testing.T, options ...string) {
	t.Helper()
	log := newTranscript(t, "dnsmasq")
	dnsmasq := exec.CommandContext(t.Context(), "dnsmasq", append([]string{
		"--no-daemon", "--conf-file=/dev/null", "--port=0", "--leasefile-ro", "--no-ping",
		"--interface=" + bridge, "--except-interface=lo",
		"--dhcp-range=" + guestIP + "," + guestIP, "--dhcp-host=" + guestMAC + "," + guestIP, "--dhcp-authoritative",
		// iPXE waits 13 seconds for an IPv6 router if none speaks up.
		"--enable-ra", "--dhcp-range=2001:db8::,ra-only", "--quiet-ra",
	}, options...)...)
	start(t, dnsmasq, log)
	t.Cleanup(func() { _ = dnsmasq.Wait() })
	log.waitFor(t, "IP range")
}

func start(t *testing.T, command *exec.Cmd, log *transcript) {
	t.Helper()
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := command.Start(); err != nil {
		t.Fatalf("%v; `make e2e` installs what these tests need", err)
	}
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func inRepository(path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", "..", path))
	if err != nil {
		panic(err)
	}
	return absolute
}

func asset(name string) string { return inRepository(".cache/vm/" + name) }

// transcript collects a program's output, and shows its end when the test fails.
type transcript struct {
	mu   sync.Mutex
	name string
	text bytes.Buffer
}

func newTranscript(t *testing.T, name string) *transcript {
	t.Helper()
	log := &transcript{name: name}
	t.Cleanup(func() {
		if text := log.String(); t.Failed() {
			t.Logf("%s:\n%s", name, strings.NewReplacer("\x1b", "", "\r", "").Replace(text[max(0, len(text)-8000):]))
		}
	})
	return log
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *transcript) waitFor(t *testing.T, text string) {
	t.Helper()
	eventually(t, fmt.Sprintf("%q from %s", text, l.name), func() bool { return strings.Contains(l.String(), text) })
}
