package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// NamesFile is where the initramfs and Debian's package pci.ids have the names of PCI devices.
const NamesFile = "usr/share/misc/pci.ids"

// System is where a machine's facts are found.
type System struct {
	// Root has sys, proc, dev and perhaps NamesFile below it.
	Root string
	Arch protocol.Arch
	// CardFirmware gives the version of a network card's firmware, or nothing.
	CardFirmware func(port string) string
}

// Read gives all but the switch ports. A part that it cannot read is unknown, and costs no other part.
func (s System) Read() protocol.Facts {
	facts := protocol.Facts{Arch: s.Arch}
	note := func(part string, err error) {
		if err != nil {
			facts.Unread = append(facts.Unread, fmt.Sprintf("the agent cannot read the %s: %v", part, err))
		}
	}
	tables, tablesErr := s.smbios()
	devices, devicesErr := s.pciDevices()
	var err error

	facts.CPUs, facts.Cores, err = s.countProcessors()
	note("processors", err)
	facts.CPUModel = s.processorModel(tables)

	if err = tablesErr; err == nil {
		facts.MemoryMiB, err = s.memoryMiB(tables)
	}
	note("memory", err)

	if err = devicesErr; err == nil {
		facts.GPUs, err = knownList(gpus(devices))
	}
	note("GPUs", err)

	drives, err := disk.System{Sys: s.path("sys"), Dev: s.path("dev")}.FixedDrives()
	if err == nil {
		facts.Disks, err = diskFacts(drives, devices)
	}
	note("disks", err)

	facts.NICs, err = s.nics(devices)
	note("network ports", err)

	facts.Firmware, err = knownList(s.firmware(drives, facts.NICs))
	note("firmware versions", err)
	return facts
}

// knownList gives a list that is known, and so not nil, unless it is too long.
func knownList[Part any](parts []Part) ([]Part, error) {
	if len(parts) > protocol.MaxParts {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(parts), protocol.MaxParts)
	}
	return append([]Part{}, parts...), nil
}

func (s System) path(names ...string) string { return filepath.Join(s.Root, filepath.Join(names...)) }

// text is empty for an attribute that a device does not have.
func text(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return oneLine(string(content))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func number(path ...string) (int, error) {
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseInt(strings.TrimSpace(string(content)), 0, 0)
	return int(value), err
}

// linkName gives the last name of a link's target, or nothing.
func linkName(path ...string) string {
	target, err := os.Readlink(filepath.Join(path...))
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

func glob(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // The patterns are well formed.
	return paths
}
