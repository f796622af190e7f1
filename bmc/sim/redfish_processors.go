package sim

import (
	"fmt"
	"strconv"
)

const threadsPerCPU = 2 * CoresPerCPU

func (b *BMC) serveProcessors(c call, id string) reply {
	var ids []string
	for socket := range b.knownShare(CPUs) {
		name := "CPU" + strconv.Itoa(socket+1)
		if ids = append(ids, name); id == name {
			return c.read(b.cpu(c.path, name))
		}
	}
	for _, number := range b.listedGPUs(GPUsAsProcessors) {
		name := "Video.Slot." + strconv.Itoa(number+1)
		if ids = append(ids, name); id == name {
			gpu := b.gpu(c.path, number)
			gpu["Links"] = object{"PCIeDevice": link(b.chassisPath() + "/PCIeDevices/" + gpuDeviceID(number))}
			return b.readPart(c, GPUPart, number, gpu)
		}
	}
	return collectionOrNotFound(c, id, "Processor", ids)
}

func (b *BMC) listedGPUs(where GPUListing) []int {
	if b.m.config.GPUListing != where {
		return nil
	}
	return b.listed(GPUPart)
}

func (b *BMC) cpu(uri, socket string) object {
	architecture, instructions := "x86", "x86-64"
	if b.m.config.ARM64 {
		architecture, instructions = "ARM", "ARM-A64"
	}
	return resource(uri, "Processor.v1_20_0", object{
		"ProcessorType": "CPU", "ProcessorArchitecture": architecture, "InstructionSet": instructions,
		"Manufacturer": vendor, "Model": b.m.cpuModel(), "Socket": socket,
		"TotalCores": CoresPerCPU, "TotalThreads": threadsPerCPU, "Status": healthy(),
	})
}

func (b *BMC) gpu(uri string, number int) object {
	return resource(uri, "Processor.v1_20_0", object{
		"ProcessorType": "GPU", "Manufacturer": gpuVendor, "Model": b.m.config.GPUModel,
		"SerialNumber": b.m.gpuSerial(number), "MemorySummary": object{"TotalMemorySizeMiB": gpuMemoryMiB},
	})
}

func (b *BMC) serveMemory(c call, id string) reply {
	var ids []string
	for _, number := range b.listed(DIMMPart) {
		name := "DIMM" + strconv.Itoa(number+1)
		if ids = append(ids, name); id == name {
			return b.readPart(c, DIMMPart, number, resource(c.path, "Memory.v1_11_0", object{
				"MemoryType": "DRAM", "MemoryDeviceType": "DDR5", "CapacityMiB": b.m.dimmMiB(), "DeviceLocator": name,
				"Manufacturer": vendor, "SerialNumber": fmt.Sprintf("%sM%d", b.serial(), number),
			}))
		}
	}
	return collectionOrNotFound(c, id, "Memory", ids)
}
