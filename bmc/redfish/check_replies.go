package redfish

import (
	"slices"
	"sync"
	"time"
)

// slowReply is where the several requests of one command add up to a wait that an operator notices.
const slowReply = 5 * time.Second

// ReplyReport is how long a BMC took over the requests of a check, with the making of any connection.
type ReplyReport struct {
	Count     int   `json:"count"`
	MedianMs  int64 `json:"medianMs"`
	SlowestMs int64 `json:"slowestMs"`
	TimeoutMs int64 `json:"timeoutMs"`
	// TimedOut counts the further requests that got no reply in time.
	TimedOut int  `json:"timedOut"`
	Slow     bool `json:"slow"`
}

// replyLog times the requests of a check. A nil one keeps nothing.
type replyLog struct {
	timeout time.Duration
	onSlow  func(time.Duration)

	mu       sync.Mutex // a login runs in a goroutine of its own
	times    []time.Duration
	timeouts int
}

func (l *replyLog) answered(took time.Duration) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times = append(l.times, took)
	if took >= slowReply && l.onSlow != nil {
		l.onSlow(took.Round(time.Second))
		l.onSlow = nil
	}
}

func (l *replyLog) timedOut() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timeouts++
}

// judge needs at least one reply.
func (l *replyLog) judge(report *Report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.Sort(l.times)
	// Rounded up, so that no reply seems to take no time.
	rounded := func(d time.Duration) time.Duration { return (d + time.Millisecond - 1).Truncate(time.Millisecond) }
	median, slowest := rounded(l.times[len(l.times)/2]), rounded(l.times[len(l.times)-1])
	nearTimeout := slowest >= l.timeout*3/4
	report.Replies = ReplyReport{
		Count: len(l.times), MedianMs: median.Milliseconds(), SlowestMs: slowest.Milliseconds(),
		TimeoutMs: l.timeout.Milliseconds(),
		TimedOut:  l.timeouts, Slow: l.timeouts > 0 || nearTimeout || slowest >= slowReply,
	}
	switch {
	case l.timeouts > 0:
		report.Block("the BMC is too slow: %d of %d requests got no reply within %s; raise bmc_timeout to %s or more",
			l.timeouts, l.timeouts+len(l.times), l.timeout, 2*l.timeout)
	case nearTimeout:
		report.Warn("the BMC is slow: a reply took %s, close to the timeout of %s, and writes often take longer; "+
			"raise bmc_timeout to %s or more",
			slowest, l.timeout, (2*slowest + time.Second - 1).Truncate(time.Second))
	case report.Replies.Slow:
		report.Warn(
			"the BMC is slow: replies take up to %s, and each command needs several; keep bmc_timeout well above that", slowest)
	}
}
