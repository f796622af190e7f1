package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

// pciNumber is a vendor's id or a class code, which Redfish writes in hex and some BMCs as a number.
type pciNumber uint32

func (n *pciNumber) UnmarshalJSON(data []byte) error {
	text, base := string(data), 10
	if strings.HasPrefix(text, `"`) {
		text, base = strings.TrimPrefix(strings.ToLower(strings.Trim(text, `"`)), "0x"), 16
	}
	if parsed, err := strconv.ParseUint(text, base, 32); err == nil {
		*n = pciNumber(parsed)
	}
	return nil
}

const (
	vendorIntel  pciNumber = 0x8086
	vendorNVIDIA pciNumber = 0x10de

	classDisplay     pciNumber = 0x03
	classAccelerator pciNumber = 0x12
)

var (
	gpuVendors = map[pciNumber]string{vendorNVIDIA: "NVIDIA", 0x1002: "AMD", vendorIntel: "Intel", 0x1da3: "Habana Labs"}
	// videoVendors make the video controllers of BMCs and virtual machines: Matrox, ASPEED, Nuvoton, XGI, Silicon
	// Motion, Huawei, Emulex, Cirrus Logic, VMware, and QEMU under three ids.
	videoVendors = []pciNumber{
		0x102b, 0x1a03, 0x1050, 0x18ca, 0x126f, 0x19e5, 0x19a2, 0x1013, 0x15ad, 0x1234, 0x1af4, 0x1b36,
	}
	namesIntelGPU  = regexp.MustCompile(`(?i)\b(gpu|arc|flex|max|vecchio)`)
	namesBoard     = regexp.MustCompile(`(?i)riser|baseboard`)
	namesGPUVendor = regexp.MustCompile(`(?i)nvidia|\bamd\b|advanced micro|habana`)
	namesGPUModel  = regexp.MustCompile(`(?i)\b(g?[abhlv][1-9]00|h20|[al]40s?|a[13]0|a16|[lt]4|mi[1-4]\d\d[ax]?)\b`)
)

type pcieDevice struct {
	schemas.PCIeDevice
	link
	extra struct {
		PCIeFunctions link
		Links         struct{ PCIeFunctions []link }
		// Oem is keyed by vendor.
		Oem map[string]struct{ GPUVendor string }
	}
}

func (d *pcieDevice) decode(m member) error {
	d.link = m.link
	return decodeResource(m.body, &d.PCIeDevice, &d.extra)
}

func (d *pcieDevice) words() string {
	return strings.Join([]string{d.id(), d.Manufacturer, d.Model, d.Name}, " ")
}

// namedAsGPU is for a device whose class is not known.
func (d *pcieDevice) namedAsGPU() bool {
	words := d.words()
	return !namesNoGPU.MatchString(words) && !namesBoard.MatchString(words) &&
		(namesGPU.MatchString(words) || namesGPUVendor.MatchString(words) && namesGPUModel.MatchString(words))
}

func (d *pcieDevice) gpu(vendor pciNumber) listedGPU {
	// Some BMCs have the model as the name, and a part number or nothing as the model.
	model := factText(d.Model)
	if d.Name != d.id() && (model == "" || namesGPUModel.MatchString(d.Name) && !namesGPUModel.MatchString(model)) {
		model = factText(d.Name)
	}
	maker := factText(d.Manufacturer, gpuVendors[vendor])
	for _, oem := range d.extra.Oem {
		maker = factText(oem.GPUVendor, maker)
	}
	return listedGPU{
		GPU: driver.GPU{
			ID: factText(d.id()), Vendor: maker, Model: model,
			Serial: identity.Usable(d.SerialNumber),
		},
		absent: outOfUse(d.Status), device: d.link,
	}
}

type pcieFunction struct {
	schemas.PCIeFunction
	extra struct{ ClassCode, VendorID pciNumber }
}

func (p *pcieFunction) decode(m member) error {
	return decodeResource(m.body, &p.PCIeFunction, &p.extra)
}

