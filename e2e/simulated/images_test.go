//go:build e2e

package simulated

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/bmc/sim"
)

const (
	tenantsKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada@laptop"
	installed  = tenantOS + "/" + tenantOS
)

var used = sim.Config{OS: oldOS}

func TestImages(t *testing.T) {
	t.Parallel()
	site := newAgentSite(t, nil)
	site.buildAgent(t, "arm64")
	together(t, map[string]func(*testing.T){
		"the three commands":            site.on(used, installsByCommands),
		"another image":                 site.on(sim.Config{UEFI: true}, reinstallsWithAnotherImage),
		"a replaced image":              site.on(used, keepsItsDigest),
		"a script and an image in turn": site.on(used, changesBetweenScriptAndImage),
		"a hint under BIOS":             site.on(used, followsAHint),
		"a hint under UEFI":             site.on(sim.Config{OS: oldOS, UEFI: true}, followsAHint),
		"the last image's disk":         site.on(sim.Config{UEFI: true}, returnsToTheLastDisk),
		"arm64":                         site.on(sim.Config{ARM64: true}, livesOnAnImage),
		"network first":                 site.on(sim.Config{OS: oldOS, NetworkFirst: true}, livesOnAnImage),
		"network first under UEFI":      site.on(sim.Config{UEFI: true, NetworkFirst: true, DPUs: 1}, livesOnAnImage),
		"a wrong digest":                site.on(used, wrongDigestFails),
		"a 404":                         site.on(used, missingImageFails),
		"a server that stays down":      site.on(used, unreachableImageSpendsTheBudget),
		"no disk matches":               site.on(used, unmatchedHintFails),
		"no disk is large enough":       site.on(sim.Config{OS: oldOS, DriveBytes: []int64{512, 512}}, smallDisksFail),
		"a script's progress":           site.on(sim.Config{Faults: []sim.Fault{sim.InstallerHangs}}, scriptShowsProgress),
		"a script's host keys":          site.on(sim.Config{}, scriptPostsHostKeys),
		"host erase":                    site.on(used, hostIsErasedByTheAgent),
		"a disk that fails its erase":   site.on(used, failedEraseIsRepeated),
	})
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

func wrongDigestFails(m *subject) {
	m.createFrom(object{"url": m.imageOf(tenantOS)["url"], "checksum": m.imageOf("other")["checksum"]}, nil)
	m.expectFailsAtOnce("wrong-digest")
	m.expectDrives("/"+tenantOS, "/"+oldOS)
	m.release()
}

func missingImageFails(m *subject) {
	const secret = "s3cr3t"
	m.createFrom(object{"url": m.site.images + "/gone?sig=" + secret, "checksum": m.imageOf(tenantOS)["checksum"]}, nil)
	m.expectFailsAtOnce("image-not-found")
	m.expectUntouched()
	m.expect(strings.Contains(m.instanceView().Failure.Message, "404"), "the failure is not in the agent's words")
	told := m.cli("instance", "show", m.instance, "-o", "json") + m.cli("host", "events", m.Name(), "-o", "json")
	m.expect(!strings.Contains(told+m.site.Log(), secret), "the URL's query was given away")

	m.storeImage(m.imageOf(tenantOS))
	m.reinstall(object{"image": m.Name()})
	m.awaitInstalled(1)
}

func unreachableImageSpendsTheBudget(m *subject) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	}))
	m.t.Cleanup(down.Close)
	m.createFrom(object{"url": down.URL, "checksum": m.imageOf(tenantOS)["checksum"]}, nil)
	failure := m.awaitState("Failed").Failure
	m.expect(strings.Contains(failure.Message, "502") && m.instanceView().CustomPxeServeCount > 1,
		"failed with %+v", failure)
	m.expectUntouched()
}

func unmatchedHintFails(m *subject) {
	m.createFrom(m.imageOf(tenantOS), object{"rootDisk": object{"rotational": true}})
	m.expectFailsAtOnce("no-matching-disk")
	m.expectUntouched()
}

func smallDisksFail(m *subject) {
	m.createFrom(m.imageOf(tenantOS), nil)
	m.expectFailsAtOnce("disk-too-small")
	m.expectUntouched()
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

func hostIsErasedByTheAgent(m *subject) {
	m.cli("host", "erase", m.Name(), "--yes", "--wait")
	m.expect(m.Disk().Blank, "the erase is over, and the drives are not blank")
	history := m.cli("host", "events", m.Name(), "-o", "json")
	for _, words := range []string{m.Drives()[0].Serial, m.Drives()[1].Serial, "nvme-sanitize"} {
		m.expect(strings.Contains(history, words), "no event names %s", words)
	}
}

func TestASiteWithoutBootFiles(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	m := site.rack(t, used)
	m.register()
	m.storeImage(m.imageOf(tenantOS))
	refuses := func(words string, args ...string) {
		t.Helper()
		_, err := site.CLI(t.Context(), args...)
		m.expect(err != nil && strings.Contains(err.Error(), words) && strings.Contains(err.Error(), "reeve agent build"),
			"%s: %v", args, err)
		m.expect(m.host().State == "Ready" && len(m.BMC().Writes()) == 0, "the host was set to work")
	}
	create := []string{"instance", "create", "web-1", "--image", m.Name()}
	refuses("no boot files", create...)
	refuses("no boot files", "host", "erase", m.Name(), "--method", "agent", "--yes")

	site.buildAgent(t, "amd64")
	must(t, os.Truncate(filepath.Join(site.DataDir, "agent", "amd64", "initrd.img"), 1))
	refuses("damaged", create...)

	site.buildAgent(t, "amd64")
	arm := site.rack(t, sim.Config{OS: oldOS, ARM64: true})
	arm.register()
	forARM := arm.imageOf(tenantOS)
	forARM["arch"] = "arm64"
	m.storeImage(forARM)
	refuses("--arch arm64", create...)
	// An image that names no architecture gets as far as the machine's request for its kernel.
	arm.createFrom(arm.imageOf(tenantOS), nil)
	m.installImage(1)
	failure := arm.awaitState("Failed").Failure
	arm.expect(strings.Contains(failure.Message, "reeve agent build"), "failed with %+v", failure)
	arm.expectUntouched()
}
