//go:build e2e

package terraform

import (
	"os"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestTheManualsExample(t *testing.T) {
	s := newSite(t, nil)
	s.reeve("agent", "build", "--simulated", "--arch", "amd64")
	machine, bmcs := s.rack(sim.Config{})
	url, checksum := sim.OSImage(s.images, "debian")
	example, err := os.ReadFile("../../docs/examples/site.tf")
	must(t, err)
	f := s.emptyFolder()
	f.write("main.tf", string(example))
	for name, value := range map[string]string{"bmc_address": bmcs.Host, "bmc_password": sim.DefaultPassword,
		"image_url": url, "image_checksum": checksum, "public_key": adasKey + "\n"} {
		f.setenv("TF_VAR_"+name, value)
	}
	f.run("init")
	f.run("plan", "-out", "saved")
	f.finish(f.start("apply", "saved"), 0, "5 added", `address = "127.0.0.1"`)
	f.expectSecret(sim.DefaultPassword, "saved")
	f.expectSecret(s.Token(), "saved")
	expect(t, "the tenant's token in the state", f.stored("reeve_tenant.blue").get("token"), "")
	first := s.onlyInstance()
	expect(t, "the status", first.Status, wire.StatusReady)
	expect(t, "the labels", len(first.Labels), 1)
	expect(t, "the keys", strings.Join(first.SSHKeys, ","), adasKey)
	expect(t, "the OS", machine.Status().Running, "debian")
	f.expectNoChanges()

	f.importAll(map[string]string{
		"reeve_host.n1": "r1-n1", "reeve_tenant.blue": "blue", "reeve_image.debian": "debian-12",
		"reeve_ssh_key.deploy": "blue/deploy", "reeve_instance.web": "blue/web-1",
	})

	// A new key under the same name is for later instances.
	f.setenv("TF_VAR_public_key", bobsKey)
	f.apply(0, 1, 0)
	f.expectNoChanges()

	// The site's only host has to be erased before the replacement can have it.
	f.edit("  user_data", "image_checksum = reeve_image.debian.checksum\nuser_data")
	f.expectNoChanges()
	url, checksum = sim.OSImage(s.images, "newer")
	f.setenv("TF_VAR_image_url", url)
	f.setenv("TF_VAR_image_checksum", checksum)
	f.apply(1, 1, 1, checksum+`" # forces replacement`)
	expect(t, "the OS", machine.Status().Running, "newer")
	second := s.onlyInstance()
	if second.ID == first.ID || second.SSHKeys[0] != bobsKey {
		t.Fatalf("the instance was not replaced: %+v", second)
	}

	f.finish(f.start(destroying...), 0, "5 destroyed")
	s.expectNames("hosts")
	s.expectNames("images")
	s.expectNames("ssh-keys")
	s.expectNames("tenants", "default")
}
