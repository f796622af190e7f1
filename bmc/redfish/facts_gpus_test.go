package redfish

import (
	"fmt"
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
)

const (
	systemsPath = "/redfish/v1/Systems"
	boardPath   = systemsPath + "/Tray"
	h100        = `"ProcessorType": "GPU", "Model": "H100"`
)

func showGPUs(facts driver.Facts) (string, bool) {
	return showEach(facts.GPUs, func(g driver.GPU) string { return g.ID + " " + g.Model })
}

func (p *plain) baseboard(processors ...string) {
	p.collection(systemsPath, "Tray", "1")
	p.resource(boardPath, `{"Model": "Board", "Processors": `+ref(boardPath+"/Processors")+
		`, "Links": {"Chassis": [`+ref(chassisPath+"/Tray")+`]}}`)
	p.parts(boardPath+"/Processors", processors...)
}

// neighbour adds a second host with a GPU, in the given chassis.
func (p *plain) neighbour(chassis string) {
	p.collection(systemsPath, "1", "2")
	p.resource(systemsPath+"/2", `{"Boot": {}, "Actions": {"#ComputerSystem.Reset": {}}, "Processors": `+ref("/theirs")+
		`, "Links": {"Chassis": [`+ref(chassisPath+"/"+chassis)+`]}}`)
	p.parts("/theirs", h100)
	p.collection(chassisPath, "1", "2")
	p.resource(chassisPath+"/2", `{"PCIeDevices": `+ref("/their-devices")+`}`)
	p.cards("/their-devices", gpuCard)
}

func onDevice(n int) string {
	return `, "Links": {"PCIeDevice": ` + ref(fmt.Sprint(devicesPath, "/", n)) + `}`
}

func TestGPUsAmongProcessors(t *testing.T) {
	runFactsCases(t, "GPUs", showGPUs, []factsCase{
		{"none", func(*plain) {}, "[]"},
		{"by type", func(p *plain) {
			p.parts(cpusPath, xeon, h100, `"ProcessorType": "Accelerator", "Model": "MI300X"`, `"ProcessorType": "FPGA"`,
				`"ProcessorType": "GPU", "Model": "Matrox G200eW3"`, `"ProcessorType": "Accelerator", "Model": "NVSwitch"`,
				`"ProcessorType": "Accelerator", "Name": "QAT"`, h100+", "+absentPart)
		}, "[1 H100; 2 MI300X]"},
		{"also as a device, which has the model", func(p *plain) {
			p.parts(cpusPath, xeon, `"ProcessorType": "GPU"`+onDevice(0))
			p.cards(devicesPath, gpuCard)
		}, "[1 H100]"},
		{"also as a device that nothing links to it", func(p *plain) {
			p.parts(cpusPath, xeon, h100+`, "SerialNumber": "A"`)
			p.cards(devicesPath, card{`"Model": "NVIDIA H100"`, gpuCard.function})
		}, "[1 H100]"},
		{"under two types", func(p *plain) {
			p.parts(cpusPath, h100+onDevice(0), `"ProcessorType": "Accelerator"`+onDevice(0))
		}, "[0 H100]"},
		{"two on one card", func(p *plain) {
			p.parts(cpusPath, h100+`, "SerialNumber": "A"`, h100+`, "SerialNumber": "A"`)
		}, "[0 H100; 1 H100]"},
		{"another only as a device", func(p *plain) {
			p.parts(cpusPath, h100+`, "SerialNumber": "A"`)
			p.cards(devicesPath, card{`"Model": "NVIDIA H100", "SerialNumber": "A"`, gpuCard.function},
				card{`"Model": "NVIDIA L4", "SerialNumber": "B"`, gpuCard.function})
		}, "[0 H100; 1 NVIDIA L4]"},
		{"absent, and still a device", func(p *plain) {
			p.parts(cpusPath, xeon, h100+", "+absentPart+onDevice(0))
			p.cards(devicesPath, card{`"Model": "NVIDIA H100"`, gpuCard.function})
		}, "[]"},
		{"absent only as a device", func(p *plain) {
			p.parts(cpusPath, xeon, h100+onDevice(0))
			p.cards(devicesPath, card{device: absentPart})
		}, "[]"},
		{"one fails", func(p *plain) {
			p.parts(cpusPath, xeon, h100, h100)
			p.on("GET "+cpusPath+"/2", failing)
		}, "unknown: Processors/2 got 500"},
		{"one is an error under a status of success", func(p *plain) {
			p.parts(cpusPath, xeon, h100, h100)
			p.resource(cpusPath+"/2", `{"error": {"code": "Base.1.0.InternalError"}}`)
		}, "unknown: holds an error"},
		{"one is only a link to itself", func(p *plain) {
			p.parts(cpusPath, xeon, h100, h100)
			p.resource(cpusPath+"/2", ref(cpusPath+"/2"))
		}, "unknown: is empty"},
		{"the list counts more", func(p *plain) {
			p.resource(cpusPath, `{"Members@odata.count": 2, "Members": [`+ref(cpusPath+"/0")+`]}`)
		}, "unknown: counts 2 parts"},
		{"on a second page", func(p *plain) {
			p.parts(cpusPath, xeon, h100)
			p.resource(cpusPath, `{"Members": [`+ref(cpusPath+"/0")+`], "Members@odata.nextLink": "/more"}`)
			p.resource("/more", `{"Members": [`+ref(cpusPath+"/1")+`]}`)
		}, "[1 H100]"},
		{"too many", func(p *plain) {
			p.collection(cpusPath, make([]string, driver.MaxParts+1)...)
		}, "unknown: more than 512 parts"},
		{"of a chassis", func(p *plain) {
			p.chassis(`, "Links": {"Processors": [` + ref(cpusPath+"/0") + `, ` + ref("/gpus/0") + `]}`)
			p.parts("/gpus", h100)
		}, "[0 H100]"},
	})
}

