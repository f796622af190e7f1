package api

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.com/reeve/api/eventfeed"
)

const (
	// eventsPerSecond bounds what all the streams of one tenant are sent. Past it they fall behind, and miss nothing.
	eventsPerSecond = 20_000
	// eventsPerWrite is what one write to a stream costs beside its events.
	eventsPerWrite = 4
)

// streamPaces has the pace of each caller that has a stream open.
type streamPaces struct {
	mutex    sync.Mutex
	byCaller map[string]*streamPace
}

// streamPace keeps one event from costing its tenant's thousands of streams a core. A nil one has no limit.
type streamPace struct {
	limiter *rate.Limiter
	streams int
}

func (p *streamPaces) join(c *call) (pace *streamPace, leave func()) {
	if !c.capacity.shared {
		return nil, func() {}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.byCaller == nil {
		p.byCaller = map[string]*streamPace{}
	}
	if pace = p.byCaller[c.Label()]; pace == nil {
		pace = &streamPace{limiter: rate.NewLimiter(eventsPerSecond, eventfeed.Capacity+eventsPerWrite)}
		p.byCaller[c.Label()] = pace
	}
	pace.streams++
	return pace, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if pace.streams--; pace.streams == 0 {
			delete(p.byCaller, c.Label())
		}
	}
}

// charge counts one write of some events.
func (p *streamPace) charge(events int) {
	if p != nil {
		p.limiter.ReserveN(time.Now(), events+eventsPerWrite)
	}
}

// wait lasts until what has been charged so far is paid for.
func (p *streamPace) wait(ctx context.Context) error {
	if p == nil {
		return nil
	}
	return p.limiter.Wait(ctx)
}
