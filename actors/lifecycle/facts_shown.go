package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// ShownFacts is the one account of a host's hardware that operators and the allocator get.
type ShownFacts struct {
	driver.Facts
	// Origins has an entry for each part that is known.
	Origins map[Part]Origin
}

// Origin is where a part came from, and when.
type Origin struct {
	Source FactsSource
	At     time.Time
}

// Shown takes each part from the source that knows it better.
func (r *FactsRecord) Shown() ShownFacts {
	shown := ShownFacts{Origins: map[Part]Origin{}}
	for _, part := range parts {
		from := r.betterSource(part)
		if source := r.of(from); part.known(&source.Facts) {
			part.copy(&shown.Facts, &source.Facts)
			shown.Origins[part.name] = Origin{from, source.ReadAt[part.name]}
		}
	}
	shown.NICs = slices.Clone(shown.NICs)
	keepSwitchPorts(shown.NICs, r.Agent.NICs, false)
	shown.Unread = slices.Concat(r.BMC.Unread, r.Agent.Unread)
	return shown
}

// betterSource is the agent, which sees what a tenant would, unless the BMC has seen a change since. Where the two
// agree it is the BMC, so that a model keeps its name whether or not the agent has run.
func (r *FactsRecord) betterSource(part partRow) FactsSource {
	byBMC, byAgent := part.amount(&r.BMC.Facts), part.amount(&r.Agent.Facts)
	switch {
	case byBMC == unknownAmount:
		return FromAgent
	case byAgent == unknownAmount, part.bothCountAlike && byBMC == byAgent,
		r.BMC.ChangedAt[part.name].After(r.Agent.ReadAt[part.name]):
		return FromBMC
	}
	return FromAgent
}

// Kind sums the facts up.
func (f ShownFacts) Kind() spec.Kind {
	kind := spec.Kind{
		CPUs: knownAmount(numberOf(int64(f.CPUs))), Cores: knownAmount(numberOf(int64(f.Cores))),
		CPUModel: f.CPUModel, Arch: f.Arch, GPUModel: commonestModel(f.GPUs),
		GPUs: knownAmount(lengthOf(f.GPUs)), Disks: knownAmount(lengthOf(f.Disks)), NICs: knownAmount(lengthOf(f.NICs)),
	}
	if f.MemoryMiB > 0 {
		kind.MemoryGiB = new(wholeGiB(f.MemoryMiB))
	}
	if f.Disks != nil && !slices.ContainsFunc(f.Disks, func(disk driver.DiskFacts) bool { return disk.Bytes == 0 }) {
		var bytes int64
		for _, disk := range f.Disks {
			bytes += disk.Bytes
		}
		kind.DiskGiB = new(int(bytes >> 30))
	}
	return kind
}

func knownAmount(amount int64) *int {
	if amount == unknownAmount {
		return nil
	}
	return new(int(amount))
}

// wholeGiB rounds, since some BMCs count only the memory that the firmware leaves over.
func wholeGiB(mib int64) int { return int(max(1, (mib+512)/1024)) }

func commonestModel(gpus []driver.GPU) (commonest string) {
	counts := map[string]int{}
	for _, gpu := range gpus {
		if gpu.Model == "" {
			continue
		}
		if counts[gpu.Model]++; counts[gpu.Model] > counts[commonest] {
			commonest = gpu.Model
		}
	}
	return commonest
}

func describeKind(kind spec.Kind) string {
	var known []string
	count := func(n *int, noun string) {
		if n != nil {
			known = append(known, countOf(*n, noun))
		}
	}
	count(kind.CPUs, "CPU")
	count(kind.Cores, "core")
	if kind.MemoryGiB != nil {
		known = append(known, fmt.Sprintf("%d GiB of memory", *kind.MemoryGiB))
	}
	count(kind.GPUs, "GPU")
	count(kind.Disks, "disk")
	count(kind.NICs, "NIC")
	return strings.Join(known, ", ")
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
