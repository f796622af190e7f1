package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

var (
	namesGPU = regexp.MustCompile(`(?i)(^|[^a-z])(gpu|hgx|tesla|quadro|geforce|rtx|radeon|instinct|gaudi)([^a-z]|$)`)
	// namesNoGPU is what BMCs list among GPUs, or with a GPU's class or vendor.
	namesNoGPU = regexp.MustCompile(`(?i)matrox|aspeed|nuvoton|ast2\d00|g200e|es1000|(embedded|integrated|onboard) ` +
		`(video|vga|graphics)|video\.embedded|switch|retimer|bridge|fpga|connectx|bluefield|mellanox|` +
		`quickassist`)
	namesOnDie = regexp.MustCompile(`(?i)\b(qat|dsa|iaa|iax|dlb)\b`)
)

func (p *processor) isGPU() bool {
	typed := p.ProcessorType == schemas.GPUProcessorType || p.ProcessorType == schemas.AcceleratorProcessorType
	// Intel's newer CPUs list the accelerators on their own die.
	onDie := p.ProcessorType == schemas.AcceleratorProcessorType && namesOnDie.MatchString(p.id()+" "+p.Name+" "+p.Model)
	return (typed || p.ProcessorType == "" && namesGPU.MatchString(p.id())) && !onDie &&
		!namesNoGPU.MatchString(p.id()+" "+p.Manufacturer+" "+p.Model)
}

// listedGPU is a GPU, or the place of an absent one, with what tells it from the same GPU in another list.
type listedGPU struct {
	driver.GPU
	absent bool
	device link
	kind   schemas.ProcessorType
}

func (g listedGPU) same(other listedGPU) bool {
	return g.device.is(other.device) || g.Serial != "" && g.Serial == other.Serial ||
		// One device may have a path under its system and another under its chassis.
		g.device.URI != "" && g.device.id() == other.device.id() &&
			strings.Contains(g.device.URI, "/Systems/") != strings.Contains(other.device.URI, "/Systems/")
}

func (g listedGPU) identified() bool { return g.Serial != "" || g.device.URI != "" }

// gpus takes those among the processors first, and adds the PCIe devices that are surely others.
func (s *survey) gpus() ([]driver.GPU, *failure) {
	boards, f := s.baseboards()
	if f != nil {
		return nil, f
	}
	listed, f := s.processorGPUs(boards)
	if f != nil {
		return nil, f
	}
	if len(listed) == 0 {
		if listed, f = s.pcieGPUs(); f == nil && len(listed) == 0 {
			f = s.doubtOfNoGPUs(boards)
		}
	} else if !slices.ContainsFunc(listed, func(g listedGPU) bool { return !g.identified() }) {
		listed, f = s.withOtherPCIeGPUs(listed)
	}
	var gpus []driver.GPU
	for _, g := range listed {
		if !g.absent {
			gpus = append(gpus, g.GPU)
		}
	}
	return gpus, f
}

// doubtOfNoGPUs is nil if finding no GPU shows that there is none.
func (s *survey) doubtOfNoGPUs(boards []system) *failure {
	processors, _ := s.processors() // They have been read without a failure, and so have the chassis.
	found, _ := s.chassis()
	if len(processors) < max(1, s.system.ProcessorSummary.Count) && !s.listsPCIeDevices(found) {
		return notShown("the BMC lists neither all processors nor any PCIe devices")
	}
	hasBoard := slices.ContainsFunc(found.own, func(c chassis) bool {
		return namesGPU.MatchString(c.id()+" "+c.Name+" "+c.Model) && !slices.ContainsFunc(s.system.Links.Chassis, c.is)
	})
	progress, _ := s.system.progress()
	for _, board := range boards {
		// A board that runs and shows its other processors has lost its last GPU.
		others, _ := s.list(board.Processors)
		if len(others) > 0 && s.system.power() == driver.On && progress != driver.ProgressPOST {
			return nil
		}
		hasBoard = hasBoard || board.Processors.URI != ""
	}
	if hasBoard {
		return notShown("the BMC shows a board for GPUs and none on it, as it may while the host is Off")
	}
	return nil
}

func (s *survey) processorGPUs(boards []system) ([]listedGPU, *failure) {
	var listed []listedGPU
	add := func(processors []processor, board string) {
		earlier := listed
		for _, p := range processors {
			if !p.isGPU() {
				continue
			}
			g := s.gpuOf(p)
			inEarlierList := slices.ContainsFunc(earlier, func(e listedGPU) bool {
				return e.same(g) || e.ID == g.ID && (!e.identified() || !g.identified())
			})
			// Within a list, the GPUs of one card share its serial and its device.
			underOtherType := slices.ContainsFunc(listed, func(e listedGPU) bool { return e.same(g) && e.kind != g.kind })
			if !inEarlierList && !underOtherType {
				g.Model = cmp.Or(g.Model, board)
				listed = append(listed, g)
			}
		}
	}
	processors, f := s.processors()
	if f != nil {
		return nil, f
	}
	add(processors, "")
	for _, board := range boards {
		if processors, f = readList[processor](s, board.Processors); f != nil {
			return nil, f
		}
		add(processors, factText(board.Model))
	}
	if len(listed) > 0 {
		return listed, nil
	}
	found, f := s.chassis()
	if f != nil {
		return nil, f
	}
	var members []member
	for _, c := range found.own {
		inChassis, f := s.list(c.extra.Processors)
		if f != nil {
			return nil, f
		}
		members = slices.Concat(members, inChassis, membersAt(c.extra.Links.Processors...))
	}
	own, _ := s.processors()
	processors, f = readParts[processor](s, slices.DeleteFunc(members, func(m member) bool {
		return slices.ContainsFunc(own, func(p processor) bool { return p.is(m.link) })
	}))
	add(processors, "")
	return listed, f
}

// gpuOf leaves empty a model or a size that cannot be read, since the GPU is there all the same.
func (s *survey) gpuOf(p processor) listedGPU {
	g := listedGPU{
		GPU: driver.GPU{
			ID: factText(p.id()), Vendor: factText(p.Manufacturer), Model: factText(p.Model),
			Serial:    identity.Usable(p.SerialNumber),
			MemoryMiB: int64(gofish.Deref(p.MemorySummary.TotalMemorySizeMiB)),
		},
		absent: outOfUse(p.Status), device: p.extra.Links.PCIeDevice, kind: p.ProcessorType,
	}
	if functions := p.extra.Links.PCIeFunctions; g.device.URI == "" && len(functions) > 0 {
		if device, _, isBelow := strings.Cut(functions[0].URI, "/PCIeFunctions/"); isBelow {
			g.device = link{device}
		}
	}
	if g.absent {
		return g
	}
	if g.Model == "" && g.device.URI != "" {
		if devices, f := readParts[pcieDevice](s, membersAt(g.device)); f == nil {
			g.Model = devices[0].gpu(0).Model
		}
	}
	if g.MemoryMiB == 0 {
		for _, memory := range p.ProcessorMemory {
			if !strings.HasSuffix(string(memory.MemoryType), "Cache") {
				g.MemoryMiB += int64(gofish.Deref(memory.CapacityMiB))
			}
		}
	}
	if g.MemoryMiB == 0 {
		if modules, f := readParts[memoryModule](s, membersAt(p.extra.Links.Memory...)); f == nil {
			for _, d := range modules {
				g.MemoryMiB += d.mib()
			}
		}
	}
	g.MemoryMiB = upTo(g.MemoryMiB, maxMemoryMiB)
	return g
}
