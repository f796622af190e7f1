//go:build e2e

package redfish

import (
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

func TestWhatChangesBehindAnAddress(t *testing.T) {
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	node := startReeve(t)
	rack := func(t *testing.T, number int, password, mac string) (*sim.Machine, host) {
		machine := sim.New(sim.Config{Number: number, Faults: []sim.Fault{sim.Lockout}})
		addresses, err := network.Attach(machine)
		if err != nil {
			t.Fatal(err)
		}
		if mac == "" {
			mac = machine.MACs()[0]
		}
		return machine, register(t, node, machine.Name(), mac, object{
			"address": addresses.Host, "username": sim.DefaultUsername, "password": password, "tls": "trust-on-first-use",
		})
	}

	t.Run("wrong password", func(t *testing.T) {
		const wrong = "not-the-password"
		machine, h := rack(t, 1, wrong, "")
		seen := h.awaitProblem("check the user name and password")
		h.await("the second try", func(view) bool { return machine.BMC().Counts().FailedLogins >= 2 })
		// Another host's readings measure out the time in which further tries would have come.
		neighbour, _ := rack(t, 2, sim.DefaultPassword, "")
		h.await("many readings", func(view) bool { return neighbour.BMC().Counts().Reads > 20 })
		if failed := machine.BMC().Counts().FailedLogins; failed != 2 || strings.Contains(seen.Problem+node.Log(), wrong) {
			t.Fatalf("%d refused logins, or the password shows: %s", failed, seen.Problem)
		}
		h.change(object{"bmc": object{"password": sim.DefaultPassword}})
		h.awaitPower("Off")
	})

	t.Run("another machine's MAC", func(t *testing.T) {
		_, h := rack(t, 3, sim.DefaultPassword, "02:00:00:aa:bb:cc")
		h.awaitProblem("none of the host's MACs")
	})

	for number, row := range []struct {
		fault   sim.Fault
		command string
	}{{sim.SelfSigned, "accept-certificate"}, {sim.SerialSwapped, "accept-hardware"}} {
		t.Run(row.command, func(t *testing.T) {
			machine, h := rack(t, 10+number, sim.DefaultPassword, "")
			h.awaitPower("Off")
			machine.Inject(row.fault)
			// The open connection keeps the old certificate, so it may be a write that meets the new one.
			if row.fault == sim.SerialSwapped {
				h.awaitProblem(row.command)
			}
			h.change(object{"desiredPowerState": "on"})
			h.awaitProblem("reeve host " + row.command + " " + h.name)
			if writes := machine.BMC().Writes(); len(writes) != 0 {
				t.Fatalf("sent %+v", writes)
			}
			if _, err := node.CLI(t.Context(), "host", row.command, h.name); err != nil {
				t.Fatal(err)
			}
			h.await("power, and no problem", func(v view) bool { return v.PowerState == "On" && v.Problem == "" })
		})
	}
}
