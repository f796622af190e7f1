package facts

import (
	"fmt"
	"strings"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// The PCI classes of controllers that disks hang on. An NVMe drive without a driver has failed, and is rightly missed.
const raidClass, sataClass, sasClass = 0x0104, 0x0106, 0x0107

func diskFacts(drives []disk.Device, devices []pciDevice) ([]protocol.DiskFacts, error) {
	for _, d := range devices {
		if (d.class == raidClass || d.class == sataClass || d.class == sasClass) && !d.hasDriver {
			return nil, fmt.Errorf("the controller %s (%s) has no driver", d.address, d.model)
		}
	}
	var disks []protocol.DiskFacts
	for _, drive := range drives {
		disks = append(disks, protocol.DiskFacts{
			Name: drive.Name, Model: drive.Model, Serial: drive.Serial, WWN: drive.WWN, Bytes: drive.Bytes,
			Media: media(drive),
		})
	}
	return knownList(disks)
}

func media(drive disk.Device) protocol.Media {
	switch {
	// The kernel calls every virtio disk rotational.
	case strings.HasPrefix(drive.Name, "vd"):
		return ""
	case drive.Rotational:
		return protocol.HDD
	}
	return protocol.SSD
}
