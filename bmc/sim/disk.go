package sim

import "slices"

// Disk is what a machine's drives hold.
type Disk struct {
	// OS names the installed system, if there is one.
	OS string
	// Blank is true when no drive holds any data.
	Blank bool
	// Installs counts finished installs.
	Installs int
}

type disk struct {
	os       installation // on the first drive
	written  []bool       // by drive
	installs int
}

// installation is an OS, with what its installer left for its first boot.
type installation struct {
	name, phoneHome, seed string
	broken                bool
	// halfWritten has a boot loader and nothing to load, so the firmware tries no further device.
	halfWritten bool
}

// Disk tells what is on the machine's drives.
func (m *Machine) Disk() Disk {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Disk{OS: m.disk.os.name, Blank: !slices.Contains(m.disk.written, true), Installs: m.disk.installs}
}

func (d *disk) write(os installation) {
	d.os = os
	for i := range d.written {
		d.written[i] = true
	}
}

func (d *disk) erase(drive int) {
	d.written[drive] = false
	if drive == 0 {
		d.os = installation{}
	}
}

func (d *disk) boots() bool { return d.os.name != "" && !d.os.broken }
