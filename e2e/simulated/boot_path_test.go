//go:build e2e

package simulated

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

// slowInstall gives Reeve time to set the next boot's device before the installer reboots.
var slowInstall = sim.Timing{Install: 4 * time.Second}

func TestBootPath(t *testing.T) {
	t.Parallel()
	// The quiet window has to outlast a slow install.
	site := newSite(t, map[string]string{"release_erase": "redfish", "provisioning_quiet_window": "8s"})
	sushy := func(script sim.Script, completion string) func(*testing.T) {
		return func(t *testing.T) {
			m := site.rack(t, sim.Config{UEFI: true, Faults: []sim.Fault{sim.SushyTools}, Timing: slowInstall})
			m.register()
			m.wholeLife(script, completion)
		}
	}
	together(t, map[string]func(*testing.T){
		"sushy-tools, quiet":                       sushy(sim.Script{NoPhoneHome: true}, "quiet"),
		"sushy-tools, quiet, a silent script":      sushy(sim.Script{NoPhoneHome: true, NoSignals: true}, "quiet"),
		"sushy-tools, phone-home, a silent script": sushy(sim.Script{NoSignals: true}, "phone-home"),
		"a one-time override outlasts the DPU's start": func(t *testing.T) {
			onceOverrideSurvives(site.rack(t, sim.Config{On: true, OS: "old", DPUs: 1, NetworkFirst: true}))
		},
		"a host in setup is said to be there": func(t *testing.T) { setupIsNamed(site.rack(t, sim.Config{})) },
	})
}

func livesAWholeLife(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() { m.wholeLife(sim.Script{}, "phone-home") })
}

// wholeLife installs, reboots, reinstalls and releases a machine whose override stays until it is changed.
func (m *subject) wholeLife(script sim.Script, completion string) {
	m.t.Helper()
	restsOnDisk := func(installs int) {
		m.t.Helper()
		m.await("the override to point at the disk", func() bool {
			overrides := m.overrides()
			return overrides[len(overrides)-1] == "Hdd"
		})
		m.expect(m.Disk().Installs == installs, "%d installs, want %d", m.Disk().Installs, installs)
	}
	m.create(script, object{"completion": completion})
	m.awaitInstalled(1)
	restsOnDisk(1)

	boots := m.Status().Boots
	m.call(http.MethodPatch, m.instancePath(), object{"triggerReboot": true})
	m.await("the OS to run again", func() bool { now := m.Status(); return now.Boots > boots && now.Running == tenantOS })
	m.awaitState("Assigned/Ready")
	restsOnDisk(1)

	m.call(http.MethodPatch, m.instancePath(), object{"rebootWithCustomIpxe": true})
	m.awaitInstalled(1)
	restsOnDisk(2)
	m.release()
}

func crashedInstallerIsServedAgain(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.create(sim.Script{}, nil)
		m.awaitInstalled(2)
	})
	m.expect(m.timesOff() == 1 && m.hostResets("ForceRestart") == 0, "the second serve waited for a restart by Reeve")
}

func onceOverrideSurvives(m *subject) {
	const rescue = "rescue"
	file := filepath.Join(m.t.TempDir(), "rescue.ipxe")
	must(m.t,
		os.WriteFile(file, []byte(sim.Script{Images: m.site.images, Mode: sim.Live, OS: rescue, NoSignals: true,
			NoPhoneHome: true}.String()), 0o644))
	m.register()
	m.cli("host", "boot-override", m.Name(), "--ipxe-script", file, "--once")

	// The DPU carries the host's first boot before its BMC can say that it is up.
	dpu := m.DPUs()[0]
	dpu.Inject(sim.Unreachable)
	m.cli("host", "power-cycle", m.Name(), "--yes")
	m.await("the first boot to reach iPXE", func() bool {
		return slices.ContainsFunc(m.Console(), func(line sim.ConsoleLine) bool { return line.Text == "iPXE starting" })
	})
	goal := dpu.Counts().Requests + 2
	m.await("Reeve to miss the DPU", func() bool { return dpu.Counts().Requests >= goal })
	m.Clear(sim.Unreachable)

	m.awaitState("Ready")
	m.awaitReadings(2)
	m.await("the override's OS to run", func() bool { return m.Status().Running == rescue })
}

func setupIsNamed(m *subject) {
	const shown = "SetupEntered"
	m.InjectTimes(sim.SitsInSetup, sim.Always)
	m.register()
	m.create(sim.Script{}, object{"provisioningDeadline": "20s"})
	m.await("the host to show its boot progress", func() bool { return m.host().BootProgress == shown })
	m.await("explain to say what the BMC shows", func() bool {
		return strings.Contains(m.cli("host", "explain", m.Name()), shown)
	})
	message := m.awaitState("Failed").Failure.Message
	m.expect(strings.Contains(message, shown) && !strings.Contains(message, "DHCP"), "the failure says: %s", message)
}
