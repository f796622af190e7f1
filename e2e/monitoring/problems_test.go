//go:build e2e

package monitoring

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

type object map[string]any

// The demo has no lasting problem, so this makes some, and watches the series that the alerts read.
func TestProblemsReachTheMetrics(t *testing.T) {
	t.Parallel()
	network, err := sim.NewNetwork(sim.NetworkConfig{})
	must(t, err)
	t.Cleanup(network.Close)
	images, stop, err := sim.ServeImages(0)
	must(t, err)
	t.Cleanup(stop)
	// The budgets of tries are large, so that no problem ends in Failed before it is seen.
	node := rig.Run(t, rig.Options{Settings: map[string]string{
		"power_poll_interval": "200ms", "power_settle_timeout": "500ms", "graceful_shutdown_timeout": "500ms",
		"power_max_attempts": "100",
		"bmc_timeout":        "3s", "bmc_retry_interval": "200ms", "provisioning_retry_delay": "1s",
		"max_provisioning_serves": "100"}})
	call := func(method, path string, body any) {
		t.Helper()
		_, err := node.Call(t.Context(), method, "/api/v1"+path, body, nil)
		must(t, err)
	}
	reports := func(line string) bool {
		metrics, err := fetch(node.APIURL + "/metrics")
		must(t, err)
		return strings.Contains(metrics, "\n"+line+"\n")
	}
	expect := func(line string) {
		t.Helper()
		await(t, line, func() bool { return reports(line) })
	}
	add := func(number int, password string) *sim.Machine {
		machine := sim.New(sim.Config{Number: number, EntryURL: node.BootURL + "/boot.ipxe"})
		addresses, err := network.Attach(machine)
		must(t, err)
		call(http.MethodPost, "/hosts", object{"name": machine.Name(), "macs": machine.MACs(),
			"bmc": object{"address": addresses.Host, "username": sim.DefaultUsername, "password": password}})
		return machine
	}
	stuck, looping, flapping := add(1, sim.DefaultPassword), add(2, sim.DefaultPassword), add(3, sim.DefaultPassword)
	lockedOut := add(4, "wrong")
	expect(`reeve_hosts{state="Ready"} 3`)

	stuck.InjectTimes(sim.AcceptedButIgnored, sim.Always)
	for _, machine := range []*sim.Machine{stuck, looping} {
		call(http.MethodPost, "/instances", object{"name": machine.Name(), "host": machine.Name(), "completion": "phone-home",
			"ipxeScript": sim.Script{Images: images, OS: "linux", Broken: true}.String()})
	}
	call(http.MethodPatch, "/hosts/"+flapping.Name(), object{"desiredPowerState": "off"})
	await(t, "a flap", func() bool {
		var host struct{ PowerState string }
		_, err := node.Call(t.Context(), http.MethodGet, "/api/v1/hosts/"+flapping.Name(), nil, &host)
		must(t, err)
		if host.PowerState == "Off" && flapping.Status().Power == "Off" {
			flapping.PressPowerButton()
		}
		return !reports("reeve_power_flaps_total 0")
	})
	await(t, "the log to name the host", func() bool {
		return strings.Contains(node.Log(), `"power is flapping" host=`+flapping.Name())
	})

	problems := []string{`reeve_hosts_overdue{state="Assigned/WaitingForRebootToReady"}`,
		`reeve_hosts_retrying{reason="looping"}`, `reeve_hosts_with_bmc_problem{kind="credentials"}`}
	for _, series := range problems {
		expect(series + " 1")
	}
	call(http.MethodPost, "/hosts/"+stuck.Name()+"/abort", nil)
	call(http.MethodPost, "/hosts/"+looping.Name()+"/abort", nil)
	call(http.MethodDelete, "/hosts/"+lockedOut.Name(), nil)
	for _, series := range problems {
		expect(series + " 0")
	}
}
