package lifecycle

import (
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Bounds on what a BMC or a machine may say of its hardware. A larger number is taken for unknown.
const (
	maxFactBytes   = 128
	maxUnread      = 16
	maxUnreadBytes = 400
	maxCores       = 1 << 16
	maxMemoryMiB   = 1 << 32
	maxDiskBytes   = 1 << 53
)

// cleanFacts gives a copy that is fit to be stored and shown.
func cleanFacts(shown driver.Facts) driver.Facts {
	facts := driver.Facts{
		CPUs: atMost(shown.CPUs, maxCores), Cores: atMost(shown.Cores, maxCores),
		MemoryMiB: atMost(shown.MemoryMiB, maxMemoryMiB), MemoryFromSummary: shown.MemoryFromSummary,
		CPUModel: shown.CPUModel, Arch: shown.Arch,
	}
	cleanTexts(&facts.CPUModel, &facts.Arch)
	facts.GPUs = cleanList(shown.GPUs, func(gpu *driver.GPU) {
		cleanTexts(&gpu.ID, &gpu.Vendor, &gpu.Model, &gpu.Serial)
		gpu.MemoryMiB = atMost(gpu.MemoryMiB, maxMemoryMiB)
	})
	facts.Disks = cleanList(shown.Disks, func(disk *driver.DiskFacts) {
		cleanTexts(&disk.Name, &disk.Model, &disk.Serial, &disk.WWN)
		disk.Bytes = atMost(disk.Bytes, maxDiskBytes)
		if disk.Media != driver.HDD && disk.Media != driver.SSD {
			disk.Media = ""
		}
	})
	facts.NICs = cleanList(shown.NICs, func(nic *driver.NIC) {
		port := &nic.Switch
		cleanTexts(&nic.Name, &nic.Model, &port.Name, &port.ChassisID, &port.Port, &port.PortDescription)
		nic.SpeedMbps, port.VLAN = max(nic.SpeedMbps, 0), max(port.VLAN, 0)
	})
	facts.Firmware = cleanList(shown.Firmware, func(c *driver.Component) { cleanTexts(&c.ID, &c.Name, &c.Version) })
	facts.Unread = cleanList(shown.Unread[:min(len(shown.Unread), maxUnread)], func(why *string) {
		*why = spec.Printable(*why, maxUnreadBytes)
	})
	return facts
}

func atMost[Number int | int64](n, limit Number) Number {
	if n < 0 || n > limit {
		return 0
	}
	return n
}

func cleanTexts(texts ...*string) {
	for _, text := range texts {
		*text = spec.Printable(*text, maxFactBytes)
	}
}

// cleanList keeps the difference between an empty list and an unknown one.
func cleanList[Item any](list []Item, clean func(*Item)) []Item {
	if list == nil || len(list) > driver.MaxParts {
		return nil
	}
	cleaned := append([]Item{}, list...)
	for i := range cleaned {
		clean(&cleaned[i])
	}
	return cleaned
}
