//go:build e2e

package terraform

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// script gives an install script as a string of the configuration.
func (s *site) script(script sim.Script) string {
	script.Images = s.images
	return strings.ReplaceAll(strconv.Quote(script.String()), "${", "$${")
}

const webInstance = `
resource "reeve_instance" "web" {
  name        = "web-1"
  completion  = "phone-home"
  ipxe_script = %s
  # more
}`

func TestInstanceOfATenant(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{})
	f := s.folder(`
		data "reeve_capacity" "big" { requires = ["memoryGiB>=1"] }
		resource "reeve_instance" "web" {
		  name                  = "web-1"
		  completion            = "phone-home"
		  ipxe_script           = join("", ["\n  ", %s])
		  selector              = { rack = "r1" }
		  pool                  = "default"
		  requires              = ["MemoryGiB >= 1", "arch == x86_64"]
		  ssh_keys              = [%q, %q]
		  user_data             = "#cloud-config\ntimezone: UTC\n"
		  provisioning_deadline = "90m"
		  labels                = {}
		}`, s.script(sim.Script{}), adasKey+"\n", strings.ReplaceAll(adasKey, " ", "  "))
	f.setenv("REEVE_TOKEN", s.reeve("tenant", "create", "blue", "--host-quota", "5"))
	f.apply(1, 0, 0)
	capacity := f.stored("reeve_capacity.big")
	expect(t, "free and quota_left", capacity.get("free")+" "+capacity.get("quota_left"), "2 5")
	first := s.onlyInstance()
	expect(t, "tenant and status", first.Tenant+" "+string(first.Status), "blue Ready")
	f.expectNoChanges()
	f.importAll(map[string]string{"reeve_instance.web": "web-1"})

	f.edit("labels                = {}", "labels = { role = \"web\" }\ndesired_power_state = \"off\"")
	f.apply(0, 1, 0)
	changed := s.onlyInstance()
	expect(t, "the instance", fmt.Sprint(changed.ID, changed.Attempt, changed.Labels, changed.DesiredPowerState),
		fmt.Sprint(first.ID, 1, map[string]string{"role": "web"}, "off"))

	// Neither a host that moves to another pool nor the token of another tenant may cost the instance.
	s.reeve("host", "update", first.Host, "--pool", "elsewhere")
	s.reeve("instance", "update", first.ID, "--label", "role=db")
	f.apply(0, 1, 0, `"db" -> "web"`)
	stranger := *f
	stranger.setenv("REEVE_TOKEN", s.reeve("tenant", "create", "green"))
	stranger.fails(applying, "belongs to tenant blue")

	_, err := s.api.UpdateInstance(t.Context(), first.ID, wire.InstanceChange{UserData: new("#cloud-config\n")})
	must(t, err)
	f.finish(f.start("plan", "-detailed-exitcode"), 2, "user_data = (sensitive value) # forces replacement")

	s.reeve("instance", "delete", first.ID, "--yes", "--wait")
	f.apply(1, 0, 0)
	expect(t, "the new instance's desired power", s.onlyInstance().DesiredPowerState, "off")
	f.run(destroying...)
	expect(t, "the number of instances", len(s.instances()), 0)
}

func TestFailedInstallIsReportedAndKept(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{SOL: true})
	panics := s.script(sim.Script{Mode: sim.Panic, RebootsOnPanic: true})
	f := s.folder(webInstance, panics)
	output := f.finish(f.start(applying...), 1)
	failed := s.onlyInstance()
	for _, text := range []string{"cause:   ProvisioningFailed", "reason:  " + failed.Failure.Reason,
		failed.Failure.Message, "Last lines on the console", "reeve instance reboot " + failed.ID} {
		if !strings.Contains(output, text) {
			t.Errorf("the error lacks %q:\n%s", text, output)
		}
	}
	kept := f.stored("reeve_instance.web")
	expect(t, "the state", kept.Status+" "+kept.get("id"), "tainted "+failed.ID)
	expect(t, "the number of its labels", len(failed.Labels), 0)

	f.edit(panics, s.script(sim.Script{}))
	f.apply(1, 0, 1)
	expect(t, "the status", s.onlyInstance().Status, wire.StatusReady)
}

func TestInstanceUnderOperatorsStops(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{})
	f := s.folder(webInstance, s.script(sim.Script{}))
	s.reeve("site", "pause")
	f.fails(applying, "the site is paused")
	s.reeve("site", "resume")
	f.apply(1, 0, 0)
	first := s.onlyInstance()

	_, err := s.api.RescueInstance(t.Context(), first.ID, wire.Rescue{
		IPXEScript: sim.Script{Images: s.images, Mode: sim.Live, NoSignals: true, NoPhoneHome: true}.String(),
	})
	must(t, err)
	rig.Eventually(t, "the rescue", func() bool { return s.onlyInstance().Status == wire.StatusRescue })
	f.expectNoChanges("The status of instance web-1 is Rescue")

	s.reeve("host", "lock", first.Host, "--reason", "smoke in the rack")
	f.edit("# more", `desired_power_state = "off"`)
	f.fails(applying, "smoke in the rack")
	f.edit(`desired_power_state = "off"`, "labels = { a = \"b\" }\ntimeouts { delete = \"3s\" }")
	f.apply(0, 1, 0)
	f.fails(destroying, "time-out of 3s", "has not ended", "smoke in the rack")
	expect(t, "the id in the state", f.stored("reeve_instance.web").get("id"), first.ID)
	f.finish(f.start("plan", "-detailed-exitcode"), 2, "must be replaced", `"Terminating"`)

	s.reeve("host", "unlock", first.Host)
	rig.Eventually(t, "the instance to end", func() bool { return len(s.instances()) == 0 })
	f.run(destroying...)
}
