//go:build e2e

package simulated

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

const (
	tenantsKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada@laptop"
	installed  = tenantOS + "/" + tenantOS
)

var used = sim.Config{OS: oldOS}

func TestImagesAndErases(t *testing.T) {
	t.Parallel()
	site := newAgentSite(t, nil)
	site.buildAgent(t, "arm64")
	tests := map[string]func(*testing.T){
		"the three commands":             site.on(used, installsByCommands),
		"another image":                  site.on(sim.Config{UEFI: true}, reinstallsWithAnotherImage),
		"a replaced image":               site.on(used, keepsItsDigest),
		"a script and an image in turn":  site.on(used, changesBetweenScriptAndImage),
		"a hint under BIOS":              site.on(used, followsAHint),
		"a hint under UEFI":              site.on(sim.Config{OS: oldOS, UEFI: true}, followsAHint),
		"the last image's disk":          site.on(sim.Config{UEFI: true}, returnsToTheLastDisk),
		"the last image's disk has gone": site.on(sim.Config{DriveBytes: []int64{2e12}}, dataDiskIsSpared),
		"arm64":                          site.on(sim.Config{ARM64: true}, livesOnAnImage),
		"network first":                  site.on(sim.Config{OS: oldOS, NetworkFirst: true}, livesOnAnImage),
		"network first under UEFI":       site.on(sim.Config{UEFI: true, NetworkFirst: true, DPUs: 1}, livesOnAnImage),
		"a wrong digest":                 site.on(used, wrongDigestFails),
		"a 404":                          site.on(used, missingImageFails),
		"a server that stays down":       site.on(used, unreachableImageSpendsTheBudget),
		"no disk matches":                site.on(used, unmatchedHintFails),
		"no disk is large enough":        site.on(sim.Config{OS: oldOS, DriveBytes: []int64{512, 512}}, smallDisksFail),
		"a script's progress":            site.on(sim.Config{Faults: []sim.Fault{sim.InstallerHangs}}, scriptShowsProgress),
		"a script's host keys":           site.on(sim.Config{}, scriptPostsHostKeys),
		"completion quiet":               site.on(used, awaitsTheWrite("quiet")),
		"completion none":                site.on(used, awaitsTheWrite("none")),
	}
	maps.Copy(tests, erasesByTheAgent(site))
	together(t, tests)
}

func installsByCommands(m *subject) {
	key := filepath.Join(m.t.TempDir(), "id_ed25519.pub")
	must(m.t, os.WriteFile(key, []byte(tenantsKey+"\n"), 0o644))
	address, checksum := sim.OSImage(m.site.images, tenantOS+".qcow2")
	m.cli("image", "add", "debian-12", "--url", address, "--checksum", checksum)
	out := m.cli("instance", "create", "web-1", "--host", m.Name(), "--image", "debian-12", "--ssh-key", key, "--wait")
	m.instance = m.host().InstanceID

	m.expect(m.Status().Running == tenantOS, "the command ended before the OS ran")
	m.expectDrives(installed, "/"+oldOS)
	instance := m.instanceView()
	m.expect(instance.Evidence == "phone-home" && instance.LastSeenAddress == "127.0.0.1", "the instance is %+v", instance)
	for _, words := range append(m.expectHostKeys(3), instance.LastSeenAddress) {
		m.expect(strings.Contains(out, words), "the command does not show %s:\n%s", words, out)
	}
	keys := m.SSH().AuthorizedKeys
	m.expect(slices.Equal(keys, []string{tenantsKey}), "the OS lets in %q", keys)
}

func reinstallsWithAnotherImage(m *subject) {
	m.createFrom(m.imageOf("first"), object{"sshKeys": []string{tenantsKey}})
	m.awaitState("Assigned/Ready")
	first := m.expectHostKeys(3)
	m.call(http.MethodPut, "/images/second", m.imageOf(tenantOS))
	m.Inject(sim.AgentStalls)
	m.cli("instance", "reinstall", m.instance, "--image", "second", "--yes")
	m.awaitScreen(stalled)
	m.expect(len(m.instanceView().SSHHostKeys) == 0, "the keys of an OS that is gone are still shown")
	m.Clear(sim.AgentStalls)
	m.awaitInstalled(1)
	m.expect(!slices.Equal(m.expectHostKeys(3), first), "the host keys are the first OS's")
	m.expect(len(m.SSH().AuthorizedKeys) == 1, "the tenant's key is lost")
	m.expectDrives(installed, "/first")
}

