package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"
)

const (
	expanded    = "?$expand=.($levels=1)"
	dimms       = system + "/Memory"
	processors  = system + "/Processors"
	drives      = system + "/Storage/1"
	pcieDevices = chassisPath + "/1/PCIeDevices"
	baseboard   = systemsPath + "/HGX_Baseboard_0"
)

// members gives the ids in a collection or of a controller's drives, with the state of any that is not Enabled.
func (b *rig) members(uri string) string {
	type member struct {
		URI    string `json:"@odata.id"`
		Status struct{ State string }
	}
	var list struct{ Members, Drives []member }
	got := b.get(uri + expanded)
	if err := json.Unmarshal([]byte(got.body), &list); err != nil || got.status != http.StatusOK {
		return fmt.Sprint(got.status)
	}
	var ids []string
	for _, m := range append(list.Members, list.Drives...) {
		ids = append(ids, strings.TrimSuffix(path.Base(m.URI)+":"+m.Status.State, ":Enabled"))
	}
	return strings.Join(ids, " ")
}

func (b *rig) memoryGiB() string { return b.get(system).field("MemorySummary", "TotalSystemMemoryGiB") }

func TestGPUListings(t *testing.T) {
	for listing, want := range map[GPUListing][3]string{
		GPUsAsProcessors:  {"CPU1 CPU2 Video.Slot.1 Video.Slot.3", "Video GPU1 GPU3", "404"},
		GPUsAsPCIeDevices: {"CPU1 CPU2", "Video GPU1 GPU3", "404"},
		GPUsOnBaseboard:   {"CPU1 CPU2", "Video", "FPGA_0 GPU_0 GPU_2"},
	} {
		onRig(t, string(listing), Config{GPUs: 3, GPUListing: listing}, func(b *rig) {
			shown := func() [3]string {
				return [3]string{b.members(processors), b.members(pcieDevices), b.members(baseboard + "/Processors")}
			}
			whole := shown()
			b.SetPart(GPUPart, 1, Removed)
			expect(b, "without the second", shown(), want)
			b.SetPart(GPUPart, 1, Working)
			expect(b, "put back", shown(), whole)
			expect(b, "it was missed", whole == want, false)
		})
	}
}

func TestMemoryAddsUp(t *testing.T) {
	for size, slots := range map[int]int{1: 4, 255: 4, 257: 8, 2048: 32, MaxMemoryGiB: 32} {
		onRig(t, fmt.Sprint(size), Config{MemoryGiB: size}, func(b *rig) {
			expect(b, "DIMMs", len(strings.Fields(b.members(dimms))), slots)
			expect(b, "each", b.get(dimms+"/DIMM1").field("CapacityMiB"), fmt.Sprint(float64(size<<10/slots)))
			expect(b, "summary", b.memoryGiB(), fmt.Sprint(size))
		})
	}
}

func TestPartStates(t *testing.T) {
	onRig(t, "gone, or listed as absent", faulty(DIMMMissing), func(b *rig) {
		b.SetPart(DrivePart, 0, Removed)
		expect(b, "gone", b.members(dimms)+", "+b.members(drives), "DIMM1 DIMM2 DIMM3, 1")
		b.Inject(AbsentPartsListed)
		expect(b, "absent", b.members(dimms)+", "+b.members(drives), "DIMM1 DIMM2 DIMM3 DIMM4:Absent, 0:Absent 1")
		expect(b, "summary", b.memoryGiB(), "96")
		expect(b, "erase", b.send(b.bmc, http.MethodPost, drives+"/Drives/0"+eraseAction, "{}").status, 404)
	})
	onRig(t, "a drive boots again once it is back", Config{OS: "old"}, func(b *rig) {
		for _, step := range []struct {
			state   PartState
			running string
		}{{Removed, ""}, {Working, "old"}} {
			b.SetPart(DrivePart, 0, step.state)
			b.netBoot()
			expect(b, "running", b.Status().Running, step.running)
		}
	})
	onRig(t, "critical", Config{}, func(b *rig) {
		expect(b, "before", b.get(system).field("Status", "HealthRollup"), "OK")
		b.Inject(HealthCritical)
		expect(b, "part", b.get(dimms+"/DIMM4").field("Status", "Health"), "Critical")
		expect(b, "system", b.get(system).field("Status"), "map[Health:OK HealthRollup:Critical State:Enabled]")
	})
	onRig(t, "unreadable", faulty(PartUnreadable), func(b *rig) {
		expect(b, "list", b.get(dimms).status, 200)
		expect(b, "another", b.get(dimms+"/DIMM3").status, 200)
		expect(b, "part", b.get(dimms+"/DIMM4").status, 500)
		expect(b, "expanded", b.members(dimms), "500")
	})
	onRig(t, "unanswered", faulty(PartUnanswered), func(b *rig) {
		ended := make(chan int, 2)
		go func() { ended <- b.get(dimms + "/DIMM4").status }()
		go func() { ended <- b.get(dimms + expanded).status }()
		settle()
		expect(b, "answered", len(ended), 0)
		expect(b, "the system meanwhile", b.get(system).status, 200)
		b.Close()
		expect(b, "both dropped", <-ended+<-ended, 0)
	})
}

