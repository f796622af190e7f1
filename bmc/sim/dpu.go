package sim

import (
	"slices"
	"time"
)

func (b *BMC) isDPU() bool { return b.slot > 0 }

func (b *BMC) gainPower(cold bool) {
	if cold {
		b.activateAfterColdCycle()
	}
	if b.isDPU() {
		b.restartDPU()
	}
}

func (b *BMC) restartDPU() {
	timing := b.m.config.Timing
	b.upAt = time.Now().Add(timing.DPUBoot)
	if b.faults.strikes(HostBootsBeforeDPU) {
		b.upAt = b.upAt.Add(timing.POST + timing.Glitch)
	}
}

func (b *BMC) losePower() {
	if b.faults.has(DPUBMCUnpowered) {
		b.sessions = nil
	}
}

func (b *BMC) dpuUp() bool { return b.m.status.Power == On && !time.Now().Before(b.upAt) }

func (b *BMC) lacksOS() bool { return b.isDPU() && b.faults.has(DPUWithoutOS) }

// hasNetwork is false while a DPU, through which the host's ports run, is still starting.
func (m *Machine) hasNetwork() bool {
	return !slices.ContainsFunc(m.dpus, func(dpu *BMC) bool { return !dpu.dpuUp() })
}
