package ipmi

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// keepFor is how long an unused session stays open. It outlasts the usual minute between polls, since a login costs
	// six exchanges, and on some BMCs a line in the log.
	keepFor = 90 * time.Second
	// keepAliveEvery is within the 60 s after which most BMCs drop an idle session. keepAliveOften is for a BMC that has
	// dropped one all the same, as OpenIPMI's does after 30 s.
	keepAliveEvery = 35 * time.Second
	keepAliveOften = 20 * time.Second
	// logoutDelay separates a logout from a call whose context has ended, and which may send nothing more.
	logoutDelay = time.Second
)

// bmc is what the client remembers of one address.
type bmc struct {
	// wantedAt needs the client's mutex.
	wantedAt time.Time
	// silent is set while the last call got no answer.
	silent atomic.Bool
	// lostSession is set once a kept session has turned out to be gone.
	lostSession atomic.Bool
	// console is nil unless one is open.
	console atomic.Pointer[console]

	// calling lets one call at a time use the BMC's session, and guards calledAt and serial.
	calling  contextMutex
	calledAt time.Time
	serial   knownSerial

	// loggingIn lets one call or console at a time log in, and guards suites and budget.
	loggingIn contextMutex
	suites    suiteMemory
	budget    loginBudget

	mu     sync.Mutex
	kept   *session
	keptAt time.Time
	idle   *time.Timer
}

func newBMC() *bmc { return &bmc{calling: make(contextMutex, 1), loggingIn: make(contextMutex, 1)} }

// contextMutex is a mutex that a context can give up on.
type contextMutex chan struct{}

func (m contextMutex) lock(ctx context.Context) *failure {
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ended(ctx)
	}
}

func (m contextMutex) unlock() { <-m }

// takeKept gives nil if no session is open.
func (b *bmc) takeKept() *session {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.kept
	if s != nil {
		b.idle.Stop()
		b.kept = nil
	}
	return s
}

// keep leaves a session open for the next call, if there is a permit for its socket.
func (c *Client) keep(b *bmc, s *session) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.running.Err() != nil || !s.moveTo(c.socketLimits.kept) {
		return false
	}
	b.kept, b.keptAt, b.idle = s, time.Now(), time.AfterFunc(b.keepAlivePause(), func() { c.keepAliveOrClose(b) })
	return true
}

func (b *bmc) keepAlivePause() time.Duration {
	if b.lostSession.Load() {
		return keepAliveOften
	}
	return keepAliveEvery
}

func (c *Client) keepAliveOrClose(b *bmc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch left := keepFor - time.Since(b.keptAt); {
	case b.kept == nil:
	case left <= 0:
		c.discard(b.kept, 0)
		b.kept = nil
	default:
		b.kept.keepAlive(c.running)
		b.idle.Reset(min(left, b.keepAlivePause()))
	}
}

// discard closes a session, which may be nil, in the background.
func (c *Client) discard(s *session, delay time.Duration) {
	if s == nil {
		return
	}
	if s.keys == nil {
		s.close()
		return
	}
	inBackground(delay, func() { s.logOut(c.loggingOut, c.timeouts.briefly()) })
}

// inBackground is not time.AfterFunc, which can crash Go 1.26's race detector on fake time when the delay is zero.
func inBackground(delay time.Duration, work func()) {
	go func() {
		time.Sleep(delay)
		work()
	}()
}

// delayAfter is how long the logout of a call's session waits.
func delayAfter(call context.Context) time.Duration {
	if call.Err() != nil {
		return logoutDelay
	}
	return 0
}
