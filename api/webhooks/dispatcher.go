package webhooks

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/eventlog"
	stored "example.com/reeve/persistence/webhooks"
)

const (
	// pollInterval is how often the leader looks for new events and changed webhooks. A node that does not lead, or has
	// no webhook, looks at idleInterval.
	pollInterval = 200 * time.Millisecond
	idleInterval = time.Second
	// idleSaveInterval is how often the position of a webhook with nothing to send is stored. It bounds what the next
	// leader has to search.
	idleSaveInterval = 10 * time.Second
	queryTimeout     = 30 * time.Second
	// queriesAtOnce leaves half of the operators' connections to their requests.
	queriesAtOnce = 2
)

// Options are the parts that a dispatcher is made of.
type Options struct {
	Store  *stored.Store
	Events *eventlog.Log
	Client *Client
	// Lead is [actors.Fleet.Lead].
	Lead func(context.Context, func(actors.Term))
	// Describe gives an event's message. It may query the database.
	Describe func(context.Context, *eventlog.Event) (Message, error)
	// Warn takes errors that are likely to repeat.
	Warn       func(string, error)
	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// Dispatcher runs the senders while its node leads, and keeps the metrics at all times.
type Dispatcher struct {
	options Options
	metrics *metrics
	queries *semaphore.Weighted
}

// NewDispatcher registers the metrics.
func NewDispatcher(options Options) *Dispatcher {
	return &Dispatcher{
		options: options, metrics: newMetrics(options.Registerer), queries: semaphore.NewWeighted(queriesAtOnce),
	}
}

// Run returns when the context has ended, and every sender with it.
func (d *Dispatcher) Run(ctx context.Context) {
	for {
		d.options.Lead(ctx, d.lead)
		if _, _, err := d.survey(ctx); err != nil {
			d.options.Warn("could not read the state of the webhooks", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleInterval):
		}
	}
}

// query lets only a few use the database at a time, and none for long.
func (d *Dispatcher) query(ctx context.Context, do func(context.Context) error) error {
	if err := d.queries.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.queries.Release(1)
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return do(ctx)
}

func (d *Dispatcher) survey(ctx context.Context) (all []stored.Progress, lastEvent int64, err error) {
	err = d.query(ctx, func(ctx context.Context) (err error) {
		all, lastEvent, err = d.options.Store.Survey(ctx)
		return err
	})
	if err == nil {
		d.metrics.webhooks.Store(&all)
	}
	return all, lastEvent, err
}

// leader is a dispatcher during one term. Only one goroutine uses it.
type leader struct {
	*Dispatcher
	term        actors.Term
	newEvents   newEvents
	idleSavedAt time.Time
	// running has a sender until it has ended, also one that has been told to stop.
	running map[string]*runningSender
	senders sync.WaitGroup
}

type runningSender struct {
	revision string
	stop     context.CancelFunc
	ended    chan struct{}
}

func (d *Dispatcher) lead(term actors.Term) {
	l := &leader{Dispatcher: d, term: term, idleSavedAt: time.Now(), running: map[string]*runningSender{}}
	defer l.senders.Wait()
	for term.Err() == nil {
		wait, err := l.dispatch()
		if err != nil {
			d.options.Warn("webhooks are delivered later", err)
		}
		select {
		case <-term.Done():
		case <-time.After(wait):
		}
	}
}

// dispatch starts and stops senders, and says when to do so again.
func (l *leader) dispatch() (wait time.Duration, err error) {
	// This comes first, so that the survey shows all that those senders have stored.
	l.forgetEndedSenders()
	all, lastEvent, err := l.survey(l.term)
	if err != nil {
		return idleInterval, err
	}
	l.stopOutdatedSenders(all)
	if len(all) == 0 {
		l.newEvents = newEvents{}
		return idleInterval, nil
	}
	err = l.query(l.term, func(ctx context.Context) error {
		return l.newEvents.extendTo(ctx, l.options.Events, lastEvent)
	})
	if err != nil {
		return idleInterval, err
	}
	savesIdle := time.Since(l.idleSavedAt) >= idleSaveInterval
	if savesIdle {
		l.idleSavedAt = time.Now()
	}
	wait = pollInterval
	for _, webhook := range all {
		switch {
		case l.running[webhook.Name] != nil, webhook.Disabled, webhook.Paused:
		case webhook.Wait > 0:
			wait = min(wait, webhook.Wait)
		case l.hasWork(&webhook):
			l.start(webhook)
		case savesIdle && webhook.Position < lastEvent:
			err = errors.Join(err, l.saveIdle(webhook, lastEvent))
		}
	}
	return wait, err
}

// hasWork is also true of a webhook whose new kinds leave out what it was at, so that its failure and lag are cleared.
func (l *leader) hasWork(webhook *stored.Progress) bool {
	return webhook.Timeline != webhook.SiteTimeline || webhook.FailingSince != nil || webhook.Lag > 0 ||
		l.newEvents.mayConcern(webhook)
}

func (l *leader) saveIdle(webhook stored.Progress, position int64) error {
	err := l.query(l.term, func(ctx context.Context) error {
		return l.options.Store.Claim(l.term.Epoch, webhook).Advance(ctx, stored.Advance{Position: position})
	})
	if errors.Is(err, stored.ErrOutdated) {
		return nil
	}
	return err
}

func (l *leader) start(webhook stored.Progress) {
	ctx, stop := context.WithCancel(l.term)
	running := &runningSender{revision: webhook.Revision, stop: stop, ended: make(chan struct{})}
	l.running[webhook.Name] = running
	s := &sender{Dispatcher: l.Dispatcher, term: l.term, claim: l.options.Store.Claim(l.term.Epoch, webhook)}
	l.senders.Go(func() {
		defer close(running.ended)
		defer stop()
		s.run(ctx)
	})
}

func (l *leader) forgetEndedSenders() {
	for name, running := range l.running {
		select {
		case <-running.ended:
			delete(l.running, name)
		default:
		}
	}
}

// stopOutdatedSenders cuts off the request of a webhook that has been changed or deleted.
func (l *leader) stopOutdatedSenders(all []stored.Progress) {
	for _, running := range l.running {
		if !slices.ContainsFunc(all, func(webhook stored.Progress) bool { return webhook.Revision == running.revision }) {
			running.stop()
		}
	}
}
