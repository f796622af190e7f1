//go:build e2e

package terraform

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const hostWithDPU = `
resource "reeve_host" "n1" {
  name            = "n1"
  bmc_address     = "%s/redfish/v1/"
  bmc_username    = "admin"
  bmc_password_wo = var.password
  bmc_tls         = "insecure"
  labels          = { rack = "r1" }
  # more
  dpu {
    name            = "dpu0"
    bmc_address     = %q
    bmc_username    = "admin"
    bmc_password_wo = var.password
    bmc_tls         = "insecure"
  }
}`

func TestHosts(t *testing.T) {
	s := newSite(t, map[string]string{"release_erase": "none"})
	machine, bmcs := s.rack(sim.Config{DPUs: 1})
	older, olderBMCs := s.rack(sim.Config{IPMI: true, On: true})
	f := s.folder(hostWithDPU+`
		resource "reeve_host" "ipmi" {
		  name               = "ipmi"
		  bmc_address        = %q
		  bmc_username       = "admin"
		  bmc_password_wo    = var.password
		  bmc_tls            = "insecure"
		  bmc_legacy_ciphers = true
		  bmc_boot_mode      = "bios"
		  macs               = [%q]
		  boot_addresses     = ["127.0.0.1", "127.1.2.3/8"]
		  available          = true
		}`, bmcs.Host, strings.TrimPrefix(bmcs.DPUs[0], "https://"), olderBMCs.Host,
		strings.ToUpper(strings.ReplaceAll(older.MACs()[0], ":", "-")))
	f.run("plan", "-out", "saved")
	f.finish(f.start("apply", "saved"), 0, "2 added")
	f.expectSecret(sim.DefaultPassword, "saved")
	expect(t, "the hosts", s.host("n1").Availability+" "+s.host("ipmi").Availability, "free free")
	expect(t, "the learned MACs", strings.Contains(f.stored("reeve_host.n1").get("macs"), machine.MACs()[0]), true)
	f.expectNoChanges()
	f.importAll(map[string]string{"reeve_host.n1": "n1", "reeve_host.ipmi": "ipmi"})

	// What is configured is put back, and the operator's stops stay.
	_, err := s.api.UpdateHost(t.Context(), "ipmi", wire.HostUpdate{HostFields: wire.HostFields{
		Labels: map[string]string{"stray": "yes"}, Pool: new("other"), MaintenanceReason: new("a fan"),
		DesiredPowerState: new("off"),
	}})
	must(t, err)
	s.reeve("host", "lock", "ipmi", "--reason", "smoke")
	s.reeve("host", "remove", "n1", "--yes")
	f.apply(1, 1, 0)
	kept := s.host("ipmi")
	expect(t, "the host", fmt.Sprintf("%v %s %t %s %s %t", kept.Labels, kept.Pool, kept.Maintenance,
		kept.MaintenanceReason, kept.DesiredPowerState, kept.Lock != nil), "map[] default true a fan off true")

	f.fails(destroying, "unlock it first")
	f.edit("available          = true", "force_destroy = true")
	f.finish(f.start(append(applying, "-target=reeve_host.ipmi")...), 0, "1 changed")
	f.finish(f.start(destroying...), 0, "1 destroyed")
	s.expectNames("hosts")
}

func TestRotatedPasswordIsNeverOverwrittenOrLost(t *testing.T) {
	s := newSite(t, nil)
	machine, bmcs := s.rack(sim.Config{DPUs: 1})
	f := s.folder(hostWithDPU, bmcs.Host, bmcs.DPUs[0])
	f.setenv("TF_VAR_password", "a-wrong-one")
	f.fails(applying, "is not registered yet", "refuse")
	f.setenv("TF_VAR_password", sim.DefaultPassword)
	f.apply(1, 0, 1)

	digests := func() string {
		host := s.host("n1")
		return host.BMC.PasswordDigest + " " + host.DPUs[0].BMC.PasswordDigest
	}
	s.reeve("host", "rotate-password", "n1", "--wait")
	rotated := digests()
	f.expectNoChanges()
	f.edit(`"insecure"`, `"trust-on-first-use"`)
	f.apply(0, 1, 0)
	expect(t, "the source", f.stored("reeve_host.n1").get("bmc_password_source"), "outside")
	expect(t, "the passwords' digests", digests(), rotated)
	f.fails(destroying, "Reeve may have the only copy")

	f.importAll(map[string]string{"reeve_host.n1": "n1"})
	f.edit("bmc_password_wo = var.password", "bmc_password_wo = var.password\nbmc_password_wo_version = 3")
	f.apply(0, 1, 0, "will not be sent")
	expect(t, "the passwords' digests", digests(), rotated)

	const changed = "changed-on-the-BMC"
	machine.BMC().SetPassword(changed)
	machine.DPUs()[0].SetPassword(changed)
	f.setenv("TF_VAR_password", changed)
	f.edit("version = 3", "version = 4")
	f.apply(0, 1, 0)
	rig.Eventually(t, "the password to log in", func() bool { return !s.host("n1").RotatingPassword })
	for _, digest := range strings.Fields(digests()) {
		expect(t, "a password is as it was", strings.Contains(rotated, digest), false)
	}
	f.finish(f.start(destroying...), 0, "1 destroyed")
}

// Reeve goes back to the rotated password, here even before the provider has read the result of its change.
func TestRefusedPasswordIsNotTakenForReevesOwn(t *testing.T) {
	s := newSite(t, nil)
	_, bmcs := s.rack(sim.Config{DPUs: 1})
	f := s.folder(hostWithDPU, bmcs.Host, bmcs.DPUs[0])
	f.apply(1, 0, 0)
	s.reeve("host", "rotate-password", "n1", "--wait")
	s.through(f, func(*http.Request) bool {
		rig.Eventually(t, "the passwords to be tried", func() bool { return !s.host("n1").RotatingPassword })
		return false
	})
	f.edit("bmc_password_wo = var.password", "bmc_password_wo = var.password\nbmc_password_wo_version = 2")
	f.apply(0, 1, 0)
	f.fails(destroying, "Reeve may have the only copy")
}
