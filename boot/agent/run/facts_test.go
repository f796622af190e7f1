package run

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const listenTime = 65 * time.Second

var (
	inspectPhases = []protocol.Phase{protocol.Inspecting, protocol.Inspected}
	erasePhases   = []protocol.Phase{protocol.Erasing, protocol.Erased}
	leaf          = protocol.SwitchPort{Name: "leaf-1", Port: "Ethernet7"}
)

// cabling has one port, whose link and switch come so long after it is started.
type cabling struct {
	linkAfter, heardAfter time.Duration
	started               time.Time
}

func (c *cabling) StartAllPorts() { c.started = time.Now() }

func (c *cabling) Heard() map[string]protocol.SwitchPort {
	if c.started.IsZero() || time.Since(c.started) < c.heardAfter {
		return nil
	}
	return map[string]protocol.SwitchPort{"eth0": leaf}
}

func (c *cabling) Unheard() (ports []string, settled bool) {
	if settled = time.Since(c.started) >= c.linkAfter; settled && c.Heard() == nil {
		ports = []string{"eth0"}
	}
	return ports, settled
}

func (s *site) facts() protocol.Facts {
	facts := protocol.Facts{Cores: 8, NICs: []protocol.NIC{{Name: "eth0"}}, Disks: []protocol.DiskFacts{}}
	disks, _ := s.machine.Disks.List()
	for _, found := range disks {
		facts.Disks = append(facts.Disks, protocol.DiskFacts{Name: found.Name})
	}
	return facts
}

func (s *site) toInspect(expected ...protocol.Disk) {
	s.job.Image = nil
	s.job.Inspect = &protocol.InspectJob{ListenMillis: int(listenTime.Milliseconds()), Expected: expected}
}

// timedBoot also gives how long the job took once the disks had settled.
func (s *site) timedBoot(want Ending, phases ...protocol.Phase) (protocol.Report, time.Duration) {
	s.t.Helper()
	began := time.Now()
	return s.boot(want, phases...), time.Since(began) - settleTime
}

func TestInspect(t *testing.T) {
	scenario(t, "ends once the switch of a late link is heard", func(s *site) {
		s.toInspect()
		s.cabling = cabling{linkAfter: 10 * time.Second, heardAfter: 40 * time.Second}
		report, took := s.timedBoot(Stay, inspectPhases...)
		facts := report.Facts
		s.expect(facts.NICs[0].Switch == leaf && len(facts.Disks) == 2 && facts.Unread == nil, "got %+v", facts)
		s.expect(took == 40*time.Second && len(report.Disks) == 2, "got %+v after %s", report, took)
		s.expect(s.untouched("vda", "vdb"), "a disk has changed")
	})
	scenario(t, "names a port whose switch is silent", func(s *site) {
		s.toInspect()
		s.cabling.heardAfter = time.Hour
		report, took := s.timedBoot(Stay, inspectPhases...)
		s.expect(took == listenTime && strings.Contains(strings.Join(report.Facts.Unread, ""), "heard on eth0"),
			"got %+v after %s", report.Facts, took)
	})
	scenario(t, "needs no disk", func(s *site) {
		s.toInspect()
		s.expect(os.RemoveAll(filepath.Join(s.machine.Disks.Sys, "block")) == nil, "the disks stay")
		s.expect(s.boot(Stay, inspectPhases...).Facts.Cores == 8, "the facts are missing")
	})
	scenario(t, "waits for a disk that the host has had", func(s *site) {
		s.toInspect(protocol.Disk{Serial: "S-vdc"})
		time.AfterFunc(31*time.Second, func() { s.plug("vdc") })
		facts := s.boot(Stay, inspectPhases...).Facts
		s.expect(len(facts.Disks) == 3, "got %+v", facts)
	})
	scenario(t, "fails without a reading", func(s *site) {
		s.toInspect()
		s.machine.Facts = func() protocol.Facts { panic("a bad table") }
		report := s.boot(Restart, protocol.Inspecting, protocol.Failed)
		s.expect(strings.Contains(report.Log, "a bad table"), "the log is %s", report.Log)
	})
	scenario(t, "stops when the job has ended", func(s *site) {
		s.toInspect()
		s.answer("inspecting", time.Hour, http.StatusForbidden, "ended", nil)
		s.boot(Stay, protocol.Inspecting)
	})
	scenario(t, "starts no port of another machine", func(s *site) {
		s.toInspect()
		s.job.MACs = []string{"02:00:00:00:00:ff"}
		s.wantFailure(Stay, protocol.WrongMachine)
		s.expect(s.cabling.started.IsZero(), "the ports were started")
	})
	scenario(t, "is not mixed with an erase", func(s *site) {
		s.toInspect()
		s.toErase()
		s.wantFailure(Stay, protocol.AgentError)
	})
}

