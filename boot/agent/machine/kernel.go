package machine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/protocol"
)

const efiVariables = "/sys/firmware/efi/efivars"

func mount(kind, folder string) error {
	err := os.MkdirAll(folder, 0o755)
	if err == nil {
		err = unix.Mount(kind, folder, kind, unix.MS_NOSUID, "")
	}
	if err != nil {
		return fmt.Errorf("mount %s: %w", folder, err)
	}
	return nil
}

// kernelLog prints on every console that the kernel line names, and never blocks on one that nobody reads.
type kernelLog struct{ device *os.File }

func openKernelLog() (kernelLog, error) {
	device, err := os.OpenFile("/dev/kmsg", os.O_WRONLY, 0)
	return kernelLog{device}, errors.Join(err,
		// The kernel would drop all but ten lines in five seconds.
		os.WriteFile("/proc/sys/kernel/printk_devkmsg", []byte("on\n"), 0))
}

// Write uses the level of errors, which is printed even with "quiet" on the kernel line.
func (l kernelLog) Write(line []byte) (int, error) {
	_, err := l.device.WriteString("<3>reeve-agent: " + string(line))
	return len(line), err
}

func firmware() protocol.Firmware {
	if _, err := os.Stat("/sys/firmware/efi"); err == nil {
		return protocol.UEFI
	}
	return protocol.BIOS
}

// setClock leaves the hardware's clock alone.
func setClock(now time.Time) error {
	return unix.ClockSettime(unix.CLOCK_REALTIME, new(unix.NsecToTimespec(now.UnixNano())))
}

// freeMemory keeps back what the writer's buffers, the agent and the kernel's own buffers take.
func freeMemory() int64 {
	const reserve = 192 << 20
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad pointer.
	free := int64(info.Freeram) * int64(info.Unit)
	return max(free/4, free-free/50-reserve)
}

// awaitRandomness has the kernel gather entropy on a machine with no generator of its own. Only a read that blocks
// makes it do so, and the DHCP library's reads do not.
func awaitRandomness(log *slog.Logger) {
	if _, err := unix.Getrandom(make([]byte, 1), unix.GRND_NONBLOCK); err != nil {
		log.Info("Waiting for the kernel to gather entropy")
		_, _ = rand.Read(make([]byte, 1)) // It never fails.
	}
}
