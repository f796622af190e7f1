//go:build e2e && linux

package vm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// firmware is how a machine gets from power-on to the network.
type firmware int

const (
	// biosIPXE is SeaBIOS with iPXE as the card's ROM.
	biosIPXE firmware = iota
	// uefiIPXE is OVMF, which starts iPXE from a small disk of its own.
	uefiIPXE
	// uefiPXE and uefiHTTP are OVMF with nothing but its own network clients.
	uefiPXE
	uefiHTTP
)

const diskSize = 32 << 20

// machine is a QEMU guest with one disk and one network card.
type machine struct {
	firmware     firmware
	networkFirst bool
	disk         string
	console      *transcript
}

func newMachine(t *testing.T, kind firmware) *machine {
	t.Helper()
	m := &machine{firmware: kind, disk: filepath.Join(t.TempDir(), "disk.img"), console: newTranscript(t, "the console")}
	if err := os.WriteFile(m.disk, make([]byte, diskSize), 0o600); err != nil {
		t.Fatal(err)
	}
	return m
}

// boot runs the guest until it resets itself or ctx cuts the power. target is the BMC's boot override.
func (m *machine) boot(ctx context.Context, target string) error {
	disk, network := 1, 2
	if target == "Pxe" || m.networkFirst && target != "Hdd" {
		disk, network = 2, 1
	}
	args := []string{
		"-accel", "tcg", "-machine", "q35", "-m", "512", "-nodefaults", "-nographic", "-serial", "stdio", "-no-reboot",
		"-boot", "reboot-timeout=1000", "-device", "virtio-rng-pci",
		"-drive", "if=none,id=disk,format=raw,cache=unsafe,file=" + m.disk,
		"-device", fmt.Sprintf("virtio-blk-pci,drive=disk,addr=5,bootindex=%d", disk),
		"-netdev", "tap,id=net,script=no,downscript=no,ifname=" + tap,
	}
	card, index := "virtio-net-pci,netdev=net,mac="+guestMAC, fmt.Sprintf(",bootindex=%d", network)
	switch m.firmware {
	case biosIPXE:
		args = append(args, "-device", card+index)
	case uefiIPXE:
		args = append(args, "-device", card+",romfile=",
			"-drive", "if=none,id=ipxe,format=raw,readonly=on,file="+asset("ipxe.img"), "-device",
			"virtio-blk-pci,drive=ipxe,addr=6"+index)
	case uefiPXE, uefiHTTP:
		args = append(args, "-device", card+",romfile="+index, "-fw_cfg", "name=opt/org.tianocore/IPv6PXESupport,string=n")
	}
	if m.firmware == uefiHTTP {
		args = append(args, "-fw_cfg", "name=opt/org.tianocore/IPv4PXESupport,string=n")
	}
	if m.firmware != biosIPXE {
		args = append(args, "-bios", "/usr/share/ovmf/OVMF.fd")
	}
	qemu := exec.CommandContext(ctx, "qemu-system-x86_64", args...)
	qemu.Stdout, qemu.Stderr = m.console, m.console
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return qemu.Run()
}
