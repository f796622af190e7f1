package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// upWithFacts is a free host that has been On and past its POST since before it was registered.
func (s *scene) upWithFacts() {
	s.t.Helper()
	s.power, s.postDone = driver.On, true
	s.free()
	s.awaitFacts()
	equal(s, s.gpus(), fullGPUs)
}

func (s *scene) awaitFacts() {
	s.t.Helper()
	s.await("the facts", func() bool { return !s.stored.AwaitsFacts() })
}

func (s *scene) refreshed() {
	s.t.Helper()
	s.do(Refresh{})
	s.awaitFacts()
}

// gpus is -1 while that is unknown.
func (s *scene) gpus() int { return spec.Maybe(s.storedFacts.Shown().Kind().GPUs).Or(-1) }

func (s *scene) hasLost() bool { return s.stored.HasRaised(HardwareLost) }

// bmcShows answers the next reading of facts in place of the model.
func (s *scene) bmcShows(facts driver.Facts) {
	s.t.Helper()
	s.factsTime = time.Hour
	s.do(Refresh{})
	s.await("a reading", func() bool { return s.host.Live.Facts != nil })
	power := s.reading(spec.HostTarget, Read{}).Reading
	s.do(FactsObserved{ID: s.host.Live.Facts.ID, Facts: facts, Before: power, After: power})
}

