//go:build e2e

package simulated

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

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

// dataDiskIsSpared has its first image on the second drive, which is the smaller.
func dataDiskIsSpared(m *subject) {
	m.installImage(1)
	m.Inject(sim.DriveMissing)
	m.reinstall(nil)
	m.expectFailsAtOnce("no-matching-disk")
	m.expectDrives("/"+tenantOS, installed)
	m.reinstall(object{"rootDisk": object{"serial": m.Drives()[0].Serial}})
	m.awaitInstalled(1)
}

func smallDisksFail(m *subject) {
	m.createFrom(m.imageOf(tenantOS), nil)
	m.expectFailsAtOnce("disk-too-small")
	m.expectUntouched()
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