func TestGPUsOnABaseboard(t *testing.T) {
	const fpga = `"ProcessorType": "FPGA"`
	runFactsCases(t, "GPUs", showGPUs, []factsCase{
		{"beside its other processors", func(p *plain) {
			p.baseboard(fpga, xeon, h100, `"ProcessorType": "GPU"`)
		}, "[2 H100; 3 Board]"},
		{"and as the host's devices", func(p *plain) {
			p.baseboard(h100)
			p.cards(devicesPath, gpuCard)
		}, "[0 H100]"},
		{"and as the host's processors", func(p *plain) {
			p.baseboard(h100 + `, "SerialNumber": "A"`)
			p.parts(cpusPath, xeon, h100+`, "SerialNumber": "A"`)
		}, "[1 H100]"},
		{"the last is lost", func(p *plain) { p.baseboard(fpga) }, "[]"},
		{"that lists nothing yet", func(p *plain) { p.baseboard() }, "unknown: none on it"},
		{"that does not answer", func(p *plain) {
			p.baseboard(h100)
			p.on("GET "+boardPath, failing)
		}, "unknown: Tray got 500"},
		{"that is only a chassis, and empty", func(p *plain) {
			p.collection(chassisPath, "1", "UBB")
			p.resource(chassisPath+"/UBB", `{"Name": "GPU Baseboard"}`)
		}, "unknown: none on it"},
	})
}

