package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (b *BMC) carriesGPUsOnBaseboard() bool {
	return !b.isDPU() && b.m.config.GPUs > 0 && b.m.config.GPUListing == GPUsOnBaseboard
}

func (b *BMC) hasBaseboard() bool {
	return b.carriesGPUsOnBaseboard() || b.chassis == nil && b.faults.has(SeveralSystems)
}

// place counts the systems that come before b behind its BMC.
func (b *BMC) place() int { return slices.Index(b.front().guests, b) + 1 }

func (b *BMC) baseboardID() string { return "HGX_Baseboard_" + strconv.Itoa(b.place()) }

func (b *BMC) baseboardChassisPath() string {
	return chassisPath + "/HGX_Chassis_" + strconv.Itoa(b.place())
}

// serveBaseboard answers for a system that cannot be reset, and does not link to its host.
func (b *BMC) serveBaseboard(c call, rest string) reply {
	part, id, _ := strings.Cut(rest, "/")
	switch {
	case c.Method != http.MethodGet:
		return internalError()
	case rest == "":
		return c.read(b.baseboard(c.path))
	case part == "Processors" && b.carriesGPUsOnBaseboard():
		return b.serveBaseboardProcessors(c, id)
	case part == "Memory" && b.carriesGPUsOnBaseboard():
		return b.serveGPUMemory(c, id)
	default:
		return internalError()
	}
}

func (b *BMC) baseboard(uri string) object {
	board := resource(uri, "ComputerSystem.v1_20_0", object{
		"SystemType": "Physical", "PowerState": On, "Model": "HGX baseboard",
	})
	if !b.carriesGPUsOnBaseboard() {
		board["Bios"] = link(uri + "/Bios")
		return board
	}
	board["PowerState"], board["Status"] = b.reportedPower(), b.rollup(GPUPart)
	board["Processors"], board["Memory"] = link(uri+"/Processors"), link(uri+"/Memory")
	board["Links"] = object{"Chassis": []object{link(b.baseboardChassisPath())}}
	return board
}

func (b *BMC) serveBaseboardProcessors(c call, id string) reply {
	// The board's own controller is a processor too, and no accelerator.
	ids := []string{"FPGA_0"}
	if id == ids[0] {
		return c.read(resource(c.path, "Processor.v1_20_0", object{
			"ProcessorType": "FPGA", "Manufacturer": gpuVendor, "Status": healthy(),
		}))
	}
	for _, number := range b.listed(GPUPart) {
		name := "GPU_" + strconv.Itoa(number)
		if ids = append(ids, name); id == name {
			return b.readPart(c, GPUPart, number, b.gpu(c.path, number))
		}
	}
	return collectionOrNotFound(c, id, "Processor", ids)
}

func (b *BMC) serveGPUMemory(c call, id string) reply {
	var ids []string
	for _, number := range b.listed(GPUPart) {
		name := fmt.Sprintf("GPU_%d_DRAM_0", number)
		if ids = append(ids, name); id == name {
			gpu := fmt.Sprintf("%s/%s/Processors/GPU_%d", systemsPath, b.baseboardID(), number)
			return b.readPart(c, GPUPart, number, resource(c.path, "Memory.v1_20_0", object{
				"MemoryType": "DRAM", "MemoryDeviceType": "HBM3", "CapacityMiB": gpuMemoryMiB,
				"Links": object{"Processors": []object{link(gpu)}},
			}))
		}
	}
	return collectionOrNotFound(c, id, "Memory", ids)
}
