package lifecycle_test

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const fullGPUs, fullMemoryMiB = 8, 1 << 20

// contents is what the machine holds, and what the store knows of that.
type contents struct {
	lostGPUs, lostDIMMs int
	agentMissesGPU      bool
	// everLost says that something has been taken out at some time.
	everLost bool
	health   driver.Health
	// factsTime is how long the BMC takes over them, and factsFault what it then answers.
	factsTime  time.Duration
	factsFault *driver.BMCError
	factsReads int
	factsBusy  bool
	// restartUnseen says that the machine's last start was none of Reeve's doing.
	restartUnseen bool

	storedFacts FactsRecord
}

func (w *world) loseGPU() { w.lostGPUs, w.everLost = min(w.lostGPUs+1, fullGPUs), true }

func (w *world) loseDIMM() { w.lostDIMMs, w.everLost = min(w.lostDIMMs+1, 8), true }

func (w *world) trueFacts() driver.Facts {
	facts := driver.Facts{
		CPUs: 2, Cores: 64, Arch: "amd64", MemoryMiB: fullMemoryMiB - int64(w.lostDIMMs)*fullMemoryMiB/16,
		GPUs: []driver.GPU{}, NICs: []driver.NIC{{Name: "NIC1", MAC: machineMAC}},
	}
	for i := w.lostGPUs; i < fullGPUs; i++ {
		facts.GPUs = append(facts.GPUs, driver.GPU{ID: fmt.Sprint("GPU", i), Model: "H100", Serial: fmt.Sprint("G", i)})
	}
	return facts
}

func (w *world) agentFacts() *driver.Facts {
	facts := w.trueFacts()
	if w.agentMissesGPU {
		facts.GPUs = facts.GPUs[1:]
	}
	return &facts
}

// bmcFacts lacks half of everything until the firmware has found it.
func (w *world) bmcFacts() driver.Facts {
	if w.ipmi {
		return driver.Facts{}
	}
	facts := w.trueFacts()
	if !w.postDone {
		facts.GPUs, facts.MemoryMiB = facts.GPUs[:len(facts.GPUs)/2], facts.MemoryMiB/2
	}
	return facts
}

func (w *world) startFactsRead(read FactsRead) {
	w.factsReads++
	power := func() driver.Reading { return w.reading(spec.HostTarget, Read{}).Reading }
	took, process := cmp.Or(w.factsTime, time.Second), w.process
	observed := FactsObserved{ID: read.ID, Before: power(), Took: took}
	w.after(took/2, func() { observed.Facts = w.bmcFacts() })
	w.after(took, func() {
		observed.After, observed.Err = power(), cmp.Or(w.factsFault, w.readFault, w.faultOf(spec.HostTarget))
		if process == w.process {
			_, _ = w.deliver(observed)
		}
	})
}

// checkFacts allows a false loss only after a start that neither Reeve nor the BMC could show.
func (r *referee) checkFacts(w *world, outcome *Outcome) {
	host := &outcome.Host
	if host.HasRaised(HardwareLost) && !w.stored.HasRaised(HardwareLost) {
		promise(3, w.everLost || w.restartUnseen && !w.showsProgress, "a host that has lost nothing is said to have")
	}
	promise(5, !host.HasRaised(HardwareLost) || host.Availability() != Free, "a host that has lost hardware is free")
	if read := outcome.FactsRead; read != nil && w.factsBusy {
		retry := w.host.Live.Facts != nil
		promise(6, host.AwaitsFacts() || retry, "a busy node read facts again that nobody had asked for")
	}
	if outcome.Facts != nil {
		w.storedFacts = *outcome.Facts
	}
}
