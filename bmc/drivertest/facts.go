package drivertest

import (
	"slices"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

var gpuMachine = sim.Config{OS: "linux", On: true, MemoryGiB: 512, GPUs: 4, Drives: 3}

func (r *rig) facts() driver.Facts {
	r.Helper()
	facts, err := driver.FactsOf(r.driver).Facts(r.Context(), r.access)
	r.ok(err)
	return facts
}

func testFacts(t *testing.T, subject Subject) {
	r := newRig(t, subject, gpuMachine)
	facts := r.facts()
	hasBootMAC := func(nic driver.NIC) bool { return nic.MAC == spec.MAC(r.machine.MACs()[0]) }
	if facts.CPUs != sim.CPUs || facts.Cores != sim.CPUs*sim.CoresPerCPU || facts.MemoryMiB != 512<<10 ||
		len(facts.GPUs) != 4 || len(facts.Disks) != 3 || !slices.ContainsFunc(facts.NICs, hasBootMAC) {
		t.Errorf("the facts are %+v", facts)
	}
	r.machine.Inject(sim.GPUMissing, sim.DIMMMissing, sim.DriveMissing, sim.AbsentPartsListed)
	if less := r.facts(); len(less.GPUs) != 3 || len(less.Disks) != 2 || less.MemoryMiB != 448<<10 {
		t.Errorf("without a GPU, a DIMM of 64 GiB and a drive, the facts are %+v", less)
	}
	if writes := r.machine.BMC().Writes(); len(writes) > 0 {
		t.Errorf("reading wrote to the BMC: %+v", writes)
	}
}

func testUnreadablePart(t *testing.T, subject Subject) {
	r := newRig(t, subject, gpuMachine)
	r.machine.SetPart(sim.GPUPart, 1, sim.Unreadable)
	// A BMC may show the GPU in a second place.
	facts := r.facts()
	if unknown := facts.GPUs == nil && len(facts.Unread) > 0; !unknown && len(facts.GPUs) != 4 {
		t.Errorf("the GPUs are %+v, want all four, or unknown with a reason", facts.GPUs)
	}
	if len(facts.Disks) != 3 {
		t.Errorf("an unreadable GPU left the disks as %+v", facts.Disks)
	}
}
