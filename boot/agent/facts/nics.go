package facts

import (
	"net"
	"os"
	"path/filepath"
	"slices"

	"example.com/reeve/boot/agent/protocol"
)

const ethernetClass, infiniBandClass = 0x0200, 0x0207

// bmcLinkDrivers are those of the USB link between a host and its BMC. Common USB adapters have drivers of their own.
var bmcLinkDrivers = []string{"cdc_ether", "cdc_eem", "cdc_ncm", "cdc_subset", "rndis_host"}

// IsPhysicalPort says whether a network interface is one that a cable can be plugged into.
func (s System) IsPhysicalPort(name string) bool {
	device := s.path("sys/class/net", name, "device")
	return linkName(device) != "" && !isVirtualFunction(device) &&
		!slices.Contains(bmcLinkDrivers, linkName(device, "driver"))
}

func (s System) nics(devices []pciDevice) ([]protocol.NIC, error) {
	entries, err := os.ReadDir(s.path("sys/class/net"))
	if err != nil {
		return nil, err
	}
	var nics []protocol.NIC
	// working has the addresses and the slots of the cards that have an interface.
	working := map[string]bool{}
	for _, entry := range entries {
		if !s.IsPhysicalPort(entry.Name()) {
			continue
		}
		folder := s.path("sys/class/net", entry.Name())
		nic := protocol.NIC{Name: entry.Name()}
		if mac, err := net.ParseMAC(text(folder, "address")); err == nil && len(mac) == 6 {
			nic.MAC = mac.String()
		}
		// A port without a link says -1, which some drivers have in 16 or in 32 bits.
		if speed, _ := number(folder, "speed"); speed > 0 && speed != 1<<16-1 && speed != 1<<32-1 {
			nic.SpeedMbps = speed
		}
		if card, found := cardOf(folder, devices); found {
			nic.Model, working[card.address], working[card.slot()] = card.model, true, true
		}
		nics = append(nics, nic)
	}
	// A port is there even if the agent has no driver for it. Some Ethernet cards have all ports on one function.
	for _, card := range devices {
		if card.class == ethernetClass && !working[card.slot()] || card.class == infiniBandClass && !working[card.address] {
			nics = append(nics, protocol.NIC{Name: card.address, Model: card.model})
		}
	}
	return knownList(nics)
}

// cardOf also looks one folder up, where a virtio interface has its PCI device.
func cardOf(port string, devices []pciDevice) (pciDevice, bool) {
	device, _ := filepath.EvalSymlinks(filepath.Join(port, "device")) // A port that has gone has no card.
	for _, address := range []string{filepath.Base(device), filepath.Base(filepath.Dir(device))} {
		if i := slices.IndexFunc(devices, func(card pciDevice) bool { return card.address == address }); i >= 0 {
			return devices[i], true
		}
	}
	return pciDevice{}, false
}