func TestInventoryBeforeTheEndOfPOST(t *testing.T) {
	const whole = "CPU1 CPU2 Video.Slot.1 Video.Slot.2|DIMM1 DIMM2 DIMM3 DIMM4|0 1|128|NIC1 NIC2"
	for fault, early := range map[Fault]string{
		InventoryEmpty:   "|||0|NIC1 NIC2",
		InventoryPartial: "CPU1 Video.Slot.1|DIMM1 DIMM2|0|64|NIC1 NIC2",
		MACsOnlyWhileOn:  strings.TrimSuffix(whole, "NIC1 NIC2"),
	} {
		onRig(t, string(fault), Config{GPUs: 2, OS: "old", Faults: []Fault{fault}}, func(b *rig) {
			shown := func() string {
				return strings.Join([]string{
					b.members(processors), b.members(dimms), b.members(drives), b.memoryGiB(),
					b.members(system + "/EthernetInterfaces"),
				}, "|")
			}
			expect(b, "off", shown(), early)
			b.reset("On")
			time.Sleep(100 * time.Millisecond)
			expect(b, "stage", b.Status().Stage, StagePOST)
			expect(b, "in POST", shown(), early)
			settle()
			expect(b, "running", shown(), whole)
		})
	}
}

func TestExpand(t *testing.T) {
	onRig(t, "only what is offered", Config{}, func(b *rig) {
		expect(b, "all links", b.get(dimms+"?$expand=*").status, 501)
		b.Inject(NoExpand)
		expect(b, "offered", b.get(rootPath).field("ProtocolFeaturesSupported"), "<nil>")
		expect(b, "ignored", b.get(dimms+expanded).body, b.get(dimms).body)
	})
}

func TestWhereTheMACsAre(t *testing.T) {
	const dpu = systemsPath + "/Bluefield"
	for fault, onDPU := range map[Fault]bool{NoMACs: false, MACsOnDPU: true, BaseMACOnDPU: false} {
		onRig(t, string(fault), Config{Number: 0x0a0b0c, DPUs: 1, Faults: []Fault{fault}}, func(b *rig) {
			fromDPU := func(uri string) response { return b.send(b.dpus[0], http.MethodGet, uri, "") }
			expect(b, "the host's list", b.members(system+"/EthernetInterfaces"), "")
			expect(b, "in the DPU's", strings.Contains(fromDPU(dpu+"/EthernetInterfaces"+expanded).body, b.MACs()[0]), onDPU)
			expect(b, "base MAC", fromDPU(dpu+"/Oem/Nvidia").field("BaseMAC") == "025e000a0b0c", fault == BaseMACOnDPU)
			expect(b, "GUID", fromDPU(inventoryPath+"/DPU_SYS_IMAGE").field("Version") == "025e:0003:000a:0b0c",
				fault == BaseMACOnDPU)
		})
	}
}

func TestReplacedNIC(t *testing.T) {
	for name, replace := range map[string]func(*Machine){
		"by a call": (*Machine).ReplaceNIC, "by the fault": func(m *Machine) { m.Inject(NICReplaced) },
	} {
		onRig(t, name, Config{Number: 7, Serial: "AB 12/3"}, func(b *rig) {
			before := b.get(system)
			replace(b.Machine)
			b.put("/boot.ipxe", "#!ipxe\nimgfetch signal/boot?mac=${netX/mac:hexhyp}&uuid=${uuid}&serial=${serial:uristring}")
			b.netBoot()
			expect(b, "iPXE's MAC", b.lastForm().Get("mac"), "02-5f-00-00-00-07")
			expect(b, "the BMC's", b.get(system+"/EthernetInterfaces/NIC1").field("MACAddress"), "02:5f:00:00:00:07")
			expect(b, "UUID", b.lastForm().Get("uuid"), before.field("UUID"))
			expect(b, "iPXE's serial", b.lastForm().Get("serial"), "AB 12/3")
			expect(b, "the BMC's serial", b.get(system).field("SerialNumber"), "AB 12/3")
		})
	}
}
