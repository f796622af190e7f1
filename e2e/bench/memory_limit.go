//go:build bench

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// memoryLimit is in MiB.
const memoryLimit = 1024

// survival is how the node came through some work.
type survival struct {
	peak  float64
	lived bool
}

func (v survival) String() string {
	switch {
	case v.lived:
		return fmt.Sprintf("the node lived, with a peak of %.0f MiB", v.peak)
	case v.peak > memoryLimit:
		return fmt.Sprintf("the node was killed at %.0f MiB", v.peak)
	}
	return fmt.Sprintf("the node died, with a peak of %.0f MiB", v.peak)
}

// withinMemory stands in for a cgroup, which not every machine gives its users: it kills the node when its resident
// memory passes the limit during the work, or while it finishes what the work began. A dead node is started again.
func (s *site) withinMemory(work func()) survival {
	if s.Running() {
		const resetPeak = "5"
		must(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", s.PID()), []byte(resetPeak), 0))
	}
	done, peak := make(chan struct{}), make(chan float64, 1)
	go func() { peak <- s.watchMemory(done) }()
	func() {
		defer close(done)
		defer s.recoverIfNodeDied()
		work()
		s.settle()
	}()
	outcome := survival{peak: <-peak}
	if outcome.lived = s.Running(); !outcome.lived {
		must(s.Start(s.ctx))
		s.settle()
	}
	return outcome
}

func (s *site) watchMemory(done <-chan struct{}) (peak float64) {
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-done:
			last = true
		case <-ticker.C:
		}
		if now, err := s.readMebibytes("VmHWM"); err == nil {
			if peak = max(peak, now); now > memoryLimit {
				s.Kill()
			}
		}
	}
	return peak
}

// recoverIfNodeDied is deferred. A failure that follows from the node's death ends the work, and not the benchmark.
func (s *site) recoverIfNodeDied() {
	reason := recover()
	if _, failed := reason.(failure); failed {
		sleep(s.ctx, time.Second) // A process's connections end before its exit is known.
		if !s.Running() {
			return
		}
	}
	if reason != nil {
		panic(reason)
	}
}

// settle waits until the node uses a tenth of a core at most, or for half a minute.
func (s *site) settle() {
	const window = 200 * time.Millisecond
	for began := time.Now(); s.Running() && time.Since(began) < 30*time.Second; {
		before := cpuTime(s.PID())
		sleep(s.ctx, window)
		if cpuTime(s.PID())-before <= window/10 {
			return
		}
	}
}

// cpuTime is zero for a process that has gone.
func cpuTime(pid int) time.Duration {
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	return time.Duration(got(strconv.Atoi(fields[userField]))+got(strconv.Atoi(fields[systemField]))) * tick
}
