package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// Numbers beyond these are a BMC's way to say that it does not know.
const (
	maxCoresPerCPU = 4096
	maxSockets     = 64
)

type processor struct {
	schemas.Processor
	link
	extra struct {
		Links struct {
			PCIeDevice            link
			PCIeFunctions, Memory []link
		}
	}
}

func (p *processor) decode(m member) error {
	p.link = m.link
	return decodeResource(m.body, &p.Processor, &p.extra)
}

func (p *processor) isCPU() bool {
	return p.ProcessorType == schemas.CPUProcessorType || p.ProcessorType == "" && !p.isGPU()
}

func (p *processor) cores() int { return upTo(gofish.Deref(p.TotalCores), maxCoresPerCPU) }

// upTo is 0 for a number that cannot be true.
func upTo[N int | int64](n, limit N) N {
	if n < 0 || n > limit {
		return 0
	}
	return n
}

// readCPUs prefers the list to the summary, which may count empty sockets and GPUs.
func (s *survey) readCPUs(facts *driver.Facts) {
	all, f := s.processors()
	summary := s.system.ProcessorSummary
	cpus := slices.DeleteFunc(slices.Clone(all), func(p processor) bool { return !p.isCPU() || absent(p.Status) })
	// An empty socket is not always marked as absent.
	described := slices.DeleteFunc(slices.Clone(cpus), func(p processor) bool {
		return p.cores() == 0 && factText(p.Model) == ""
	})
	if len(described) > 0 && len(described) == summary.Count {
		cpus = described
	}
	if f == nil && len(all) > 0 && len(all) < summary.Count {
		f = s.short(s.system.Processors, summary.Count, len(all))
	}
	if f == nil && len(described) > 0 {
		facts.CPUs = len(cpus)
		if !slices.ContainsFunc(cpus, func(p processor) bool { return p.cores() == 0 }) {
			for _, p := range cpus {
				facts.Cores += p.cores()
			}
		}
	} else {
		facts.CPUs = upTo(summary.Count, maxSockets)
	}
	if facts.Cores == 0 && facts.CPUs > 0 && facts.CPUs == summary.Count {
		facts.Cores = upTo(summary.CoreCount, facts.CPUs*maxCoresPerCPU)
	}
	var first processor
	if len(described) > 0 {
		first = described[0]
	}
	// Without a Model, a Version is the name that SMBIOS has.
	facts.CPUModel = factText(first.Model, first.Version, summary.Model)
	if family := first.ProcessorID.EffectiveFamily; facts.CPUModel == "" && strings.Contains(family, " ") {
		// Some BMCs have the name in place of the family's number.
		facts.CPUModel = factText(family)
	}
	facts.Arch = archOf(first, facts.CPUModel+" "+summary.Model)
	switch {
	case facts.CPUs == 0:
		noteUnknown(facts, "the processors are", cmp.Or(f, notShown("the BMC shows none")))
	case facts.Cores == 0:
		noteUnknown(facts, "the cores are", cmp.Or(f, notShown("the BMC does not count them")))
	}
}

var (
	namesARM = regexp.MustCompile(`(?i)\b(arm(v[89]|64)?|aarch64|grace|ampere(one)?|neoverse|cortex|kunpeng)\b`)
	namesX86 = regexp.MustCompile(`(?i)\b(intel|xeon|amd|epyc|hygon)\b`)
)

// archOf takes every server for one of 64 bits, since many BMCs name only the family.
func archOf(p processor, model string) string {
	switch {
	case p.InstructionSet == schemas.X8664InstructionSet, p.ProcessorArchitecture == schemas.X86ProcessorArchitecture:
		return "amd64"
	case p.InstructionSet == schemas.ARMA64InstructionSet, p.ProcessorArchitecture == schemas.ARMProcessorArchitecture:
		return "arm64"
	case p.InstructionSet == schemas.PowerISAInstructionSet, p.ProcessorArchitecture == schemas.PowerProcessorArchitecture:
		return "ppc64el"
	case p.InstructionSet == schemas.RV64InstructionSet:
		return "riscv64"
	case namesARM.MatchString(model):
		return "arm64"
	case namesX86.MatchString(model):
		return "amd64"
	}
	return ""
}
