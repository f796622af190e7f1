package sim

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// maxLogEntries bounds each of a BMC's logs; older entries are dropped.
const maxLogEntries = 10_000

// Request is an entry in a BMC's log. At is when it took effect, which may be long after it was sent.
type Request struct {
	At           time.Time
	Method, Path string
	Status       int
	// Write is true of anything but a read, a login or a logout.
	Write bool
	// ResetType and BootTarget are what the request asked for, if anything.
	ResetType, BootTarget string
}

// Counts are a BMC's totals. Requests and Reads include those that were never answered. In IPMI, each datagram
// but those of SOL is a request, and a login counts as failed from its challenge until it is completed.
type Counts struct {
	Requests, Reads, Writes int
	Logins, FailedLogins    int
	OpenSessions            int
	SOLActivations          int
}

// Log gives the requests that the BMC has handled; reads only with [Config.LogReads].
func (b *BMC) Log() []Request {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return slices.Clone(b.log)
}

// Writes gives the entries of the log that tried to change something.
func (b *BMC) Writes() []Request {
	return slices.DeleteFunc(b.Log(), func(r Request) bool { return !r.Write })
}

// Counts gives the BMC's totals.
func (b *BMC) Counts() Counts {
	b.sweepIPMI()
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.expireSessions()
	counts := b.counts
	counts.OpenSessions = len(b.sessions)
	if b.lan != nil {
		counts.OpenSessions += b.lan.openSessions()
	}
	return counts
}

func (b *BMC) record(c call, status int) {
	if c.Method == http.MethodGet && !b.m.config.LogReads {
		return
	}
	entry := Request{At: time.Now(), Method: c.Method, Path: c.path, Status: status, Write: c.changes()}
	if entry.Write {
		b.counts.Writes++
		var asked struct {
			ResetType string
			Boot      override
		}
		if json.Unmarshal(c.body, &asked) == nil {
			entry.ResetType, entry.BootTarget = asked.ResetType, asked.Boot.Target
		}
	}
	b.log = appendBounded(b.log, entry, maxLogEntries)
}
