package facts

import (
	"cmp"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// PCI classes. An NVSwitch is a bridge, and a GPU's audio function has a class of its own.
const (
	vgaClass          = 0x0300
	computeGPUClass   = 0x0302
	otherDisplayClass = 0x0380
	acceleratorClass  = 0x1200
)

const nvidia, amd, intel, mooreThreads = 0x10de, 0x1002, 0x8086, 0x1ed5

// gpuMakers are those whose display controllers are GPUs. The others' belong to a BMC or a hypervisor.
var gpuMakers = map[int]string{nvidia: "NVIDIA", amd: "AMD", intel: "Intel", mooreThreads: "Moore Threads"}

// onboardATI is the ES1000 and the Rage XL, which were the video controllers of older servers.
var onboardATI = []int{0x515e, 0x4752}

func gpus(devices []pciDevice) (found []protocol.GPU) {
	var last pciDevice
	for _, device := range devices {
		// An FPGA card has a second function, of another id, by which it is managed.
		if !device.isGPU() || device.slot() == last.slot() && device.device != last.device {
			continue
		}
		last = device
		found = append(found, protocol.GPU{
			ID: device.address, Vendor: cmp.Or(gpuMakers[device.vendor], device.vendorName), Model: device.model,
		})
	}
	return found
}

func (d pciDevice) isGPU() bool {
	isInProcessor := d.vendor == intel && strings.HasPrefix(d.address, "0000:00:")
	if isInProcessor || d.vendor == amd && slices.Contains(onboardATI, d.device) {
		return false
	}
	isDisplay := d.class == vgaClass || d.class == otherDisplayClass
	return d.class == computeGPUClass || d.class == acceleratorClass || isDisplay && gpuMakers[d.vendor] != ""
}
