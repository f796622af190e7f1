package sim

import (
	"context"
	"slices"
	"time"
)

// PowerState is a Redfish power state.
type PowerState string

// The true power states of a machine.
const (
	On          PowerState = "On"
	Off         PowerState = "Off"
	PoweringOn  PowerState = "PoweringOn"
	PoweringOff PowerState = "PoweringOff"
)

// The causes of a [PowerChange] that are not Redfish reset types.
const (
	CauseButton = "button"
	CauseOS     = "os"
)

// PowerChange is an entry in a BMC's power log.
type PowerChange struct {
	At    time.Time
	State PowerState
	// Cause is the reset type, CauseButton or CauseOS.
	Cause string
}

// PowerLog gives the last changes of the host's power, which its DPUs share.
func (b *BMC) PowerLog() []PowerChange {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return slices.Clone(b.m.bmc.powerLog)
}

// PressPowerButton turns on a machine that is off, and is held down until any other goes off.
func (m *Machine) PressPowerButton() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.status.Power == Off {
		m.powerOn(CauseButton)
	} else {
		m.powerOff(CauseButton)
	}
}

// Reboot restarts a machine that is on, as its own OS would.
func (m *Machine) Reboot() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.status.Power == On && m.status.Stage != StageScheduledWork {
		m.restart()
	}
}

func (m *Machine) setPower(state PowerState, cause string) {
	now := time.Now()
	switch state {
	case On:
		m.lastPower, m.settledAt = Off, now
		m.show("powered on")
		m.disturbSOL()
	case Off:
		m.lastPower, m.settledAt = On, now
		m.show("powered off")
		m.disturbSOL()
	case PoweringOn, PoweringOff:
	}
	m.status.Power = state
	m.bmc.powerLog = appendBounded(m.bmc.powerLog, PowerChange{now, state, cause}, maxLogEntries)
}

func (m *Machine) changeTime() time.Duration {
	switch {
	case m.bmc.faults.has(TransitionalState):
		return m.config.Timing.PowerChange + m.config.Timing.Glitch
	case m.lags():
		return 0
	default:
		return m.config.Timing.PowerChange
	}
}

func (m *Machine) powerOn(cause string) {
	if m.status.Power == On || m.status.Power == PoweringOn {
		return
	}
	cold := m.status.Power == Off && time.Since(m.settledAt) >= m.config.Timing.Drain
	m.setPower(PoweringOn, cause)
	wait := m.changeTime()
	m.begin(func(ctx context.Context) {
		sleep(ctx, wait)
		m.do(ctx, func() {
			m.setPower(On, cause)
			for _, b := range m.bmcs() {
				b.gainPower(cold)
			}
			m.restart()
		})
	})
}

func (m *Machine) powerOff(cause string) { m.powerOffThen(cause, func() {}) }

func (m *Machine) powerOffThen(cause string, then func()) {
	if m.status.Power == Off || m.status.Power == PoweringOff {
		return
	}
	if m.stuckPoweringOff() {
		m.bmc.faults.strikes(StuckPoweringOff)
	}
	m.spoilWrites(cause)
	m.setPower(PoweringOff, cause)
	m.status.Stage, m.status.Running = StageOff, ""
	for _, dpu := range m.dpus {
		dpu.losePower()
	}
	wait := m.changeTime()
	m.begin(func(ctx context.Context) {
		sleep(ctx, wait)
		m.do(ctx, func() {
			m.setPower(Off, cause)
			then()
		})
	})
}

// stuckPoweringOff is true of an OS that began a shutdown of its own, and will never finish it.
func (m *Machine) stuckPoweringOff() bool {
	return m.status.Stage == StageRunning && m.bmc.faults.has(StuckPoweringOff)
}

// shutDown asks the OS to stop. Firmware, iPXE and installers do not listen.
func (m *Machine) shutDown(then func()) {
	if m.status.Stage != StageRunning || m.bmc.faults.strikes(GracefulIgnored) {
		return
	}
	m.status.Stage = StageHalted
	m.print("shutting down")
	m.begin(func(ctx context.Context) {
		sleep(ctx, m.config.Timing.Shutdown)
		m.do(ctx, then)
	})
}

func (m *Machine) bmcs() []*BMC { return append([]*BMC{m.bmc}, m.dpus...) }
