package sim

import (
	"errors"
	"slices"
	"strings"
)

// The firmware that an update is usually for, and the versions with which a machine is made.
const (
	HostFirmware       = "BIOS"
	FactoryHostVersion = "1.0.0"
	DPUFirmware        = "DPU_NIC"
	FactoryDPUVersion  = "32.41.1000"
)

// The firmware of a host's BMC and of a DPU's, and a DPU's operating system.
const (
	BMCFirmware    = "BMC"
	DPUBMCFirmware = "BMC_Firmware"
	DPUOS          = "DPU_OS"
)

const firmwareMagic = "SIMULATED FIRMWARE\n"

type component struct{ id, running, previous, staged string }

func (c component) ofBMC() bool { return c.id == BMCFirmware || c.id == DPUBMCFirmware }

func factoryFirmware(dpu bool) []component {
	if dpu {
		return []component{
			{id: DPUBMCFirmware, running: "BF-24.04-5", previous: "BF-23.10-5"},
			{id: DPUFirmware, running: FactoryDPUVersion, previous: "32.39.2048"},
			{id: DPUOS, running: "2.7.0", previous: "2.5.0"},
		}
	}
	return []component{
		{id: HostFirmware, running: FactoryHostVersion, previous: "0.9.0"},
		{id: BMCFirmware, running: "7.00.00", previous: "6.10.30"},
	}
}

// FirmwareImage makes an image that installs one version of one component. Images can be joined
// into a bundle.
func FirmwareImage(id, version string) []byte {
	return []byte(firmwareMagic + id + "=" + version + "\n")
}

func parseFirmwareImage(image []byte, known []component) (map[string]string, error) {
	text, ok := strings.CutPrefix(string(image), firmwareMagic)
	if !ok {
		return nil, errors.New("the file is not a firmware image")
	}
	versions := map[string]string{}
	for line := range strings.Lines(text) {
		id, version, _ := strings.Cut(strings.TrimSpace(line), "=")
		if slices.ContainsFunc(known, func(c component) bool { return c.id == id }) {
			versions[id] = version
		}
	}
	if len(versions) == 0 {
		return nil, errors.New("the image is for another device")
	}
	return versions, nil
}

// Firmware gives the running version of each component.
func (b *BMC) Firmware() map[string]string {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	versions := map[string]string{}
	for _, part := range b.firmware {
		versions[part.id] = part.running
	}
	return versions
}

func (m *Machine) biosVersion() string {
	return m.bmc.firmware[slices.IndexFunc(m.bmc.firmware, func(c component) bool { return c.id == HostFirmware })].running
}

func (b *BMC) stageFirmware(versions map[string]string) {
	for i, part := range b.firmware {
		if version, ok := versions[part.id]; ok {
			b.firmware[i].staged = version
		}
	}
}

func (b *BMC) waitsForBMCReset(c component) bool {
	return c.ofBMC() && b.faults.has(BMCUpdateNeedsReset)
}

func (b *BMC) activateAfterColdCycle() {
	due := func(c component) bool { return c.staged != "" && !b.waitsForBMCReset(c) }
	if slices.ContainsFunc(b.firmware, due) && !b.faults.strikes(ColdCycleNeeded) {
		b.activateFirmware(due)
	}
}

func (b *BMC) activateFirmware(chosen func(component) bool) {
	for i, part := range b.firmware {
		if part.staged == "" || !chosen(part) {
			continue
		}
		b.firmware[i] = component{id: part.id, running: part.staged, previous: part.running}
		if part.id == DPUOS {
			delete(b.faults, DPUWithoutOS)
		}
	}
}
