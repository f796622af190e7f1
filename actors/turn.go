package actors

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// maxRereads is how often one message is tried again on a host that was reserved under it.
const maxRereads = 3

// turn steps the host, and commits before anything leaves.
func (a *hostActor) turn(envelope *Envelope) (Reply, error) {
	for range maxRereads {
		version := a.version
		reply, err := a.step(envelope)
		_, refused := errors.AsType[*spec.RequestError](err)
		stale, unchecked := errors.Is(err, ErrStale), refused || err == nil && a.version == version
		// A caller of the API may know of a reservation that has not reached this actor yet. A commit
		// would have found that out; a turn without one has to look.
		if !stale && (!unchecked || envelope.Kind != KindAsk) {
			return reply, err
		}
		newer, rereadErr := a.reread()
		switch {
		case rereadErr != nil:
			return reply, rereadErr
		case !newer && stale:
			// The row is as it was, so it is the epoch that has changed.
			a.cluster.RenewSoon()
			a.storeFailed()
			return reply, ErrMoved
		case !newer:
			return reply, err
		}
	}
	a.storeFailed()
	return Reply{}, ErrUnavailable
}

// step tells the rules of any step of the clock before they see a time from after it.
func (a *hostActor) step(envelope *Envelope) (Reply, error) {
	now, offset := a.clock.Read()
	env := a.env(now)
	if offset != a.clockOffset {
		a.clockStepID = cmp.Or(a.clockStepID, lifecycle.NewOperation(random))
		stepped := lifecycle.ClockStepped{ID: a.clockStepID, By: offset - a.clockOffset}
		if _, err := a.apply(&Envelope{Message: stepped}, env); err != nil {
			return Reply{}, err
		}
		a.clockOffset, a.clockStepID = offset, 0
	}
	return a.apply(envelope, env)
}

func (a *hostActor) apply(envelope *Envelope, env lifecycle.Env) (Reply, error) {
	outcome := lifecycle.Step(a.host, envelope.Message, env)
	if outcome.NeedsFacts {
		facts, err := a.readFacts()
		if err != nil {
			return Reply{}, err
		}
		env.Facts = facts
		outcome = lifecycle.Step(a.host, envelope.Message, env)
	}
	if outcome.Err != nil {
		return Reply{}, outcome.Err
	}
	if outcome.Changed || envelope.Idempotency != nil || envelope.Precondition != nil {
		if err := a.commit(outcome, envelope, env.Format); err != nil {
			return Reply{}, err
		}
	}
	if outcome.Host.Spec != a.host.Spec {
		a.index(outcome.Host.Spec.MACs)
	}
	*a.host = outcome.Host
	if outcome.Removed {
		a.retire()
	} else if !a.cachedAnswer.Load().Holds(env.Paused) {
		a.cachedAnswer.Store(a.bootAnswers.share(lifecycle.CacheBootAnswer(a.host, env)))
	}
	a.followConsole(env)
	if outcome.Write != nil {
		a.sending++
		a.bmc.startWrite(a.mailbox, a.host, outcome.Write)
	}
	if outcome.Read != nil {
		a.bmc.startRead(a.mailbox, a.host, *outcome.Read)
	}
	if outcome.FactsRead != nil {
		a.bmc.startFactsRead(a.mailbox, a.host, *outcome.FactsRead)
	}
	if outcome.PasswordCall != nil {
		a.bmc.startPasswordCall(a.mailbox, a.host, *outcome.PasswordCall)
	}
	return Reply{Boot: outcome.Boot, Agent: outcome.Agent}, nil
}

// readFacts needs no lock, since only this actor's commits write them.
func (a *hostActor) readFacts() (*lifecycle.FactsRecord, error) {
	ctx, cancel := context.WithTimeout(a.shard.Context(), storeTimeout)
	defer cancel()
	facts, err := a.store.Facts(ctx, a.name)
	if err != nil {
		a.storeFailed()
		return nil, ErrUnavailable
	}
	return &facts, nil
}

