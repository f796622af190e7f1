package lifecycle_test

import (
	"testing"
	"time"

	. "example.com/reeve/actors/lifecycle"
)

// releasedToAgent deletes an instance whose host has shown both of its disks to the agent and to the BMC.
func (s *scene) releasedToAgent() {
	s.t.Helper()
	s.ReleaseErase = EraseAgent
	s.runningImage()
	s.pass(2 * s.PowerPollInterval)
	s.do(s.delete())
}

func (s *scene) isClean() {
	s.t.Helper()
	s.reach(Ready)
	equal(s, s.stored.DataOwner, "")
	equal(s, s.stored.Availability(), Free)
}

func (s *scene) isNotClean(why string) {
	s.t.Helper()
	s.fails(ReleaseFailed, ReasonErase)
	s.says(s.stored.Failure.Detail, why)
	equal(s, s.stored.DataOwner, "a")
}

func TestTheAgentErases(t *testing.T) {
	play(t, []scenario{
		{"and the event lists each disk, its method and its check", func(s *scene) {
			s.releasedToAgent()
			alike(s, s.erasing(machineDisks...).Expected, machineDisks)
			s.signal(SignalPhoneHome)
			s.is(ReleasingErasing)
			s.do(s.erasedReport(machineDisks...))
			s.reports(PhaseErased)
			s.isClean()
			equal(s, s.lastEvent(EventErased).Message, "the data of tenant a is gone: the agent has erased 2 disks: "+
				"sda (480 GB, serial D0) by overwrite, checked by 64 marks; "+
				"sdb (4 TB, serial D1) by overwrite, checked by 64 marks")
		}},
		{"a free host on request", func(s *scene) {
			s.free()
			s.do(Erase{Method: EraseAgent})
			s.erases(machineDisks...)
			s.isClean()
		}},
		{"only what it has checked", func(s *scene) {
			s.releasedToAgent()
			for why, spoil := range map[string]func(*AgentReport){
				"sdb (4 TB, serial D1) was not erased: I/O error": func(r *AgentReport) { r.Erasures[1].Error = "I/O error" },
				"sda (480 GB, serial D0) was not erased":          func(r *AgentReport) { r.Erasures[0].Marks = 0 },
				"sdb (4 TB, serial D1) was not erased: nothing":   func(r *AgentReport) { r.Erasures = r.Erasures[:1] },
			} {
				s.erasing(machineDisks...)
				report := s.erasedReport(machineDisks...)
				spoil(&report)
				s.do(report)
				s.isNotClean(why)
				s.do(Recover{})
			}
		}},
		{"no host that shows no disk", func(s *scene) {
			s.noDrives, s.ReleaseErase = true, EraseAgent
			s.running()
			s.do(s.delete())
			s.erases()
			s.isNotClean("sees no disk")
		}},
		{"for days, as long as it advances", func(s *scene) {
			s.releasedToAgent()
			s.erasing(machineDisks...)
			for minute := range 30 * 60 {
				s.stays(ReleasingErasing, time.Minute)
				s.turns = 0
				s.do(s.agentReport(PhaseErasing, minute/150))
				equal(s, s.stored.OverdueAt(&s.Settings).After(s.now()), true)
			}
			late := s.agentReport(PhaseErasing, 0)
			late.Disks = append(machineDisks[:2:2], Disk{Serial: "LATE"})
			for minute := range 6 * 60 {
				s.stays(ReleasingErasing, time.Minute)
				late.Percent = minute / 60
				s.do(late)
			}
			for s.stored.State == ReleasingErasing {
				s.turns = 0
				s.do(late)
				s.pass(time.Minute)
			}
			s.fails(ReleaseFailed, ReasonDeadline)
		}},
		{"through any number of Reeve's outages", func(s *scene) {
			s.releasedToAgent()
			s.erasing(machineDisks...)
			for percent := 1; percent <= 3; percent++ {
				s.restart(5 * time.Hour)
				s.pass(soon)
				s.do(s.agentReport(PhaseErasing, percent))
				s.is(ReleasingErasing)
			}
		}},
		{"nothing in the pause after a restore, nor once the release is cancelled", func(s *scene) {
			s.releasedToAgent()
			s.reach(ReleasingErasing)
			s.boots(RunScript)
			s.greets(machineDisks...)
			s.pauseAsRestored()
			s.isHeldAt(PhaseErasing)
			s.do(CancelRelease{})
			s.setPaused(false)
			s.isDismissed(s.agentReport(PhaseErasing, 0), false)
		}},
	})
}

