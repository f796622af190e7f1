package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// minMemoryLimit is the soft memory limit while the heap is small.
	minMemoryLimit = 896 << 20
	// nonHeapMemory is room for stacks and the runtime's own tables.
	nonHeapMemory = 128 << 20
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
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		metrics.Read(live)
		debug.SetMemoryLimit(max(minMemoryLimit, int64(live[0].Value.Uint64())*5/4+nonHeapMemory))
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
