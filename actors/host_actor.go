package actors

import (
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// hostActor owns one host. A restart makes a new one, which reads the host from the store.
type hostActor struct {
	*mailbox
	// host is nil until it has been read, and again whenever the store may know better.
	// Between messages it is parked.
	host    *lifecycle.Host
	parked  parked
	version int64
	// outage is the node's last outage that this actor has accounted for.
	outage *cluster.Outage
	// wake is when the timer fires; zero when it is not set.
	wake time.Time
	// storeFailures counts those in a row, after which the store is left alone until retryAt.
	storeFailures int
	retryAt       time.Time
	removed       bool
}

// Receive takes one message.
func (a *hostActor) Receive(ctx actor.Context) {
	defer a.answerPanic(ctx.Message())
	a.host = a.parked.unpark()
	a.handle(ctx)
	a.parked.park(a.host)
	a.host = nil
}

func (a *hostActor) handle(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *call:
		a.requests.Add(-1)
		defer a.metrics.handled(message.kind(), message.posted, time.Now())
		message.answer(a.serve(message))
	case letter[tick]:
		defer a.metrics.handled(lifecycle.Tick{}.Kind(), message.posted, time.Now())
		a.ticking.Store(false)
		a.wake = time.Time{}
		a.work(lifecycle.Tick{})
	case letter[readResult]:
		defer a.metrics.handled(message.body.Kind(), message.posted, time.Now())
		defer close(message.body.taken)
		if observed, isReading := message.body.Message.(lifecycle.Observed); isReading {
			a.observed(observed)
		} else {
			a.work(message.body.Message)
		}
	case letter[lifecycle.Written]:
		defer a.metrics.handled(message.body.Kind(), message.posted, time.Now())
		defer a.shard.EndWrite()
		a.sending--
		a.written = append(a.written, message.body)
		a.work(lifecycle.Tick{})
	case letter[*Record]:
		defer a.metrics.handled(string(KindTakeUp), message.posted, time.Now())
		a.reserved(message.body)
	case *actor.Restarting:
		a.loseTrack()
		a.tick()
		return
	case *actor.Stopped:
		a.stopped()
		return
	default:
		return
	}
	a.setTimer()
}

func (e *Envelope) kind() string {
	if e.Message != nil {
		return e.Message.Kind()
	}
	return string(e.Kind)
}

// answerPanic does what the library does not: it logs the stack and answers the caller. The
// supervisor then restarts the actor.
func (a *hostActor) answerPanic(message any) {
	reason := recover()
	if reason == nil {
		return
	}
	logPanic(a.reporter.log, "a host's actor panicked, and restarts from the database", reason, "host", a.name)
	a.metrics.restarts.Inc()
	// The answer may be what it panicked on. Its write is then waited out like any unanswered one.
	a.written = nil
	if c, ok := message.(*call); ok {
		c.answer(Reply{Err: ErrUnavailable})
	}
	panic(reason)
}

func (a *hostActor) serve(c *call) Reply {
	if c.ctx.Err() != nil || time.Since(c.posted) > maxMailboxWait {
		a.metrics.refusals.WithLabelValues(refusedLate).Inc()
		return Reply{Err: ErrUnavailable}
	}
	if err := a.prepare(); err != nil {
		return Reply{Err: err}
	}
	if c.Attachment != nil {
		return Reply{Err: a.attachTerminal(c.Envelope)}
	}
	var reply Reply
	switch c.Kind {
	case KindAsk, KindMachine:
		answer, err := a.turn(c.Envelope)
		reply = Reply{Err: err, Boot: answer.Boot, Agent: answer.Agent}
		if reply.Boot.Kind == lifecycle.RunScript && c.ctx.Err() != nil {
			a.work(lifecycle.Undelivered{})
			return Reply{Err: ErrUnavailable}
		}
	case KindSeed:
		seed, refusal := a.host.Seed(c.Token)
		if refusal != nil {
			return Reply{Err: refusal}
		}
		reply.Seed = &seed
	case KindExplain:
		reply.Explanation = new(lifecycle.Explain(*a.host, a.env(a.clock.Now())))
	case KindCompare, KindTakeUp, KindConsole:
	}
	switch {
	case reply.Err != nil:
		return Reply{Err: reply.Err}
	case !a.lease.Valid():
		// Another node may have moved the host on, and an old script could reinstall it.
		return Reply{Err: cluster.ErrNoLease}
	case !c.fromMachine() && c.Kind != KindTakeUp:
		reply.Host = new(*a.host)
	}
	return reply
}

