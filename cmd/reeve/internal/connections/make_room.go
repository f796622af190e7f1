package connections

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// graceFor is as long as it can be if a flood is to pass through the listener at 2,000 connections a second,
// since a newcomer waits behind that flood in the kernel's queue.
func graceFor(connections int) time.Duration {
	return min(max(time.Duration(connections)*time.Second/2000, 100*time.Millisecond), 2*time.Second)
}

// candidate is an unkept connection as it was at one moment.
type candidate struct {
	conn    *conn
	since   time.Duration
	charged int64
	// rank counts the candidates from the same address that have waited no longer than this one.
	rank int
}

func (l *listener) candidates() (found []candidate) {
	for _, c := range l.all() {
		c.mu.Lock()
		if c.keeps == 0 && !c.closed {
			found = append(found, candidate{conn: c, since: c.since, charged: c.charged})
		}
		c.mu.Unlock()
	}
	return found
}

// makeRoom returns when there is room for one more connection, or with false when the listener is closed.
func (l *listener) makeRoom() bool {
	for l.full() {
		if l.closed.Load() {
			return false
		}
		l.warnings.Do(func() {
			l.log.Warn("a listener is full, so the connections that have waited longest for their clients are closed",
				"listener", l.Addr().String(), "limit", l.max, "limit_without_an_admitted_request", l.maxUnkept)
		})
		if len(l.line) == 0 || l.now()-l.linedUpAt > l.grace {
			l.lineUp()
		}
		if len(l.line) == 0 || l.now()-l.line[0].since < l.grace {
			l.crowded.Store(true)
			l.uncrowd.Reset(2 * l.grace)
			time.Sleep(l.grace / 16)
			continue
		}
		next := l.line[0]
		l.line = l.line[1:]
		next.conn.closeIf(func() bool { return next.conn.keeps == 0 && next.conn.since == next.since })
	}
	return true
}

// lineUp puts first the connection that has waited longest, of the address that has the most.
// It lines up many, so that a flood does not cost a sort for each newcomer.
func (l *listener) lineUp() {
	line := l.candidates()
	slices.SortFunc(line, func(a, b candidate) int { return cmp.Compare(b.since, a.since) })
	bySource := map[netip.Addr]int{}
	for i := range line {
		bySource[line[i].conn.source]++
		line[i].rank = bySource[line[i].conn.source]
	}
	slices.SortFunc(line, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.since, b.since))
	})
	l.line, l.linedUpAt = line[:(len(line)+15)/16], l.now()
}