func (a *hostActor) commit(outcome *lifecycle.Outcome, envelope *Envelope, format lifecycle.Format) error {
	a.cachedAnswer.Store(nil)
	began := time.Now()
	err := a.store.Commit(&Change{Before: a.host, Outcome: outcome, Version: a.version, Epoch: a.shard.Epoch,
		Format: format, Caller: envelope.Caller})
	a.metrics.commitEnded(began)
	_, refused := errors.AsType[*spec.RequestError](err)
	switch {
	case err == nil:
		a.version++
		a.storeFailures = 0
		a.reporter.report(a.name, envelope.By, outcome.Events)
		a.metrics.countTurn(a.host, envelope.Message, outcome, &a.counted)
	case !refused && !errors.Is(err, ErrStale) && !errors.Is(err, ErrRepeated):
		a.storeFailed()
		return ErrUnavailable
	}
	return err
}

// prepare makes sure that the actor may act, and knows what is stored.
func (a *hostActor) prepare() error {
	switch {
	case a.removed:
		return NoSuchHost(a.name)
	case a.shard.Closed():
		return ErrMoved
	case !a.lease.Valid():
		return cluster.ErrNoLease
	}
	if err := a.resume(); err != nil {
		return err
	}
	for len(a.written) > 0 {
		if _, err := a.turn(&Envelope{Message: a.written[0]}); err != nil {
			return err
		}
		a.written = a.written[1:]
	}
	a.written = nil
	return nil
}

// resume accounts for any time in which this host was not served.
func (a *hostActor) resume() error {
	outage := a.lease.LastOutage()
	if a.host != nil && a.outage == outage {
		return nil
	}
	switch {
	case a.first != nil:
		a.host, a.version, a.first = &a.first.Host, a.first.Version, nil
		// A host that is younger than the owned shard has missed nothing.
		if !a.host.StateSince.After(a.shard.OpenedAt) {
			a.downSince = a.shard.DownSince
		}
	case a.host != nil:
		a.downSince = outage.Since
	case time.Now().Before(a.retryAt):
		return ErrUnavailable
	default:
		record, err := a.read(true)
		if err != nil {
			return err
		}
		a.host, a.version = &record.Host, record.Version
		a.index(a.host.Spec.MACs)
	}
	a.outage, a.retryAt = outage, time.Time{}
	if _, err := a.turn(&Envelope{Message: lifecycle.Loaded{DownSince: a.downSince, StillSending: a.sending > 0,
		Held: a.written}}); err != nil {
		return err
	}
	a.downSince, a.written = time.Time{}, nil
	return nil
}

// read gives the stored host. With fence, no earlier commit can land after it.
func (a *hostActor) read(fence bool) (record *Record, err error) {
	ctx, cancel := context.WithTimeout(a.shard.Context(), storeTimeout)
	defer cancel()
	if fence {
		err = a.store.Fence(ctx, a.name, a.shard.Epoch)
	}
	if err == nil {
		record = new(Record)
		*record, err = a.store.Host(ctx, a.name)
	}
	switch {
	case isNotFound(err):
		a.retire()
	case errors.Is(err, ErrStale) || err != nil && a.shard.Closed():
		a.storeFailed()
		err = ErrMoved
	case err != nil:
		a.storeFailed()
		err = ErrUnavailable
	}
	return record, err
}

// reread takes up the stored host if it is newer, and says whether it was.
func (a *hostActor) reread() (bool, error) {
	record, err := a.read(false)
	if err != nil || record.Version == a.version {
		return false, err
	}
	return true, a.takeUp(record)
}

func (a *hostActor) takeUp(record *Record) error {
	a.cachedAnswer.Store(nil)
	record.Host.Live = a.host.Live
	a.host, a.version = &record.Host, record.Version
	a.index(a.host.Spec.MACs)
	_, err := a.turn(&Envelope{Message: lifecycle.Loaded{}})
	return err
}

// loseTrack forgets the host, so that the next turn reads it from the store.
func (a *hostActor) loseTrack() {
	a.cachedAnswer.Store(nil)
	a.host, a.first = nil, nil
	a.counted.outdate()
	if a.downSince.IsZero() {
		a.downSince = time.Now().UTC()
	}
}

// storeFailed leaves the store alone for a while. The pause is jittered, so that hosts do not come back all at once.
func (a *hostActor) storeFailed() {
	a.loseTrack()
	a.storeFailures++
	a.retryAt = time.Now().Add(backOff(a.storeFailures))
}

func (a *hostActor) retire() {
	a.removed = true
	a.cachedAnswer.Store(nil)
	a.index(nil)
	a.registry.remove(a.mailbox, a.version)
}
