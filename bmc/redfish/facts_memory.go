package redfish

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

// maxMemoryMiB is a pebibyte, more than any machine has.
const maxMemoryMiB = 1 << 30

var graphicsMemory = regexp.MustCompile(`^(HBM|GDDR)`)

type memoryModule struct {
	schemas.Memory
	link
	extra struct{ Links struct{ Processors []link } }
}

func (d *memoryModule) decode(m member) error {
	d.link = m.link
	return decodeResource(m.body, &d.Memory, &d.extra)
}

func (d *memoryModule) mib() int64 { return upTo(int64(gofish.Deref(d.CapacityMiB)), maxMemoryMiB) }

// ofGPU goes by links where there are any, since a CPU may have HBM too.
func (d *memoryModule) ofGPU(processors []processor) bool {
	linked := slices.DeleteFunc(slices.Clone(processors), func(p processor) bool {
		return !slices.ContainsFunc(d.extra.Links.Processors, p.is) && !slices.ContainsFunc(p.extra.Links.Memory, d.is)
	})
	if len(linked) > 0 {
		return !slices.ContainsFunc(linked, func(p processor) bool { return p.isCPU() })
	}
	return graphicsMemory.MatchString(string(d.MemoryDeviceType)) || namesGPU.MatchString(d.id())
}

// readMemory adds up the system's own modules. A baseboard's are its GPUs', or the same ones again.
func (s *survey) readMemory(facts *driver.Facts) *failure {
	modules, f := readList[memoryModule](s, s.system.Memory)
	processors, _ := s.processors() // Without them, a module's type tells whose it is.
	var sum, ofGPUs, largest int64
	emptySlots := false
	for _, d := range modules {
		switch {
		case outOfUse(d.Status), d.CapacityMiB != nil && *d.CapacityMiB == 0 && identity.Usable(d.SerialNumber) == "":
			emptySlots = true
		case d.ofGPU(processors):
			ofGPUs += d.mib()
		case d.MemoryType == schemas.CacheMemoryType:
		case d.MemoryType == schemas.IntelOptaneMemoryType, gofish.Deref(d.NonVolatileSizeMiB) > 0:
			// What is set up as storage is no memory.
			sum += upTo(int64(gofish.Deref(d.VolatileSizeMiB)), maxMemoryMiB)
		case d.mib() == 0:
			f = cmp.Or(f, notShown("the BMC gives no size for "+s.quote(d.id())))
		default:
			sum, largest = sum+d.mib(), max(largest, d.mib())
		}
	}
	summary := upTo(int64(math.Round(s.system.MemorySummary.TotalSystemMemoryGiB*1024)), maxMemoryMiB)
	if f == nil && sum > 0 {
		// A summary may be stale or rounded, so only modules that are not listed at all count against the list.
		if emptySlots || summary-sum-ofGPUs < largest {
			facts.MemoryMiB = sum
			return nil
		}
		f = notShown("the BMC lists fewer modules than its summary counts")
	}
	// Beside the memory of GPUs, a summary may count that too.
	if summary > 0 && summary >= sum && ofGPUs == 0 {
		facts.MemoryMiB, facts.MemoryFromSummary = summary, true
		notePassing(facts, f)
		return nil
	}
	return cmp.Or(f, notShown("the BMC shows none"))
}
