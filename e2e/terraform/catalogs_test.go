//go:build e2e

package terraform

import (
	"fmt"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// catalogs has the resources that need no machine, in spellings that Reeve changes. It takes a public key.
const catalogs = `
resource "reeve_tenant" "blue" {
  name        = "blue"
  host_quota  = 8
  pools       = ["h100", "default", "h100"]
  store_token = true
}
resource "reeve_image" "os" {
  name     = "os"
  tenant   = reeve_tenant.blue.name
  url      = " http://me:hush@127.0.0.1:9/os.qcow2?signature=1"
  checksum = "SHA256 (os.qcow2) = 9F86D081884C7D659A2FEAA0C55AD015A3BF4F1B2B0B822CD15D6C15B0F00A08"
  arch     = "x86_64"
}
resource "reeve_ssh_key" "ada" {
  name       = "ada"
  public_key = "# mine\n%s\n"
}
resource "reeve_firmware_baseline" "nic" {
  name      = "nic"
  kind      = "dpu"
  image_uri = "http://127.0.0.1:9/nic.bin?signature=1"
  versions  = { DPU_NIC = "2" }
  selector  = { gpu = "none" }
  targets   = []
}`

func TestCatalogsTenantsAndBaselines(t *testing.T) {
	s := newSite(t, nil)
	f := s.folder(catalogs, adasKey)
	f.apply(4, 0, 0)
	f.expectNoChanges()
	token := f.stored("reeve_tenant.blue").get("token")
	expect(t, "the stored token's tenant", strings.Contains(s.reeve("whoami", "--token", token), "blue"), true)
	s.folder(catalogs, bobsKey).fails(applying, "tofu import reeve_tenant.NAME blue",
		"tofu import reeve_ssh_key.NAME ada", "tofu import reeve_firmware_baseline.NAME nic")

	// Reeve finds nothing under a wrong path, and that must not empty the state.
	astray := *f
	astray.setenv("REEVE_SERVER", s.APIURL+"/reeve")
	astray.fails([]string{"apply", "-refresh-only", "-auto-approve"}, "check its path")
	astray.fails(append(destroying, "-refresh=false"), "check its path")

	readOnly := *f
	readOnly.setenv("REEVE_TOKEN", s.reeve("token", "create", "ci", "--read-only"))
	readOnly.expectNoChanges()

	f.importAll(map[string]string{"reeve_tenant.blue": "blue", "reeve_image.os": "blue/os", "reeve_ssh_key.ada": "ada",
		"reeve_firmware_baseline.nic": "nic"})

	// The state has only a stand-in for each URL now, which must not be what is sent.
	f.edit("x86_64", "aarch64", "targets   = []", "max_concurrent = 4")
	f.apply(0, 2, 0)
	configured := s.catalogs()
	expect(t, "the site", configured, fmt.Sprint("8 [default h100] arm64 ",
		wire.Digest("http://me:hush@127.0.0.1:9/os.qcow2?signature=1"), " ada@laptop 4 ",
		wire.Digest("http://127.0.0.1:9/nic.bin?signature=1")))

	// Of the URLs, only what Reeve never shows is changed.
	checksum := "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	image := wire.ImageFields{URL: "http://me:hush@127.0.0.1:9/os.qcow2?signature=2", Checksum: checksum, Arch: "arm64"}
	_, err := s.api.Images("blue").Put(t.Context(), "os", image)
	must(t, err)
	_, err = s.api.SSHKeys("").Put(t.Context(), "ada", wire.SSHKeyFields{PublicKey: bobsKey})
	must(t, err)
	s.reeve("tenant", "update", "blue", "--host-quota", "1", "--pools", "default")
	s.reeve("firmware", "set", "nic", "--kind", "dpu", "--image-uri", "http://127.0.0.1:9/nic.bin?signature=2",
		"--version", "DPU_NIC=2", "--selector", "gpu=none", "--max-concurrent", "4")
	f.edit("max_concurrent = 4", "max_concurrent = 5\nlifecycle { ignore_changes = [image_uri] }")
	f.fails(append(applying, "-target=reeve_firmware_baseline.nic"), "take image_uri out of ignore_changes")
	f.edit("max_concurrent = 5\nlifecycle { ignore_changes = [image_uri] }", "max_concurrent = 4")
	f.apply(0, 4, 0)
	expect(t, "the site", s.catalogs(), configured)

	f.edit("host_quota  = 8", "host_quota = 9")
	f.run("plan", "-out", "saved")
	s.reeve("tenant", "update", "blue", "--host-quota", "0")
	f.fails([]string{"apply", "saved"}, "someone has changed its host_quota since the plan was made")
	f.edit("host_quota = 9", "host_quota = 8")

	// The site's image of the same name is not the tenant's.
	_, err = s.api.Images("").Put(t.Context(), "os", image)
	must(t, err)
	must(t, s.api.Images("blue").Delete(t.Context(), "os"))
	must(t, s.api.SSHKeys("").Delete(t.Context(), "ada"))
	must(t, s.api.DeleteBaseline(t.Context(), "nic"))
	f.apply(3, 1, 0)
	must(t, s.api.DeleteTenant(t.Context(), "blue"))
	f.apply(2, 0, 0)
	expect(t, "the site", s.catalogs(), configured)

	f.finish(f.start(destroying...), 0, "4 destroyed")
	s.expectNames("ssh-keys")
	s.expectNames("firmware-baselines")
	s.expectNames("tenants", "default")
	s.expectNames("images", "os")
}

// catalogs sums up what Reeve has of that configuration.
func (s *site) catalogs() string {
	s.t.Helper()
	tenant, err := s.api.Tenant(s.t.Context(), "blue")
	must(s.t, err)
	image, err := s.api.Images("blue").Get(s.t.Context(), "os")
	must(s.t, err)
	key, err := s.api.SSHKeys("").Get(s.t.Context(), "ada")
	must(s.t, err)
	baseline := s.baseline()
	return fmt.Sprintf("%d %v %s %s %s %d %s", *tenant.HostQuota, tenant.Pools, image.Arch, image.URLDigest, key.Comment,
		baseline.MaxConcurrent, baseline.ImageURIDigest)
}

func (s *site) baseline() wire.Baseline {
	s.t.Helper()
	baseline, err := s.api.Baseline(s.t.Context(), "nic")
	must(s.t, err)
	return baseline
}

func TestApplyLiftsNoPauseAndNoHalt(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{Faults: []sim.Fault{sim.UpdateFails}})
	f := s.folder(`
		resource "reeve_firmware_baseline" "nic" {
		  name         = "nic"
		  kind         = "host"
		  image_uri    = %q
		  versions     = { BIOS = "9" }
		  paused       = false
		  max_failures = 1
		}`, sim.FirmwareURL(s.images, sim.HostFirmware, "9"))
	f.apply(1, 0, 0)
	rig.Eventually(t, "the roll-out to halt", func() bool { return s.baseline().Halted })
	f.edit("max_failures = 1", "max_failures = 5")
	f.apply(0, 1, 0)
	expect(t, "halted", s.baseline().Halted, true)

	// The pause comes between the plan and its apply.
	f.edit("paused       = false", "# no word of it", "max_failures = 5", "max_failures = 6")
	f.run("plan", "-out", "saved")
	s.reeve("firmware", "pause", "nic")
	f.run("apply", "saved")
	expect(t, "paused and maxFailures", fmt.Sprint(s.baseline().Paused, s.baseline().MaxFailures), "true 6")
	f.expectNoChanges()

	f.edit(`"nic"`+"\n", `"nic2"`+"\n")
	f.fails(applying, "The replacement would lift a stop")
	f.edit(`"nic2"`, `"nic"`, "# no word of it", "paused = false")
	f.apply(0, 1, 0, "This plan lifts a stop")
	expect(t, "paused", s.baseline().Paused, false)
}
