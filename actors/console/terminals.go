package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Limits on the terminals of one host.
const (
	MaxTerminals = 6
	// MaxTenantTerminals leaves room for operators.
	MaxTenantTerminals = 4
	// MaxInput is the most that one request may type.
	MaxInput = 1024

	inputBytesPerSecond = 8 << 10
	// maxReadWait is how long a read waits for output. It is well within what one node waits for another.
	maxReadWait = 5 * time.Second
	// unreadFor is when a terminal counts as gone.
	unreadFor = 3 * maxReadWait
)

// InputDropped starts the notice that says why a terminal's keys go nowhere.
const InputDropped = "what you type is dropped: "

// Operation is what a terminal's request does.
type Operation string

// The operations.
const (
	Read   Operation = "read"
	Write  Operation = "write"
	Detach Operation = "detach"
)

// Request is from an attached terminal, on this node or another.
type Request struct {
	Terminal  TerminalID
	Operation Operation
	Input     []byte
}

// Response answers a [Request].
type Response struct {
	// Attached is false once the port no longer knows the terminal. Attaching again says why, or goes on.
	Attached    bool
	HasKeyboard bool
	Output      Output
}

// EndedError says why a terminal cannot go on, in words that are fit for its user.
type EndedError struct {
	Reason string
	// Temporary says that attaching again may work.
	Temporary bool
}

func (e *EndedError) Error() string { return e.Reason }

// CheckRoom refuses a terminal too many.
func (p *Port) CheckRoom(a Attachment) *spec.RequestError {
	p.mu.Lock()
	defer p.mu.Unlock()
	others, tenants := 0, 0
	for _, t := range p.terminals {
		if t.Terminal == a.Terminal {
			continue
		}
		if others++; t.ByTenant {
			tenants++
		}
	}
	if others < MaxTerminals && (!a.ByTenant || tenants < MaxTenantTerminals) {
		return nil
	}
	return &spec.RequestError{Code: spec.CodeWrongState, Message: fmt.Sprintf(
		"the console has too many terminals (at most %d, and %d of a tenant); close one", MaxTerminals, MaxTenantTerminals)}
}

// Attach adds a terminal that the host's rules have admitted.
func (p *Port) Attach(a Attachment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropTerminals(func(t *terminal) bool { return t.Terminal == a.Terminal })
	t := &terminal{Attachment: a, news: make(chan struct{}, 1)}
	t.expiry = time.AfterFunc(unreadFor, func() { p.detach(t) })
	p.terminals = append(p.terminals, t)
	p.ports.metrics.terminals.Inc()
	p.tellOfSession(t)
	switch {
	case p.writer == nil:
		p.writer = t
	case a.ByTenant && !p.writer.ByTenant:
		t.tell("an operator has the keyboard, so this terminal only watches")
	case a.Force:
		p.writer.tell("another terminal has taken the keyboard, so this one only watches")
		p.writer = t
	default:
		t.tell("another terminal has the keyboard, so this one only watches; to take it, attach with --force")
	}
	p.startOrStop()
}

func (p *Port) detach(gone *terminal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropTerminals(func(t *terminal) bool { return t == gone })
	p.startOrStop()
}

func (p *Port) dropTerminals(goes func(*terminal) bool) {
	p.terminals = slices.DeleteFunc(p.terminals, func(t *terminal) bool {
		if !goes(t) {
			return false
		}
		t.expiry.Stop()
		t.wake()
		p.ports.metrics.terminals.Dec()
		if p.writer == t {
			p.writer = nil
		}
		return true
	})
	if p.writer == nil && len(p.terminals) > 0 {
		p.writer = p.terminals[0]
		p.writer.tell("this terminal has the keyboard now")
	}
}

// reaches says whether a terminal may see the machine now, and type into it.
func (p *Port) reaches(t *terminal) bool {
	return t.InstanceID == "" || t.InstanceID == p.plan.Scope.InstanceID
}

func (p *Port) tellOfSession(t *terminal) {
	switch {
	case p.session != nil:
		t.tell("connected to the serial port")
	case p.problem != "" && t.ByTenant:
		t.tell("the serial port cannot be reached, and is tried again")
	case p.problem != "":
		t.tell("the serial port cannot be reached, and is tried again: " + p.problem)
	}
}

// Serve may wait for output, or for the BMC.
func (p *Port) Serve(ctx context.Context, request Request) (Response, error) {
	p.mu.Lock()
	i := slices.IndexFunc(p.terminals, func(t *terminal) bool { return t.Terminal == request.Terminal })
	if i < 0 {
		p.mu.Unlock()
		return Response{}, nil
	}
	t := p.terminals[i]
	p.mu.Unlock()
	switch request.Operation {
	case Read:
		return p.awaitOutput(ctx, t)
	case Write:
		return Response{Attached: true}, p.typeInput(ctx, t, request.Input)
	default:
		p.detach(t)
		return Response{}, nil
	}
}

func (p *Port) awaitOutput(ctx context.Context, t *terminal) (Response, error) {
	t.expiry.Reset(unreadFor)
	select {
	case <-t.news:
	case <-time.After(maxReadWait):
	case <-ctx.Done():
		return Response{}, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	response := Response{Attached: slices.Contains(p.terminals, t), HasKeyboard: p.writer == t, Output: t.unread}
	t.unread = Output{}
	return response, nil
}

func (p *Port) typeInput(ctx context.Context, t *terminal, input []byte) error {
	if err := p.inputPace.WaitN(ctx, len(input)); err != nil {
		return err
	}
	p.awaitOpening(ctx)
	p.typing.Lock()
	defer p.typing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	session := p.sessionToTypeInto(t)
	if session == nil {
		return nil
	}
	_, err := session.Write(input)
	return err
}

// awaitOpening holds what is typed straight after attaching, as from a pipe, until the session is open or has failed.
func (p *Port) awaitOpening(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxReadWait)
	defer cancel()
	for ; ctx.Err() == nil; sleep(ctx, 20*time.Millisecond) {
		p.mu.Lock()
		opening := p.interrupt != nil && p.session == nil && p.problem == ""
		p.mu.Unlock()
		if !opening {
			return
		}
	}
}

// sessionToTypeInto gives nil, and tells the terminal why, if its input must be dropped.
func (p *Port) sessionToTypeInto(t *terminal) driver.Console {
	p.mu.Lock()
	defer p.mu.Unlock()
	var why string
	switch {
	case p.writer != t:
		why = "this terminal does not have the keyboard"
	case p.session == nil || !p.ports.options.HasLease():
		why = "the serial port is not connected"
	case !p.reaches(t):
		why = "the machine may run another system than this instance's, until it is restarted"
	default:
		t.toldOfDrop = false
		return p.session
	}
	if !t.toldOfDrop {
		t.tell(InputDropped + why)
	}
	t.toldOfDrop = true
	return nil
}
