package console

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// Port is one host's serial console. None of the methods that the host's actor calls waits for the BMC or the store.
type Port struct {
	ports *Ports
	// owned ends when the host is no longer this node's.
	owned                 context.Context
	host                  string
	outputPace, inputPace *rate.Limiter
	// typing keeps two writes to the session apart.
	typing sync.Mutex
	// discarding is closed once the last opening that discarded the BMC's backlog has ended.
	discarding atomic.Pointer[chan struct{}]

	mu        sync.Mutex
	plan      lifecycle.ConsolePlan
	recording recording
	// terminals is in the order of their coming. The one with the keyboard is writer.
	terminals []*terminal
	writer    *terminal

	// interrupt ends the session, its opening, or the wait after it. It is nil while the port has no goroutine.
	interrupt context.CancelFunc
	session   driver.Console
	// problem is why there is no session, once one has failed.
	problem string
	backlog backlog
}

// Follow brings the port in line with its host. The zero plan closes it.
func (p *Port) Follow(plan lifecycle.ConsolePlan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkPace()
	before := p.plan
	p.plan = plan
	p.recording.tokens.add(plan.Tokens)
	p.backlog.noteScope(plan.Scope)
	if plan.Scope.InstanceID != before.Scope.InstanceID {
		p.changeInstance()
	}
	if plan.Scope != before.Scope || plan.Record != before.Record {
		p.changeScope()
	}
	p.dropTerminals(func(t *terminal) bool {
		return plan.Access.Address == "" || t.InstanceID != "" && t.InstanceID != plan.Attachable
	})
	// A new password is no reason to give up a session that works.
	otherPort := plan.Access.Address != before.Access.Address || plan.Machine != before.Machine ||
		(plan.Unusable == "") != (before.Unusable == "")
	if p.interrupt != nil && (otherPort || p.session == nil && plan.Access != before.Access) {
		p.endSession()
	}
	p.startOrStop()
}

func (p *Port) changeInstance() {
	// A session that is still opening may have been told to keep the backlog.
	if opening := p.interrupt != nil && p.session == nil; opening && p.backlog.owner != "" {
		p.endSession()
	}
	p.backlog.changeInstance(p.plan.Scope.InstanceID)
}

// noteSessionAlive is called when a session has just shown that it works, and so has taken what the BMC had kept.
func (p *Port) noteSessionAlive() {
	if p.session != nil {
		p.backlog.taken(p.plan.Scope.InstanceID)
	}
}

// checkPace reads from the rate limiter whether an open session is behind. It has caught up once the limiter is full.
func (p *Port) checkPace() {
	switch spare := p.outputPace.Tokens(); {
	case p.session == nil:
	case spare < outputBurstBytes/2:
		p.backlog.behind = true
	case spare >= outputBurstBytes:
		if withheld := p.backlog.catchUp(); withheld {
			p.note(noteLeftOut)
		}
	}
}

func (p *Port) changeScope() {
	var scope lifecycle.ConsoleScope
	if p.plan.Record {
		scope = p.plan.Scope
	}
	p.recording.setScope(scope)
	if p.problem != "" {
		p.note(noteUnreachable)
	}
	if len(p.recording.unsaved) > 0 {
		p.ports.saver.add(p)
	}
}

func (p *Port) wanted() bool {
	return p.owned.Err() == nil && (p.plan.Record || len(p.terminals) > 0)
}

func (p *Port) startOrStop() {
	switch running := p.interrupt != nil; {
	case running && !p.wanted():
		p.endSession()
	case !running && p.wanted():
		p.interrupt = func() {}
		p.ports.running.Go(p.run)
	}
}

// endSession gives the session up at once, however long its closing takes.
func (p *Port) endSession() {
	p.checkPace()
	p.session = nil
	p.interrupt()
}

// Idle says that the port has no work, and can be forgotten.
func (p *Port) Idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.interrupt == nil && !p.backlog.behind
}

// LastLines implements [lifecycle.ConsoleReader].
func (p *Port) LastLines(attempt string) lifecycle.ConsoleLines {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recording.lastLines(attempt)
}

// Problem implements [lifecycle.ConsoleReader].
func (p *Port) Problem() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.problem
}

// deliver passes the machine's output on.
func (p *Port) deliver(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkPace()
	p.noteSessionAlive()
	for _, t := range p.terminals {
		if t.InstanceID == "" || p.reaches(t) && !p.backlog.withheld {
			t.show(data)
		}
	}
	if p.plan.Record && !p.backlog.withheld {
		p.recording.add(data)
		p.ports.saver.add(p)
	}
}

func (p *Port) note(note string) {
	if p.plan.Record {
		p.recording.note(note)
		p.ports.saver.add(p)
	}
}

func (p *Port) takePages() []Page {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recording.take()
}

func (p *Port) takeBackPages(pages []Page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recording.takeBack(pages)
	p.ports.saver.add(p)
}
