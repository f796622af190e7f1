package actors

import (
	"math"
	"sync/atomic"
	"time"
)

// peakPeriod is how long a value stays in a peak at the least, so that a scrape every 30 seconds misses none.
const peakPeriod = 30 * time.Second

// peak is the largest value of this period and the last. A gauge would miss what happens between two scrapes, and a
// quantile would hide one host among thousands.
type peak struct {
	// Each slot has its period in the upper half and the value in the lower, so a later period is always larger.
	slots [2]atomic.Uint64
}

// note takes the time since the node's start.
func (p *peak) note(uptime time.Duration, value int64) {
	period := uint64(uptime / peakPeriod)
	slot, next := &p.slots[period%2], period<<32|uint64(min(max(value, 0), math.MaxUint32))
	for seen := slot.Load(); seen < next && !slot.CompareAndSwap(seen, next); {
		seen = slot.Load()
	}
}

func (p *peak) read(uptime time.Duration) (largest int64) {
	for i := range p.slots {
		if slot := p.slots[i].Load(); slot>>32+1 >= uint64(uptime/peakPeriod) {
			largest = max(largest, int64(uint32(slot)))
		}
	}
	return largest
}
