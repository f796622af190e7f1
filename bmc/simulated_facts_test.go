package bmc

import (
	"fmt"
	"slices"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

// The simulator and the Redfish driver share no code, so each checks the other's reading of the schemas.

var gpuListings = []sim.GPUListing{sim.GPUsAsProcessors, sim.GPUsOnBaseboard, sim.GPUsAsPCIeDevices}

func rack(t *testing.T, config sim.Config) *sim.Machine {
	config.On = true
	machine := sim.New(config)
	t.Cleanup(machine.Close)
	return machine
}

func readFacts(t *testing.T, machine *sim.Machine, systemID string) driver.Facts {
	t.Helper()
	access := driver.Access{Endpoint: spec.Endpoint{
		Address: subjects[spec.Redfish].Serve(t, machine).Address(), TLS: spec.TLSInsecure, SystemID: systemID,
		Username: sim.DefaultUsername, Password: sim.DefaultPassword,
	}}
	redfish := open(t).byProtocol[spec.Redfish]
	system, err := redfish.Identify(t.Context(), access)
	if err != nil {
		t.Fatal(err)
	}
	access.SystemURI = system.URI
	facts, err := driver.FactsOf(redfish).Facts(t.Context(), access)
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

// counted writes ? for a list that is unknown.
func counted[T any](parts []T) string {
	if parts == nil {
		return "?"
	}
	return fmt.Sprint(len(parts))
}

func expectParts(t *testing.T, facts driver.Facts, want string) {
	t.Helper()
	got := fmt.Sprintf("%d cores, %d GiB, %s GPUs, %s disks",
		facts.Cores, facts.MemoryMiB>>10, counted(facts.GPUs), counted(facts.Disks))
	if got != want {
		t.Errorf("got %s, want %s; unread: %q", got, want, facts.Unread)
	}
}

func TestFactsOfSimulatedGPUMachines(t *testing.T) {
	const whole, short = "32 cores, 1024 GiB, 8 GPUs, 2 disks", "32 cores, 960 GiB, 7 GPUs, 1 disks"
	losses := []sim.Fault{sim.GPUMissing, sim.DIMMMissing, sim.DriveMissing}
	for name, tt := range map[string]struct {
		faults []sim.Fault
		want   string
	}{
		"whole":            {nil, whole},
		"without $expand":  {[]sim.Fault{sim.NoExpand}, whole},
		"critical health":  {[]sim.Fault{sim.HealthCritical}, whole},
		"parts gone":       {losses, short},
		"parts absent":     {append(losses, sim.AbsentPartsListed), short},
		"parts unreadable": {[]sim.Fault{sim.PartUnreadable}, "32 cores, 1024 GiB, ? GPUs, 2 disks"},
	} {
		for _, listing := range gpuListings {
			t.Run(name+"/"+string(listing), func(t *testing.T) {
				machine := rack(t, sim.Config{GPUs: 8, GPUListing: listing, MemoryGiB: 1024, Faults: tt.faults})
				facts := readFacts(t, machine, "")
				expectParts(t, facts, tt.want)
				for _, gpu := range facts.GPUs {
					if gpu.Model != sim.DefaultGPUModel || gpu.Vendor != "NVIDIA" {
						t.Errorf("a GPU is %+v", gpu)
					}
				}
			})
		}
	}
}

func TestFactsOfAPlainSimulatedMachine(t *testing.T) {
	for arch, config := range map[string]sim.Config{"amd64": {}, "arm64": {ARM64: true}} {
		machine := rack(t, config)
		facts := readFacts(t, machine, "")
		expectParts(t, facts, "32 cores, 128 GiB, 0 GPUs, 2 disks")
		var macs []string
		for _, nic := range facts.NICs {
			macs = append(macs, string(nic.MAC))
		}
		hasBIOS := slices.ContainsFunc(facts.Firmware, func(c driver.Component) bool {
			return c.ID == sim.HostFirmware && c.Version == sim.FactoryHostVersion
		})
		if facts.Arch != arch || facts.CPUs != sim.CPUs || !slices.Equal(macs, machine.MACs()) || !hasBIOS ||
			facts.Disks[1].Serial != machine.Drives()[1].Serial || len(facts.Unread) > 0 {
			t.Errorf("%s: got %+v", arch, facts)
		}
	}
}

func TestSimulatedNeighboursKeepTheirOwnGPUs(t *testing.T) {
	for _, listing := range gpuListings {
		t.Run(string(listing), func(t *testing.T) {
			first := rack(t, sim.Config{GPUs: 2, GPUListing: listing})
			rack(t, sim.Config{Number: 2, Beside: first, GPUs: 4, GPUListing: listing})
			rack(t, sim.Config{Number: 3, Beside: first})
			for id, gpus := range map[string]int{"1": 2, "2": 4, "3": 0} {
				expectParts(t, readFacts(t, first, id), fmt.Sprintf("32 cores, 128 GiB, %d GPUs, 2 disks", gpus))
			}
		})
	}
}
