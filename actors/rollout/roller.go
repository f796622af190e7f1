package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Fleet is what a roll-out needs of the hosts.
type Fleet interface {
	Leads() bool
	Env() lifecycle.Env
	Ask(ctx context.Context, request actors.Request) (lifecycle.Host, error)
	CompareFirmware(ctx context.Context, host string, update *lifecycle.Update) (lifecycle.Comparison, error)
	TakeUp(ctx context.Context, hosts []string)
}

// Store is what a roll-out needs of the database. It leaves out the hosts that a rival also selects.
type Store interface {
	Baselines(ctx context.Context) ([]Baseline, error)
	// HostsToCheck gives hosts with no verdict, an unread one from before retry, or any other from before recheck.
	HostsToCheck(ctx context.Context, b *Baseline, retry, recheck time.Time, limit int) ([]string, error)
	// RecordStatuses keeps what was found by reads that began at a time, unless something later is known.
	RecordStatuses(ctx context.Context, b *Baseline, statuses []HostStatus, began time.Time) error
	// StoreHalts stores the halt of each baseline that has used up its failures, with an event.
	StoreHalts(ctx context.Context) error
	// HostsToOffer gives the hosts that differ, have a tenant, and are due to be offered the update.
	HostsToOffer(ctx context.Context, b *Baseline, rivals []Baseline, limit int) ([]string, error)
	// GrantSlots reserves the baseline's free slots for free hosts that differ, and gives those.
	GrantSlots(ctx context.Context, b *Baseline, rivals []Baseline, env lifecycle.Env) ([]string, error)
	// StaleOffers gives the queued updates that no rolling baseline wants any more.
	StaleOffers(ctx context.Context, limit int) ([]Offer, error)
}

// Offer is a baseline's update in a host's queue.
type Offer struct{ Host, Baseline string }

const (
	// recheckAfter is how long a reading of a host's versions is believed.
	recheckAfter = 6 * time.Hour
	// hostsPerPass bounds each part of a pass.
	hostsPerPass = 256
	// idleFactor keeps passes that find nothing to a small share of the database's time.
	idleFactor = 20
)

// Roller runs the roll-outs, on the node that leads.
type Roller struct {
	Fleet  Fleet
	Store  Store
	Logger *slog.Logger
}

// Run returns when the context ends. Versions are read apart from the rest, so that a hanging BMC
// delays no slot and no withdrawal.
func (r *Roller) Run(ctx context.Context) {
	var checking sync.WaitGroup
	warnings := &rate.Sometimes{Interval: time.Minute}
	checking.Go(func() { r.repeat(ctx, r.check, warnings) })
	r.repeat(ctx, r.roll, warnings)
	checking.Wait()
}

// repeat runs a pass, which says how many hosts it has dealt with, again and again.
func (r *Roller) repeat(
	ctx context.Context, pass func(context.Context, []Baseline) (int, error), warnings *rate.Sometimes,
) {
	interval := min(r.Fleet.Env().BMCRetryInterval, time.Second)
	for rest := interval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		if rest = interval; !r.Fleet.Leads() {
			continue
		}
		began, hosts := time.Now(), 0
		baselines, err := r.Store.Baselines(ctx)
		if err == nil {
			hosts, err = pass(ctx, baselines)
		}
		if err != nil && ctx.Err() == nil {
			warnings.Do(func() { r.Logger.Warn("a pass over the firmware baselines failed; trying again", "error", err) })
		}
		if hosts == 0 {
			rest = max(interval, min(idleFactor*time.Since(began), time.Minute))
		}
	}
}

// check reads versions, for paused baselines too, so that an operator sees what resuming would do.
func (r *Roller) check(ctx context.Context, baselines []Baseline) (checked int, err error) {
	for _, b := range baselines {
		env := r.Fleet.Env()
		hosts, listErr := r.Store.HostsToCheck(ctx, &b, env.Now.Add(-5*env.PowerPollInterval), env.Now.Add(-recheckAfter),
			hostsPerPass)
		checked += len(hosts)
		err = errors.Join(err, listErr, r.Store.RecordStatuses(ctx, &b, checkHosts(ctx, r.Fleet, &b, hosts), env.Now))
	}
	return checked, err
}

func (r *Roller) roll(ctx context.Context, baselines []Baseline) (int, error) {
	stale, err := r.Store.StaleOffers(ctx, hostsPerPass)
	hosts := len(stale)
	if slices.ContainsFunc(baselines, func(b Baseline) bool { return b.Halted }) {
		err = errors.Join(err, r.Store.StoreHalts(ctx))
	}
	for _, offer := range stale {
		_, askErr := r.Fleet.Ask(ctx, actors.Request{
			Host: offer.Host, Message: lifecycle.WithdrawUpdates{Baseline: offer.Baseline},
			Caller: actors.Caller{By: CallerName(offer.Baseline)},
		})
		err = errors.Join(err, askErr)
	}
	// A node of 0.1.0 would flash its hosts at once, and could not be told to withdraw an update.
	if !r.Fleet.Env().CanStore(lifecycle.FormatConditions) {
		return hosts, err
	}
	for _, b := range baselines {
		if !b.Rolling() {
			continue
		}
		rivals := b.Rivals(baselines)
		granted, grantErr := r.Store.GrantSlots(ctx, &b, rivals, r.Fleet.Env())
		r.Fleet.TakeUp(ctx, granted)
		offered, offerErr := r.offer(ctx, &b, rivals)
		hosts, err = hosts+len(granted)+offered, errors.Join(err, grantErr, offerErr)
	}
	return hosts, err
}

// offer queues the update on hosts with a tenant, who decides when it runs.
func (r *Roller) offer(ctx context.Context, b *Baseline, rivals []Baseline) (int, error) {
	hosts, err := r.Store.HostsToOffer(ctx, b, rivals, hostsPerPass)
	var passedOver []HostStatus
	for _, host := range hosts {
		after, askErr := r.Fleet.Ask(ctx, actors.Request{
			Host: host, Message: lifecycle.Reprovision{Update: b.Update()}, Caller: actors.Caller{By: CallerName(b.Name)},
		})
		switch refusal, refused := errors.AsType[*spec.RequestError](askErr); {
		case refused:
			passedOver = append(passedOver, HostStatus{host, Unread, refusal.Message})
		case askErr != nil:
			err = errors.Join(err, askErr)
		case !hasOffer(&after, b):
			passedOver = append(passedOver, HostStatus{host, Unread, "the same update is already pending or running"})
		}
	}
	// As unread, these are looked at again in a while instead of in every pass.
	return len(hosts), errors.Join(err, r.Store.RecordStatuses(ctx, b, passedOver, r.Fleet.Env().Now))
}

func hasOffer(host *lifecycle.Host, b *Baseline) bool {
	for _, update := range host.Queue.List() {
		if update.Rollout.Revision == b.Revision {
			return true
		}
	}
	return false
}

// CallerName is who the events say asked for a baseline's update.
func CallerName(baseline string) string { return "baseline:" + baseline }
