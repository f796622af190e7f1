package drivertest

import (
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

// Subject is a driver under test, and the BMC that it speaks to. Both functions clean up when the test ends.
type Subject struct {
	// Open makes a driver that has not spoken to any BMC.
	Open func(t *testing.T) driver.Driver
	// Serve offers a BMC of the machine on loopback, in the driver's protocol.
	Serve func(t *testing.T, machine *sim.Machine) Peer
	// Retries has the tests try again as the rules would, for a network that loses requests or replies.
	Retries bool
	// Cannot gives the reason for each thing that this driver and this BMC cannot show. Its tests are skipped.
	Cannot map[Ability]string
}

// Ability is something that a test needs, and that not every protocol, BMC or network has.
type Ability string

// The abilities.
const (
	TellPowerControl Ability = "tell without a write that the power cannot be switched"
	LackCommands     Ability = "answer that it does not have a command"
	RestartBMC       Ability = "restart the BMC"
	CountRequests    Ability = "count requests exactly"
	CountSessions    Ability = "count the open sessions"
)

// Peer is the BMC that a driver speaks to. Whatever stands in for the simulated BMC must pass writes on to it.
type Peer interface {
	Address() string
	Counts() sim.Counts
	Inject(faults ...sim.Fault)
	Clear(fault sim.Fault)
	// EndSessions forgets every session, and tells nobody.
	EndSessions()
}

// Simulated is the machine's own BMC, served at the address.
func Simulated(machine *sim.Machine, address string) Peer { return simulated{machine, address} }

type simulated struct {
	*sim.Machine
	address string
}

func (s simulated) Address() string    { return s.address }
func (s simulated) Counts() sim.Counts { return s.BMC().Counts() }
func (s simulated) EndSessions()       { s.BMC().EndSessions() }

func (s Subject) need(t *testing.T, ability Ability) {
	t.Helper()
	if reason, lacks := s.Cannot[ability]; lacks {
		t.Skipf("the subject cannot %s: %s", ability, reason)
	}
}
