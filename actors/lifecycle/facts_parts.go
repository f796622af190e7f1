package lifecycle

import (
	"cmp"

	"example.com/reeve/actors/driver"
)

// Part is one of the facts, which is known or unknown as a whole. The names are stored, and are those of the API.
type Part string

// The parts.
const (
	PartCPUs     Part = "cpus"
	PartCores    Part = "cores"
	PartArch     Part = "arch"
	PartMemory   Part = "memoryGiB"
	PartGPUs     Part = "gpus"
	PartDisks    Part = "disks"
	PartNICs     Part = "nics"
	PartFirmware Part = "firmware"
)

// partRow is how the rules treat one part.
type partRow struct {
	name Part
	// amount is how much of the part there is, or unknownAmount.
	amount func(*driver.Facts) int64
	copy   func(to, from *driver.Facts)
	// bothCountAlike is false where the BMC and the agent may rightly differ, as with the drives behind a RAID volume.
	bothCountAlike bool
	// lost, if set, words a shortfall, which then keeps the host from tenants.
	lost func(has, had *driver.Facts) string
}

const unknownAmount = -1

var parts = []partRow{
	{
		name: PartCPUs, bothCountAlike: true,
		amount: func(f *driver.Facts) int64 { return numberOf(int64(f.CPUs)) },
		copy:   func(to, from *driver.Facts) { to.CPUs, to.CPUModel = from.CPUs, cmp.Or(from.CPUModel, to.CPUModel) },
	},
	{
		name: PartCores, bothCountAlike: true,
		amount: func(f *driver.Facts) int64 { return numberOf(int64(f.Cores)) },
		copy:   func(to, from *driver.Facts) { to.Cores = from.Cores },
	},
	{
		name:   PartArch,
		amount: func(f *driver.Facts) int64 { return presenceOf(f.Arch != "") },
		copy:   func(to, from *driver.Facts) { to.Arch = from.Arch },
	},
	{
		name: PartMemory, bothCountAlike: true, lost: lostMemory,
		amount: func(f *driver.Facts) int64 { return numberOf(f.MemoryMiB) },
		copy: func(to, from *driver.Facts) {
			to.MemoryMiB, to.MemoryFromSummary = from.MemoryMiB, from.MemoryFromSummary
		},
	},
	{
		name: PartGPUs, bothCountAlike: true, lost: lostGPUs,
		amount: func(f *driver.Facts) int64 { return lengthOf(f.GPUs) },
		copy:   func(to, from *driver.Facts) { to.GPUs = from.GPUs },
	},
	{
		name: PartDisks, lost: lostDisks,
		amount: func(f *driver.Facts) int64 { return lengthOf(f.Disks) },
		copy:   func(to, from *driver.Facts) { to.Disks = from.Disks },
	},
	{
		name:   PartNICs,
		amount: func(f *driver.Facts) int64 { return lengthOf(f.NICs) },
		copy:   func(to, from *driver.Facts) { to.NICs = from.NICs },
	},
	{
		name: PartFirmware, bothCountAlike: true,
		// A shorter list still has the newer versions.
		amount: func(f *driver.Facts) int64 { return presenceOf(len(f.Firmware) > 0) },
		copy:   func(to, from *driver.Facts) { to.Firmware = from.Firmware },
	},
}

func numberOf(n int64) int64 {
	if n <= 0 {
		return unknownAmount
	}
	return n
}

func presenceOf(known bool) int64 {
	if known {
		return 1
	}
	return unknownAmount
}

func lengthOf[Item any](list []Item) int64 {
	if list == nil {
		return unknownAmount
	}
	return int64(len(list))
}

func (p partRow) known(facts *driver.Facts) bool { return p.amount(facts) != unknownAmount }

// isShort allows for a hundredth of the memory, which is less than any module, and for a tenth between a summary and
// a sum, one of which may count in GB.
func (p partRow) isShort(has, had *driver.Facts) bool {
	expected := p.amount(had)
	switch {
	case p.name != PartMemory:
	case has.MemoryFromSummary != had.MemoryFromSummary:
		expected -= expected / 10
	default:
		expected -= expected / 100
	}
	return p.amount(has) < expected
}

func (p partRow) forget(facts *driver.Facts) { p.copy(facts, &driver.Facts{}) }
