package admission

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
	byCaller map[string]*StreamPace
}

// StreamPace keeps one event from costing its tenant's thousands of streams a core. A nil one has no limit.
type StreamPace struct {
	limiter *rate.Limiter
	streams int
}

// PaceStream gives the pace that all the caller's streams share.
func (t *Ticket) PaceStream() *StreamPace {
	if !t.class.shared {
		return nil
	}
	p, label := &t.limits.streams, t.caller.Label()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	pace := p.byCaller[label]
	if pace == nil {
		pace = &StreamPace{limiter: rate.NewLimiter(eventsPerSecond, eventfeed.Capacity+eventsPerWrite)}
		p.byCaller[label] = pace
	}
	pace.streams++
	t.OnRelease(func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if pace.streams--; pace.streams == 0 {
			delete(p.byCaller, label)
		}
	})
	return pace
}

// Charge counts one write of some events.
func (p *StreamPace) Charge(events int) {
	if p != nil {
		p.limiter.ReserveN(time.Now(), events+eventsPerWrite)
	}
}

// Wait lasts until what has been charged so far is paid for.
func (p *StreamPace) Wait(ctx context.Context) error {
	if p == nil {
		return nil
	}
	return p.limiter.Wait(ctx)
}
