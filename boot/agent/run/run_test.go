package run

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

var installPhases = []protocol.Phase{protocol.Writing, protocol.Finishing, protocol.Installed}

// answer has the server give a status and a text to the requests of one name, for so long from the first.
func (s *site) answer(to string, duration time.Duration, status int, text string, meanwhile func()) {
	var until time.Time
	s.intercept = func(w http.ResponseWriter, name string) bool {
		if name != to {
			return false
		}
		if until.IsZero() {
			until = time.Now().Add(duration)
		}
		if !time.Now().Before(until) {
			meanwhile()
			return false
		}
		w.Header().Set("Location", "http://reeve/elsewhere")
		http.Error(w, text, status)
		return true
	}
}

func (s *site) wantFailure(ending Ending, cause protocol.Cause) {
	s.t.Helper()
	report := s.boot(ending, protocol.Failed)
	s.expect(report.Failure.Cause == cause && strings.Contains(report.Log, "Found the disk vda"),
		"got %+v with the log %q", report.Failure, report.Log)
	s.expect(s.untouched("vda", "vdb"), "a disk has changed")
}

func (s *site) toErase(expected ...protocol.Disk) {
	s.job.Image, s.job.Erase = nil, &protocol.EraseJob{Expected: expected}
}

func TestInstall(t *testing.T) {
	scenario(t, "to the hinted disk", func(s *site) {
		report := s.boot(Restart, installPhases...)
		written := s.content("vdb")
		s.expect(s.bootable("vdb") && bytes.Equal(written[mib:4*mib], rawImage[mib:]), "the image is not on vdb")
		for _, name := range []string{"meta-data", "user-data", "vendor-data", "network-config"} {
			s.expect(bytes.Contains(written, []byte("the seed's "+name)), "the disk lacks %s", name)
		}
		s.expect(s.untouched("vda") && report.RootDisk.Serial == "S-vdb", "the root disk is %+v", report.RootDisk)
		s.expect(slices.ContainsFunc(s.reports, func(r protocol.Report) bool {
			return r.Phase == protocol.Finishing && r.ImageBytes == int64(len(rawImage))
		}), "no report has the image's size: %+v", s.reports)
		s.expect(len(s.hello.Disks) == 2 && s.clock.Equal(s.job.Time), "the clock says %s after %+v", s.clock, s.hello)
	})
	scenario(t, "to a hinted disk that is late", func(s *site) {
		s.job.Image.RootDisk.Serial = "S-vdc"
		time.AfterFunc(45*time.Second+time.Millisecond, func() { s.plug("vdc") })
		s.boot(Restart, installPhases...)
		s.expect(s.bootable("vdc") && s.untouched("vda", "vdb"), "the image is not on vdc alone")
	})
	scenario(t, "to the last disk, which is late", func(s *site) {
		s.job.Image.RootDisk, s.job.Image.LastDisk = protocol.RootDiskHints{}, &protocol.Disk{Serial: "S-vdc"}
		time.AfterFunc(45*time.Second+time.Millisecond, func() { s.plug("vdc") })
		s.boot(Restart, installPhases...)
		s.expect(s.bootable("vdc") && s.untouched("vda", "vdb"), "the image is not on vdc alone")
	})
}

func TestNoStepIsTakenBeforeReeveAllowsIt(t *testing.T) {
	for kind, reply := range map[string]struct {
		status int
		text   string
	}{
		"a hold": {200, `{"hold": true}`}, "an outage": {503, ""}, "a limit": {429, ""}, "a time-out": {408, ""},
		"a redirect": {302, ""}, "a proxy's page": {200, "<html>"}, "no verdict": {200, "null"},
	} {
		for step, notTaken := range map[string]func(*site) bool{
			"writing":   func(s *site) bool { return s.untouched("vdb") },
			"finishing": func(s *site) bool { return !s.bootable("vdb") },
			// That the agent still reports shows that it has not restarted.
			"installed": func(s *site) bool { return s.bootable("vdb") },
			"erasing":   func(s *site) bool { return s.untouched("vda", "vdb") },
		} {
			if step != "writing" && kind != "a hold" && kind != "an outage" {
				continue
			}
			scenario(t, kind+" at "+step, func(s *site) {
				waited := false
				s.answer(step, 10*time.Minute, reply.status, reply.text, func() { waited = waited || notTaken(s) })
				if step == "erasing" {
					s.toErase()
					s.boot(Stay, protocol.Erasing, protocol.Erased)
				} else {
					s.boot(Restart, installPhases...)
				}
				s.expect(waited, "the agent did not wait")
			})
		}
	}
	scenario(t, "a late verdict on an earlier phase", func(s *site) {
		s.intercept = func(w http.ResponseWriter, name string) bool {
			switch name {
			case "preparing":
				time.Sleep(heartbeat / 2)
			case "meta-data":
				time.Sleep(time.Second)
			case "writing":
				time.Sleep(time.Second)
				w.WriteHeader(http.StatusGone)
				return true
			}
			return false
		}
		s.boot(Stay, protocol.Writing)
		s.expect(s.untouched("vdb"), "the disk was written")
	})
}

