//go:build e2e

package terraform

import (
	"os"
	"path/filepath"
	"slices"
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

func TestNoPlanCostsAnInstanceUnawares(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{})
	f := s.folder(`
		resource "reeve_ssh_key" "ada" {
		  name       = "ada"
		  public_key = %q
		}
		resource "reeve_instance" "web" {
		  name       = "web-1"
		  tenant     = ""
		  completion = "none"
		  ssh_keys   = [basename(reeve_ssh_key.ada.id)]
		  user_data  = "#cloud-config\n"
		}`, adasKey)
	operator := *f
	operator.env = slices.Clone(f.env)
	f.setenv("REEVE_TOKEN", s.reeve("tenant", "create", "blue"))
	f.apply(2, 0, 0)
	id := s.onlyInstance().ID

	must(t, s.api.SSHKeys("blue").Delete(t.Context(), "ada"))
	f.apply(1, 0, 0)

	planning := []string{"plan"}
	f.edit(`"none"`, `"quiet"`)
	f.fails(append(planning, "-replace=reeve_instance.web"), "needs an image")
	f.edit(`completion = "quiet"`, `image = "debain"`, "[basename", `["bob", basename`)
	f.finish(f.start(planning...), 0, "There is no image debain, and no SSH key bob. Unless")

	// With an operator's token, a configuration that names no tenant means another owner.
	operator.fails(planning, `a new one belongs to tenant default. Set tenant = "blue"`)
	f.edit(`image = "debain"`, "completion = \"none\"\nlabels = { a = \"b\" }", `"bob", `, "")
	operator.finish(operator.start(planning...), 0, "A replacement would change the owner", "0 to destroy")

	// A pipeline plans with a token that is not shown the user data's digest, and applies with one that is.
	must(t, os.Remove(filepath.Join(f.path, "terraform.tfstate")))
	f.write("imports.tf", `
		import {
		  to = reeve_instance.web
		  id = "web-1"
		}
		import {
		  to = reeve_ssh_key.ada
		  id = "blue/ada"
		}`)
	operator.setenv("REEVE_TOKEN", s.reeve("token", "create", "ci", "--read-only"))
	operator.run("plan", "-out", "saved")
	f.finish(f.start("apply", "saved"), 0, "2 imported, 0 added, 1 changed, 0 destroyed")
	f.expectNoChanges()
	expect(t, "the instance", s.onlyInstance().ID, id)
}
