package ipmi

import "time"

// timeouts is how long the client waits for replies.
type timeouts struct {
	// timeout bounds a login, and each read with its repeats.
	timeout time.Duration
	// resend is the wait before a datagram is taken for lost.
	resend time.Duration
	// write is the wait for the reply to a write. Nothing is gained by a longer one, since the rules look at the
	// machine before they write again.
	write time.Duration
}

func newTimeouts(timeout time.Duration) timeouts {
	return timeouts{timeout: timeout, resend: min(timeout/20, time.Second), write: min(timeout, 10*time.Second)}
}

// retryPlan says how often a request is sent.
type retryPlan struct {
	// wait follows each of the first three sendings. Later ones wait twice as long, and then four times.
	wait, total time.Duration
}

func (p retryPlan) after(sendings int) time.Duration { return p.wait << min(max(sendings-3, 0), 2) }

func (t timeouts) untilTimeout() retryPlan { return retryPlan{t.resend, t.timeout} }

// briefly is for a session that the BMC may no longer have.
func (t timeouts) briefly() retryPlan { return retryPlan{t.resend, 3 * t.resend} }

func once(wait time.Duration) retryPlan { return retryPlan{wait, wait} }
