package actors

import (
	"context"
	"errors"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Request is a message for one host.
type Request struct {
	Host    string
	Message lifecycle.Message
	Caller
	// ByTenant keeps the request to the part of the host's mailbox that tenants may fill.
	ByTenant bool
}

// Ask gives the host as it is once the message is committed. A [*spec.RequestError] or
// [ErrRepeated] means that nothing changed; any other error is worth a retry.
func (f *Fleet) Ask(ctx context.Context, request Request) (lifecycle.Host, error) {
	reply := f.router.route(ctx, &Envelope{
		Host: request.Host, Kind: KindAsk, Message: request.Message, Caller: request.Caller, ByTenant: request.ByTenant,
	})
	if reply.Err != nil {
		return lifecycle.Host{}, reply.Err
	}
	return *reply.Host, nil
}

// Boot answers a machine that asks what to boot. An unknown one is sent to its disk.
func (f *Fleet) Boot(ctx context.Context, mac spec.MAC, request lifecycle.BootRequest) (lifecycle.BootAnswer, error) {
	if answer, cached := f.cachedBootAnswer(mac, request); cached {
		return answer, nil
	}
	host, err := f.router.hostByMAC(ctx, mac)
	if err != nil {
		if isLocal := f.registry.RestartSilence(string(mac)); !isLocal {
			f.cluster.ReportDropped(string(mac))
		}
		return lifecycle.BootAnswer{}, err
	}
	if host != "" {
		reply := f.router.route(ctx, &Envelope{Host: host, Kind: KindMachine, Message: request})
		if !isNotFound(reply.Err) {
			return reply.Boot, reply.Err
		}
	}
	if !request.Peek {
		f.unknown.note(mac, request.Source, request.Machine)
		f.metrics.unknownBoots.Inc()
	}
	return lifecycle.AnswerUnknownMachine(mac), nil
}

// cachedBootAnswer spares the actor a request that would change nothing. The lease is checked last,
// as it is before any reply.
func (f *Fleet) cachedBootAnswer(mac spec.MAC, request lifecycle.BootRequest) (lifecycle.BootAnswer, bool) {
	box := f.registry.byMAC.find(mac)
	if box == nil {
		return lifecycle.BootAnswer{}, false
	}
	answer, cached := box.cachedAnswer.Load().For(box.name, request.Source, f.lease.Paused())
	return answer, cached && f.lease.Valid() && !box.shard.Closed()
}

// Knows says whether a MAC is a registered host's.
func (f *Fleet) Knows(ctx context.Context, mac spec.MAC) (bool, error) {
	host, err := f.router.hostByMAC(ctx, mac)
	return host != "", err
}

// Signal stores a call to one of an attempt's URLs.
func (f *Fleet) Signal(ctx context.Context, host string, signal lifecycle.Signal) error {
	return f.router.route(ctx, &Envelope{Host: host, Kind: KindMachine, Message: signal}).Err
}

// Progress notes a call to an attempt's progress-url.
func (f *Fleet) Progress(ctx context.Context, host string, progress lifecycle.ScriptProgress) error {
	return f.router.route(ctx, &Envelope{Host: host, Kind: KindMachine, Message: progress}).Err
}

// Agent answers a [lifecycle.AgentHello] or a [lifecycle.AgentReport].
func (f *Fleet) Agent(ctx context.Context, host string, message lifecycle.Message) (lifecycle.AgentAnswer, error) {
	reply := f.router.route(ctx, &Envelope{Host: host, Kind: KindMachine, Message: message})
	return reply.Agent, reply.Err
}

// Seed gives an attempt's cloud-init seed to the holder of its token.
func (f *Fleet) Seed(ctx context.Context, host string, token spec.Secret) (lifecycle.Seed, error) {
	reply := f.router.route(ctx, &Envelope{Host: host, Kind: KindSeed, Token: token})
	if reply.Err != nil {
		return lifecycle.Seed{}, reply.Err
	}
	return *reply.Seed, nil
}

// Explain says what a host is doing, as its actor sees it.
func (f *Fleet) Explain(ctx context.Context, host string) (lifecycle.Host, lifecycle.Explanation, error) {
	return f.explain(ctx, &Envelope{Host: host, Kind: KindExplain})
}

// ExplainToTenant is [Fleet.Explain] within the part of the host's mailbox that tenants may fill.
func (f *Fleet) ExplainToTenant(ctx context.Context, host string) (lifecycle.Host, lifecycle.Explanation, error) {
	return f.explain(ctx, &Envelope{Host: host, Kind: KindExplain, ByTenant: true})
}

func (f *Fleet) explain(ctx context.Context, envelope *Envelope) (lifecycle.Host, lifecycle.Explanation, error) {
	reply := f.router.route(ctx, envelope)
	if reply.Err != nil {
		return lifecycle.Host{}, lifecycle.Explanation{}, reply.Err
	}
	return *reply.Host, *reply.Explanation, nil
}

// CompareFirmware reads a host's running versions, on the node that has its BMC sessions.
func (f *Fleet) CompareFirmware(
	ctx context.Context, host string, update *lifecycle.Update,
) (lifecycle.Comparison, error) {
	if refusal := update.Check(); refusal != nil {
		return lifecycle.Comparison{Err: refusal}, nil
	}
	reply := f.router.route(ctx, &Envelope{Host: host, Kind: KindCompare, Update: update})
	return reply.Comparison, reply.Err
}

// TakeUp has the actors of hosts act on a reservation now. If it fails, they do at the next renewal.
func (f *Fleet) TakeUp(ctx context.Context, hosts []string) {
	var err error
	if len(hosts) == 1 {
		err = f.router.route(ctx, &Envelope{Host: hosts[0], Kind: KindTakeUp}).Err
	} else if len(hosts) > 1 {
		// The other nodes hear of the reservation from the database.
		err = f.cluster.LoadReservations(ctx)
	}
	if err != nil {
		f.reporter.log.Debug("a reservation waits for the next renewal", "error", err)
	}
}

// Deliver answers an envelope from another node. It never forwards.
func (f *Fleet) Deliver(ctx context.Context, envelope *Envelope) Reply {
	return f.router.admit(ctx, envelope, false)
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*spec.RequestError](err)
	return ok && refusal.Code == spec.CodeNotFound
}