// work takes a turn that nobody waits for. If it fails, the timer brings another.
func (a *hostActor) work(message lifecycle.Message) {
	if a.prepare() == nil {
		_, _ = a.turn(&Envelope{Message: message})
	}
}

// observed is the only turn that can lead to a BMC write, so it is what a hand-over stops.
func (a *hostActor) observed(observed lifecycle.Observed) {
	a.shard.BeginWrite()
	defer a.shard.EndWrite()
	if a.shard.Draining() || a.prepare() != nil {
		return
	}
	// Each system may find the claim on its BMC taken, and that on its machine; the host, one on a MAC that it learns.
	for range 2*len(observed.BMCs) + 1 {
		_, err := a.turn(&Envelope{Message: observed})
		taken, shared := errors.AsType[*TakenError](err)
		if !shared {
			return
		}
		if mac := taken.Claim.MAC(); mac != "" {
			observed.TakenMAC = lifecycle.TakenMAC{MAC: mac, Owner: taken.Owner}
			continue
		}
		if taken.Claim.OfMachine() {
			observed.BMCs[taken.Claim.Target].SameAs = taken.Owner
			continue
		}
		observed.BMCs[taken.Claim.Target] = lifecycle.BMCReading{Err: &driver.BMCError{Kind: driver.Refused,
			Message: taken.RequestError().Message + "; two hosts cannot share one, so correct the address or systemId"}}
	}
	a.work(observed)
}

// reserved takes up a host that was changed in the store.
func (a *hostActor) reserved(record *Record) {
	if a.removed {
		// A new host has been registered under the old name.
		a.registry.deliver(a.shard, record)
		return
	}
	switch err := a.prepare(); {
	case record.Version <= a.version:
	case err != nil:
		// Nobody will bring this record again, so the next turn must read it.
		a.loseTrack()
	default:
		_ = a.takeUp(record)
	}
}

func (a *hostActor) env(now time.Time) lifecycle.Env {
	env := a.siteEnv(now)
	for _, dropped := range [...]time.Time{time.UnixMicro(a.listeningSince.Load()).UTC(), a.cluster.LastUnnamedDrop()} {
		// One that lies well ahead is from before the clock was set back.
		if dropped.After(env.ListeningSince) && dropped.Sub(now) < cluster.MinClockStep {
			env.ListeningSince = dropped
		}
	}
	if port := a.port.Load(); port != nil {
		env.Console = port
	}
	env.FactsBusy = a.bmc.readers.factsPace.Tokens() < 1
	return env
}

// setTimer keeps the one timer, also after a failure, so that a host is never left unattended.
func (a *hostActor) setTimer() {
	wake, now := a.retryAt, time.Now()
	if a.host != nil && !a.removed {
		wake, now = a.host.Live.Wake, a.clock.Now()
		if overdue := a.recount(now); !overdue.IsZero() && (wake.IsZero() || overdue.Before(wake)) {
			wake = overdue
		}
	}
	// Without a lease nothing can be done, and every host is woken when the lease is back.
	if wake.Equal(a.wake) || wake.IsZero() || a.removed || a.shard.Closed() || !a.lease.Valid() {
		return
	}
	a.wake = wake
	// The rules' clock is cut to microseconds, and must have reached the time.
	if after := wake.Sub(now) + time.Microsecond; a.timer == nil {
		a.timer = time.AfterFunc(after, a.mailbox.tick)
	} else {
		a.timer.Reset(after)
	}
}

// recount keeps the host's part of the gauges true, and gives the time at which it will change by itself.
func (a *hostActor) recount(now time.Time) time.Time {
	overdueAt := a.host.OverdueAt(a.settings)
	overdue := !overdueAt.IsZero() && !now.Before(overdueAt)
	a.metrics.recount(&a.counted, a.host, a.version, overdue)
	if overdue {
		return time.Time{}
	}
	return overdueAt
}

func (a *hostActor) stopped() {
	if a.timer != nil {
		a.timer.Stop()
	}
	// Their answers will find no actor.
	for range a.sending {
		a.shard.EndWrite()
	}
	a.index(nil)
	a.closeConsole()
	a.metrics.uncount(&a.counted)
	a.metrics.actors.Dec()
	close(a.gone)
}