func TestEveryDiskThatAHostHasShownIsAccountedFor(t *testing.T) {
	volume := Disk{Name: "sda", Path: "raid", Serial: "VOLUME", Bytes: 4e12}
	play(t, []scenario{
		{"one that has gone fails the release until it is accepted", func(s *scene) {
			s.releasedToAgent()
			s.hiddenDrive = true
			s.erases(machineDisks[0])
			s.isNotClean("the agent does not see sdb (4 TB, serial D1), which may hold")
			s.do(Recover{})
			s.erases(machineDisks[0])
			s.isNotClean("reeve host accept-hardware n1")
			s.do(AcceptHardware{})
			s.do(Recover{})
			s.erases(machineDisks[0])
			s.isClean()
		}},
		{"or until it is back", func(s *scene) {
			s.releasedToAgent()
			s.erases(machineDisks[0])
			s.isNotClean("sdb")
			s.do(Recover{})
			s.erases(machineDisks...)
			s.isClean()
		}},
		{"one that the BMC lists only during an operator's erase", func(s *scene) {
			s.hiddenDrive = true
			s.free()
			s.do(Erase{Method: EraseAgent})
			s.reach(ReleasingErasing)
			s.boots(RunScript)
			s.greets(machineDisks[0])
			s.pass(soon)
			s.hiddenDrive = false
			begun := s.agentReport(PhaseErasing, 0)
			begun.Disks = machineDisks[:1]
			s.do(begun)
			s.pass(soon)
			s.do(s.erasedReport(machineDisks[0]))
			s.fails(ReleaseFailed, ReasonErase)
			s.says(s.stored.Failure.Detail, "the BMC's drive second")
		}},
		{"a new disk does not stand in for it", func(s *scene) {
			s.releasedToAgent()
			replacement := machineDisks[1]
			replacement.Serial = "NEW"
			s.erases(machineDisks[0], replacement)
			s.isNotClean("serial D1")
		}},
		{"nor does its twin, if they share a serial", func(s *scene) {
			s.noDrives = true
			s.free()
			twins := []Disk{{Name: "sda", Path: "a", Serial: "000"}, {Name: "sdb", Path: "b", Serial: "000"}}
			s.do(Erase{Method: EraseAgent})
			s.erases(twins...)
			s.isClean()
			s.do(Erase{Method: EraseAgent})
			s.erases(twins[1])
			s.fails(ReleaseFailed, ReasonErase)
			s.says(s.stored.Failure.Detail, "does not see sda")
		}},
		{"drives behind a RAID volume are accepted once", func(s *scene) {
			s.ReleaseErase = EraseAgent
			s.running()
			s.pass(2 * s.PowerPollInterval)
			s.do(s.delete())
			s.erases(volume)
			s.isNotClean("the BMC's drive first, the BMC's drive second")
			s.do(AcceptHardware{})
			s.do(Recover{})
			s.erases(volume)
			s.isClean()
			s.running()
			s.pass(2 * s.PowerPollInterval)
			s.do(s.delete())
			s.erases(volume)
			s.isClean()
		}},
		{"but no word on one release covers the next, where nothing stands for the drive", func(s *scene) {
			s.ReleaseErase = EraseAgent
			for _, word := range []Message{MarkClean{}, AcceptHardware{}, MarkClean{}} {
				s.running()
				s.pass(2 * s.PowerPollInterval)
				s.do(s.delete())
				s.erases(machineDisks[0])
				s.isNotClean("the BMC's drive second")
				s.do(word)
				s.do(MarkClean{})
				s.do(Recover{})
				s.isClean()
			}
		}},
		{"a serial that is cut short stands for one drive", func(s *scene) {
			s.ReleaseErase, s.driveSerials = EraseAgent, "PHLJ912100"
			s.running()
			s.pass(2 * s.PowerPollInterval)
			s.do(s.delete())
			s.erases(Disk{Serial: "PHLJ9121"})
			s.isNotClean("does not see the BMC's drive second")
		}},
		{"drives count by number where the agent has no serials", func(s *scene) {
			s.ReleaseErase = EraseAgent
			s.running()
			s.pass(2 * s.PowerPollInterval)
			s.do(s.delete())
			s.erases(Disk{Path: "a"}, Disk{Path: "usb", Removable: true})
			s.isNotClean("the BMC's drive second")
			s.do(Recover{})
			s.erases(Disk{Path: "a"}, Disk{Path: "b"}, Disk{Path: "usb", Removable: true})
			s.isClean()
		}},
		{"the BMC's erase must cover what the agent has shown", func(s *scene) {
			s.ReleaseErase, s.bootsByItself = EraseRedfish, false
			s.imageServed("")
			s.greets(machineDisks[0], machineDisks[1], Disk{Name: "nvme0n1", Serial: "UNLISTED", Bytes: 1e12})
			s.do(s.delete())
			s.isNotClean("the BMC does not list the agent's nvme0n1 (1 TB, serial UNLISTED)")
			s.do(Erase{Method: EraseAgent})
			s.erases(machineDisks[0], machineDisks[1], Disk{Name: "nvme0n1", Serial: "UNLISTED", Bytes: 1e12})
			s.isClean()
		}},
	})
}
