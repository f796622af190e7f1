package main

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// usualMemoryLimit is the soft memory limit while the heap is small.
	usualMemoryLimit = 896 << 20
	// gcPercent is how far, in percent, the heap may grow between collections while it is below the limit.
	gcPercent = 400
)

// tuneGC collects a small fleet's heap less often than Go's default does, and keeps a large one's
// from doubling. The limit follows the live heap, so that a larger fleet never makes the collector thrash.
func tuneGC(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	available, err := memlimit.FromCgroup()
	if err != nil {
		available = math.MaxInt64 // no cgroup sets a limit
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		metrics.Read(live)
		debug.SetMemoryLimit(int64(memoryLimit(live[0].Value.Uint64(), available)))
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// memoryLimit leaves a quarter of the available memory to a private PostgreSQL and to the kernel's buffers, which
// are in the same cgroup. A live heap that needs more gets up to seven eighths.
func memoryLimit(live, available uint64) uint64 {
	usual := min(usualMemoryLimit, available/4*3)
	// For stacks and the runtime's own tables.
	nonHeap := usual / 7
	return min(max(usual, live*5/4+nonHeap), available/8*7)
}
