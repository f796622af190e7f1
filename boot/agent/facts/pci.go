package facts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// pciDevice is one physical function.
type pciDevice struct {
	address string
	// class is without the programming interface.
	class, vendor, device int
	hasDriver             bool
	// vendorName is empty if the vendor has none in NamesFile. model is then the two ids.
	vendorName, model string
}

// slot is the same for all functions of one chip.
func (d pciDevice) slot() string {
	slot, _, _ := strings.Cut(d.address, ".")
	return slot
}

// pciDevices gives them in the order of their addresses.
func (s System) pciDevices() ([]pciDevice, error) {
	bus := s.path("sys/bus/pci/devices")
	entries, err := os.ReadDir(bus)
	if err != nil {
		return nil, err
	}
	var devices []pciDevice
	for _, entry := range entries {
		folder := filepath.Join(bus, entry.Name())
		if isVirtualFunction(folder) {
			continue
		}
		class, classErr := number(folder, "class")
		vendor, vendorErr := number(folder, "vendor")
		device, deviceErr := number(folder, "device")
		if err := cmp.Or(classErr, vendorErr, deviceErr); err != nil {
			return nil, err
		}
		devices = append(devices, pciDevice{
			address: entry.Name(), class: class >> 8, vendor: vendor, device: device,
			hasDriver: linkName(folder, "driver") != "",
		})
	}
	s.name(devices)
	return devices, nil
}

func isVirtualFunction(device string) bool { return linkName(device, "physfn") != "" }

// productName finds the name that a chip is sold by, as in "GH100 [H100 PCIe]".
var productName = regexp.MustCompile(`\[(.+)\]$`)

func (s System) name(devices []pciDevice) {
	content, _ := os.ReadFile(s.path(NamesFile)) // The boot files may have been built without it.
	names, vendors := map[string]string{}, map[string]bool{}
	for _, device := range devices {
		vendors[fmt.Sprintf("%04x", device.vendor)] = true
	}
	// A vendor's line is followed by those of its devices, after one tab, and of their boards, after two.
	var vendor string
	for line := range strings.Lines(string(content)) {
		switch id, name, found := strings.Cut(line, "  "); {
		case !found || line[0] == '#':
		case line[0] != '\t':
			vendor, names[id] = id, strings.TrimSpace(name)
		case vendors[vendor]:
			names[vendor+":"+id[1:]] = strings.TrimSpace(name)
		}
	}
	for i, device := range devices {
		ids := fmt.Sprintf("%04x:%04x", device.vendor, device.device)
		devices[i].vendorName, devices[i].model = names[ids[:4]], cmp.Or(names[ids], ids)
		if product := productName.FindStringSubmatch(names[ids]); product != nil {
			devices[i].model = product[1]
		}
	}
}
