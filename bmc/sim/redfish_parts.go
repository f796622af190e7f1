package sim

import "slices"

// ownProperties go with a part when it leaves its slot.
var ownProperties = []string{
	"Manufacturer", "Model", "SerialNumber", "Identifiers", "CapacityMiB", "CapacityBytes", "MemorySummary", "Actions",
}

// pastPOST is true once the firmware has told the BMC what the machine holds.
func (m *Machine) pastPOST() bool { return m.status.Power == On && m.status.Stage != StagePOST }

// knownShare is how many of a machine's parts of one kind its BMC knows of now.
func (b *BMC) knownShare(count int) int {
	switch {
	case b.m.pastPOST():
		return count
	case b.faults.has(InventoryEmpty):
		return 0
	case b.faults.has(InventoryPartial):
		return count / 2
	default:
		return count
	}
}

// found gives the numbers of the parts that are there, and that the BMC knows of.
func (b *BMC) found(kind PartKind) []int {
	return slices.DeleteFunc(b.listed(kind), func(number int) bool { return b.m.partState(kind, number) == Removed })
}

// listed gives the numbers of the parts that have a resource.
func (b *BMC) listed(kind PartKind) []int {
	var numbers []int
	for number := range b.knownShare(b.m.Slots(kind)) {
		if b.m.partState(kind, number) != Removed || b.faults.has(AbsentPartsListed) {
			numbers = append(numbers, number)
		}
	}
	if kind == DrivePart && b.faults.has(LateDrive) && !b.m.pastPOST() {
		return b.m.withoutLast(kind, numbers)
	}
	return numbers
}

// readPart answers for a part with body, as far as the part's state lets it.
func (b *BMC) readPart(c call, kind PartKind, number int, body object) reply {
	body["Status"] = healthy()
	switch b.m.partState(kind, number) {
	case Unreadable:
		return internalError()
	case Unanswered:
		return reply{hangs: true}
	case Critical:
		body["Status"] = object{"State": "Enabled", "Health": "Critical"}
	case Removed:
		body["Status"] = object{"State": "Absent", "Health": nil}
		for _, property := range ownProperties {
			delete(body, property)
		}
	case Working:
	}
	return c.read(body)
}

// rollup is the status of something that is well itself, and holds the parts of these kinds.
func (b *BMC) rollup(kinds ...PartKind) object {
	status := healthy()
	status["HealthRollup"] = "OK"
	if slices.ContainsFunc(kinds, b.m.hasCritical) {
		status["HealthRollup"] = "Critical"
	}
	return status
}

// describeHardware adds to a host's system what it says of its parts.
func (b *BMC) describeHardware(system object) {
	uri, cpus := b.systemPath(), b.knownShare(CPUs)
	for _, name := range []string{"Processors", "Memory", "Storage"} {
		system[name] = link(uri + "/" + name)
	}
	system["Status"], system["BiosVersion"] = b.rollup(partKinds...), b.m.biosVersion()
	system["ProcessorSummary"] = object{
		"Count": cpus, "CoreCount": cpus * CoresPerCPU, "LogicalProcessorCount": cpus * threadsPerCPU,
		"Model": b.m.cpuModel(),
	}
	system["MemorySummary"] = object{
		"TotalSystemMemoryGiB": float64(int64(len(b.found(DIMMPart)))*b.m.dimmMiB()) / 1024,
	}
	system["Links"] = object{"ManagedBy": []object{link(managerPath)}, "Chassis": []object{link(b.chassisPath())}}
}
