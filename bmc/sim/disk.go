package sim

import (
	"fmt"
	"slices"
	"strconv"
)

const usualDriveBytes = 960e9

// Disk is what a machine's drives hold.
type Disk struct {
	// OS names the system that was installed last, if it is still there.
	OS string
	// Blank is true when no drive holds any data.
	Blank bool
	// Installs counts finished installs.
	Installs int
}

// Drive is what one drive holds.
type Drive struct {
	Serial string
	// OS names the system that is installed on it, if there is one.
	OS string
	// Data names the system that has left data on it, even half of itself. It is empty for a blank drive.
	Data string
}

type disk struct {
	drives []drive
	// root is the drive of the last install, for which UEFI has a boot entry.
	root     int
	installs int
}

type drive struct {
	os   *installation
	data string
}

// installation is an OS, with what its installer left for its first boot.
type installation struct {
	name, phoneHome, seedURL string
	// seed is one that lies on the disk.
	seed *seed
	ssh  SSH
	// booted is set once the first boot has come to its end.
	booted bool
	broken bool
	// halfWritten has a boot loader and nothing to load, so the firmware tries no further device.
	halfWritten bool
}

// Disk tells what is on the machine's drives.
func (m *Machine) Disk() Disk {
	m.mu.Lock()
	defer m.mu.Unlock()
	used := slices.ContainsFunc(m.disk.drives, func(d drive) bool { return d.data != "" })
	return Disk{OS: m.disk.drives[m.disk.root].osName(), Blank: !used, Installs: m.disk.installs}
}

// Drives tells what is on each drive, also on one that a fault hides.
func (m *Machine) Drives() []Drive {
	m.mu.Lock()
	defer m.mu.Unlock()
	var drives []Drive
	for i, d := range m.disk.drives {
		drives = append(drives, Drive{Serial: m.driveSerial(i), OS: d.osName(), Data: d.data})
	}
	return drives
}

func (m *Machine) driveSerial(drive int) string { return m.bmc.serial() + "D" + strconv.Itoa(drive) }

func (m *Machine) driveBytes(drive int) int64 {
	if drive < len(m.config.DriveBytes) {
		return m.config.DriveBytes[drive]
	}
	return usualDriveBytes
}

func (m *Machine) driveWWN(drive int) string {
	return fmt.Sprintf("025e00%02x%06x%02x", m.bmc.board(), m.config.Number, drive)
}

func (d drive) osName() string {
	if d.os == nil {
		return ""
	}
	return d.os.name
}

// takeOver is an installer that partitions every drive, and leaves os, if any, on the first.
func (d *disk) takeOver(name string, os *installation) {
	for i := range d.drives {
		d.drives[i] = drive{data: name}
	}
	d.root, d.drives[0].os = 0, os
}

// fillBlanks is a new OS that puts the free drives to use.
func (d *disk) fillBlanks(name string) {
	for i := range d.drives {
		if d.drives[i].data == "" {
			d.drives[i].data = name
		}
	}
}

func (d *disk) erase(i int) { d.drives[i] = drive{} }

// bootable gives the system that a drive starts, or nil.
func (m *Machine) bootable(drive int) *installation {
	if !slices.Contains(m.present(DrivePart), drive) {
		return nil
	}
	if os := m.disk.drives[drive].os; os != nil && !os.broken {
		return os
	}
	return nil
}

// firstBootable is the firmware's own choice. A BIOS knows nothing of the last install.
func (m *Machine) firstBootable() *installation {
	if os := m.bootable(m.disk.root); os != nil && m.config.UEFI {
		return os
	}
	for drive := range m.disk.drives {
		if os := m.bootable(drive); os != nil {
			return os
		}
	}
	return nil
}
