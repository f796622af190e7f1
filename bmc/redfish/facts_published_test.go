package redfish

import (
	"slices"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/redfish/redfishtest"
)

// totals is what is compared of a published machine's facts.
type totals struct {
	cpus, cores    int
	cpuModel, arch string
	memoryGiB      int64
	gpus           int
	gpuModel       string
	disks          int
	diskBytes      int64
	nics           int
	health         driver.Health
}

const unknownCount = -1

func countOf[T any](parts []T) int {
	if parts == nil {
		return unknownCount
	}
	return len(parts)
}

func totalsOf(f driver.Facts, health driver.Health) totals {
	sum := totals{
		cpus: f.CPUs, cores: f.Cores, cpuModel: f.CPUModel, arch: f.Arch, memoryGiB: f.MemoryMiB / 1024,
		gpus: countOf(f.GPUs), disks: countOf(f.Disks), nics: countOf(f.NICs), health: health,
	}
	for _, g := range f.GPUs {
		sum.gpuModel = g.Model
	}
	for _, d := range f.Disks {
		sum.diskBytes += d.Bytes
	}
	return sum
}

func TestPublishedFacts(t *testing.T) {
	const unknown, well = unknownCount, driver.HealthOK
	machines := map[string]totals{
		"dell-idrac9-r750": {2, 36, "Intel(R) Xeon(R) Gold 6354 CPU @ 3.00GHz", "amd64", 128, 0, "",
			2, 3840766820352, 4, driver.HealthCritical},
		"hpe-ilo5-dl385": {2, 128, "AMD EPYC 7763 64-Core Processor", "amd64", 1024, 0, "",
			18, 103380251885568, 7, driver.HealthCritical},
		"supermicro-sys821ge": {2, 64, "Intel(R) Xeon(R) Platinum 8462Y+", "amd64", 2048, 8, "H100 80GB HBM3",
			8, 61452009013248, 11, well},
		"nvidia-gb200": {2, 144, "Grace A02", "arm64", 960, 4, "GB200 NVL", 9, 32646431268864, unknown, well},
		// The lists of the others dangle, which leaves their summaries.
		"dmtf-rackmount1": {2, 8, "Multi-Core Intel(R) Xeon(R) processor 7xxx Series", "amd64", 96, unknown, "",
			unknown, 0, 2, well},
		"cray-ex425":        {2, 0, "AMD EPYC 7763 64-Core Processor", "amd64", 256, unknown, "", unknown, 0, 2, well},
		"nvidia-bluefield3": {gpus: unknown, disks: unknown, nics: 3, health: well},
		"openbmc-stock":     {gpus: unknown, disks: unknown, nics: unknown, health: well},
	}
	for _, system := range redfishtest.Systems {
		t.Run(system.Tree+"/"+system.ID, func(t *testing.T) {
			tree := redfishtest.Serve(t, "../..", system.Tree)
			c, access := newClient(t, driver.Options{}), publishedAccess(tree)
			access.SystemURI = systemsPath + "/" + system.ID
			facts, err := c.Facts(t.Context(), access)
			ok(t, err)
			reading, err := c.Read(t.Context(), access)
			ok(t, err)
			want := machines[system.Tree]
			equal(t, "facts", totalsOf(facts, reading.Health), want)
			equal(t, "all was read: "+join(facts.Unread), len(facts.Unread) == 0, want.gpus != unknown && want.nics != unknown)
			has := func(fits func(driver.Component) bool) bool { return slices.ContainsFunc(facts.Firmware, fits) }
			equal(t, "has its firmware", has(func(c driver.Component) bool { return c.Version == system.Version }), true)
			equal(t, "has a spare or a neighbour's", has(func(c driver.Component) bool {
				return spareSlot.MatchString(c.ID+" "+c.Name) || c.ID == "Node0.BIOS" && system.ID != "Node0"
			}), false)
			equal(t, "writes", tree.Writes(), 0)
		})
	}
}