func TestFactsOfOtherJobs(t *testing.T) {
	scenario(t, "come with the hello and the end of an install", func(s *site) {
		facts := s.boot(Restart, installPhases...).Facts
		s.expect(s.hello.Facts.Cores == 8 && s.hello.Facts.Disks == nil, "the hello has %+v", s.hello.Facts)
		s.expect(len(facts.Disks) == 2 && facts.NICs[0].Switch == leaf, "got %+v", facts)
	})
	scenario(t, "come with the end of an erase, which waits for no switch", func(s *site) {
		s.toErase()
		s.cabling.heardAfter = time.Hour
		report, took := s.timedBoot(Stay, erasePhases...)
		s.expect(len(report.Facts.Disks) == 2 && took == settleTime, "got %+v after %s", report.Facts, took)
	})
	scenario(t, "have no disks while one may still come", func(s *site) {
		s.job.Image.Expected = []protocol.Disk{{Serial: "S-vdc"}}
		report, took := s.timedBoot(Restart, installPhases...)
		s.expect(report.Facts.Disks == nil && took == 0, "got %+v after %s", report.Facts, took)
	})
	scenario(t, "lack a disk that has not come in a minute", func(s *site) {
		s.job.Image.Expected = []protocol.Disk{{Serial: "S-vdc"}}
		s.answer("writing", diskTimeout, http.StatusServiceUnavailable, "", func() {})
		facts := s.boot(Restart, installPhases...).Facts
		s.expect(len(facts.Disks) == 2, "got %+v", facts)
	})
	for name, goodReadings := range map[string]int32{"at once": 0, "later": 1} {
		scenario(t, "cost a second if a driver hangs "+name, func(s *site) {
			var readings atomic.Int32
			s.machine.Facts = func() protocol.Facts {
				if readings.Add(1) > goodReadings {
					<-s.t.Context().Done()
				}
				return protocol.Facts{Cores: 8}
			}
			report, took := s.timedBoot(Restart, installPhases...)
			s.expect(took == time.Second && (report.Facts != nil) == (goodReadings > 0), "got %+v after %s", report, took)
		})
	}
	scenario(t, "do not fail an erase by a crash", func(s *site) {
		s.toErase()
		s.machine.Facts = func() protocol.Facts { panic("a bad table") }
		s.expect(s.boot(Stay, erasePhases...).Facts == nil && s.hello.Facts == nil, "there are facts")
	})
}

func TestFactsKeepWithinTheLimits(t *testing.T) {
	long := strings.Repeat("<", 200)
	for name, c := range map[string]struct {
		facts     protocol.Facts
		wantCores int
	}{
		"bytes": {protocol.Facts{Cores: 8, NICs: slices.Repeat([]protocol.NIC{{Model: long}}, protocol.MaxParts)}, 8},
		"values": {
			protocol.Facts{Cores: 8, Firmware: make([]protocol.Component, protocol.MaxBodyValues/2)}, 8,
		},
		"all": {protocol.Facts{Cores: 8, CPUModel: strings.Repeat(long, 300)}, 0},
	} {
		scenario(t, name, func(s *site) {
			s.machine.Facts = func() protocol.Facts { return c.facts }
			report := s.boot(Restart, installPhases...)
			hello, _ := json.Marshal(s.hello)
			last, _ := json.Marshal(report)
			s.expect(protocol.WithinLimits(hello) && protocol.WithinLimits(last), "sent %d and %d bytes", len(hello), len(last))
			if c.wantCores == 0 {
				s.expect(report.Facts == nil, "there are facts")
				return
			}
			s.expect(report.Facts.Cores == c.wantCores && strings.Contains(report.Facts.Unread[0], "no room"),
				"got %+v", report.Facts)
		})
	}
}
