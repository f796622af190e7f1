package fair

import (
	"context"
	"time"
)

// Pacer holds large replies back, so that they leave at a bounded rate. Callers take turns, as at a [Semaphore].
type Pacer struct {
	turns          *Semaphore
	bytesPerSecond int
}

// NewPacer lets some callers send at once, each at bytesPerSecond.
func NewPacer(bytesPerSecond int, callersAtOnce int64) *Pacer {
	return &Pacer{turns: NewSemaphore(1, callersAtOnce), bytesPerSecond: bytesPerSecond}
}

// Wait returns when the caller may send so many bytes. It fails only if the context ends before the caller's turn.
func (p *Pacer) Wait(ctx context.Context, name string, bytes int) error {
	release, err := p.turns.Acquire(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	// Not cut short by ctx: in a long queue every request is near its deadline by now, and none would be sent.
	time.Sleep(time.Duration(bytes) * time.Second / time.Duration(p.bytesPerSecond))
	return nil
}
