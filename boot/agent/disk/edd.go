package disk

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// biosDrive is what the BIOS told the kernel of a drive, through Enhanced Disk Drive services.
type biosDrive struct {
	number    int
	signature string
	sectors   int64
	// path is how the disk's own Path begins, or empty if the BIOS does not say.
	path string
}

// BIOSDrive gives a disk's number under the BIOS, from 0x80, or zero if that is not certain. It must be called before
// the disk is written, since one of the clues is the MBR signature that the disk had at boot.
func (s System) BIOSDrive(disk protocol.Disk) int {
	disks, err := s.List()
	drives := s.biosDrives()
	if err != nil || len(drives) == 0 {
		return 0
	}
	signatures := map[string]string{}
	for _, d := range disks {
		signatures[d.Name] = s.mbrSignature(d.Name)
	}
	bySize := func(b biosDrive, d protocol.Disk) bool {
		return (b.signature == "" || signatures[d.Name] == "" || b.signature == signatures[d.Name]) &&
			(b.sectors == 0 || b.sectors == d.Bytes/int64(d.SectorSize))
	}
	// A signature is enough by itself, unless it is a blank disk's.
	bySignature := func(b biosDrive, d protocol.Disk) bool {
		return bySize(b, d) || b.signature == signatures[d.Name] && strings.Trim(b.signature, "0x") != ""
	}
	byPath := func(b biosDrive, d protocol.Disk) bool { return bySize(b, d) && strings.HasPrefix(d.Path, b.path) }

	// A BIOS is more often wrong about a path than about a size, so each clue only settles what the last left open.
	for _, mayBe := range []func(biosDrive, protocol.Disk) bool{bySignature, bySize, byPath} {
		if number := pair(disk, slices.Clone(disks), slices.Clone(drives), mayBe); number != 0 {
			return number
		}
	}
	return 0
}

// pair takes away each drive that only one disk can be, with that disk, until the wanted disk is among them.
func pair(wanted protocol.Disk, disks []protocol.Disk, drives []biosDrive,
	mayBe func(biosDrive, protocol.Disk) bool,
) int {
	only := func(drive biosDrive) int {
		fits := func(d protocol.Disk) bool { return mayBe(drive, d) }
		first := slices.IndexFunc(disks, fits)
		if slices.ContainsFunc(disks[first+1:], fits) {
			return -1
		}
		return first
	}
	for i, drive := range drives {
		found := only(drive)
		// The BIOS may also number what is no disk here, such as virtual media.
		contested := slices.ContainsFunc(drives, func(other biosDrive) bool { return other != drive && only(other) == found })
		if found < 0 || contested {
			continue
		}
		if disks[found].Name == wanted.Name {
			return drive.number
		}
		return pair(wanted, slices.Delete(disks, found, found+1), slices.Delete(drives, i, i+1), mayBe)
	}
	return 0
}

func (s System) biosDrives() []biosDrive {
	folders, _ := filepath.Glob(filepath.Join(s.Sys, "firmware/edd/int13_dev*"))
	var drives []biosDrive
	for _, folder := range folders {
		drive := biosDrive{signature: text(folder, "mbr_signature"), sectors: number(folder, "sectors")}
		if _, err := fmt.Sscanf(filepath.Base(folder), "int13_dev%x", &drive.number); err == nil {
			drive.path = eddPath(text(folder, "host_bus"), text(folder, "interface"))
			drives = append(drives, drive)
		}
	}
	return drives
}

// eddPath reads texts such as "PCI 00:01.1 channel: 0" and "ATA device: 1".
func eddPath(hostBus, iface string) string {
	var bus, address string
	var channel, device int
	if _, err := fmt.Sscanf(hostBus, "%s %s channel: %d", &bus, &address, &channel); err != nil ||
		!pciAddress.MatchString("0000:"+address) {
		return ""
	}
	path := "pci-0000:" + address
	if _, err := fmt.Sscanf(iface, "ATA device: %d", &device); err == nil {
		path += fmt.Sprintf("-ata-%d-scsi-0:%d:", channel+1, device)
	}
	return path
}

// mbrSignature is written as the kernel writes it, and is empty if the disk cannot be read.
func (s System) mbrSignature(name string) string {
	signature := s.peek(name, 440, 4)
	if signature == nil {
		return ""
	}
	return fmt.Sprintf("0x%08x", binary.LittleEndian.Uint32(signature))
}
