package ipmi

import (
	"context"
	"hash/crc32"
	"maps"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/drivertest"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// Package bmc runs the contract test on go-ipmi's server without loss.

func TestContractOnOpenIPMI(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, openIPMISubject())
}

func TestContractOnOpenIPMIWithATenthLost(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, losingATenth(openIPMISubject()))
}

func TestContractOnGoIPMIWithATenthLost(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, losingATenth(drivertest.Subject{
		Serve: func(t *testing.T, machine *sim.Machine) drivertest.Peer {
			return drivertest.Simulated(machine, ipmitest.Serve(t, machine.BMC().ServeIPMI))
		},
		Cannot: map[drivertest.Ability]string{drivertest.TellPowerControl: noListOfCommands},
	}))
}

const noListOfCommands = "IPMI has no dependable list of commands"

func openIPMISubject() drivertest.Subject {
	return drivertest.Subject{
		Open:  func(t *testing.T) driver.Driver { return openClient(t) },
		Serve: serveOpenIPMI,
		Cannot: map[drivertest.Ability]string{
			drivertest.TellPowerControl: noListOfCommands,
			drivertest.LackCommands:     "ipmi_sim gives one code for every failure of its script",
			drivertest.RestartBMC:       "ipmi_sim has no cold reset",
			drivertest.CountSessions:    "ipmi_sim shows its sessions only to one more session",
		},
	}
}

func openClient(t *testing.T) *Client {
	client, err := New(driver.Options{Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	client.consoleTimeouts.pause = 200 * time.Millisecond
	t.Cleanup(func() {
		// The peer may be one that answers nothing.
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		client.Close(ctx)
	})
	return client
}

type relayed struct {
	drivertest.Peer
	address string
}

func (r relayed) Address() string { return r.address }

func losingATenth(subject drivertest.Subject) drivertest.Subject {
	cannot := map[drivertest.Ability]string{drivertest.CountRequests: "lost requests are sent again"}
	maps.Copy(cannot, subject.Cannot)
	return drivertest.Subject{
		Retries: true, Cannot: cannot,
		Open: func(t *testing.T) driver.Driver {
			client := openClient(t)
			// A reply that is merely late then counts as lost, which the tests must bear anyway.
			client.timeouts.resend, client.timeouts.write = 100*time.Millisecond, 2*time.Second
			return client
		},
		Serve: func(t *testing.T, machine *sim.Machine) drivertest.Peer {
			peer, seed := subject.Serve(t, machine), uint64(crc32.ChecksumIEEE([]byte(t.Name())))
			return relayed{peer, ipmitest.Relay(t, peer.Address(), ipmitest.LoseATenth(seed))}
		},
	}
}
