package disk

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	pciAddress = regexp.MustCompile(`^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)
	// From the first of these on, the folders of a device are numbered in the order in which the kernel met them.
	numberedAtBoot = regexp.MustCompile(`^((ata|host|usb|virtio|nvme|nvme-subsys|ndbus)\d+|nvme|mmc_host)$`)
	ataPort        = regexp.MustCompile(`^ata\d+$`)
	usbInterface   = regexp.MustCompile(`^\d+-([\d.]+:\d+\.\d+)$`)
	scsiAddress    = regexp.MustCompile(`^\d+:(\d+:\d+):(\d+)$`)
)

// stablePath says where a device is attached, much as udev's by-path names do.
func stablePath(device string) string {
	var adapter, port, remotePort, unit string
	folder, numbered := "/", false
	for name := range strings.SplitSeq(strings.TrimPrefix(device, "/"), "/") {
		folder = filepath.Join(folder, name)
		numbered = numbered || adapter != "" && numberedAtBoot.MatchString(name)
		switch {
		case name == "devices":
			adapter, numbered = "platform", false
		case pciAddress.MatchString(name):
			adapter = "pci-" + name
		case !numbered && adapter != "":
			adapter = name
		case ataPort.MatchString(name):
			port = "-ata-" + text(folder, "ata_port", name, "port_no")
		case usbInterface.MatchString(name):
			port = "-usb-" + usbInterface.FindStringSubmatch(name)[1]
		case strings.HasPrefix(name, "rport-"):
			remotePort = "-fc-" + text(folder, "fc_remote_ports", name, "port_name")
		case strings.HasPrefix(name, "end_device-"):
			remotePort = "-sas-" + text(folder, "sas_device", name, "sas_address")
		case scsiAddress.MatchString(name):
			address := scsiAddress.FindStringSubmatch(name)
			unit = "-scsi-" + address[1] + ":" + address[2]
			// On a fabric, targets too are numbered as they are found.
			if remotePort != "" {
				unit = remotePort + "-lun-" + address[2]
			}
		}
	}
	return adapter + port + unit
}
