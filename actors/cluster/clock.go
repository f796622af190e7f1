package cluster

import (
	"sync"
	"sync/atomic"
	"time"
)

// MinClockStep is the least jump of a wall clock that counts as a step. NTP slews by far less.
const MinClockStep = 5 * time.Second

// ClockStep is a jump of a wall clock.
type ClockStep struct {
	// OfDatabase is false for the node's own clock.
	OfDatabase bool
	By         time.Duration
}

// Clock is the node's wall clock. It notices a step by comparing that with the monotonic clock.
type Clock struct {
	origin, wallOrigin time.Time
	wall               func(time.Time) time.Time
	// offset is the sum of the steps so far.
	offset  atomic.Int64
	stepped func(ClockStep)
	// noticing keeps two callers from counting one step twice.
	noticing sync.Mutex
}

func newClock(wall func(time.Time) time.Time, stepped func(ClockStep)) *Clock {
	if wall == nil {
		wall = time.Time.UTC
	}
	now := time.Now()
	return &Clock{origin: now, wallOrigin: wall(now), wall: wall, stepped: stepped}
}

// Read gives the time, and the sum of all steps up to it.
func (c *Clock) Read() (now time.Time, offset time.Duration) {
	now, offset, step := c.compare()
	if step.Abs() < MinClockStep {
		return now, offset
	}
	c.noticing.Lock()
	defer c.noticing.Unlock()
	// The second look also rules out a freeze of the process between its reads of the two clocks.
	if now, offset, step = c.compare(); step.Abs() < MinClockStep {
		return now, offset
	}
	c.offset.Add(int64(step))
	c.stepped(ClockStep{By: step})
	return now, offset + step
}

// Now is the time of [Clock.Read].
func (c *Clock) Now() time.Time {
	now, _ := c.Read()
	return now
}

func (c *Clock) compare() (now time.Time, offset, step time.Duration) {
	offset = time.Duration(c.offset.Load())
	reading := time.Now()
	now = c.wall(reading)
	return now, offset, now.Sub(c.wallOrigin) - reading.Sub(c.origin) - offset
}
