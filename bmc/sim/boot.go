package sim

import (
	"context"
	"net/http"

	"example.com/reeve/bmc/sim/internal/ipxe"
)

// The boot targets of Redfish that a machine knows.
const (
	targetNone    = "None"
	targetNetwork = "Pxe"
	targetDisk    = "Hdd"
	targetSetup   = "BiosSetup"
)

// restart is a warm start: the power stays on, and so do the DPUs.
func (m *Machine) restart() {
	m.status.Stage, m.status.Running = StagePOST, ""
	m.status.Boots++
	m.emitPOST()
	if tasks := m.scheduledTasks(); len(tasks) > 0 {
		m.begin(func(ctx context.Context) { m.runScheduled(ctx, tasks) })
		return
	}
	devices := m.bootDevices()
	post := m.config.Timing.POST
	if m.bmc.faults.has(RefusedDuringPOST) {
		post += m.config.Timing.Glitch
	}
	m.begin(func(ctx context.Context) {
		if sleep(ctx, post) {
			m.boot(ctx, devices)
		}
	})
}

func (m *Machine) bootDevices() []string {
	target := m.bmc.consumeOverride()
	switch {
	case target == targetSetup || m.bmc.faults.strikes(SitsInSetup) || m.runsBadBIOS():
		return []string{targetSetup}
	case target != targetNone && m.bmc.otherMode:
		m.print("starting in " + m.bmc.overrideMode() + " mode, in which no device of this machine boots")
		return nil
	case target == targetNetwork && m.bmc.faults.strikes(OverrideLost):
		return []string{targetDisk}
	case target == targetNetwork, target == targetNone && m.config.NetworkFirst:
		return []string{targetNetwork, targetDisk}
	default:
		return []string{targetDisk, targetNetwork}
	}
}

func (m *Machine) runsBadBIOS() bool {
	return m.bmc.faults.has(UpdateStopsBoot) && m.biosVersion() != FactoryHostVersion
}

func (m *Machine) boot(ctx context.Context, devices []string) {
	for _, device := range devices {
		switch {
		case device == targetSetup:
			m.enter(ctx, StageSetup, "sitting in firmware setup")
			return
		case device == targetDisk && m.bootDisk(ctx, m.firstBootable), device == targetNetwork && m.bootNetwork(ctx):
			return
		}
	}
	switch {
	case m.config.RetriesBoot:
		m.enter(ctx, StagePOST, "no bootable device: starting again")
		m.do(ctx, m.restart)
	case m.config.UEFI:
		m.enter(ctx, StageHalted, "no bootable device: sitting in the UEFI shell")
	default:
		m.enter(ctx, StageHalted, "no bootable device: halted")
	}
}

// bootDisk and bootNetwork report false when the firmware should try its next device.
func (m *Machine) bootDisk(ctx context.Context, choose func() *installation) bool {
	var os *installation
	m.do(ctx, func() { os = choose() })
	switch {
	case os == nil:
		return false
	case os.halfWritten:
		return m.enter(ctx, StageHalted, "the boot loader finds no kernel: halted")
	}
	m.do(ctx, func() {
		if !os.booted {
			m.disk.fillBlanks(os.name)
		}
	})
	m.runOS(ctx, os)
	return true
}

func (m *Machine) bootNetwork(ctx context.Context) bool {
	var hardware ipxe.Machine
	var linked bool
	m.do(ctx, func() {
		linked = m.config.EntryURL != "" && m.hasNetwork() && !m.bmc.faults.strikes(NeverReachesIPXE)
		hardware = m.hardware(ctx)
	})
	if !linked {
		m.enter(ctx, StagePOST, "PXE: no boot server answered")
		return false
	}
	m.enter(ctx, StageIPXE, "iPXE starting")
	switch outcome := ipxe.Run(ctx, hardware, m.config.EntryURL); outcome.Ending {
	case ipxe.Failed:
		return false
	case ipxe.Exited:
		return m.config.UEFI && m.enter(ctx, StageSetup, "iPXE exited with success: sitting in firmware setup")
	case ipxe.BootedDisk:
		return m.bootDisk(ctx, func() *installation { return m.bootable(outcome.Drive) })
	case ipxe.BootedKernel:
		m.do(ctx, func() { m.emitKernelStart(outcome.Detail) })
		m.runKernel(ctx, parseCommandLine(outcome.Detail))
	case ipxe.Rebooted:
		m.do(ctx, m.restart)
	case ipxe.PoweredOff:
		m.do(ctx, func() { m.powerOff(CauseOS) })
	case ipxe.Stuck:
		m.enter(ctx, StageHalted, outcome.Detail)
	}
	return true
}

func (m *Machine) hardware(ctx context.Context) ipxe.Machine {
	hardware := ipxe.Machine{
		Client:   m.config.Client,
		NICs:     m.ports(),
		UUID:     m.bmc.uuid(m.bmc.faults.has(UUIDByteOrder)),
		Serial:   m.bmc.serial(),
		UEFI:     m.config.UEFI,
		ARM64:    m.config.ARM64,
		Second:   m.config.Timing.ScriptSecond,
		Print:    func(line string) { m.enter(ctx, StageIPXE, line) },
		Fetching: func(url string) { m.do(ctx, func() { m.emitLine(url + "...") }) },
		DiskBoots: func(drive int) (boots bool) {
			m.do(ctx, func() { boots = m.bootable(drive) != nil })
			return boots
		},
		RefuseKernel: func() bool { return m.strikes(ctx, KernelFetchFails) },
	}
	if m.bmc.faults.has(MultiNIC) {
		hardware.BootNIC = 1
	}
	if m.bmc.faults.has(ProxyOrNAT) {
		hardware.Header = http.Header{"X-Forwarded-For": {"127.255.0.1"}, "Via": {"1.1 gateway"}}
	}
	return hardware
}