func TestOutagesBeforeTheWriteAreWaitedOut(t *testing.T) {
	for _, name := range []string{protocol.JobPath, "user-data"} {
		scenario(t, name, func(s *site) {
			s.answer(name, time.Hour, http.StatusBadGateway, "", func() { s.expect(s.untouched("vdb"), "vdb has changed") })
			s.boot(Restart, installPhases...)
		})
	}
}

func TestARefusalStopsTheAgent(t *testing.T) {
	for status, ending := range map[int]Ending{409: Restart, 404: Stay, 400: Stay} {
		for steps, name := range []string{protocol.JobPath, "writing", "finishing"} {
			scenario(t, fmt.Sprint(status, " to ", name), func(s *site) {
				s.answer(name, time.Hour, status, "no job at /agent/"+token+"/\x1b[2J", nil)
				s.boot(ending, installPhases[:steps]...)
				s.expect(!s.bootable("vdb") && (name == "finishing" || s.untouched("vdb")), "the agent went on")
				s.expect(strings.Contains(s.screen.String(), "no job at /agent/.../ [2J"), "the console has %s", &s.screen)
			})
		}
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*site)
		ending Ending
		cause  protocol.Cause
	}{
		"another version": {func(s *site) { s.job.Version++ }, Stay, protocol.AgentError},
		"another form of job": {
			func(s *site) { s.answer(protocol.JobPath, time.Hour, 200, `{"version": 2, "macs": 7}`, nil) },
			Stay, protocol.AgentError,
		},
		"two jobs":             {func(s *site) { s.job.Erase = &protocol.EraseJob{} }, Stay, protocol.AgentError},
		"another machine":      {func(s *site) { s.job.MACs = s.job.MACs[:1] }, Stay, protocol.WrongMachine},
		"an erase for no host": {func(s *site) { s.toErase(); s.job.MACs = nil }, Stay, protocol.WrongMachine},
		"another architecture": {func(s *site) { s.job.Image.Arch = protocol.ARM64 }, Stay, protocol.WrongArch},
		"another boot mode":    {func(s *site) { s.machine.Firmware = protocol.UEFI }, Stay, protocol.WrongBootMode},
		"no such disk":         {func(s *site) { s.job.Image.RootDisk.Serial = "x" }, Stay, protocol.NoMatchingDisk},
		"no such image":        {func(s *site) { s.answer("image", time.Hour, 404, "", nil) }, Stay, protocol.ImageNotFound},
		"no seed": {
			func(s *site) { s.answer("user-data", time.Hour, 404, "", nil) }, Restart, protocol.AgentError,
		},
		"a panic": {func(s *site) { s.machine.FreeMemory = nil }, Restart, protocol.AgentError},
	} {
		scenario(t, name, func(s *site) {
			c.change(s)
			s.wantFailure(c.ending, c.cause)
		})
	}
	scenario(t, "a wrong digest", func(s *site) {
		s.job.Image.Checksum = "sha256:" + strings.Repeat("0", 64)
		s.wantFailure(Stay, protocol.WrongDigest)
	})
	scenario(t, "a held failure", func(s *site) {
		s.machine.FreeMemory = nil
		began := time.Now()
		s.answer("failed", time.Hour, 200, `{"hold": true}`, func() {})
		s.wantFailure(Restart, protocol.AgentError)
		s.expect(time.Since(began) > time.Hour, "the machine restarts after %s", time.Since(began))
	})
}

func TestErase(t *testing.T) {
	wantErased := func(s *site, names ...string) {
		report := s.boot(Stay, protocol.Erasing, protocol.Erased)
		if len(report.Erasures) != len(names) || len(report.Disks) != len(names) {
			s.t.Fatalf("got %+v", report)
		}
		for i, name := range names {
			erasure := report.Erasures[i]
			s.expect(erasure.Disk.Name == name && erasure.Error == "" && !bytes.Contains(s.content(name), []byte("tenant")),
				"%s is not erased: %+v", name, erasure)
		}
	}
	scenario(t, "an expected disk is late", func(s *site) {
		s.toErase(protocol.Disk{Serial: "S-vdc"})
		time.AfterFunc(45*time.Second+time.Millisecond, func() { s.plug("vdc") })
		wantErased(s, "vda", "vdb", "vdc")
	})
	scenario(t, "an expected disk never comes", func(s *site) {
		s.toErase(protocol.Disk{Serial: "S-vdc"})
		wantErased(s, "vda", "vdb")
	})
	scenario(t, "a disk comes during the erase", func(s *site) {
		s.toErase()
		s.intercept = func(_ http.ResponseWriter, name string) bool {
			if name == "erasing" && s.untouched("vda") {
				s.plug("vdc")
			}
			return false
		}
		wantErased(s, "vda", "vdb", "vdc")
	})
}
