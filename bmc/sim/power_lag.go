package sim

import (
	"context"
	"time"
)

// longestPending is the longest wait under [PowerPending], in units of [Timing.PowerLag].
const longestPending = 11

// lags is true of a machine that shows its old power state until the new one is there.
func (m *Machine) lags() bool { return m.bmc.faults.has(PowerLags) || m.bmc.faults.has(PowerPending) }

// command carries out a reset that the BMC has accepted.
func (m *Machine) command(kind string) {
	switch {
	case m.bmc.faults.has(PowerPending):
		m.makePending(kind)
	case m.bmc.faults.has(PowerLags):
		m.after(m.config.Timing.PowerLag, func() { m.reset(kind) })
	default:
		m.reset(kind)
	}
}

// makePending follows the fake driver of sushy-tools, which remembers one coming state and asks no OS.
func (m *Machine) makePending(kind string) {
	change := m.powerOn
	switch on := m.status.Power == On || m.status.Power == PoweringOn; {
	case kind == resetOn && on, stops(kind) && !on:
		// A command for the present state is dropped, and so does not withdraw a pending one.
		return
	case stops(kind):
		change = m.powerOff
	case kind != resetOn:
		m.powerOff(kind)
	}
	if m.dropPending != nil {
		m.dropPending()
	}
	ctx, cancel := context.WithCancel(m.alive)
	m.dropPending = cancel
	// The waits look random, and are the same in every run.
	units := 1 + (m.config.Number+7*m.bmc.faults[PowerPending].struck)%longestPending
	m.bmc.faults.strikes(PowerPending)
	wait := time.Duration(units) * m.config.Timing.PowerLag
	go func() {
		defer cancel()
		sleep(ctx, wait)
		m.do(ctx, func() { change(kind) })
	}()
}