// class is 0 if it does not tell whether this is a GPU.
func (p *pcieFunction) class() pciNumber {
	const other = 0xff
	code := p.extra.ClassCode
	// A code has one, two or three bytes, of which the class is the first.
	for code > 0xff {
		code >>= 8
	}
	switch p.DeviceClass {
	case schemas.DisplayControllerDeviceClass:
		return classDisplay
	case schemas.ProcessingAcceleratorsDeviceClass:
		return classAccelerator
	case "", schemas.UnclassifiedDeviceDeviceClass, schemas.UnassignedClassDeviceClass, schemas.OtherDeviceClass:
		return code
	case schemas.ProcessorDeviceClass, schemas.CoprocessorDeviceClass:
		return 0
	default:
		return other
	}
}

// isGPUOf says whether the function makes its device a GPU.
func (p *pcieFunction) isGPUOf(d *pcieDevice) bool {
	vendor, words := p.extra.VendorID, d.words()+" "+p.Name
	switch class := p.class(); {
	case p.FunctionType == schemas.VirtualFunctionType, namesNoGPU.MatchString(words):
		return false
	case class == classAccelerator:
		return true
	case class != classDisplay:
		return class == 0 && d.namedAsGPU()
	case vendor == vendorIntel:
		// The graphics in Intel's CPUs are of this class too.
		return namesIntelGPU.MatchString(words)
	}
	return !slices.Contains(videoVendors, vendor) &&
		(vendor != 0 || namesGPU.MatchString(words) || namesGPUVendor.MatchString(words) || namesGPUModel.MatchString(words))
}

// gpusAmong reads the functions of each device that may be a GPU.
func (s *survey) gpusAmong(devices []pcieDevice) ([]listedGPU, *failure) {
	var gpus []listedGPU
	for _, d := range devices {
		if outOfUse(d.Status) && d.namedAsGPU() {
			gpus = append(gpus, d.gpu(0))
		}
		if outOfUse(d.Status) || namesNoGPU.MatchString(d.words()) {
			continue
		}
		members, f := membersAt(d.extra.Links.PCIeFunctions...), (*failure)(nil)
		if len(members) != 1 && d.extra.PCIeFunctions.URI != "" {
			members, f = s.list(d.extra.PCIeFunctions)
		}
		functions, unread := readParts[pcieFunction](s, members)
		at := slices.IndexFunc(functions, func(p pcieFunction) bool { return p.isGPUOf(&d) })
		switch f = worstFailure(f, unread); {
		case at >= 0:
			g := d.gpu(functions[at].extra.VendorID)
			g.absent = outOfUse(functions[at].Status)
			gpus = append(gpus, g)
		case len(functions) == 0 && d.namedAsGPU():
			gpus = append(gpus, d.gpu(0))
		case f != nil:
			return nil, f
		}
	}
	return gpus, nil
}

func (c *chassis) listsPCIeDevices() bool {
	return c.extra.PCIeDevices.URI != "" || len(c.extra.Links.PCIeDevices) > 0
}

func (s *survey) listsPCIeDevices(found ownChassis) bool {
	return len(s.system.PCIeDevices) > 0 ||
		slices.ContainsFunc(found.own, func(c chassis) bool { return c.listsPCIeDevices() })
}

// pcieDevices gives those of the system and of some chassis. With a failure it gives those that it could read.
func (s *survey) pcieDevices(in []chassis) ([]pcieDevice, *failure) {
	var members []member
	var failures []*failure
	for _, c := range in {
		listed, f := s.list(c.extra.PCIeDevices)
		if len(listed) == 0 {
			listed = membersAt(c.extra.Links.PCIeDevices...)
		}
		members, failures = append(members, listed...), append(failures, f)
	}
	inChassis := members
	for _, l := range s.system.PCIeDevices {
		if !slices.ContainsFunc(inChassis, func(m member) bool {
			return listedGPU{device: m.link}.same(listedGPU{device: l})
		}) {
			members = append(members, member{link: l})
		}
	}
	devices, f := readParts[pcieDevice](s, members)
	return devices, worstFailure(append(failures, f)...)
}

