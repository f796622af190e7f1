package agentbuild

import (
	"slices"
	"strings"
)

// Modules by the beginnings of their paths in a kernel package.
var (
	// deviceDrivers are taken if a device can ask for them.
	deviceDrivers = prefixes{
		// Disks and their controllers.
		"drivers/nvme/host/nvme.", "drivers/ata/", "drivers/scsi/", "drivers/message/fusion/", "drivers/mmc/", "drivers/ufs/",
		"drivers/block/virtio_blk.", "drivers/block/mtip32xx/", "drivers/block/xen-blkfront.",
		"drivers/nvdimm/", "drivers/acpi/nfit/", "drivers/usb/storage/uas.", "drivers/usb/storage/usb-storage.",
		// Network cards.
		"drivers/net/ethernet/", "drivers/net/mdio/", "drivers/net/usb/", "drivers/net/virtio_net.",
		"drivers/net/vmxnet3/", "drivers/net/hyperv/", "drivers/net/xen-netfront.",
		// The buses that those are on. Intel's VMD is a PCI controller.
		"drivers/pci/controller/", "drivers/usb/host/", "drivers/virtio/virtio_pci.", "drivers/virtio/virtio_mmio.",
		"drivers/hv/hv_vmbus.", "drivers/bus/fsl-mc/", "drivers/soc/fsl/",
		// Keyboards, and the random numbers that TLS waits for.
		"drivers/hid/usbhid/usbhid.", "drivers/hid/hid-generic.", "drivers/char/hw_random/",
	}
	// unwanted are for tapes, discs, switches, laptops, and storage behind a network card.
	unwanted = prefixes{
		"drivers/scsi/st.", "drivers/scsi/ch.", "drivers/scsi/sr_mod.", "drivers/scsi/ses.", "drivers/scsi/sg.",
		"drivers/scsi/pcmcia/", "drivers/scsi/be2iscsi/", "drivers/scsi/bnx2", "drivers/scsi/csiostor/",
		"drivers/scsi/cxgbi/", "drivers/scsi/qed", "drivers/scsi/qla4xxx/", "drivers/scsi/scsi_transport_iscsi.",
		"drivers/net/ethernet/mellanox/mlxsw/", "drivers/net/usb/hso.", "drivers/net/usb/cdc-phonet.",
	}
	// alwaysLoaded are asked for by no device. A card's driver wants that of its PHY at once, from a modprobe that
	// the agent does not have.
	alwaysLoaded = prefixes{"fs/efivarfs/", "drivers/firmware/edd.", "drivers/net/phy/"}
	// algorithms are where a soft dependency on an alias such as crc32c is looked for.
	algorithms = prefixes{"crypto/", "lib/", "arch/x86/crypto/", "arch/arm64/crypto/"}
)

// companions are what a driver would ask modprobe for, without saying so in its .modinfo.
var companions = map[string][]string{"mlx4_core": {"mlx4_en"}, "hns3": {"hclge"}}

// serverDrivers are a few that any kernel for servers has, and a cloud kernel lacks.
var serverDrivers = []string{"ahci", "megaraid_sas", "igb"}

type prefixes []string

func (p prefixes) have(file string) bool {
	return slices.ContainsFunc(p, func(prefix string) bool { return strings.HasPrefix(file, prefix) })
}
