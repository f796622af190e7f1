package sim

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

const videoDeviceID = "Video"

func (b *BMC) chassisPath() string { return chassisPath + "/" + b.systemID() }

func gpuDeviceID(number int) string { return "GPU" + strconv.Itoa(number+1) }

func (b *BMC) serveChassis(c call, rest string) reply {
	if b.isDPU() {
		return notFound(c)
	}
	id, below, _ := strings.Cut(rest, "/")
	var ids []string
	for _, node := range b.systems() {
		ids = append(ids, node.systemID())
		switch part, device, _ := strings.Cut(below, "/"); {
		case c.path == node.chassisPath():
			return c.read(node.hostChassis())
		case id == node.systemID() && part == "PCIeDevices":
			return node.servePCIeDevices(c, device)
		case !node.carriesGPUsOnBaseboard():
		case c.path == node.baseboardChassisPath():
			return c.read(node.baseboardChassis())
		default:
			ids = append(ids, path.Base(node.baseboardChassisPath()))
		}
	}
	return collectionOrNotFound(c, id, "Chassis", ids)
}

func (b *BMC) hostChassis() object {
	links := object{"ComputerSystems": []object{link(b.systemPath())}, "ManagedBy": []object{link(managerPath)}}
	if b.carriesGPUsOnBaseboard() {
		links["Contains"] = []object{link(b.baseboardChassisPath())}
	}
	return resource(b.chassisPath(), "Chassis.v1_22_0", object{
		"ChassisType": "RackMount", "Manufacturer": vendor, "Status": b.rollup(partKinds...),
		"PCIeDevices": link(b.chassisPath() + "/PCIeDevices"), "Links": links,
	})
}

func (b *BMC) baseboardChassis() object {
	return resource(b.baseboardChassisPath(), "Chassis.v1_22_0", object{
		"ChassisType": "Zone", "Manufacturer": gpuVendor, "Status": b.rollup(GPUPart),
		"Links": object{
			"ComputerSystems": []object{link(systemsPath + "/" + b.baseboardID())}, "ContainedBy": link(b.chassisPath()),
		},
	})
}

// pcieDevice has one function.
type pcieDevice struct {
	uri, manufacturer, model      string
	vendorID, deviceID, classCode string
}

func (b *BMC) servePCIeDevices(c call, rest string) reply {
	id, below, _ := strings.Cut(rest, "/")
	uri := b.chassisPath() + "/PCIeDevices/" + id
	// The BMC's own video controller has the same DeviceClass as a GPU.
	ids := []string{videoDeviceID}
	if id == videoDeviceID {
		video := pcieDevice{uri, "ASPEED Technology, Inc.", "ASPEED Graphics Family", "0x1a03", "0x2000", "0x030000"}
		if body := video.resourceAt(below); body != nil {
			return c.read(body)
		}
	}
	for _, number := range slices.Concat(b.listedGPUs(GPUsAsProcessors), b.listedGPUs(GPUsAsPCIeDevices)) {
		if ids = append(ids, gpuDeviceID(number)); id != gpuDeviceID(number) {
			continue
		}
		body := pcieDevice{uri, gpuVendor, b.m.config.GPUModel, "0x10de", "0x2330", "0x030200"}.resourceAt(below)
		switch {
		case body == nil:
		case below == "PCIeFunctions":
			return c.read(body)
		case below == "":
			body["SerialNumber"] = b.m.gpuSerial(number)
			return b.readPart(c, GPUPart, number, body)
		default:
			return b.readPart(c, GPUPart, number, body)
		}
	}
	return collectionOrNotFound(c, id, "PCIeDevice", ids)
}

// resourceAt gives what lies at a path below the device, or nil.
func (d pcieDevice) resourceAt(below string) object {
	functions := d.uri + "/PCIeFunctions"
	switch below {
	case "":
		return resource(d.uri, "PCIeDevice.v1_11_0", object{
			"Name": path.Base(d.uri), "Manufacturer": d.manufacturer, "Model": d.model, "DeviceType": "SingleFunction",
			"PCIeFunctions": link(functions), "Status": healthy(),
		})
	case "PCIeFunctions":
		return collection(functions, "PCIeFunction", "0")
	case "PCIeFunctions/0":
		return resource(functions+"/0", "PCIeFunction.v1_5_0", object{
			"FunctionId": 0, "FunctionType": "Physical", "DeviceClass": "DisplayController", "ClassCode": d.classCode,
			"VendorId": d.vendorID, "DeviceId": d.deviceID, "Status": healthy(), "Links": object{"PCIeDevice": link(d.uri)},
		})
	default:
		return nil
	}
}