// pcieGPUs is for a BMC that lists no GPU as a processor.
func (s *survey) pcieGPUs() ([]listedGPU, *failure) {
	found, f := s.chassis()
	if f != nil {
		return nil, f
	}
	devices, f := s.pcieDevices(found.own)
	if len(devices) == 0 && f == nil && s.listsPCIeDevices(found) {
		// Every server has some.
		f = notShown("the BMC's list of PCIe devices is empty, as it may be until the host has booted")
	}
	if f != nil {
		return s.oemPCIGPUs(f)
	}
	if len(s.system.PCIeDevices) == 0 && len(found.shared) > 0 {
		shared, f := s.pcieDevices(found.shared)
		gpus, unread := s.gpusAmong(shared)
		if f = cmp.Or(f, unread); f != nil || len(gpus) > 0 {
			return nil, cmp.Or(f, notShown("the BMC has several hosts, and does not say whose the GPUs in their chassis are"))
		}
	}
	gpus, f := s.gpusAmong(devices)
	var once []listedGPU
	for _, g := range gpus {
		// The GPUs of one card share its serial, and a list. A GPU in the lists of two chassis is one.
		if !slices.ContainsFunc(once, func(e listedGPU) bool { return e.same(g) && e.device.list() != g.device.list() }) {
			once = append(once, g)
		}
	}
	return once, f
}

// withOtherPCIeGPUs adds what a BMC lists only as a PCIe device beside the GPUs that it knows better. To spare
// requests, it looks only in the system's own chassis, and at devices that are named as GPUs.
func (s *survey) withOtherPCIeGPUs(listed []listedGPU) ([]listedGPU, *failure) {
	found, f := s.chassis()
	devices, unread := s.pcieDevices(slices.DeleteFunc(slices.Clone(found.own), func(c chassis) bool {
		return !slices.ContainsFunc(s.system.Links.Chassis, c.is)
	}))
	if f := unlessLasting(worstFailure(f, unread)); f != nil {
		return nil, f
	}
	for i, known := range listed {
		// Either list may be the stale one.
		listed[i].absent = known.absent || slices.ContainsFunc(devices, func(d pcieDevice) bool {
			return outOfUse(d.Status) && known.same(d.gpu(0))
		})
	}
	others, f := s.gpusAmong(slices.DeleteFunc(devices, func(d pcieDevice) bool {
		g := d.gpu(0)
		return !d.namedAsGPU() || slices.ContainsFunc(listed, func(known listedGPU) bool {
			surelyOther := known.Serial != "" && g.Serial != "" || known.device.list() == g.device.list()
			return known.same(g) || !surelyOther
		})
	}))
	return append(listed, others...), unlessLasting(f)
}

// oemPCIDevice is a PCI function in the list that an iLO had before Redfish had one.
type oemPCIDevice struct {
	link                `json:"-"`
	Name                string
	ClassCode, VendorID pciNumber
}

func (d *oemPCIDevice) decode(m member) error {
	d.link = m.link
	return (&reply{body: m.body}).decode(d)
}

// oemPCIGPUs is for a BMC whose standard list has failed with the given failure.
func (s *survey) oemPCIGPUs(standard *failure) ([]listedGPU, *failure) {
	var at link
	for _, oem := range s.system.Oem {
		at = cmp.Or(at, oem.Links.PCIDevices)
	}
	all, f := readList[oemPCIDevice](s, at)
	if f != nil || len(all) == 0 {
		return nil, standard
	}
	var gpus []listedGPU
	for _, one := range all {
		d, function := pcieDevice{link: one.link}, pcieFunction{}
		d.Name, function.extra.ClassCode, function.extra.VendorID = one.Name, one.ClassCode, one.VendorID
		if function.isGPUOf(&d) {
			gpus = append(gpus, d.gpu(one.VendorID))
		}
	}
	return gpus, nil
}
