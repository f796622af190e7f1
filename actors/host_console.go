package actors

import (
	"context"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
)

// followConsole keeps the host's serial port in line with the turn that has just been committed. Most hosts have
// none open, and pay nothing.
func (a *hostActor) followConsole(env lifecycle.Env) {
	port := a.port.Load()
	switch {
	case a.removed:
		a.closeConsole()
	// The port must hear of a lock, or it would take what the BMC has kept from then for the tenant's.
	case a.host.RecordsConsole() || a.host.Lock != nil && a.host.HasConsole():
		a.openPort().Follow(a.host.ConsolePlan(env))
	case port != nil && port.Idle():
		a.port.Store(nil)
	case port != nil:
		port.Follow(a.host.ConsolePlan(env))
	}
}

func (b *mailbox) openPort() *console.Port {
	if b.port.Load() == nil {
		b.port.Store(b.consoles.New(b.shard.Context(), b.name))
	}
	return b.port.Load()
}

func (b *mailbox) closeConsole() {
	if port := b.port.Swap(nil); port != nil {
		port.Follow(lifecycle.ConsolePlan{})
	}
}

// attachTerminal adds the terminal only after the turn that admits it has been committed.
func (a *hostActor) attachTerminal(envelope *Envelope) error {
	if port := a.port.Load(); port != nil {
		if refusal := port.CheckRoom(*envelope.Attachment); refusal != nil {
			return refusal
		}
	}
	if _, err := a.turn(envelope); err != nil {
		return err
	}
	port := a.openPort()
	port.Follow(a.host.ConsolePlan(a.env(a.clock.Now())))
	port.Attach(*envelope.Attachment)
	return nil
}

// serveTerminal goes past the actor, whose queue a terminal's reads and keys must not fill. The mailbox is nil
// for a host that is gone.
func serveTerminal(ctx context.Context, box *mailbox, request *console.Request) Reply {
	var port *console.Port
	if box != nil {
		port = box.port.Load()
	}
	if port == nil {
		return Reply{}
	}
	response, err := port.Serve(ctx, *request)
	if err != nil {
		return Reply{Err: ErrUnavailable}
	}
	return Reply{Console: response}
}
