package driver

import (
	"maps"
	"sync"
	"time"
)

// ConsoleRefusals tells the driver of a host's BMC of logins that were refused at the host's console. The two speak
// different protocols to one account, whose lockout counts both. Nil remembers nothing.
type ConsoleRefusals struct {
	mu       sync.Mutex
	until    map[consoleAccount]time.Time
	prunedAt time.Time
}

type consoleAccount struct{ address, user string }

// Add notes a refusal, which the BMC may count against the user until a time.
func (r *ConsoleRefusals) Add(address, user string, until time.Time) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.until == nil {
		r.until = map[consoleAccount]time.Time{}
	}
	if now := time.Now(); now.Sub(r.prunedAt) > time.Minute {
		maps.DeleteFunc(r.until, func(_ consoleAccount, until time.Time) bool { return until.Before(now) })
		r.prunedAt = now
	}
	r.until[consoleAccount{address, user}] = until
}

// CountsUntil is the zero time if the access has no console, or no login was refused there.
func (r *ConsoleRefusals) CountsUntil(access Access) time.Time {
	if r == nil || access.Console == "" {
		return time.Time{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.until[consoleAccount{access.Console, access.Username}]
}