func TestLostHardware(t *testing.T) {
	play(t, []scenario{
		{"a lost GPU keeps the host from tenants, by name, until it is back", func(s *scene) {
			s.upWithFacts()
			s.loseGPU()
			s.refreshed()
			s.says(s.stored.Problem(), "the BMC shows 7 GPUs in place of 8, without GPU0 (H100, serial G0)")
			equal(s, s.stored.Availability(), Blocked)
			equal(s, s.gpus(), 7)
			s.refuses(allocate("a", InstanceSpec{Script: tenantScript}), spec.CodeNoFreeHost)
			s.refreshed()
			equal(s, s.hasLost(), true)
			s.lostGPUs = 0
			s.refreshed()
			equal(s, s.stored.Availability(), Free)
			equal(s, s.count(EventProblem), 1)
			equal(s, s.count(EventProblemCleared), 1)
		}},
		{"a loss that is accepted is the new measure", func(s *scene) {
			s.upWithFacts()
			s.loseDIMM()
			s.refreshed()
			s.says(s.stored.Problem(), "960 GiB of memory in place of 1024")
			s.do(AcceptHardware{})
			s.refreshed()
			equal(s, s.stored.Availability(), Free)
			s.loseDIMM()
			s.refreshed()
			s.says(s.stored.Problem(), "896 GiB of memory in place of 960")
		}},
		{"a disk that is replaced is no loss, and one that is taken out is", func(s *scene) {
			s.upWithFacts()
			s.everLost = true
			s.bmcShows(driver.Facts{Disks: []driver.DiskFacts{{Name: "0", Serial: "A"}, {Name: "1", Serial: "B"}}})
			s.bmcShows(driver.Facts{Disks: []driver.DiskFacts{{Name: "0", Serial: "A"}, {Name: "1", Serial: "C"}}})
			equal(s, s.hasLost(), false)
			s.bmcShows(driver.Facts{Disks: []driver.DiskFacts{{Name: "0", Serial: "C"}}})
			s.says(s.stored.Problem(), "1 disk in place of 2, without 0 (serial A)")
		}},
		{"a part that cannot be read stays as it was", func(s *scene) {
			s.upWithFacts()
			s.bmcShows(driver.Facts{CPUs: 2, Unread: []string{"GPUs: 500"}})
			equal(s, s.gpus(), fullGPUs)
			equal(s, s.hasLost(), false)
			alike(s, s.storedFacts.Shown().Unread, []string{"GPUs: 500"})
		}},
		{"a reading while Off raises nothing, and a true loss shows after the next boot", func(s *scene) {
			s.upWithFacts()
			s.pressButton()
			s.loseGPU()
			s.refreshed()
			equal(s, s.gpus(), fullGPUs)
			equal(s, s.stored.Availability(), Free)
			s.do(desire(spec.DesiredOn))
			s.await("the loss", s.hasLost)
			s.says(s.stored.Problem(), "7 GPUs in place of 8")
		}},
		{"what is taken out between two boots is missed after the second, unasked", func(s *scene) {
			s.upWithFacts()
			s.pressButton()
			s.pass(5 * time.Minute)
			s.loseGPU()
			s.pressButton()
			equal(s, s.await("the loss", s.hasLost) < s.BootTimeout+3*s.PowerPollInterval, true)
		}},
		{"an inspection finds and clears a loss that only the BMC has a measure of", func(s *scene) {
			s.bootsByItself = true
			s.upWithFacts()
			s.loseDIMM()
			s.inspected()
			s.says(s.stored.Problem(), "the BMC shows 960 GiB of memory in place of 1024")
			s.lostDIMMs = 0
			s.inspected()
			equal(s, s.stored.Availability(), Free)
		}},
		{"a slot that is listed while the host is Off is no repair, and a named GPU is", func(s *scene) {
			s.upWithFacts()
			s.loseGPU()
			s.refreshed()
			s.pressButton()
			s.bmcShows(driver.Facts{GPUs: append(s.trueFacts().GPUs, driver.GPU{ID: "GPU0"})})
			equal(s, s.hasLost(), true)
			s.bmcShows(driver.Facts{GPUs: append(s.trueFacts().GPUs, driver.GPU{ID: "GPU0", Serial: "new"})})
			equal(s, s.hasLost(), false)
		}},
		{"a list without drives is the loss of an only disk, and no word on several", func(s *scene) {
			s.upWithFacts()
			s.everLost = true
			s.bmcShows(driver.Facts{Disks: []driver.DiskFacts{{Name: "0"}}})
			s.bmcShows(driver.Facts{NoDriveListed: true})
			s.says(s.stored.Problem(), "0 disks in place of 1")
			s.bmcShows(driver.Facts{Disks: make([]driver.DiskFacts, 2)})
			s.bmcShows(driver.Facts{NoDriveListed: true})
			equal(s, s.hasLost(), false)
		}},
		{"a summary in other units than the modules is no loss", func(s *scene) {
			s.upWithFacts()
			s.bmcShows(driver.Facts{MemoryMiB: 1099 << 10, MemoryFromSummary: true})
			s.bmcShows(driver.Facts{MemoryMiB: 1024 << 10})
			s.bmcShows(driver.Facts{MemoryMiB: 1000 << 10, MemoryFromSummary: true})
			equal(s, s.hasLost(), false)
		}},
		{"a reading in a POST that the BMC shows raises nothing", func(s *scene) {
			s.upWithFacts()
			s.postDone, s.showsProgress = false, true
			s.refreshed()
			equal(s, s.gpus(), fullGPUs)
		}},
		{"nor does one just after a start that the BMC does not show, also across a crash", func(s *scene) {
			s.upWithFacts()
			s.do(PowerCycle{})
			s.awaitWrite(driver.PowerOn)
			s.pass(time.Second)
			s.restart(time.Second)
			s.reach(Ready)
			s.life, s.postDone = s.life+1, false
			s.refreshed()
			equal(s, s.gpus(), fullGPUs)
		}},
		{"nor one in the middle of which the machine restarts itself", func(s *scene) {
			s.showsProgress = true
			s.upWithFacts()
			s.factsTime = 10 * time.Second
			s.do(Refresh{})
			s.pass(time.Second)
			s.rebootItself()
			s.awaitFacts()
			equal(s, s.gpus(), fullGPUs)
		}},
		{"what fails during a rental is found within a day, told to the tenant, and kept from the next", func(s *scene) {
			s.showsProgress = true
			s.running()
			s.pass(time.Hour)
			s.loseGPU()
			if took := s.await("the loss", s.hasLost); took > 24*time.Hour {
				s.t.Fatalf("it took %s", took)
			}
			s.says(s.stored.InstanceProblem(), "has lost a GPU, a disk or memory")
			equal(s, strings.Contains(s.stored.InstanceProblem(), "G0"), false)
			s.do(s.delete())
			s.reach(Ready)
			equal(s, s.stored.Availability(), Blocked)
		}},
		{"a GPU that only the agent misses is lost until the agent finds it", func(s *scene) {
			s.bootsByItself = true
			s.upWithFacts()
			s.everLost, s.agentMissesGPU = true, true
			s.inspected()
			s.says(s.stored.Problem(), "the agent shows 7 GPUs in place of 8")
			s.says(s.stored.Problem(), "reeve host inspect n1")
			s.refreshed()
			equal(s, s.gpus(), 7)
			equal(s, s.hasLost(), true)
			s.agentMissesGPU = false
			s.inspected()
			equal(s, s.stored.Availability(), Free)
		}},
		{"a loss that was accepted from the BMC is not raised again by the agent", func(s *scene) {
			s.bootsByItself = true
			s.upWithFacts()
			s.inspected()
			s.loseGPU()
			s.do(desire(spec.DesiredOn))
			s.refreshed()
			s.await("the loss", s.hasLost)
			s.do(AcceptHardware{})
			s.inspected()
			equal(s, s.stored.Availability(), Free)
			equal(s, s.gpus(), 7)
		}},
		{"another machine is not held to the facts of the last", func(s *scene) {
			s.upWithFacts()
			s.serial, s.lostGPUs = "other", 4
			s.do(Refresh{})
			s.pass(time.Hour)
			equal(s, s.gpus(), fullGPUs)
			s.do(AcceptHardware{})
			s.awaitFacts()
			equal(s, s.gpus(), 4)
			equal(s, s.stored.Availability(), Free)
		}},
	})
}

