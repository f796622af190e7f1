package actors_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// serialPort is the IPMI side of one host's BMC. It keeps what is printed while no session is open.
type serialPort struct {
	// Driver is nil, so any other call panics.
	driver.Driver

	mu      sync.Mutex
	session *serialSession
	backlog string
	// unflushable comes first in the next session, whatever is asked for.
	unflushable string
	typed       string
	opens       int
	// before runs ahead of every opening, and may hang, fail or panic.
	before      func(context.Context) error
	identity    driver.System
	discardTime time.Duration
	closeTime   time.Duration
}

type serialSession struct {
	port   *serialPort
	output chan string
	unread string
	// open ends with the session, and has the error of its reads as its cause.
	open context.Context
	end  context.CancelCauseFunc
}

// withSerialPort is a rack whose hosts have a console.
type withSerialPort struct {
	*switches
	port *serialPort
}

func (w withSerialPort) Pick(endpoint spec.Endpoint) (driver.Driver, error) {
	if endpoint.Protocol() == spec.IPMI {
		return w.port, nil
	}
	return w.switches, nil
}

func (p *serialPort) with(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *serialPort) Identify(context.Context, driver.Access) (system driver.System, _ error) {
	p.with(func() { system = p.identity })
	return system, nil
}

func (p *serialPort) OpenConsole(ctx context.Context, _ driver.Access, backlog driver.Backlog) (driver.Console, error) {
	var before func(context.Context) error
	if p.with(func() { before, p.opens = p.before, p.opens+1 }); before != nil {
		if err := before(ctx); err != nil {
			return nil, err
		}
	}
	if backlog.Discard {
		var length time.Duration
		p.with(func() { length = p.discardTime })
		backlog.Discarding()
		time.Sleep(length)
	}
	session := &serialSession{port: p, output: make(chan string, 100)}
	session.open, session.end = context.WithCancelCause(context.Background())
	p.with(func() {
		if session.unread = p.unflushable; !backlog.Discard {
			session.unread += p.backlog
		}
		p.session, p.backlog, p.unflushable = session, "", ""
	})
	return session, nil
}

func (p *serialPort) print(text string) {
	p.with(func() {
		if p.session == nil {
			p.backlog += text
		} else {
			p.session.output <- text
		}
	})
}

// drop ends the session with the BMC's notice, and has the next openings go through before.
func (p *serialPort) drop(before func(context.Context) error) {
	p.with(func() {
		if p.session != nil {
			p.session.end(&driver.BMCError{Kind: driver.Temporary, Message: "the BMC ended the session", Announced: true})
		}
		p.session, p.before = nil, before
	})
}

// dropSilently ends the session for the BMC alone, until the driver finds out.
func (p *serialPort) dropSilently() (findOut func()) {
	var session *serialSession
	p.with(func() { session, p.session = p.session, nil })
	return func() { session.end(errNoAnswer) }
}

func (p *serialPort) state() (open bool, opens int, typed string) {
	p.with(func() { open, opens, typed = p.session != nil, p.opens, p.typed })
	return open, opens, typed
}

func (s *serialSession) Read(into []byte) (int, error) {
	if s.unread == "" {
		select {
		case s.unread = <-s.output:
		case <-s.open.Done():
			return 0, context.Cause(s.open)
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *serialSession) Write(input []byte) (int, error) {
	s.port.with(func() {
		if s.port.session == s {
			s.port.typed += string(input)
		}
	})
	return len(input), nil
}

func (s *serialSession) Close() error {
	var length time.Duration
	s.port.with(func() {
		if length = s.port.closeTime; s.port.session == s {
			s.port.session = nil
		}
	})
	time.Sleep(length)
	s.end(io.ErrClosedPipe)
	return nil
}

func (m *memory) SaveConsolePages(_ context.Context, pages []console.Page) error {
	return m.locked(func() error {
		for _, page := range pages {
			m.pages = slices.DeleteFunc(m.pages, func(old console.Page) bool { return old.StartedAt.Equal(page.StartedAt) })
			m.pages = append(m.pages, page)
		}
		slices.SortFunc(m.pages, func(a, b console.Page) int { return a.StartedAt.Compare(b.StartedAt) })
		return nil
	})
}

func (m *memory) ConsolePages(_ context.Context, _, attempt string) (pages []console.Page, err error) {
	err = m.locked(func() error {
		pages = slices.DeleteFunc(slices.Clone(m.pages), func(page console.Page) bool { return page.Attempt != attempt })
		return nil
	})
	return pages, err
}

// consoleLog is everything for an empty id.
func (m *memory) consoleLog(instanceID string) string {
	var log strings.Builder
	m.set(func() {
		for _, page := range m.pages {
			if instanceID == "" || page.InstanceID == instanceID {
				log.WriteString(page.Text)
			}
		}
	})
	return log.String()
}
