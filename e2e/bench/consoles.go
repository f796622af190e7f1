//go:build bench

package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const (
	consoleSessions = "reeve_console_sessions"
	consoleBytes    = "reeve_console_output_bytes_total"
	// In installWindow, each installer prints more than a page of a recording, and more than a failure's last lines.
	installWindow = 90 * time.Second
	linePause     = time.Second
)

// installMemory is a node's memory in MiB while all its hosts install.
type installMemory struct {
	// median and peak are resident. They include garbage, for which Reeve leaves four times the room of what is live.
	median, peak float64
	// heapGoal is the heap at which the next collection starts.
	heapGoal, stacks float64
}

func (m installMemory) String() string {
	return fmt.Sprintf("median %.0f MiB, peak %.0f, heap goal %.0f, stacks %.0f", m.median, m.peak, m.heapGoal, m.stacks)
}

func benchConsoles(ctx context.Context) {
	hosts := scaled(1000)
	without, with := measureInstalls(ctx, hosts, false), measureInstalls(ctx, hosts, true)
	each := func(with, without float64) float64 { return (with - without) * 1024 / float64(hosts) }
	atMost("KiB of resident memory for each recorded console",
		max(each(with.median, without.median), each(with.peak, without.peak)), 128,
		"%d installs with consoles: %s; without: %s", hosts, with, without)
}

func measureInstalls(ctx context.Context, hosts int, consoles bool) (memory installMemory) {
	// No install ends before the benchmark does.
	const install = 20 * time.Minute
	machine := func(int) sim.Config {
		return sim.Config{SOL: consoles, InstallerLines: int(install / linePause), Timing: sim.Timing{Install: install}}
	}
	withSite(ctx, siteOptions{hosts: hosts, machine: machine, booting: true}, func(s *site) {
		s.register()
		images := s.serveImages()
		s.create("install", hosts,
			wire.InstanceFields{IPXEScript: sim.Script{Images: images}.String(), Completion: "phone-home"})
		s.awaitMachines("installing", func(m *sim.Machine) bool {
			return m.Status().Stage == sim.StageInstalling && m.SOLActive() == consoles
		})
		printed := s.metric(consoleBytes)
		var samples []float64
		for end := time.Now().Add(installWindow); time.Now().Before(end); sleep(ctx, time.Second) {
			samples = append(samples, s.mebibytes("VmRSS"))
		}
		// The first half is for the buffers to fill.
		memory = installMemory{
			median: quantile(samples[len(samples)/2:], 0.5), peak: s.mebibytes("VmHWM"),
			heapGoal: s.metric("go_memstats_next_gc_bytes") / (1 << 20),
			stacks:   s.metric("go_memstats_stack_inuse_bytes") / (1 << 20),
		}
		if consoles {
			s.checkRecordings(s.metric(consoleBytes) - printed)
		}
	})
	return memory
}

// awaitMachines waits for as long as those that are not done get fewer.
func (s *site) awaitMachines(what string, done func(*sim.Machine) bool) {
	left, progressed, told := slices.Clone(s.machines), time.Now(), time.Now()
	for ; ; sleep(s.ctx, time.Second) {
		before := len(left)
		switch left = slices.DeleteFunc(left, done); {
		case len(left) == 0:
			return
		case len(left) < before:
			progressed = time.Now()
		case time.Since(progressed) > 2*time.Minute:
			must(fmt.Errorf("%d machines are not %s, such as %s: %+v\n%+v", len(left), what, left[0].Name(),
				left[0].Status(), got(s.api.ExplainHost(s.ctx, left[0].Name()))))
		}
		if time.Since(told) > 30*time.Second {
			told = time.Now()
			slog.Info("waiting for machines to be "+what, "left", len(left), "first", left[0].Status())
		}
	}
}

// checkRecordings shows that the memory was that of consoles at work.
func (s *site) checkRecordings(received float64) {
	sessions, least := s.metric(consoleSessions), int(installWindow/linePause)/2
	var short float64
	for _, machine := range s.machines {
		if strings.Count(got(s.api.HostConsoleLog(s.ctx, machine.Name())), "Unpacked package") < least {
			short++
		}
	}
	atMost("consoles that are closed or behind", max(short, float64(len(s.machines))-sessions), 0,
		"%.0f sessions took in %.1f KiB each in %s, and %.0f recordings have fewer than %d of the installer's lines",
		sessions, received/1024/float64(len(s.machines)), installWindow, short, least)
}
