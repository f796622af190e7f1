package actors

import (
	"context"
	"errors"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// maxRereads is how often one message is tried again on a host that was reserved under it.
const maxRereads = 3

// turn steps the host, and commits before anything leaves.
func (a *hostActor) turn(envelope *Envelope) (lifecycle.BootAnswer, error) {
	for range maxRereads {
		version := a.version
		boot, err := a.step(envelope)
		_, refused := errors.AsType[*spec.RequestError](err)
		stale, unchecked := errors.Is(err, ErrStale), refused || err == nil && a.version == version
		// A caller of the API may know of a reservation that has not reached this actor yet. A commit
		// would have found that out; a turn without one has to look.
		if !stale && (!unchecked || envelope.Kind != KindAsk) {
			return boot, err
		}
		newer, rereadErr := a.reread()
		switch {
		case rereadErr != nil:
			return boot, rereadErr
		case !newer && stale:
			// The row is as it was, so it is the epoch that has changed.
			nudge(a.fleet.renewNow)
			a.setBack()
			return boot, ErrMoved
		case !newer:
			return boot, err
		}
	}
	a.setBack()
	return lifecycle.BootAnswer{}, ErrUnavailable
}

func (a *hostActor) step(envelope *Envelope) (lifecycle.BootAnswer, error) {
	env := a.env()
	outcome := lifecycle.Step(*a.host, envelope.Message, env)
	if outcome.Err != nil {
		return lifecycle.BootAnswer{}, outcome.Err
	}
	if outcome.Changed || envelope.Idempotency != nil {
		if err := a.commit(outcome, envelope); err != nil {
			return lifecycle.BootAnswer{}, err
		}
	}
	if outcome.Host.Spec != a.host.Spec {
		a.index(outcome.Host.Spec.MACs)
	}
	*a.host = outcome.Host
	if outcome.Removed {
		a.retire()
	} else if !a.cachedAnswer.Load().Holds(env.Paused) {
		a.cachedAnswer.Store(a.fleet.bootAnswers.share(lifecycle.CacheBootAnswer(a.host, env)))
	}
	if outcome.Write != nil {
		a.sending++
		a.fleet.startWrite(a.mailbox, a.host, outcome.Write)
	}
	if outcome.Read != nil {
		a.fleet.startRead(a.mailbox, a.host, *outcome.Read)
	}
	return outcome.Boot, nil
}

func (a *hostActor) commit(outcome lifecycle.Outcome, envelope *Envelope) error {
	a.cachedAnswer.Store(nil)
	err := a.fleet.store.Commit(&Change{Before: a.host, Outcome: &outcome, Version: a.version, Epoch: a.shard.epoch,
		By: envelope.By, Idempotency: envelope.Idempotency})
	_, taken := errors.AsType[*TakenError](err)
	switch {
	case err == nil:
		a.version++
		a.setbacks = 0
		a.fleet.report(a.name, envelope.By, outcome.Events)
	case !taken && !errors.Is(err, ErrStale) && !errors.Is(err, ErrRepeated):
		a.setBack()
		return ErrUnavailable
	}
	return err
}

// prepare makes sure that the actor may act, and knows what is stored.
func (a *hostActor) prepare() error {
	switch {
	case a.removed:
		return NoSuchHost(a.name)
	case a.shard.closed.Load():
		return ErrMoved
	case !a.fleet.lease.valid():
		return errNoLease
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
	outage := a.fleet.lease.outage.Load()
	if a.host != nil && a.outage == outage {
		return nil
	}
	switch {
	case a.first != nil:
		a.host, a.version, a.first = &a.first.Host, a.first.Version, nil
		// A host that is younger than the owned shard has missed nothing.
		if !a.host.StateSince.After(a.shard.openedAt) {
			a.downSince = a.shard.downSince
		}
	case a.host != nil:
		a.downSince = outage.since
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
func (a *hostActor) read(fence bool) (record Record, err error) {
	ctx, cancel := context.WithTimeout(a.shard.ctx, storeTimeout)
	defer cancel()
	if fence {
		err = a.fleet.store.Fence(ctx, a.name, a.shard.epoch)
	}
	if err == nil {
		record, err = a.fleet.store.Host(ctx, a.name)
	}
	switch {
	case isNotFound(err):
		a.retire()
	case errors.Is(err, ErrStale) || err != nil && a.shard.closed.Load():
		a.setBack()
		err = ErrMoved
	case err != nil:
		a.setBack()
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
	return true, a.takeUp(&record)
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
	if a.downSince.IsZero() {
		a.downSince = time.Now().UTC()
	}
}

// setBack follows a failure of the store. The pause is jittered, so that hosts do not come back all at once.
func (a *hostActor) setBack() {
	a.loseTrack()
	a.setbacks++
	a.retryAt = time.Now().Add(backOff(a.setbacks))
}

func (a *hostActor) retire() {
	a.removed = true
	a.cachedAnswer.Store(nil)
	a.index(nil)
	a.fleet.retire(a.mailbox, a.version)
}
