// Package resources lets a test bound what some work costs, without reading the time of day.
package resources

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

// UsedBy runs work, and gives the bytes that the whole process has allocated meanwhile, and its CPU time.
func UsedBy(t testing.TB, work func()) (allocated int, cpu time.Duration) {
	t.Helper()
	allocatedBefore, cpuBefore := usedSoFar(t)
	work()
	allocated, cpu = usedSoFar(t)
	return allocated - allocatedBefore, cpu - cpuBefore
}

func usedSoFar(t testing.TB) (allocated int, cpu time.Duration) {
	t.Helper()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return int(memory.TotalAlloc), time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
