package ipmi

import "time"

// pace is how long the client waits for replies.
type pace struct {
	// timeout bounds a login, and each read with its repeats.
	timeout time.Duration
	// resend is the wait before a datagram is taken for lost.
	resend time.Duration
	// write is the wait for the reply to a write. Nothing is gained by a longer one, since the rules look at the
	// machine before they write again.
	write time.Duration
}

func newPace(timeout time.Duration) pace {
	return pace{timeout: timeout, resend: min(timeout/20, time.Second), write: min(timeout, 10*time.Second)}
}

// patience says how often a request is sent.
type patience struct {
	// wait follows each of the first three sendings. Later ones wait twice as long, and then four times.
	wait, total time.Duration
}

func (p patience) after(sendings int) time.Duration { return p.wait << min(max(sendings-3, 0), 2) }

func (p pace) untilTimeout() patience { return patience{p.resend, p.timeout} }

// briefly is for a session that the BMC may no longer have.
func (p pace) briefly() patience { return patience{p.resend, 3 * p.resend} }

func once(wait time.Duration) patience { return patience{wait, wait} }
