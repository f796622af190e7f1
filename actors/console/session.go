package console

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	// outputBytesPerSecond is nearly three times what a serial line of 115,200 baud carries.
	outputBytesPerSecond = 32 << 10
	outputBurstBytes     = 64 << 10
	readBytes            = 512

	// The pause after a session doubles with each that fails, unless that had lasted for maxPause.
	minPause = 250 * time.Millisecond
	maxPause = 8 * time.Second
	// maxDiscardWait is enough for a BMC that has nothing left to send.
	maxDiscardWait = 300 * time.Millisecond
	// openTimeout bounds all the requests that open a session.
	openTimeout = time.Minute
)

var (
	errNoLease = errors.New("the node has lost its lease")
	errNoRoom  = errors.New("the node has as many serial sessions as it may")
)

// run keeps a session for as long as one is wanted.
func (p *Port) run() {
	for pause := minPause; ; {
		ctx, wanted := p.nextTry()
		if !wanted {
			return
		}
		began := time.Now()
		err := p.holdSession(ctx)
		if ctx.Err() != nil || time.Since(began) >= maxPause && !errors.Is(err, context.DeadlineExceeded) {
			pause = minPause
		}
		if ctx.Err() == nil {
			p.fail(err)
		}
		// Even one that is interrupted, so that attaching again and again cannot flood the BMC with logins.
		sleep(p.owned, minPause)
		sleep(ctx, rand.N(pause))
		pause = min(2*pause, maxPause)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (p *Port) nextTry() (ctx context.Context, wanted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interrupt()
	if !p.wanted() {
		p.interrupt = nil
		p.setProblem("")
		return nil, false
	}
	ctx, p.interrupt = context.WithCancel(p.owned)
	return ctx, true
}

// holdSession opens a session and reads it until it fails or the context ends. A panic harms only this console.
func (p *Port) holdSession(ctx context.Context) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			p.ports.options.Logger.Error("a serial console panicked", "host", p.host, "panic", fmt.Sprint(reason),
				"stack", string(debug.Stack()))
			err = errors.New("the BMC's reply could not be handled; Reeve's log has the details")
		}
	}()
	p.resumeRecording(ctx)
	p.mu.Lock()
	plan, forTerminal := p.plan, len(p.terminals) > 0
	discard := !p.backlog.belongsTo(plan.Scope.InstanceID)
	p.mu.Unlock()
	switch {
	case plan.Unusable != "":
		return errors.New(plan.Unusable)
	case !p.ports.options.HasLease():
		return errNoLease
	case !p.ports.takeSession(forTerminal):
		return errNoRoom
	}
	defer p.ports.sessions.Add(-1)
	session, err := p.open(ctx, plan, discard)
	if err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	closed := make(chan struct{})
	context.AfterFunc(reading, func() {
		_ = session.Close()
		close(closed)
	})
	p.ports.metrics.sessions.Inc()
	defer func() {
		stop()
		p.forgetSession(err)
		p.ports.metrics.sessions.Dec()
		<-closed
	}()
	p.useSession(ctx, session)
	return p.read(ctx, session)
}

// resumeRecording reads what another node, or this one before it restarted, has recorded of the running attempt.
func (p *Port) resumeRecording(ctx context.Context) {
	p.mu.Lock()
	scope, resumed := p.recording.scope, p.recording.resumed
	p.mu.Unlock()
	if scope.Attempt == "" || resumed {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Without them, a failure only shows less.
	stored, _ := p.ports.options.Store.ConsolePages(ctx, p.host, scope.Attempt)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recording.scope == scope && p.recording.resume(stored) {
		p.backlog.resumed(scope.InstanceID)
		p.note(noteBack)
	}
}

func (p *Port) open(ctx context.Context, plan lifecycle.ConsolePlan, discard bool) (driver.Console, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	bmc, err := p.ports.options.Drivers.Pick(plan.Access.Endpoint)
	if err != nil {
		return nil, err
	}
	if host := plan.Machine; host.UUID != "" && host.Serial != "" {
		found, err := bmc.Identify(ctx, plan.Access)
		if err != nil {
			return nil, err
		}
		// Two protocols of one BMC may differ in either, but hardly in both.
		if found.UUID != "" && found.Serial != "" && found.UUID != host.UUID && found.Serial != host.Serial {
			return nil, fmt.Errorf("%s is another machine's BMC: it shows the serial %s, and the host has %s; "+
				"correct bmc.console", plan.Access.Address, found.Serial, host.Serial)
		}
	}
	opened := make(chan struct{})
	defer close(opened)
	return driver.ConsolesOf(bmc).OpenConsole(ctx, plan.Access, driver.Backlog{
		Discard: discard, Discarding: func() { p.discarding.Store(&opened) },
	})
}

// AwaitDiscard is for the moment before a machine is started, whose first words would otherwise be discarded with what
// the BMC has kept. It does not wait for a console that has not answered.
func (p *Port) AwaitDiscard() {
	if opened := p.discarding.Load(); opened != nil {
		select {
		case <-*opened:
		case <-time.After(maxDiscardWait):
		}
	}
}

func (p *Port) read(ctx context.Context, session driver.Console) error {
	buffer := make([]byte, readBytes)
	for {
		n, err := session.Read(buffer)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !p.ports.options.HasLease():
			// Another node may have given the host to another tenant.
			return errNoLease
		}
		p.ports.metrics.bytes.Add(float64(n))
		if n > 0 {
			p.deliver(buffer[:n])
		}
		if err != nil {
			return err
		}
		if err := p.outputPace.WaitN(ctx, n); err != nil {
			return err
		}
	}
}

// useSession makes an open session the port's, unless it was given up while it opened.
func (p *Port) useSession(ctx context.Context, session driver.Console) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	p.session = session
	if p.backlog.behind {
		// The limiter has refilled while there was no session, which must not count as catching up.
		p.outputPace.ReserveN(time.Now(), max(0, int(p.outputPace.Tokens())))
	}
	p.noteSessionAlive()
	if p.problem != "" {
		p.note(noteBack)
	}
	p.setProblem("")
	for _, t := range p.terminals {
		p.tellOfSession(t)
	}
}

func (p *Port) forgetSession(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkPace()
	if end, fromBMC := errors.AsType[*driver.BMCError](cause); fromBMC && end.Announced {
		p.noteSessionAlive()
	}
	p.session = nil
}

// fail tells everyone of the first failure in a row, and operators of each new cause too.
func (p *Port) fail(err error) {
	p.ports.metrics.failures.Inc()
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.problem
	if p.setProblem(spec.Printable(err.Error(), spec.MaxMessageBytes)); p.problem == before {
		return
	}
	if before == "" {
		p.note(noteUnreachable)
		p.ports.options.Logger.Info("a serial console cannot be reached", "host", p.host, "error", p.problem)
	}
	for _, t := range p.terminals {
		if before == "" || !t.ByTenant {
			p.tellOfSession(t)
		}
	}
}
