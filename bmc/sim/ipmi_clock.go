package sim

import (
	"sync"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/clock"
)

// lanClock keeps an idle BMC free. go-ipmi would look for idle sessions every 3 s, which a sweep does instead, and
// for serial output every 10 ms.
type lanClock struct{ pump *pumpTicker }

func (lanClock) Now() time.Time                       { return time.Now() }
func (lanClock) NewTimer(d time.Duration) clock.Timer { return clock.Real.NewTimer(d) }

func (c lanClock) NewTicker(period time.Duration) clock.Ticker {
	if period == bmc.DefaultSessionEvictInterval {
		return stoppedTicker{}
	}
	return c.pump
}

type stoppedTicker struct{}

func (stoppedTicker) C() <-chan time.Time { return nil }
func (stoppedTicker) Stop()               {}

// The last pause outlasts the longest interval of SOL retries that can be configured, 2.55 s.
const firstPumpPause, lastPumpPause = 10 * time.Millisecond, 2560 * time.Millisecond

// pumpTicker ticks at doubling intervals after each wake, and then stops.
type pumpTicker struct {
	ticks chan time.Time

	mu    sync.Mutex
	timer *time.Timer
	pause time.Duration
}

func newPumpTicker() *pumpTicker { return &pumpTicker{ticks: make(chan time.Time, 1)} }

func (t *pumpTicker) C() <-chan time.Time { return t.ticks }

// Stop does nothing, since the next activation's pump may be using the ticker already.
func (t *pumpTicker) Stop() {}

func (t *pumpTicker) wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.timer == nil:
		t.timer = time.AfterFunc(firstPumpPause, t.tick)
	case t.pause != firstPumpPause:
		t.timer.Reset(firstPumpPause)
	}
	t.pause = firstPumpPause
}

func (t *pumpTicker) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.ticks <- time.Now():
	default:
	}
	if t.pause < lastPumpPause {
		t.pause *= 2
		t.timer.Reset(t.pause)
	}
}