func TestReadingFacts(t *testing.T) {
	play(t, []scenario{
		{"a host that is Off and lists no GPU has an unknown number, until it has booted", func(s *scene) {
			s.lostGPUs = fullGPUs
			s.free()
			s.awaitFacts()
			equal(s, s.gpus(), -1)
			s.do(desire(spec.DesiredOn))
			s.await("the count", func() bool { return s.gpus() == 0 })
		}},
		{"unless its BMC has kept all the rest from the last boot", func(s *scene) {
			s.lostGPUs = fullGPUs
			s.free()
			s.awaitFacts()
			kept := s.trueFacts()
			kept.Disks = make([]driver.DiskFacts, 2)
			s.bmcShows(kept)
			equal(s, s.gpus(), 0)
		}},
		{"a reading that hangs delays no power command", func(s *scene) {
			s.factsTime = time.Hour
			s.free()
			s.do(desire(spec.DesiredOn))
			s.pass(soon)
			equal(s, s.power, driver.On)
			equal(s, s.stored.AwaitsFacts(), true)
		}},
		{"a BMC that fails is tried three times, and the facts say why they are unknown", func(s *scene) {
			s.factsFault = busy
			s.free()
			s.pass(5 * time.Hour)
			equal(s, s.factsReads, 3)
			equal(s, s.gpus(), -1)
			s.says(s.storedFacts.Shown().Unread[0], "the BMC is busy")
			equal(s, s.stored.Availability(), Free)
		}},
		{"a part that fails for a moment is asked for again", func(s *scene) {
			s.upWithFacts()
			s.bmcShows(driver.Facts{WorthRetrying: true})
			reads := s.factsReads
			s.factsTime = time.Second
			s.pass(time.Hour)
			equal(s, s.factsReads, reads+1)
		}},
		{"a reading that a crash has lost is made again", func(s *scene) {
			s.free()
			s.restart(time.Minute)
			s.awaitFacts()
			equal(s, s.factsReads, 2)
		}},
		{"they are read after an update, and otherwise not", func(s *scene) {
			s.upWithFacts()
			s.pass(48 * time.Hour)
			equal(s, s.factsReads, 1)
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.await("the update", func() bool { return s.count(EventUpdateFinished) == 1 })
			s.awaitFacts()
			equal(s, s.factsReads, 2)
			equal(s, s.hasLost(), false)
		}},
		{"a busy node reads a new host, and puts off the reading after its start", func(s *scene) {
			s.factsBusy = true
			s.free()
			s.awaitFacts()
			s.do(desire(spec.DesiredOn))
			s.pass(time.Hour)
			equal(s, s.factsReads, 1)
			s.factsBusy = false
			s.pass(5 * time.Minute)
			equal(s, s.factsReads, 2)
		}},
		{"nothing is read or stored beside a node of 0.1.0", func(s *scene) {
			s.format, s.health = FormatFirstRelease, driver.HealthCritical
			s.free()
			s.pass(time.Hour)
			equal(s, s.factsReads, 0)
			equal(s, s.stored.Health, "")
			s.format = FormatCurrent
			s.awaitFacts()
			equal(s, s.stored.Health, driver.HealthCritical)
		}},
		{"a BMC's texts and numbers are bounded", func(s *scene) {
			s.free()
			s.awaitFacts()
			s.bmcShows(driver.Facts{
				CPUs: 4, CPUModel: "\x1b[2J" + strings.Repeat("x", 1<<20), Cores: -1,
				Disks: make([]driver.DiskFacts, driver.MaxParts+1),
			})
			kind := s.storedFacts.Shown().Kind()
			equal(s, spec.IsPrintable(kind.CPUModel) && len(kind.CPUModel) == 128, true)
			equal(s, *kind.Cores, 64)
			equal(s, kind.Disks, nil)
		}},
	})
}

func TestShownFactsComeFromTheSourceThatKnowsBetter(t *testing.T) {
	early, late := map[Part]time.Time{PartDisks: dawn}, map[Part]time.Time{PartDisks: dawn.Add(time.Hour)}
	port := driver.SwitchPort{Name: "leaf-1", Port: "7"}
	record := FactsRecord{
		BMC: SourceFacts{ReadAt: late, Facts: driver.Facts{
			GPUs: []driver.GPU{{Model: "H100"}}, Disks: make([]driver.DiskFacts, 8), MemoryMiB: 1023 << 10,
		}},
		Agent: SourceFacts{ReadAt: early, Facts: driver.Facts{
			GPUs: []driver.GPU{{Model: "10de:2330"}}, Disks: make([]driver.DiskFacts, 1),
			NICs: []driver.NIC{{MAC: machineMAC, Switch: port}},
		}},
	}
	shown := record.Shown()
	if kind := shown.Kind(); kind.GPUModel != "H100" || *kind.Disks != 1 || *kind.MemoryGiB != 1023 ||
		kind.CPUs != nil || kind.DiskGiB != nil || shown.NICs[0].Switch != port {
		t.Errorf("got %+v", shown)
	}
	if origin := shown.Origins[PartDisks]; origin != (Origin{Source: FromAgent, At: dawn}) {
		t.Errorf("the disks are said to come from %+v", origin)
	}
	if record.BMC.ChangedAt = late; len(record.Shown().Disks) != 8 {
		t.Error("the agent's disks are shown although the BMC has seen a change since")
	}
}
