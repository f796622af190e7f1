package machine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/console"
	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/facts"
	"example.com/reeve/boot/agent/lldp"
	"example.com/reeve/boot/agent/modules"
	"example.com/reeve/boot/agent/network"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agent/run"
)

// Main does not return. It exits unless it is process 1 of a kernel that Reeve has booted.
func Main() {
	line, err := bootedByReeve()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reeve-agent:", err)
		os.Exit(1)
	}
	out, err := prepare()
	if err != nil {
		// The kernel panics, and then restarts the machine.
		fmt.Fprintln(os.Stderr, "reeve-agent:", err)
		os.Exit(1)
	}
	screen := console.New(out)
	screen.HideToken(line.url)
	log := screen.Logger()
	if work(line, screen) == run.Restart {
		log.Info("Restarting the machine")
		unix.Sync()
		log.Error("The machine does not restart", "error", unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART))
	}
	log.Info("The agent has finished, and waits for Reeve to switch the machine off")
	for {
		time.Sleep(time.Hour)
	}
}

// bootedByReeve changes nothing but a missing /proc, so a container that starts the agent by mistake comes to no harm.
func bootedByReeve() (kernelLine, error) {
	if os.Getpid() != 1 {
		return kernelLine{}, errors.New("this program overwrites disks, so it runs only as process 1 of a machine that " +
			"Reeve has booted; `reeve agent build` makes its boot files")
	}
	if _, err := os.Stat("/proc/cmdline"); err != nil {
		if err := mount("proc", "/proc"); err != nil {
			return kernelLine{}, err
		}
	}
	text, err := os.ReadFile("/proc/cmdline")
	if err != nil {
		return kernelLine{}, err
	}
	return parseKernelLine(string(text))
}

func prepare() (kernelLog, error) {
	if err := errors.Join(mount("sysfs", "/sys"), mount("devtmpfs", "/dev")); err != nil {
		return kernelLog{}, err
	}
	return openKernelLog()
}

func work(line kernelLine, screen *console.Console) run.Ending {
	ctx, log, arch, mode := context.Background(), screen.Logger(), protocol.Arch(runtime.GOARCH), firmware()
	log.Info(fmt.Sprintf("Reeve's agent has started on %s under %s", arch, mode))
	loadDrivers(line, log)
	if mode == protocol.UEFI {
		if err := mount("efivarfs", efiVariables); err != nil {
			log.Warn("The UEFI boot order cannot be changed", "error", err)
		}
	}
	awaitRandomness(log)
	hardware := facts.System{Root: "/", Arch: arch, CardFirmware: facts.CardFirmware}
	// A switch announces itself as soon as a link comes up, so this is before any does.
	switches := lldp.Listen(ctx, lldp.OpenLinux(hardware.IsPhysicalPort), line.bootPortOnly, log)
	stack := network.Linux{Server: line.server, Log: log}
	network.Connect(ctx, stack, line.bootMAC, log)
	return run.Job(ctx, run.Machine{
		Arch: arch, Firmware: mode, Disks: disk.System{Sys: "/sys", Dev: "/dev"}, EFIVariables: efiVariables,
		FreeMemory: freeMemory, SetClock: setClock, Console: screen, Facts: hardware.Read, Switches: switches,
		MACs: func() (macs []string) {
			for _, port := range stack.Interfaces() {
				macs = append(macs, port.MAC)
			}
			return macs
		},
		Network: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second, IdleConnTimeout: time.Minute,
			// A checksum is that of the file as it is served.
			DisableCompression: true,
		},
	}, line.url)
}

// loadDrivers returns when the devices that are there have their drivers, and goes on to look for slower ones.
func loadDrivers(line kernelLine, log *slog.Logger) {
	loader, err := modules.NewLoader(os.DirFS("/"), line.words, modules.Insert, log)
	if err != nil {
		log.Error("Only the drivers in the kernel itself can be used", "error", err)
		return
	}
	loader.Scan()
	go func() {
		for range time.Tick(time.Second) {
			loader.Scan()
		}
	}()
}
