package sim

import (
	"context"
	"fmt"
	"time"
)

// PanicLine is in what a kernel prints in the mode [Panic], and under [KernelPanics].
const PanicLine = "Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)"

// crashLine is that of a kernel whose installer or agent has crashed.
const crashLine = "Kernel panic - not syncing: Attempted to kill init! exitcode=0x0000000b"

// emitPOST clears the screen and places its text, as firmware does.
func (m *Machine) emitPOST() {
	m.serial.line = nil
	m.emit("\x1b[0m\x1b[2J\x1b[01;01H\x1b[1;37;44m" + vendor + " BIOS " + m.biosVersion() + "\x1b[0m\r\n" +
		"\x1b[03;01HPress <F2> for setup, <F12> for network boot\r\n")
}

func (m *Machine) emitKernel(lines ...string) {
	for _, line := range lines {
		m.emitLine(fmt.Sprintf("[%12.6f] %s", time.Since(m.serial.kernelStart).Seconds(), line))
	}
}

func (m *Machine) emitKernelStart(commandLine string) {
	m.serial.kernelStart = time.Now()
	m.emitKernel("Linux version 6.12.0-simulated #1 SMP", "Command line: "+commandLine)
}

func (m *Machine) emitPanic(line string) {
	m.emitKernel(line, "CPU: 0 PID: 1 Comm: swapper/0 Not tainted 6.12.0-simulated #1", "Call Trace:",
		" dump_stack_lvl+0x44/0x5c", " panic+0x118/0x2f4", " kernel_init+0x16/0x130", "---[ end "+line+" ]---")
}

// panicKernel halts the machine, or restarts it after a while.
func (m *Machine) panicKernel(ctx context.Context, reboots bool) {
	sleep(ctx, m.config.Timing.OSBoot)
	m.do(ctx, func() {
		m.status.Stage = StageHalted
		m.show(PanicLine)
		m.emitPanic(PanicLine)
	})
	if reboots {
		m.do(ctx, func() { m.emitKernel("Rebooting in 5 seconds..") })
		sleep(ctx, 5*m.config.Timing.ScriptSecond)
		m.do(ctx, m.restart)
	}
}

// unpack takes an install's time, and prints [Config.InstallerLines] meanwhile.
func (m *Machine) unpack(ctx context.Context) bool {
	pause := m.config.Timing.Install / time.Duration(m.config.InstallerLines+1)
	for n := 1; n <= m.config.InstallerLines && sleep(ctx, pause); n++ {
		m.do(ctx, func() {
			m.emitLine(fmt.Sprintf("[\x1b[0;32m  OK  \x1b[0m] Unpacked package %d of the base system into /target", n))
		})
	}
	return sleep(ctx, pause)
}