func keepsItsDigest(m *subject) {
	var served atomic.Value
	served.Store(tenantOS)
	latest := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fmt.Sprint(m.site.images, "/os/", served.Load()), http.StatusFound)
	}))
	m.t.Cleanup(latest.Close)
	m.createFrom(object{"url": latest.URL, "checksum": m.imageOf(tenantOS)["checksum"]}, nil)
	m.awaitInstalled(1)

	m.storeImage(m.imageOf("newer"))
	m.reinstall(nil)
	m.awaitInstalled(1)
	m.expect(m.Disk().Installs == 2, "nothing was installed")

	served.Store("newer")
	m.reinstall(nil)
	m.expectFailsAtOnce("wrong-digest")
	m.reinstall(object{"image": m.Name()})
	m.awaitState("Assigned/Ready")
	m.expect(m.Status().Running == "newer", "naming the image again did not take it as it is now")
}

func changesBetweenScriptAndImage(m *subject) {
	m.createFrom(m.imageOf("first"), nil)
	m.awaitState("Assigned/Ready")
	m.reinstall(object{"ipxeScript": sim.Script{Images: m.site.images, OS: tenantOS}.String()})
	m.awaitInstalled(1)
	m.expectHostKeys(0)
	m.reinstall(object{"image": m.Name()})
	m.awaitState("Assigned/Ready")
	m.expectDrives("first/first", "/"+tenantOS)
}

// followsAHint leaves the old OS on the first drive, where a BIOS looks first.
func followsAHint(m *subject) {
	m.createFrom(m.imageOf(tenantOS), object{"rootDisk": object{"serial": m.Drives()[1].Serial}})
	m.awaitInstalled(1)
	m.expectDrives(oldOS+"/"+oldOS, installed)
	m.rebootInto(tenantOS)
	m.visitRescue()
	m.awaitRunning(tenantOS, 0)

	m.reinstall(object{"ipxeScript": sim.Script{Images: m.site.images, OS: "scripted"}.String()})
	m.awaitState("Assigned/Ready")
	m.rebootInto("scripted")
}

func (m *subject) rebootInto(name string) {
	m.t.Helper()
	boots := m.Status().Boots
	m.call(http.MethodPatch, m.instancePath(), object{"triggerReboot": true})
	m.awaitRunning(name, boots)
	m.awaitState("Assigned/Ready")
}

func returnsToTheLastDisk(m *subject) {
	m.createFrom(m.imageOf(tenantOS), object{"rootDisk": object{"serial": m.Drives()[1].Serial}})
	m.awaitInstalled(1)
	m.release()
	m.installImage(1)
	m.expectDrives("/"+tenantOS, installed)
}

func livesOnAnImage(m *subject) {
	m.installImage(1)
	m.rebootInto(tenantOS)
	m.expect(m.Disk().Installs == 1, "the image was written again")
	m.expectHostKeys(3)
	m.release()
}

// awaitsTheWrite outlasts the quiet window halfway through the image.
func awaitsTheWrite(completion string) func(*subject) {
	return func(m *subject) {
		m.Inject(sim.AgentStalls)
		m.createFrom(m.imageOf(tenantOS), object{"completion": completion})
		m.awaitProgress("writing", 50)
		for end := time.Now().Add(quietWindow + time.Second); time.Now().Before(end); {
			m.awaitReadings(1)
			m.expect(m.instanceView().Status == "Provisioning", "the instance did not wait for its image")
		}
		m.Clear(sim.AgentStalls)
		m.awaitState("Assigned/Ready")
		m.expect(m.Disk().OS == tenantOS, "Ready without the image on the disk")
		m.awaitRunning(tenantOS, 0)
	}
}

func scriptShowsProgress(m *subject) {
	m.create(sim.Script{Progress: true}, nil)
	m.awaitProgress("partitioning", 10)
}

func scriptPostsHostKeys(m *subject) {
	m.create(sim.Script{CloudInit: true}, object{"sshKeys": []string{tenantsKey}})
	m.awaitInstalled(1)
	m.expectHostKeys(3)
	m.expect(slices.Equal(m.SSH().AuthorizedKeys, []string{tenantsKey}), "the OS lets in %q", m.SSH().AuthorizedKeys)
}
