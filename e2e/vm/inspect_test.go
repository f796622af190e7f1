//go:build e2e && linux

package vm

import (
	"cmp"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type hardware struct {
	CPUs, Cores, MemoryGiB, GPUs int
	CPUModel, GPUModel, Arch     string
	Disks                        []diskFacts
	NICs                         []nicFacts
	Firmware                     []struct{ ID, Version string }
}

type diskFacts struct {
	Serial, Media string
	Bytes         int64
}

type nicFacts struct {
	MAC, Model string
	SpeedMbps  int
	Switch     switchPort
}

// hardware is in an order that does not depend on which driver was loaded first.
func (s *site) hardware() (h hardware) {
	s.t.Helper()
	s.call(http.MethodGet, hostPath+"/hardware", nil, &h)
	slices.SortFunc(h.NICs, func(a, b nicFacts) int { return cmp.Compare(a.MAC, b.MAC) })
	return h
}

func TestAgentInspects(t *testing.T) {
	isolated(t, func(t *testing.T) {
		const secondTap, secondMAC = "tap1", "52:54:00:aa:bb:02"
		startNetwork(t, chainToReeve)
		// On the same network as the first, the second port is offered addresses, and asked for the first one's.
		run(t, "ip", "tuntap", "add", secondTap, "mode", "tap")
		run(t, "ip", "link", "set", secondTap, "master", bridge, "up")
		first := switchPort{"leaf-1", "02:00:00:00:01:01", "Ethernet7", "vm-1 boot", 42}
		second := switchPort{"leaf-2", "02:00:00:00:01:02", "swp12s1", "vm-1 storage", 4094}
		first.announce(t, tap)
		second.announce(t, secondTap)

		vm := newServer(t, biosIPXE)
		vm.memoryMiB = 2048
		vm.more = []string{
			"-cpu", "Nehalem,model-id=Test Processor", "-smp", "sockets=2,cores=2,threads=2",
			"-smbios", "type=0,vendor=Test,version=2.1.5",
			"-netdev", "tap,id=second,script=no,downscript=no,ifname=" + secondTap,
			"-device", "e1000e,netdev=second,romfile=,addr=10,mac=" + secondMAC,
			// The first is a GPU by its ids, and the second a hypervisor's display.
			"-device", "ati-vga,romfile=,addr=11", "-device", "bochs-display,romfile=,addr=12",
		}
		used := strings.Repeat(tenantsData, diskSize/len(tenantsData))
		files := []string{vm.addDisk(t, virtio, "first", diskSize), vm.addDisk(t, nvme, "second", diskSize)}
		for _, file := range files {
			if err := os.WriteFile(file, []byte(used), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		s := startSite(t, vm.boot, map[string]string{"agent_dir": agentFolder()}, guestIP)

		s.reeve("host", "inspect", "vm-1")
		vm.console.waitFor(t, "reeve-agent: The machine is inspected")
		var h host
		eventually(t, "the inspection to end", func() bool {
			h = s.host()
			return h.State == "Ready" || h.State == "Failed"
		})
		if h.State != "Ready" || h.PowerState != "Off" {
			t.Errorf("after the inspection the host is %+v", h)
		}

		got := s.hardware()
		if !slices.Contains(got.Firmware, struct{ ID, Version string }{"BIOS", "2.1.5"}) {
			t.Errorf("the firmware is %+v", got.Firmware)
		}
		want := hardware{
			CPUs: 2, Cores: 4, CPUModel: "Test Processor", Arch: "amd64", MemoryGiB: 2,
			GPUs: 1, GPUModel: "Rage 128 PRO AGP 4X", Firmware: got.Firmware,
			Disks: []diskFacts{{"first", "", diskSize}, {"second", "ssd", diskSize}},
			NICs: []nicFacts{
				{guestMAC, "Virtio network device", 0, first}, {secondMAC, "82574L Gigabit Network Connection", 1000, second},
			},
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the hardware is\n%+v\nwant\n%+v", got, want)
		}
		if booting, listening := framesFrom(t, tap), framesFrom(t, secondTap); booting == 0 || listening != 0 {
			t.Errorf("the port that booted has sent %d frames, and the one that only listens %d", booting, listening)
		}
		for _, file := range files {
			if readFile(t, file) != used {
				t.Errorf("%s has changed", file)
			}
		}
	})
}
