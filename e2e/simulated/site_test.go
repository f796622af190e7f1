//go:build e2e

package simulated

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const (
	waitTimeout   = 90 * time.Second
	quietWindow   = 5 * time.Second
	powerDownWait = 2 * time.Second
	// lateWrite is past bmc_timeout, and within power_settle_timeout of it.
	lateWrite = 6 * time.Second
	// longWrite outlasts power_settle_timeout, and ends within half of reprovisioning_step_timeout.
	longWrite = 8 * time.Second
	// powerLag keeps the longest wait of a pending command within power_settle_timeout.
	powerLag = 200 * time.Millisecond
)

var shortTimers = map[string]string{
	"provisioning_quiet_window": quietWindow.String(), "provisioning_deadline": "80s",
	"provisioning_retry_delay": "1s", "provisioning_boot_timeout": "10s",
	"power_poll_interval": "1s", "power_settle_timeout": "4s", "graceful_shutdown_timeout": "3s",
	"power_down_wait": powerDownWait.String(), "reprovisioning_step_timeout": "30s",
	"bmc_timeout": "5s", "bmc_retry_interval": "200ms",
}

// site is one Reeve, with a network for its machines' BMCs and an image server.
type site struct {
	*rig.Node
	network  *sim.Network
	images   string
	machines atomic.Int32
}

func newSite(t *testing.T, settings map[string]string) *site {
	t.Helper()
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	images := rig.ServeImages(t)

	all := maps.Clone(shortTimers)
	maps.Copy(all, settings)
	all["bmc_ca_file"] = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(all["bmc_ca_file"], network.CACertificate(), 0o644))
	return &site{Node: rig.Run(t, rig.Options{Settings: all}), network: network, images: images}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// maxTogether leaves two busy cores enough time for the short timers.
const maxTogether = 32

// together runs many subtests at once. They mostly wait, so t.Parallel's limit would only slow them.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var group sync.WaitGroup
	running := make(chan struct{}, maxTogether)
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		running <- struct{}{}
		group.Go(func() {
			defer func() { <-running }()
			t.Run(name, tests[name])
		})
	}
	group.Wait()
}

// object is JSON as a caller writes it, so these tests share no type with the server.
type object map[string]any

// view holds the fields of a host or an instance that the tests read.
type view struct {
	ID, State, Status, Evidence, PowerState, Problem string
	CustomPxeServeCount                              int
	UpdatePending                                    bool
	PowerToken                                       struct{ Holder string }
	Failure                                          struct{ Cause, Reason, Message string }
	BootProgress                                     string
	Conditions                                       []condition
	Availability, DataOwner                          string
	Lock                                             *struct{ Reason string }
	InstanceID, LastSeenAddress                      string
	SSHHostKeys                                      []string
	Progress                                         progress
	Health                                           string
	Refreshing, ReadingHardware, RotatingPassword    bool
}

type progress struct {
	Phase   string
	Percent int
}

type condition struct {
	Code, Target, Message string
	Since                 time.Time
	Blocking              bool
}

type event struct {
	Time                          time.Time
	Kind, Action, Message, Detail string
}

// subject is one machine in one test.
type subject struct {
	*sim.Machine
	t         *testing.T
	site      *site
	addresses sim.Addresses
	// login is added to each BMC's registration.
	login object
	// systemID is for a host that shares its BMC, and withoutMACs leaves those out of the registration.
	systemID    string
	withoutMACs bool
	instance    string
	// glitching says that a passing fault has been injected, which Reeve's own polls may meet.
	glitching bool
}

func (s *site) rack(t *testing.T, config sim.Config) *subject {
	t.Helper()
	config.Number, config.EntryURL = int(s.machines.Add(1)), s.BootURL+"/boot.ipxe"
	config.Timing.LateWrite, config.Timing.LongWrite, config.Timing.PowerLag = lateWrite, longWrite, powerLag
	m := &subject{Machine: sim.New(config), t: t, site: s, login: object{}}
	var err error
	m.addresses, err = s.network.Attach(m.Machine)
	must(t, err)
	t.Cleanup(m.expectNoInterruptions)
	return m
}

// expectNoInterruptions ends every test. The power button is the test's own doing, and not Reeve's.
func (m *subject) expectNoInterruptions() {
	for _, interruption := range m.Interruptions() {
		if interruption.Cause != sim.CauseButton {
			m.t.Errorf("%s: %s", m.Name(), interruption)
		}
	}
}

func (m *subject) hostPath() string     { return "/hosts/" + m.Name() }
func (m *subject) instancePath() string { return "/instances/" + m.instance }

func (m *subject) call(method, path string, body object) (answer view) {
	m.t.Helper()
	var content any
	if body != nil {
		content = body
	}
	if _, err := m.site.Call(m.t.Context(), method, "/api/v1"+path, content, &answer); err != nil {
		m.fail("%v", err)
	}
	return answer
}

func (m *subject) host() view         { return m.call(http.MethodGet, m.hostPath(), nil) }
func (m *subject) instanceView() view { return m.call(http.MethodGet, m.instancePath(), nil) }

func (m *subject) history() ([]event, error) {
	var events struct{ Items []event }
	_, err := m.site.Call(m.t.Context(), http.MethodGet, "/api/v1"+m.hostPath()+"/events", nil, &events)
	return events.Items, err
}

// status is for a request whose status is the point.
func (m *subject) status(method, path string, body object) int {
	status, _ := m.site.Call(m.t.Context(), method, "/api/v1"+path, body, nil) // The error only repeats the status.
	return status
}

func (m *subject) cli(args ...string) string {
	m.t.Helper()
	out, err := m.site.CLI(m.t.Context(), args...)
	m.expect(err == nil, "%v", err)
	return out
}

func (m *subject) await(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(waitTimeout); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.fail("gave up waiting for %s", what)
		}
	}
}

func (m *subject) expect(ok bool, format string, args ...any) {
	m.t.Helper()
	if !ok {
		m.fail(format, args...)
	}
}

// fail ends the test with Reeve's history of the host, and the machine's own.
func (m *subject) fail(format string, args ...any) {
	m.t.Helper()
	const clock = "15:04:05.000"
	var lines []string
	for _, line := range m.Console() {
		lines = append(lines, line.At.Format(clock)+" screen "+line.Text)
	}
	for _, write := range m.BMC().Writes() {
		lines = append(lines, fmt.Sprint(write.At.Format(clock), " BMC    ", write.Path, " ", write.ResetType,
			write.BootTarget, " ", write.Status))
	}
	events, err := m.history()
	if err != nil {
		lines = append(lines, err.Error())
	}
	for _, event := range events {
		lines = append(lines, event.Time.Local().Format(clock)+" Reeve  "+event.Message+" "+event.Detail)
	}
	slices.Sort(lines)
	m.t.Fatalf("%s: %s\nmachine: %+v, %+v\n%s", m.Name(), fmt.Sprintf(format, args...), m.Status(), m.Disk(),
		strings.Join(lines, "\n"))
}
