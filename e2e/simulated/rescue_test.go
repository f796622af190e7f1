//go:build e2e

package simulated

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/reeve/bmc/sim"
)

const rescueOS, sitesRescueOS = "rescue", "sites-rescue"

func TestRescue(t *testing.T) {
	t.Parallel()
	// The site's script must be there before the site is, so its kernel has a server of its own.
	images := httptest.NewServer(&sim.Images{})
	t.Cleanup(images.Close)
	file := filepath.Join(t.TempDir(), "rescue.ipxe")
	must(t, os.WriteFile(file, []byte(sim.Script{Images: images.URL, Mode: sim.Live, OS: sitesRescueOS}.String()), 0o644))
	site := newAgentSite(t, map[string]string{"rescue_script": file})
	together(t, map[string]func(*testing.T){
		"from Ready":                site.on(used, rescuesAReadyInstance),
		"from Ready, network first": site.on(sim.Config{UEFI: true, NetworkFirst: true}, rescuesAReadyInstance),
		"from Failed":               site.on(used, rescuesAFailedInstance),
		"not in an install":         site.on(used, installIsNotRescued),
		"the site's script":         site.on(used, getsTheSitesRescue),
		"a pause and a killed node": rescueOutlastsAPauseAndAKill,
		"a delete":                  site.on(used, deleteEndsARescue),
		"a lock":                    site.on(used, lockOutranksARescue),
	})
}

// rescueScript calls every URL that it is given, none of which may count for the instance.
func (m *subject) rescueScript() string {
	return sim.Script{Images: m.site.images, Mode: sim.Live, OS: rescueOS}.String()
}

func (m *subject) awaitRunning(name string, afterBoots int) {
	m.t.Helper()
	m.await(name+" to run", func() bool { now := m.Status(); return now.Boots > afterBoots && now.Running == name })
}

func (m *subject) awaitStatus(status string) (instance view) {
	m.t.Helper()
	m.await("the status "+status, func() bool { instance = m.instanceView(); return instance.Status == status })
	return instance
}

func (m *subject) rescue() {
	m.t.Helper()
	file := filepath.Join(m.t.TempDir(), "rescue.ipxe")
	must(m.t, os.WriteFile(file, []byte(m.rescueScript()), 0o644))
	boots := m.Status().Boots
	m.cli("instance", "rescue", m.instance, "--ipxe-script", file, "--yes")
	m.awaitRunning(rescueOS, boots)
	m.awaitStatus("Rescue")
}

// visitRescue reboots in the rescue, by Reeve and from within, and expects everything as it was afterwards.
func (m *subject) visitRescue() {
	m.t.Helper()
	before, drives := m.instanceView(), m.Drives()
	m.rescue()
	for _, reboot := range []func(){func() { m.cli("instance", "reboot", m.instance, "--yes") }, m.Reboot} {
		boots := m.Status().Boots
		reboot()
		m.awaitRunning(rescueOS, boots)
		m.awaitReadings(2)
		m.awaitStatus("Rescue")
	}
	m.cli("instance", "unrescue", m.instance, "--yes")
	after := m.awaitStatus(before.Status)
	m.expect(after.Evidence == before.Evidence && after.Failure == before.Failure &&
		after.CustomPxeServeCount == before.CustomPxeServeCount && slices.Equal(after.SSHHostKeys, before.SSHHostKeys),
		"the instance was %+v, and is %+v", before, after)
	m.expect(slices.Equal(m.Drives(), drives), "the drives held %+v, and hold %+v", drives, m.Drives())
	m.await("the rescue system to be gone", func() bool { return m.Status().Running != rescueOS })
}

func rescuesAReadyInstance(m *subject) {
	m.installImage(1)
	m.visitRescue()
	m.awaitRunning(tenantOS, 0)
	m.expect(m.Disk().Installs == 1, "the image was written again")
	m.reinstall(nil)
	m.awaitInstalled(1)
}

func rescuesAFailedInstance(m *subject) {
	m.Inject(sim.DiskWriteFails)
	m.createFrom(m.imageOf(tenantOS), nil)
	m.expectFailsAtOnce("disk-error")
	m.visitRescue()
	m.awaitReadings(2)
	m.expect(m.timesPrinted("agent: starting") == 1, "the end of the rescue started an install")
	m.reinstall(nil)
	m.awaitInstalled(1)
}

func installIsNotRescued(m *subject) {
	m.midWrite()
	rescue := m.status(http.MethodPost, m.instancePath()+"/rescue", object{"ipxeScript": m.rescueScript()})
	m.expect(rescue == http.StatusConflict, "a rescue in mid-write got %d", rescue)
	m.Clear(sim.AgentStalls)
	m.awaitInstalled(1)
}

func getsTheSitesRescue(m *subject) {
	m.installImage(1)
	m.call(http.MethodPost, m.instancePath()+"/rescue", object{})
	m.awaitRunning(sitesRescueOS, 0)
	boots := m.Status().Boots
	m.PressPowerButton()
	m.awaitRunning(sitesRescueOS, boots)
	m.reinstall(nil)
	m.awaitInstalled(1)
}

// rescueOutlastsAPauseAndAKill has the machine reboot in the pause, which sends it to its disk.
func rescueOutlastsAPauseAndAKill(t *testing.T) {
	site := newAgentSite(t, nil)
	m := site.rack(t, used)
	m.register()
	m.installImage(1)
	m.rescue()
	m.cli("site", "pause")
	m.Reboot()
	m.awaitRunning(tenantOS, 0)
	m.cli("site", "resume")
	site.Kill()
	must(t, site.Start(t.Context()))
	m.awaitRunning(rescueOS, 0)
	m.awaitStatus("Rescue")
}

func deleteEndsARescue(m *subject) {
	m.installImage(1)
	m.rescue()
	m.release()
	m.installImage(1)
}

func lockOutranksARescue(m *subject) {
	m.installImage(1)
	m.rescue()
	m.lockOff()
	status := m.status(http.MethodDelete, m.instancePath()+"/rescue", nil)
	m.awaitReadings(3)
	m.expect(status == http.StatusConflict && m.Status().Power == sim.Off, "the end of the rescue got %d", status)
	boots := m.Status().Boots
	m.cli("host", "unlock", m.Name())
	m.awaitRunning(rescueOS, boots)
}
