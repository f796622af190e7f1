//go:build e2e && linux

package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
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

// bus is the QEMU device that a disk is.
type bus string

const (
	virtio bus = "virtio-blk-pci"
	nvme   bus = "nvme"
)

type disk struct {
	file, serial string
	bus          bus
	// slot stays the same when another disk is pulled.
	slot int
}

// machine is a QEMU guest that boots from one network card.
type machine struct {
	firmware     firmware
	networkFirst bool
	memoryMiB    int
	// noRandomness leaves the guest without a random number generator, as many a real server is.
	noRandomness bool
	// variables is the file in which UEFI keeps its boot entries. Without one it forgets them at each boot.
	variables string
	// more is further arguments for QEMU.
	more    []string
	console *transcript
	// serial leads to a BMC with Serial over LAN, if the machine has one.
	serial *serialLine

	mu    sync.Mutex
	disks []disk
}

// newMachine gives a machine with one empty virtio disk.
func newMachine(t *testing.T, kind firmware) *machine {
	t.Helper()
	m := &machine{firmware: kind, memoryMiB: 512, console: newTranscript(t, "the console")}
	m.addDisk(t, virtio, "first", diskSize)
	return m
}

// newServer gives a machine for the agent, with no disk yet. Under UEFI it boots by its own entries, unless its BMC
// says otherwise.
func newServer(t *testing.T, kind firmware) *machine {
	t.Helper()
	m := &machine{firmware: kind, memoryMiB: 1024, console: newTranscript(t, "the console")}
	if kind != biosIPXE {
		m.variables = filepath.Join(t.TempDir(), "variables.fd")
		run(t, "cp", "/usr/share/OVMF/OVMF_VARS_4M.fd", m.variables)
	}
	return m
}

// addDisk gives the file of an empty disk, which comes after the others in the firmware's order.
func (m *machine) addDisk(t *testing.T, on bus, serial string, size int64) string {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	const firstSlot = 8
	file := filepath.Join(t.TempDir(), serial+".img")
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Truncate(file, size)); err != nil {
		t.Fatal(err)
	}
	m.disks = append(m.disks, disk{file: file, serial: serial, bus: on, slot: firstSlot + len(m.disks)})
	return file
}

// pullDisk takes a disk away from the next boot on.
func (m *machine) pullDisk(serial string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.disks = slices.DeleteFunc(m.disks, func(d disk) bool { return d.serial == serial })
}

// boot runs the guest until it resets itself or ctx cuts the power. target is the BMC's boot override.
func (m *machine) boot(ctx context.Context, target string) error {
	qemu := exec.CommandContext(ctx, "qemu-system-x86_64", m.arguments(target)...)
	qemu.Stdout, qemu.Stderr = m.console, m.console
	if m.serial != nil {
		keyboard, err := qemu.StdinPipe()
		if err != nil {
			return err
		}
		m.serial.toVM.plug(keyboard)
		qemu.Stdout = io.MultiWriter(m.console, &m.serial.toBMC)
	}
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return qemu.Run()
}

func (m *machine) arguments(target string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	fromNetwork := target == "Pxe" || m.networkFirst && target != "Hdd"
	// OVMF rewrites its boot order whenever QEMU gives it one.
	bootIndex := func(place int) string {
		if m.variables != "" && !fromNetwork {
			return ""
		}
		return fmt.Sprintf(",bootindex=%d", place)
	}
	args := []string{
		// With a thread for each of several processors, QEMU 7.2 now and then hangs the kernel as it starts.
		"-accel", "tcg,thread=single",
		"-machine", "q35", "-m", strconv.Itoa(m.memoryMiB), "-nodefaults", "-nographic",
		"-serial", "stdio", "-no-reboot", "-boot", "reboot-timeout=1000",
		"-netdev", "tap,id=net,script=no,downscript=no,ifname=" + tap,
	}
	args = append(args, m.more...)
	if !m.noRandomness {
		args = append(args, "-device", "virtio-rng-pci")
	}
	for i, d := range m.disks {
		args = append(args, "-drive", fmt.Sprintf("if=none,id=disk%d,format=raw,cache=unsafe,file=%s", i, d.file),
			"-device", fmt.Sprintf("%s,drive=disk%d,serial=%s,addr=%x%s", d.bus, i, d.serial, d.slot, bootIndex(1+i)))
	}
	card, index := "virtio-net-pci,netdev=net,mac="+guestMAC, bootIndex(1+len(m.disks))
	if fromNetwork {
		index = bootIndex(0)
	}
	switch m.firmware {
	case biosIPXE:
		return append(args, "-device", card+index)
	case uefiIPXE:
		args = append(args, "-device", card+",romfile=")
		// The firmware would take the disk that stands in for a card's ROM for a hard disk.
		if m.variables == "" || target != "Hdd" {
			// As a BMC's virtual media, it is no disk for the agent to erase.
			args = append(args, "-drive", "if=none,id=ipxe,format=raw,readonly=on,file="+asset("ipxe.img"),
				"-device", "qemu-xhci,addr=6", "-device", "usb-bot,id=media",
				"-device", "scsi-hd,bus=media.0,drive=ipxe,product=Virtual Media"+index)
		}
	case uefiPXE, uefiHTTP:
		args = append(args, "-device", card+",romfile="+index, "-fw_cfg", "name=opt/org.tianocore/IPv6PXESupport,string=n")
	}
	if m.firmware == uefiHTTP {
		args = append(args, "-fw_cfg", "name=opt/org.tianocore/IPv4PXESupport,string=n")
	}
	if m.variables == "" {
		return append(args, "-bios", "/usr/share/ovmf/OVMF.fd")
	}
	return append(args, "-drive", "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M.fd",
		"-drive", "if=pflash,format=raw,file="+m.variables)
}
