//go:build e2e

package process

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

var quickPolls = map[string]string{"power_poll_interval": "100ms", "bmc_retry_interval": "100ms"}

// addMachine registers a simulated machine that is off and meant to stay so.
func addMachine(t *testing.T, n *rig.Node, network *sim.Network, number int) *sim.Machine {
	t.Helper()
	machine := sim.New(sim.Config{Number: number, OS: "tenant-os"})
	t.Cleanup(machine.Close)
	addresses, err := network.Attach(machine)
	must(t, err)
	call(t, n, http.MethodPost, "/hosts", wire.NewHost{Name: machine.Name(), HostFields: wire.HostFields{
		MACs: machine.MACs(), DesiredPowerState: new("off"),
		BMC: wire.BMCFields{
			Address: &addresses.Host, Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword),
			TLS: new("trust-on-first-use"),
		},
	}}, nil)
	waitForPower(t, n, machine, "Off")
	return machine
}

func waitForPower(t *testing.T, n *rig.Node, machine *sim.Machine, power string) {
	t.Helper()
	rig.Eventually(t, machine.Name()+" is seen "+power, func() bool {
		var host struct{ State, PowerState string }
		call(t, n, http.MethodGet, "/hosts/"+machine.Name(), nil, &host)
		return host.State == "Ready" && host.PowerState == power
	})
}

func secretKeyOf(t *testing.T, n *rig.Node) string {
	t.Helper()
	key, err := os.ReadFile(filepath.Join(n.DataDir, "secret-key"))
	must(t, err)
	return string(key)
}

func TestARestoreOnAnotherDatabaseStartsPausedAndListsWhatHasChanged(t *testing.T) {
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	old := rig.Run(t, rig.Options{Settings: quickPolls})
	storeTenant(t, old)
	addMachine(t, old, network, 1)
	changed := addMachine(t, old, network, 2)
	rented := addMachine(t, old, network, 3)
	file := filepath.Join(t.TempDir(), "site.backup")
	if out := cli(t, old, "backup", file); !strings.Contains(out, "3 hosts") {
		t.Errorf("got %q", out)
	}
	for _, machine := range []*sim.Machine{changed, rented} {
		call(t, old, http.MethodPatch, "/hosts/"+machine.Name(), wire.HostFields{DesiredPowerState: new("on")}, nil)
		waitForPower(t, old, machine, "On")
	}
	must(t, old.Stop(t.Context()))
	changes := len(changed.BMC().PowerLog())

	next := rig.Prepare(t, rig.Options{DatabaseURL: pgtest.URL(t), Settings: quickPolls})
	next.Settings["secret_key"] = secretKeyOf(t, old)
	var report struct {
		PowerDiffers, Unread []struct{ Host, PowerInBackup, PowerNow string }
	}
	must(t, json.Unmarshal([]byte(cli(t, next, "restore", file, "-o", "json")), &report))
	if d := report.PowerDiffers; len(d) != 2 || d[0].Host != changed.Name() || d[0].PowerInBackup != "Off" ||
		d[0].PowerNow != "On" || len(report.Unread) > 0 {
		t.Errorf("got %+v", report)
	}
	if open := changed.BMC().Counts().OpenSessions; open > 0 {
		t.Errorf("%d BMC sessions were left open", open)
	}

	must(t, next.Start(t.Context()))
	expectTenant(t, next)
	var site wire.Site
	call(t, next, http.MethodGet, "/site", nil, &site)
	if !site.Paused || len(changed.BMC().PowerLog()) != changes {
		t.Fatalf("the restored site is not holding still: %+v", site)
	}
	waitForPower(t, next, rented, "On")
	call(t, next, http.MethodPost, "/hosts/"+rented.Name()+"/adopt", map[string]string{"name": "since", "tenant": "kept"},
		nil)
	cli(t, next, "site", "resume")
	rig.Eventually(t, "the restored site is in charge of power", func() bool {
		return len(changed.BMC().PowerLog()) > changes
	})
	var adopted struct{ State, DesiredPowerState string }
	call(t, next, http.MethodGet, "/hosts/"+rented.Name(), nil, &adopted)
	if adopted.State != "Assigned/Ready" || adopted.DesiredPowerState == "off" || len(rented.BMC().PowerLog()) != changes {
		t.Errorf("the host that was adopted during the pause is not left running: %+v", adopted)
	}
}

func TestAStoppedSiteMovesToANewFolderAndBadRestoresChangeNothing(t *testing.T) {
	old := rig.Run(t, rig.Options{})
	storeTenant(t, old)
	must(t, old.Stop(t.Context()))
	backup := cli(t, old, "backup")
	if old.DatabaseRunning() {
		t.Error("the backup left the database running")
	}

	restore := func(n *rig.Node, input, want string, succeeds bool) {
		t.Helper()
		cmd := n.Command(t.Context(), "restore")
		cmd.Stdin = strings.NewReader(input)
		if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
			t.Fatalf("got %q, %v; want %q", out, err, want)
		}
	}
	next := rig.Prepare(t, rig.Options{})
	restore(next, backup, "secret_key", false)
	next.Settings["secret_key"] = secretKeyOf(t, old)
	restore(next, backup[:len(backup)/2], "cut short", false)
	restore(next, "name,mac,bmc_address\n", "not a Reeve backup", false)
	if _, err := os.Stat(next.DataDir); err == nil {
		t.Error("a refused restore made the data folder")
	}
	restore(old, backup, "not empty", false)

	restore(next, backup, "The site is paused", true)
	must(t, next.Start(t.Context()))
	expectTenant(t, next)
	restore(next, backup, "another Reeve is using", false)
}
