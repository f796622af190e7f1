package boot

import (
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
)

// storedFacts leaves the texts and the bounds to the rules, which treat a BMC's alike.
func storedFacts(facts *protocol.Facts) *driver.Facts {
	if facts == nil {
		return nil
	}
	return &driver.Facts{
		CPUs: facts.CPUs, Cores: facts.Cores, CPUModel: facts.CPUModel, Arch: string(facts.Arch),
		MemoryMiB: facts.MemoryMiB, Unread: facts.Unread,
		GPUs: storedParts(facts.GPUs, storedGPU), Disks: storedParts(facts.Disks, storedDiskFacts),
		NICs: storedParts(facts.NICs, storedNIC), Firmware: storedParts(facts.Firmware, storedComponent),
	}
}

// storedParts keeps an unknown list apart from an empty one.
func storedParts[Sent, Stored any](parts []Sent, translate func(Sent) Stored) []Stored {
	if parts == nil {
		return nil
	}
	stored := make([]Stored, len(parts))
	for i, part := range parts {
		stored[i] = translate(part)
	}
	return stored
}

func storedGPU(gpu protocol.GPU) driver.GPU {
	return driver.GPU{ID: gpu.ID, Vendor: gpu.Vendor, Model: gpu.Model}
}

func storedDiskFacts(disk protocol.DiskFacts) driver.DiskFacts {
	stored := driver.DiskFacts{Name: disk.Name, Model: disk.Model, Serial: disk.Serial, WWN: disk.WWN, Bytes: disk.Bytes}
	if disk.Media == protocol.HDD || disk.Media == protocol.SSD {
		stored.Media = driver.Media(disk.Media)
	}
	return stored
}

func storedNIC(nic protocol.NIC) driver.NIC {
	mac, _ := spec.ParseMAC(nic.MAC) // It is empty for an address of another kind.
	return driver.NIC{
		Name: nic.Name, MAC: mac, Model: nic.Model, SpeedMbps: nic.SpeedMbps, Switch: driver.SwitchPort(nic.Switch),
	}
}

func storedComponent(component protocol.Component) driver.Component {
	return driver.Component{ID: component.ID, Name: component.Name, Version: component.Version}
}