func TestGPUsAmongPCIeDevices(t *testing.T) {
	display := func(vendor string) string { return `"DeviceClass": "DisplayController", "VendorId": ` + vendor }
	runFactsCases(t, "GPUs", showGPUs, []factsCase{
		{"by class", func(p *plain) {
			p.cards(devicesPath, gpuCard,
				card{`"Model": "Gaudi3"`, `"ClassCode": "0x120000"`},
				card{`"Model": "699-21", "Name": "NVIDIA A100"`, `"ClassCode": 3, "VendorId": 4318`},
				card{`"Model": "Data Center GPU Max"`, display(`"0x8086"`)},
				card{`"Model": "B200"`, display(`"0x0000"`)})
		}, "[0 H100; 1 Gaudi3; 2 NVIDIA A100; 3 Data Center GPU Max; 4 B200]"},
		{"not what is like one", func(p *plain) {
			p.cards(devicesPath, videoCard,
				card{`"Name": "Adapter"`, display(`4139`)},
				card{`"Name": "Adapter"`, display(`null`)},
				card{`"Name": "UHD Graphics P630"`, display(`"0x8086"`)},
				card{`"Name": "NVIDIA HGX part"`, `"DeviceClass": "Bridge", "VendorId": "0x10de"`},
				card{`"Name": "NVIDIA B3220"`, `"DeviceClass": "NetworkController", "VendorId": "0x15b3"`},
				card{`"Name": "NVIDIA NVSwitch"`, gpuCard.function},
				card{gpuCard.device, gpuCard.function + `, "FunctionType": "Virtual"`},
				card{gpuCard.device + ", " + absentPart, gpuCard.function})
		}, "[]"},
		{"by name, without functions", func(p *plain) {
			p.cards(devicesPath, card{device: `"Manufacturer": "NVIDIA", "Model": "L40S"`},
				card{device: `"Manufacturer": "NVIDIA", "Model": "BlueField-3"`})
		}, "[0 L40S]"},
		{"with neither", func(p *plain) {
			p.cards(devicesPath, gpuCard, card{device: `"Name": "Slot 2"`})
		}, "unknown: 1/PCIeFunctions got 404"},
		{"under the system too", func(p *plain) {
			p.cards(devicesPath, gpuCard)
			p.cards(systemPath+"/PCIeDevices", gpuCard)
			p.host(`, "PCIeDevices": [` + ref(systemPath+"/PCIeDevices/0") + `]`)
		}, "[0 H100]"},
		{"in two chassis", func(p *plain) {
			numbered := card{gpuCard.device + `, "SerialNumber": "A"`, gpuCard.function}
			p.cards(devicesPath, numbered)
			p.collection(chassisPath, "1", "Tray")
			p.resource(chassisPath+"/Tray", `{"PCIeDevices": `+ref("/tray")+`}`)
			p.cards("/tray", numbered, gpuCard)
		}, "[0 H100; 1 H100]"},
		{"one dangles", func(p *plain) {
			p.cards(devicesPath, gpuCard, gpuCard)
			p.on("GET "+devicesPath+"/1", http.NotFound)
		}, "unknown: PCIeDevices/1 got 404"},
		{"a chassis dangles", func(p *plain) { p.collection(chassisPath, "1", "2") }, "unknown: Chassis/2 got 404"},
		{"an empty list", func(p *plain) { p.cards(devicesPath) }, "unknown: PCIe devices is empty"},
		{"an empty list beside the vendor's own", func(p *plain) {
			p.cards(devicesPath)
			p.host(`, "Oem": {"Any": {"Links": {"PCIDevices": ` + ref("/pci") + `}}}`)
			p.parts("/pci", `"Name": "Video", "ClassCode": 3, "VendorID": 4139`,
				`"Name": "NVIDIA A40", "ClassCode": 3, "VendorID": 4318`, `"Name": "NVIDIA", "ClassCode": 6, "VendorID": 4318`)
		}, "[1 NVIDIA A40]"},
	})
}

func TestGPUsOfANeighbourAreNotCounted(t *testing.T) {
	trayIn := func(outer string) func(*plain) {
		return func(p *plain) {
			p.baseboard(h100)
			p.neighbour("2")
			p.collection(systemsPath, "1", "2", "Tray")
			p.collection(chassisPath, "1", "2", "Tray")
			p.resource(chassisPath+"/Tray", `{"Links": {"ContainedBy": `+ref(chassisPath+"/"+outer)+`}}`)
		}
	}
	runFactsCases(t, "GPUs", showGPUs, []factsCase{
		{"in its own chassis", func(p *plain) { p.neighbour("2") }, "[]"},
		{"in a shared chassis", func(p *plain) {
			p.neighbour("1")
			p.cards(devicesPath, gpuCard)
		}, "unknown: whose the GPUs"},
		{"in a shared chassis, where the system lists its own", func(p *plain) {
			p.neighbour("1")
			p.cards(devicesPath, gpuCard, gpuCard)
			p.host(`, "PCIeDevices": [` + ref(devicesPath+"/1") + `]`)
		}, "[1 H100]"},
		{"this host's baseboard", trayIn("1"), "[0 H100]"},
		{"the neighbour's baseboard", trayIn("2"), "[]"},
		{"a baseboard that is in itself", trayIn("Tray"), "unknown: whose baseboard"},
	})
}

func TestGPUDetails(t *testing.T) {
	p := newPlain(t).furnish()
	p.parts(cpusPath,
		h100+`, "Manufacturer": "NVIDIA", "SerialNumber": " S1 ", "MemorySummary": {"TotalMemorySizeMiB": 10}`,
		h100+`, "SerialNumber": "0000", "ProcessorMemory": [{"MemoryType": "L2Cache", "CapacityMiB": 1},
			{"MemoryType": "HBM3", "CapacityMiB": 20}]`,
		`"ProcessorType": "GPU", "Model": "\u001b[2J H100", "TotalCores": "many", "Links": {"Memory": [`+ref("/hbm/0")+`]}`)
	p.parts("/hbm", `"CapacityMiB": 30`)
	facts, err := p.Facts(t.Context(), p.access)
	ok(t, err)
	equal(t, "GPUs", [3]driver.GPU(facts.GPUs), [3]driver.GPU{
		{ID: "0", Vendor: "NVIDIA", Model: "H100", Serial: "S1", MemoryMiB: 10},
		{ID: "1", Model: "H100", MemoryMiB: 20},
		{ID: "2", Model: "[2J H100", MemoryMiB: 30},
	})
}
