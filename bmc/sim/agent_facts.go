package sim

import (
	"context"
	"fmt"
	"time"
)

// machinesPerRack share a pair of switches, one for each of their ports.
const machinesPerRack = 48

type agentFacts struct {
	CPUs      int             `json:"cpus"`
	Cores     int             `json:"cores"`
	CPUModel  string          `json:"cpuModel"`
	Arch      string          `json:"arch"`
	MemoryMiB int64           `json:"memoryMiB,omitzero"`
	GPUs      []gpuFacts      `json:"gpus"`
	Disks     []diskFacts     `json:"disks"`
	NICs      []nicFacts      `json:"nics"`
	Firmware  []firmwareFacts `json:"firmware"`
}

type gpuFacts struct {
	ID     string `json:"id"`
	Vendor string `json:"vendor"`
	Model  string `json:"model"`
}

type diskFacts struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	Serial string `json:"serial,omitzero"`
	WWN    string `json:"wwn,omitzero"`
	Bytes  int64  `json:"bytes"`
	Media  string `json:"media"`
}

type nicFacts struct {
	Name      string     `json:"name"`
	MAC       string     `json:"mac"`
	Model     string     `json:"model"`
	SpeedMbps int        `json:"speedMbps"`
	Switch    switchPort `json:"switch,omitzero"`
}

type switchPort struct {
	Name      string `json:"name"`
	ChassisID string `json:"chassisId"`
	Port      string `json:"port"`
	VLAN      int    `json:"vlan"`
}

type firmwareFacts struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// facts is what the agent finds beside the disks that it has listed.
func (a *agent) facts(disks []agentDisk) *agentFacts {
	m, macs := a.m, a.macs()
	m.mu.Lock()
	defer m.mu.Unlock()
	facts := &agentFacts{
		CPUs: CPUs, Cores: CPUs * CoresPerCPU, CPUModel: m.cpuModel(), Arch: a.arch(),
		MemoryMiB: int64(len(m.present(DIMMPart))) * m.dimmMiB(), GPUs: []gpuFacts{}, Disks: []diskFacts{},
		Firmware: []firmwareFacts{{HostFirmware, m.biosVersion()}},
	}
	gpus := m.present(GPUPart)
	if m.bmc.faults.has(GPUUnseen) {
		gpus = m.withoutLast(GPUPart, gpus)
	}
	for _, number := range gpus {
		facts.GPUs = append(facts.GPUs, gpuFacts{fmt.Sprintf("0000:%02x:00.0", 0x80+number), gpuVendor, m.config.GPUModel})
	}
	for _, d := range disks {
		facts.Disks = append(facts.Disks, diskFacts{d.Name, d.Model, d.Serial, d.WWN, d.Bytes, "ssd"})
	}
	for port, mac := range macs {
		facts.NICs = append(facts.NICs,
			nicFacts{fmt.Sprint("eth", port), mac, "Simulated Ethernet", nicSpeedMbps, m.switchPort(port)})
	}
	return facts
}

func (m *Machine) switchPort(port int) switchPort {
	if m.bmc.faults.has(NoLLDP) {
		return switchPort{}
	}
	rack := m.config.Number / machinesPerRack
	return switchPort{
		Name:      fmt.Sprintf("leaf-%d%c", rack, 'a'+port),
		ChassisID: fmt.Sprintf("06:5e:%02x:%02x:%02x:%02x", port, rack>>16, rack>>8&0xff, rack&0xff),
		Port:      fmt.Sprint("swp", m.config.Number%machinesPerRack), VLAN: 100,
	}
}

func (a *agent) inspect(ctx context.Context, job inspectJob) error {
	if err := a.announce(ctx, agentReport{Phase: phaseInspecting}); err != nil {
		return err
	}
	a.print(ctx, "listening for the switches")
	if err := a.advance(ctx, func(int) error { return nil }); err != nil {
		return err
	}
	if a.m.has(NoLLDP) {
		sleep(ctx, time.Duration(job.ListenMillis)*a.m.config.Timing.ScriptSecond/1000)
	}
	disks := a.disks(false)
	return a.finish(ctx, agentReport{Phase: phaseInspected, Percent: 100, Disks: disks, Facts: a.facts(disks)})
}
