//go:build e2e

package terraform

import (
	"testing"

	"example.com/reeve/bmc/sim"
)

// Much of this is unknown when it is planned, even the token of one of the providers.
func TestValuesThatAreKnownOnlyAfterTheApply(t *testing.T) {
	s := newSite(t, nil)
	_, bmcs := s.rack(sim.Config{DPUs: 1})
	f := s.folder(`
		resource "terraform_data" "late" {
		  input = { bmc = %q, dpus = [%q], script = %s, role = "web", key = %q }
		}
		locals { late = terraform_data.late.output }
		resource "reeve_host" "n1" {
		  name            = "n1"
		  bmc_address     = local.late.bmc
		  bmc_username    = "admin"
		  bmc_password_wo = var.password
		  bmc_tls         = "insecure"
		  dynamic "dpu" {
		    for_each = local.late.dpus
		    content {
		      name            = "dpu${dpu.key}"
		      bmc_address     = dpu.value
		      bmc_username    = "admin"
		      bmc_password_wo = var.password
		      bmc_tls         = "insecure"
		    }
		  }
		}
		resource "reeve_tenant" "blue" {
		  name        = "blue"
		  store_token = true
		}
		provider "reeve" {
		  alias = "blue"
		  token = reeve_tenant.blue.token
		}
		resource "reeve_instance" "web" {
		  provider    = reeve.blue
		  name        = "web-1"
		  host        = reeve_host.n1.id
		  completion  = "phone-home"
		  ipxe_script = local.late.script
		  ssh_keys    = [local.late.key]
		  labels      = { role = local.late.role, none = null }
		  user_data   = "#cloud-config\n"
		  lifecycle { ignore_changes = [ipxe_script, ssh_keys, user_data] }
		}`, bmcs.Host, bmcs.DPUs[0], s.script(sim.Script{}), adasKey)
	f.apply(4, 0, 0)
	first := s.onlyInstance()
	expect(t, "the tenant", first.Tenant, "blue")
	f.expectNoChanges()

	f.edit(`role = "web"`, `role = "db"`, `#cloud-config\n`, `#cloud-config\ntimezone: UTC\n`)
	f.finish(f.start(applying...), 0, "0 added", "0 destroyed")
	changed := s.onlyInstance()
	expect(t, "id and role", changed.ID+changed.Labels["role"], first.ID+"db")
	f.finish(f.start(destroying...), 0, "4 destroyed")
}

func TestTwoResourcesNeverShareAnInstance(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{})
	f := s.folder(webInstance, s.script(sim.Script{}))
	f.edit("# more", "count = 2")
	f.fails(applying, "Cannot create the instance")
	expect(t, "the id in the state", f.stored("reeve_instance.web").get("id"), s.onlyInstance().ID)
}
