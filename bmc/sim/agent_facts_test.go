package sim

import (
	"fmt"
	"testing"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

func (b *rig) inspectJob() protocol.Job {
	job := b.eraseJob()
	job.Erase, job.Inspect = nil, &protocol.InspectJob{ListenMillis: 900_000}
	return job
}

func summary(facts *protocol.Facts) string {
	return fmt.Sprintf("%d cores, %d GiB, %d GPUs, %d disks",
		facts.Cores, facts.MemoryMiB>>10, len(facts.GPUs), len(facts.Disks))
}

func TestAgentSendsFactsWithEveryJob(t *testing.T) {
	for phases, job := range map[string]func(*rig) protocol.Job{
		allPhases: (*rig).imageJob, "preparing erasing erased": (*rig).eraseJob,
		"preparing inspecting inspected": (*rig).inspectJob,
	} {
		onRig(t, phases, Config{Number: 49, GPUs: 8, MemoryGiB: 2048}, func(b *rig) {
			b.bootAgent(job(b))
			expect(b, "phases", b.phases(), phases)
			for _, facts := range []*protocol.Facts{b.agent.hello.Facts, b.lastReport().Facts} {
				expect(b, "facts", summary(facts), "32 cores, 2048 GiB, 8 GPUs, 2 disks")
				expect(b, "MAC", facts.NICs[1].MAC, b.MACs()[1])
				expect(b, "switch", facts.NICs[1].Switch,
					protocol.SwitchPort{Name: "leaf-1b", ChassisID: "06:5e:01:00:00:01", Port: "swp1", VLAN: 100})
			}
		})
	}
}

func TestAgentInspects(t *testing.T) {
	for fault, want := range map[Fault]string{
		GPUMissing:     "32 cores, 128 GiB, 1 GPUs, 2 disks",
		GPUUnseen:      "32 cores, 128 GiB, 1 GPUs, 2 disks",
		DIMMMissing:    "32 cores, 96 GiB, 2 GPUs, 2 disks",
		DriveMissing:   "32 cores, 128 GiB, 2 GPUs, 1 disks",
		PartUnreadable: "32 cores, 128 GiB, 2 GPUs, 2 disks",
	} {
		onRig(t, string(fault), Config{OS: "old", GPUs: 2, Faults: []Fault{fault}}, func(b *rig) {
			b.bootAgent(b.inspectJob())
			expect(b, "facts", summary(b.lastReport().Facts), want)
			expect(b, "the BMC misses a GPU", b.get(pcieDevices+"/GPU2").status == 404, fault == GPUMissing)
			expect(b, "drives", b.contents(), untouched)
			expect(b, "it waits", b.Status(), Status{Power: On, Stage: StageInstalling, Boots: 1})
		})
	}
	onRig(t, "no switch speaks, and no GPU is there", faulty(NoLLDP), func(b *rig) {
		b.bootAgent(b.inspectJob())
		expect(b, "after 600 of its seconds", b.lastReport().Phase, protocol.Inspecting)
		time.Sleep(time.Minute)
		facts := b.lastReport().Facts
		expect(b, "switch", facts.NICs[0].Switch, protocol.SwitchPort{})
		expect(b, "known to have none", facts.GPUs != nil && len(facts.GPUs) == 0, true)
	})
}
