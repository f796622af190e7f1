//go:build e2e

package openapi

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// The generator is pinned by testdata/caller, a module of its own that stays out of Reeve's.
func TestGeneratedClientCreatesWaitsAndDeletes(t *testing.T) {
	node := rig.Run(t, rig.Options{
		Settings: map[string]string{"bmc_retry_interval": "200ms", "provisioning_retry_delay": "1s"},
	})
	module := t.TempDir()
	must(t, os.CopyFS(module, os.DirFS("testdata/caller")))
	response, err := http.Get(node.APIURL + "/openapi.json")
	must(t, err)
	defer response.Body.Close()
	document, err := io.ReadAll(response.Body)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(module, "openapi.json"), document, 0o644))
	run(t, module, "go", "tool", "oapi-codegen", "-generate", "types,client", "-package", "main", "-o", "generated.go",
		"openapi.json")
	run(t, module, "go", "build", "-o", "caller", ".")

	admin := node.Operator(t)
	tenant, err := admin.CreateTenant(t.Context(), wire.NewTenant{Name: "blue"})
	must(t, err)
	machine := rack(t, node, admin)
	images := rig.ServeImages(t)

	got := run(t, module, "./caller", node.APIURL, tenant.Token, sim.Script{Images: images, OS: "generated"}.String())
	const want = "created: Provisioning\nrefused: no-free-host\nwaited: Ready on phone-home\nlisted: 1\ndeleted: " +
		"Terminating\nwaited: not-found\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if disk, status := machine.Disk(), machine.Status(); disk.OS != "generated" || disk.Installs != 1 ||
		status.Power != sim.Off {
		t.Errorf("the machine is left as %+v with the disk %+v", status, disk)
	}
}

// rack gives a simulated machine that Reeve has taken in.
func rack(t *testing.T, node *rig.Node, admin *client.Client) *sim.Machine {
	network := rig.Network(t, sim.NetworkConfig{})
	machine := sim.New(sim.Config{Number: 1, EntryURL: node.BootURL + "/boot.ipxe"})
	addresses, err := network.Attach(machine)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	_, err = admin.AddHost(ctx, wire.NewHost{Name: machine.Name(), HostFields: wire.HostFields{MACs: machine.MACs(),
		BMC: wire.BMCFields{
			Address: &addresses.Host, Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword),
		}}})
	must(t, err)
	for event, err := range admin.Events(ctx, client.Watch{After: new(int64(0))}) {
		if must(t, err); event.State == "Ready" {
			break
		}
	}
	return machine
}

func run(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = folder, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
