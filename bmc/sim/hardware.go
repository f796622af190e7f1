package sim

import (
	"fmt"
	"slices"
)

// What every machine holds, and the defaults and limits of what a [Config] chooses.
const (
	CPUs             = 2
	CoresPerCPU      = 16
	DefaultMemoryGiB = 128
	DefaultGPUModel  = "H100 80GB HBM3"
	MaxMemoryGiB     = 32 << 10
	MaxGPUs          = 16
)

const (
	gpuVendor    = "NVIDIA"
	gpuMemoryMiB = 80 << 10
	nicSpeedMbps = 25_000
)

// GPUListing is where a BMC shows a machine's GPUs.
type GPUListing string

const (
	// GPUsAsProcessors has each GPU among the system's processors, and again among the PCIe devices.
	GPUsAsProcessors GPUListing = "processors"
	// GPUsOnBaseboard has them as the processors of a further system, as an HGX has.
	GPUsOnBaseboard GPUListing = "baseboard"
	// GPUsAsPCIeDevices has them only among the PCIe devices of the chassis.
	GPUsAsPCIeDevices GPUListing = "pcie"
)

// PartKind is a kind of part of which a machine has several, numbered from 0.
type PartKind string

// The parts that can be taken out or go wrong.
const (
	GPUPart   PartKind = "GPU"
	DIMMPart  PartKind = "DIMM"
	DrivePart PartKind = "drive"
)

var partKinds = []PartKind{GPUPart, DIMMPart, DrivePart}

// PartState is how a part is doing.
type PartState int

const (
	// Working is how every part starts.
	Working PartState = iota
	// Removed is gone for the BMC, the firmware and the agent. A drive keeps its data.
	Removed
	// Critical works, and has critical health, which the system's rollup repeats.
	Critical
	// Unreadable works, and the BMC answers 500 for it.
	Unreadable
	// Unanswered works, and the BMC never answers for it.
	Unanswered
)

type part struct {
	kind   PartKind
	number int
}

// lastPartFaults are the faults that put the last part of a kind into a state.
var lastPartFaults = []struct {
	fault Fault
	kind  PartKind
	state PartState
}{
	{GPUMissing, GPUPart, Removed},
	{DIMMMissing, DIMMPart, Removed},
	{DriveMissing, DrivePart, Removed},
	{PartUnanswered, GPUPart, Unanswered},
	{PartUnanswered, DIMMPart, Unanswered},
	{PartUnreadable, GPUPart, Unreadable},
	{PartUnreadable, DIMMPart, Unreadable},
	{HealthCritical, DIMMPart, Critical},
}

// SetPart takes a part out, spoils it or, with [Working], puts it back. It panics if there is no such part.
func (m *Machine) SetPart(kind PartKind, number int, state PartState) {
	if number < 0 || number >= m.Slots(kind) {
		panic(fmt.Sprintf("%s has no %s %d", m.Name(), kind, number))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.parts == nil {
		m.parts = map[part]PartState{}
	}
	m.parts[part{kind, number}] = state
}

// Slots counts the parts of a kind with which the machine was made. Its memory is spread evenly over the DIMMs.
func (m *Machine) Slots(kind PartKind) int {
	switch kind {
	case GPUPart:
		return m.config.GPUs
	case DrivePart:
		return m.config.Drives
	case DIMMPart:
		dimms := 4
		for dimms < 32 && m.config.MemoryGiB > 64*dimms {
			dimms *= 2
		}
		return dimms
	default:
		return 0
	}
}

func (m *Machine) partState(kind PartKind, number int) PartState {
	state := m.parts[part{kind, number}]
	if state != Working || number != m.Slots(kind)-1 {
		return state
	}
	for _, cause := range lastPartFaults {
		if cause.kind == kind && m.bmc.faults.has(cause.fault) {
			return cause.state
		}
	}
	return Working
}

// present gives the numbers of the parts that are in the machine.
func (m *Machine) present(kind PartKind) []int {
	var numbers []int
	for number := range m.Slots(kind) {
		if m.partState(kind, number) != Removed {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (m *Machine) withoutLast(kind PartKind, numbers []int) []int {
	return slices.DeleteFunc(numbers, func(number int) bool { return number == m.Slots(kind)-1 })
}

func (m *Machine) hasCritical(kind PartKind) bool {
	return slices.ContainsFunc(m.present(kind), func(number int) bool { return m.partState(kind, number) == Critical })
}

func (m *Machine) dimmMiB() int64 { return int64(m.config.MemoryGiB) << 10 / int64(m.Slots(DIMMPart)) }

func (m *Machine) cpuModel() string {
	if m.config.ARM64 {
		return "Simulated Arm CPU"
	}
	return "Simulated x86 CPU"
}

func (m *Machine) gpuSerial(number int) string { return fmt.Sprintf("%sG%d", m.bmc.serial(), number) }
