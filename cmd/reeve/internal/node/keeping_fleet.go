package node

import (
	"context"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/cmd/reeve/internal/connections"
)

// keepingFleet keeps a machine's or a peer's connection while its request is with the fleet. A boot answer that is
// cut off has still been counted as served, and a peer could not tell what became of its envelope.
type keepingFleet struct{ fleet *actors.Fleet }

func (k keepingFleet) Boot(
	ctx context.Context, mac spec.MAC, request lifecycle.BootRequest,
) (lifecycle.BootAnswer, error) {
	defer connections.Keep(ctx)()
	return k.fleet.Boot(ctx, mac, request)
}

func (k keepingFleet) Signal(ctx context.Context, host string, signal lifecycle.Signal) error {
	defer connections.Keep(ctx)()
	return k.fleet.Signal(ctx, host, signal)
}

func (k keepingFleet) Progress(ctx context.Context, host string, progress lifecycle.ScriptProgress) error {
	defer connections.Keep(ctx)()
	return k.fleet.Progress(ctx, host, progress)
}

func (k keepingFleet) Agent(
	ctx context.Context, host string, message lifecycle.Message,
) (lifecycle.AgentAnswer, error) {
	defer connections.Keep(ctx)()
	return k.fleet.Agent(ctx, host, message)
}

func (k keepingFleet) Seed(ctx context.Context, host string, token spec.Secret) (lifecycle.Seed, error) {
	defer connections.Keep(ctx)()
	return k.fleet.Seed(ctx, host, token)
}

func (k keepingFleet) Deliver(ctx context.Context, envelope *actors.Envelope) actors.Reply {
	defer connections.Keep(ctx)()
	return k.fleet.Deliver(ctx, envelope)
}
