package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	// maxReattachWait is how long a terminal waits for its host to have a node again.
	maxReattachWait  = 2 * time.Minute
	reattachInterval = 500 * time.Millisecond
	detachTimeout    = 2 * time.Second
)

// ConsoleRequest asks for a terminal on a host's serial console.
type ConsoleRequest struct {
	Host string
	// InstanceID is empty for an operator's terminal on the host.
	InstanceID string
	Caller
	ByTenant bool
	// Force takes the keyboard from another terminal.
	Force bool
}

// Terminal is attached to a host's serial console, whichever node holds that. One goroutine may read while another
// writes.
type Terminal struct {
	router  *router
	request ConsoleRequest
	id      console.TerminalID
	// Only Read touches these.
	hasKeyboard, lost bool
}

// AttachConsole returns once the attachment's event is committed. Its errors are those of [Fleet.Ask].
func (f *Fleet) AttachConsole(ctx context.Context, request ConsoleRequest) (*Terminal, error) {
	t := &Terminal{router: f.router, request: request, id: console.TerminalID(rand.Text())}
	if err := t.attach(ctx, request.Force); err != nil {
		if errors.Is(err, ErrUnavailable) {
			// It may have been attached, and would keep the keyboard from the caller's next try.
			t.Detach()
		}
		return nil, err
	}
	return t, nil
}

func (t *Terminal) attach(ctx context.Context, force bool) error {
	r := &t.request
	return t.router.route(ctx, &Envelope{
		Host: r.Host, Kind: KindAsk, Message: lifecycle.AttachConsole{InstanceID: r.InstanceID},
		Caller: r.Caller, ByTenant: r.ByTenant,
		Attachment: &console.Attachment{Terminal: t.id, InstanceID: r.InstanceID, ByTenant: r.ByTenant, Force: force},
	}).Err
}

func (t *Terminal) send(ctx context.Context, operation console.Operation, input []byte) (console.Response, error) {
	reply := t.router.route(ctx, &Envelope{
		Host: t.request.Host, Kind: KindConsole, ByTenant: t.request.ByTenant,
		Console: &console.Request{Terminal: t.id, Operation: operation, Input: input},
	})
	return reply.Console, reply.Err
}

// Read waits for something to show, and follows the host to another node. A terminal that is not read for some
// seconds loses its place. The error is the context's, or a [*console.EndedError].
func (t *Terminal) Read(ctx context.Context) (console.Output, error) {
	for {
		if t.lost {
			if err := t.reattach(ctx); err != nil {
				return console.Output{}, err
			}
			t.lost = false
		}
		response, err := t.send(ctx, console.Read, nil)
		switch {
		case ctx.Err() != nil:
			return console.Output{}, ctx.Err()
		case err != nil:
			t.lost = true
			return console.Output{Notices: []string{"the host's node does not answer, so output may be missed"}}, nil
		case response.Attached:
			t.hasKeyboard = response.HasKeyboard
		default:
			t.lost = true
		}
		if output := response.Output; len(output.Data) > 0 || len(output.Notices) > 0 {
			return output, nil
		}
	}
}

// reattach asks the host's rules again, so their refusal is what tells why a terminal has ended.
func (t *Terminal) reattach(ctx context.Context) error {
	for began := time.Now(); ; {
		// First, so that a terminal which is dropped again and again cannot flood the host's history.
		select {
		case <-time.After(reattachInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
		err := t.attach(ctx, t.hasKeyboard)
		refusal, refused := errors.AsType[*spec.RequestError](err)
		switch {
		case err == nil:
			return nil
		case refused && refusal.Code != spec.CodeUnavailable:
			return &console.EndedError{Reason: refusal.Message}
		case time.Since(began) >= maxReattachWait:
			return &console.EndedError{
				Reason: "the host's node has not answered for " + maxReattachWait.String(), Temporary: true,
			}
		}
	}
}

// errInputLost says nothing of the BMC, since a tenant may read it.
var errInputLost = errors.New("what was typed may not have reached the machine")

// Write types at most [console.MaxInput] bytes, once. After an error they may or may not have arrived.
func (t *Terminal) Write(ctx context.Context, input []byte) error {
	if response, err := t.send(ctx, console.Write, input); err != nil || !response.Attached {
		return errInputLost
	}
	return nil
}

// Detach gives the keyboard up. If the host's node does not hear of it, that drops the terminal a little later.
func (t *Terminal) Detach() {
	ctx, cancel := context.WithTimeout(context.Background(), detachTimeout)
	defer cancel()
	_, _ = t.send(ctx, console.Detach, nil)
}
