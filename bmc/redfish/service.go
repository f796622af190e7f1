package redfish

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxRequestsPerBMC is how many requests may be on their way to one address.
	maxRequestsPerBMC = 64
	// maxBackgroundPerBMC is how many of those may be for facts.
	maxBackgroundPerBMC = 2
	// idleLogin is how long a login may go unused before it is closed and forgotten.
	idleLogin     = 10 * time.Minute
	sweepInterval = time.Minute
	// A logout is a courtesy, so it gets little more time than the BMC has been seen to need.
	logoutGrace     = 5 * time.Second
	parallelLogouts = 256
)

// service is all that is kept of one BMC.
type service struct {
	// requests holds a permit for each request that is on its way.
	requests chan struct{}
	// background holds one for each that reads facts.
	background chan struct{}
	ticket     ticket
	// losesMode is set once a boot override without a mode has left the BMC in another.
	losesMode atomic.Bool
	// silent is set from a request that ran out of time until the next reply.
	silent atomic.Bool
	// gate is held by whoever shows a password to the BMC or logs out, so that every refusal is
	// counted before the next try.
	gate chan struct{}

	mu      sync.Mutex // guards the fields below, and those of every login
	logins  []*login
	retired []*login // superseded or idle, and perhaps not yet logged out
	budget  loginBudget
	pin     string // of the newest connection
	// slowest is the longest that a reply has taken.
	slowest time.Duration
	// silence is closed, and replaced, whenever a request runs out of time.
	silence chan struct{}
}

func newService() *service {
	return &service{
		requests: make(chan struct{}, maxRequestsPerBMC), gate: make(chan struct{}, 1), silence: make(chan struct{}),
		background: make(chan struct{}, maxBackgroundPerBMC),
	}
}

// enter waits for the gate for as long as the BMC answers those ahead, however slowly.
func (s *service) enter(ctx context.Context) bool {
	s.mu.Lock()
	silence := s.silence
	s.mu.Unlock()
	select {
	case s.gate <- struct{}{}:
		return true
	case <-silence:
		return false
	case <-ctx.Done():
		return false
	}
}

func (s *service) leave() { <-s.gate }

func (s *service) noteSilence() {
	s.silent.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.silence)
	s.silence = make(chan struct{})
}

func (s *service) noteReply(took time.Duration) {
	s.silent.Store(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slowest = max(s.slowest, took)
}

func (s *service) logoutTime() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return logoutGrace + 2*s.slowest
}

func (c *Client) keepSweeping(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.sweep(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// sweep closes the sessions that nobody uses, and forgets the BMCs of which nothing is left.
func (c *Client) sweep(ctx context.Context) {
	now := c.now()
	var untidy []*service
	c.mu.Lock()
	for address, s := range c.services {
		s.retire(func(l *login) bool { return l.calls == 0 && now.Sub(l.used) >= idleLogin && now.After(l.heldUntil) })
		s.mu.Lock()
		switch {
		case len(s.retired) > 0:
			untidy = append(untidy, s)
		case len(s.logins) == 0 && s.budget.spent(now) == 0:
			delete(c.services, address)
		}
		s.mu.Unlock()
	}
	c.mu.Unlock()
	c.logOutOf(ctx, untidy)
}

func (c *Client) logOutOf(ctx context.Context, services []*service) {
	var group errgroup.Group
	group.SetLimit(parallelLogouts)
	for _, s := range services {
		group.Go(func() error {
			if ctx.Err() == nil && s.enter(ctx) {
				defer s.leave()
				c.logOutRetired(ctx, s)
			}
			return nil
		})
	}
	_ = group.Wait() // No function of the group fails.
}

// logOutRetired needs the gate.
func (c *Client) logOutRetired(ctx context.Context, s *service) {
	s.mu.Lock()
	retired := s.retired
	s.retired = nil
	s.mu.Unlock()
	for _, l := range retired {
		s.mu.Lock()
		v, open := conversation{ctx: ctx, client: c, service: s, login: l, access: l.access}, l.session
		l.session = session{}
		s.mu.Unlock()
		v.logOut(open)
	}
}
