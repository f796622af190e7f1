package disk

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// Sysfs counts in these, whatever a disk's own sectors are.
const sysfsSector = 512

// notADisk matches memory, devices that are made of others, optical and floppy drives, and an eMMC's boot areas.
var notADisk = regexp.MustCompile(`^((loop|ram|zram|nbd|md|dm-|sr|fd|mtdblock)\d+|mmcblk\d+(boot\d+|rpmb))$`)

func (s System) devices() ([]Device, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(s.Sys, "block"))
	if err != nil {
		return nil, fmt.Errorf("listing the disks: %w", err)
	}
	var devices []Device
	for _, entry := range entries {
		if device, ok := s.read(entry.Name()); ok {
			devices = append(devices, device)
		}
	}
	slices.SortFunc(devices, func(a, b Device) int { return cmp.Compare(a.Path, b.Path) })
	devices = mergePaths(devices)
	dropSharedIdentities(devices)
	return devices, nil
}

func (s System) read(name string) (device Device, isDisk bool) {
	block := filepath.Join(s.Sys, "block", name)
	parent, err := filepath.EvalSymlinks(filepath.Join(block, "device"))
	size := number(block, "size") * sysfsSector
	// The kernel hides each path to an NVMe namespace that may have several. An empty card reader has no size.
	if err != nil || notADisk.MatchString(name) || number(block, "hidden") == 1 || size == 0 {
		return Device{}, false
	}
	device = Device{
		Disk: protocol.Disk{
			Name: name, Bytes: size,
			SectorSize: int(cmp.Or(number(block, "queue/logical_block_size"), sysfsSector)),
			Rotational: number(block, "queue/rotational") == 1,
		},
		ReadOnly: number(block, "ro") == 1, Drive: parent, parent: parent,
	}
	switch {
	case strings.HasPrefix(name, "nvme"):
		device.readNVMe(block)
	case strings.HasPrefix(name, "mmcblk"):
		device.Serial, device.Model = text(parent, "serial"), text(parent, "name")
		device.Removable = text(parent, "type") != "MMC"
	case strings.HasPrefix(name, "sd"):
		device.readSCSI()
	default:
		device.Serial = text(block, "serial")
	}
	if usb := usbDevice(parent); usb != "" {
		if isVirtualMedia(usb, parent) {
			return Device{}, false
		}
		// The kernel's own flag will not do: it is also set for SATA disks in hot-plug bays.
		device.Removable, device.usb, device.Bus = true, true, OtherBus
		device.Serial = cmp.Or(device.Serial, text(usb, "serial"))
	}
	device.Path = stablePath(device.parent)
	if device.Bus == NVMe {
		device.Path += fmt.Sprintf("-nvme-%d", number(block, "nsid"))
	}
	device.dropPlaceholders()
	return device, true
}

func (d *Device) readNVMe(block string) {
	d.Bus, d.Serial, d.Model = NVMe, text(d.parent, "serial"), text(d.parent, "model")
	d.Firmware = text(d.parent, "firmware_rev")
	// For a namespace with no identifier, the kernel makes one up that begins with "nvme.".
	if id := text(block, "wwid"); !strings.HasPrefix(id, "nvme.") {
		d.WWN = plainWWN(id)
	}
	if !strings.HasPrefix(filepath.Base(d.parent), "nvme-subsys") {
		return
	}
	// A subsystem is attached nowhere, and has a link to each of its controllers.
	links, _ := filepath.Glob(filepath.Join(d.parent, "nvme*"))
	var controllers []string
	for _, link := range links {
		if target, err := filepath.EvalSymlinks(link); err == nil && target != link {
			controllers = append(controllers, target)
		}
	}
	if len(controllers) > 0 {
		d.parent = slices.Min(controllers)
	}
}

// usbDevice gives the folder of the nearest USB device above another, or nothing.
func usbDevice(folder string) string {
	for ; folder != filepath.Dir(folder) && filepath.Base(folder) != "devices"; folder = filepath.Dir(folder) {
		if text(folder, "idVendor") != "" {
			return folder
		}
	}
	return ""
}

var (
	// The USB vendors are AMI, Avocent, and Linux's own gadgets, which OpenBMC uses.
	bmcVendors = []string{"046b", "0624", "1d6b"}
	bmcNames   = regexp.MustCompile(`(?i)virtual|vkvm|idrac|openbmc|file-stor gadget|ilo lun \d+ media`)
)

// isVirtualMedia is asked only of USB disks, since a RAID adapter's real ones are often called virtual too.
func isVirtualMedia(usb, scsi string) bool {
	names := strings.Join([]string{text(usb, "product"), text(scsi, "vendor"), text(scsi, "model")}, " ")
	return slices.Contains(bmcVendors, text(usb, "idVendor")) || bmcNames.MatchString(names)
}
