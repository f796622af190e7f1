package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/protocol"
)

// System is where a machine's disks are found. Neither folder has a default, so that only the agent reaches real disks.
type System struct {
	// Sys is where sysfs is mounted, and Dev is where devtmpfs is.
	Sys, Dev string
}

// Bus is the command set that a disk is reached by.
type Bus int

// The buses that have erase commands of their own, and the rest.
const (
	OtherBus Bus = iota
	NVMe
	// ATA is a SATA or IDE disk, also behind a SAS adapter, but not behind a USB bridge.
	ATA
)

// Device is a disk, with what only this boot knows of it.
type Device struct {
	protocol.Disk
	Bus      Bus
	ReadOnly bool
	// Drive is the same for all namespaces of one NVMe drive, and otherwise differs for each disk.
	Drive string
	// Firmware is the version of the drive's firmware, or empty.
	Firmware string
	// OtherNames is the kernel's names for the other paths to the disk.
	OtherNames []string

	// parent is the folder in sysfs of the device that the disk hangs on.
	parent string
	usb    bool
}

// List gives the disks, in the order of their paths.
func (s System) List() ([]protocol.Disk, error) {
	devices, err := s.devices()
	disks := make([]protocol.Disk, len(devices))
	for i, device := range devices {
		disks[i] = device.Disk
	}
	return disks, err
}

// Find gives the device of a disk that List has given in this boot. It fails if the name has since passed to another.
func (s System) Find(disk protocol.Disk) (Device, error) {
	devices, err := s.devices()
	if err != nil {
		return Device{}, err
	}
	for _, device := range devices {
		named := device.Name == disk.Name || slices.Contains(device.OtherNames, disk.Name)
		if named && Same(device.Disk, disk) && device.Bytes == disk.Bytes {
			return device, nil
		}
	}
	return Device{}, fmt.Errorf("the disk %s has gone, or has changed", Describe(disk))
}

// Open opens a disk exclusively, to read and write. Flags such as O_DIRECT are added. Its error is a
// [protocol.Failure].
func (s System) Open(disk protocol.Disk, flags int) (*os.File, error) {
	device, err := s.Find(disk)
	if err != nil {
		return nil, protocol.FailRetryable(protocol.DiskError, "%v", err)
	}
	if device.ReadOnly {
		return nil, protocol.Fail(protocol.DiskError, "the disk %s is read-only", Describe(disk))
	}
	file, err := os.OpenFile(filepath.Join(s.Dev, disk.Name), os.O_RDWR|os.O_EXCL|flags, 0)
	if err != nil {
		return nil, protocol.FailRetryable(protocol.DiskError, "the disk %s does not open: %v", Describe(disk), err)
	}
	return file, nil
}

// OpenToRead opens a block device by the kernel's name, and does not wait for a medium.
func (s System) OpenToRead(name string, flags int) (*os.File, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(s.Dev, name), os.O_RDONLY|unix.O_NONBLOCK|flags, 0)
}

func (s System) check() error {
	if s.Sys == "" || s.Dev == "" {
		return errors.New("the folders of sysfs and of the devices have not been named")
	}
	return nil
}

// text is empty for an attribute that a device does not have.
func text(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return printable(content)
}

func number(path ...string) int64 {
	value, _ := strconv.ParseInt(text(path...), 0, 64)
	return value
}

// printable drops the padding of a drive's texts, and whatever in them could upset a terminal or a database.
func printable(content []byte) string {
	return strings.Join(strings.FieldsFunc(string(content), func(r rune) bool { return r <= ' ' || r > '~' }), " ")
}
