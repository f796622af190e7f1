package disk

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// Same says whether two listings, perhaps from different boots, are of one disk.
func Same(a, b protocol.Disk) bool {
	switch {
	case a.Serial != "" && b.Serial != "" && a.Serial != b.Serial:
		return false
	case a.WWN != "" && b.WWN != "":
		return a.WWN == b.WWN
	case a.Serial != "" && b.Serial != "":
		return true
	}
	return a.Path == b.Path
}

// Missing gives those of the awaited disks that are not present. One present disk stands for one awaited disk at most.
func Missing(awaited, present []protocol.Disk) []protocol.Disk {
	missing, present := slices.Clone(awaited), slices.Clone(present)
	for _, same := range []func(a, b protocol.Disk) bool{sameInPlace, Same} {
		missing = slices.DeleteFunc(missing, func(disk protocol.Disk) bool {
			i := slices.IndexFunc(present, func(other protocol.Disk) bool { return same(disk, other) })
			if i >= 0 {
				present = slices.Delete(present, i, i+1)
			}
			return i >= 0
		})
	}
	return missing
}

// sameInPlace also tells apart the namespaces of an NVMe drive that gives them no WWN.
func sameInPlace(a, b protocol.Disk) bool { return Same(a, b) && a.Path == b.Path }

// Describe names a disk by all that a hint can say of it.
func Describe(disk protocol.Disk) string {
	facts := []string{formatSize(disk.Bytes)}
	for _, fact := range [][2]string{{"model", disk.Model}, {"serial", disk.Serial}, {"WWN", disk.WWN}} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+" "+fact[1])
		}
	}
	if disk.Rotational {
		facts = append(facts, "rotational")
	}
	if disk.Removable {
		facts = append(facts, "removable")
	}
	return fmt.Sprintf("%s (%s)", disk.Name, strings.Join(facts, ", "))
}

func formatSize(bytes int64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30))
}

var (
	wwnDecoration     = regexp.MustCompile(`^(wwn-)?(0x|naa\.|eui\.|uuid\.)|[-: ]`)
	placeholderWWN    = regexp.MustCompile(`^(.?0*.?|f+)$`)
	placeholderSerial = regexp.MustCompile(
		`(?i)^((0x)?0+|f{4,}|0?123456789(0|a?b?c?d?e?f?)|none|n/a|unknown|default string|not specified)$`)
)

func plainWWN(wwn string) string {
	return wwnDecoration.ReplaceAllString(strings.ToLower(strings.TrimSpace(wwn)), "")
}

func (d *Device) dropPlaceholders() {
	if placeholderWWN.MatchString(d.WWN) {
		d.WWN = ""
	}
	if placeholderSerial.MatchString(d.Serial) {
		d.Serial = ""
	}
}

// mergePaths lists once each SCSI disk that has several paths; the kernel does so for NVMe. A disk that is merged by
// mistake would be hidden, so all must agree, and SATA disks and USB bridges, of which cheap ones are sold with one
// identity, are never merged.
func mergePaths(devices []Device) []Device {
	mayHavePaths := func(d Device) bool { return d.WWN != "" && d.Bus == OtherBus && !d.usb }
	var merged []Device
	for _, d := range devices {
		i := slices.IndexFunc(merged, func(first Device) bool {
			return mayHavePaths(d) && mayHavePaths(first) &&
				d.WWN == first.WWN && d.Serial == first.Serial && d.Model == first.Model && d.Bytes == first.Bytes
		})
		if i < 0 {
			merged = append(merged, d)
		} else {
			merged[i].OtherNames = append(merged[i].OtherNames, d.Name)
		}
	}
	return merged
}

// dropSharedIdentities leaves no two drives that [Same] would take for one. A shared serial stays where WWNs tell the
// disks apart, as they do a RAID adapter's volumes.
func dropSharedIdentities(devices []Device) {
	listed := slices.Clone(devices)
	for i, d := range listed {
		if slices.ContainsFunc(listed, func(other Device) bool { return other.Name != d.Name && other.WWN == d.WWN }) {
			devices[i].WWN = ""
		}
		if devices[i].WWN == "" &&
			slices.ContainsFunc(listed, func(other Device) bool { return other.Drive != d.Drive && other.Serial == d.Serial }) {
			devices[i].Serial = ""
		}
	}
}
