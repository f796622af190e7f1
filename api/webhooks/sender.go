package webhooks

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/eventlog"
	stored "example.com/reeve/persistence/webhooks"
)

const (
	// eventsAtOnce is few, because an event may carry a log, and a failure has them all read again.
	eventsAtOnce = 32
	// pauseAfterError spares a receiver a flood of repeats while the database takes neither a position nor a back-off.
	pauseAfterError = 5 * time.Second
	// failuresWorthLogging keeps a receiver that fails now and then from filling the log.
	failuresWorthLogging = 8
)

// errTryFailed ends a sender whose failure is stored. The dispatcher starts another when the back-off is over.
var errTryFailed = errors.New("the receiver has not taken a message")

// sender delivers one webhook's messages, one at a time. It holds no connection to the database while it sends.
type sender struct {
	*Dispatcher
	term     actors.Term
	claim    *stored.Claim
	endpoint stored.Endpoint
}

// run returns when the webhook has caught up, or cannot go on for now.
func (s *sender) run(ctx context.Context) {
	var err error
	for caughtUp := false; !caughtUp && err == nil; {
		caughtUp, err = s.sendNext(ctx)
	}
	if err == nil || errors.Is(err, errTryFailed) || errors.Is(err, stored.ErrOutdated) {
		return
	}
	s.options.Warn("a webhook is delivered later", err)
	select {
	case <-ctx.Done():
	case <-time.After(pauseAfterError):
	}
}

// sendNext sends the message about a gap, or else a few events.
func (s *sender) sendNext(ctx context.Context) (caughtUp bool, err error) {
	var excerpt eventlog.Excerpt
	err = s.query(ctx, func(ctx context.Context) (err error) {
		if excerpt, err = s.options.Events.OfKinds(ctx, s.claim.Kinds, s.claim.Position, eventsAtOnce); err == nil {
			s.endpoint, err = s.claim.Endpoint(ctx)
		}
		return err
	})
	if errors.Is(err, stored.ErrDamaged) {
		return false, s.fail(ctx, Answer{Problem: stored.ErrDamaged.Message}, nil)
	}
	if err != nil {
		return false, err
	}
	if gap := s.claim.UntoldGap(excerpt.MissedUntil); gap != nil {
		return false, s.sendGap(ctx, gap)
	}
	if len(excerpt.Events) == 0 {
		return excerpt.Complete, s.advance(ctx, stored.Advance{Position: excerpt.Until})
	}
	return excerpt.Complete, s.sendEvents(ctx, &excerpt)
}

// sendEvents keeps the position just before the event under way. So a webhook that is given more kinds meanwhile is
// sent nothing that is older than what its receiver may already have.
func (s *sender) sendEvents(ctx context.Context, excerpt *eventlog.Excerpt) error {
	if first := &excerpt.Events[0]; s.claim.Position < first.ID-1 {
		if err := s.advance(ctx, stored.Advance{Position: first.ID - 1, WaitingSince: &first.Time}); err != nil {
			return err
		}
	}
	for i := range excerpt.Events {
		event, after := &excerpt.Events[i], stored.Advance{Position: excerpt.Until, Delivered: true}
		if rest := excerpt.Events[i+1:]; len(rest) > 0 {
			after.Position, after.WaitingSince = rest[0].ID-1, &rest[0].Time
		} else if !excerpt.Complete {
			after.WaitingSince = &event.Time
		}
		if err := s.sendEvent(ctx, event, after); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendEvent(ctx context.Context, event *eventlog.Event, after stored.Advance) error {
	var message Message
	err := s.query(ctx, func(ctx context.Context) (err error) {
		message, err = s.options.Describe(ctx, event)
		return err
	})
	if err != nil {
		return err
	}
	switch answer, err := s.send(ctx, message); {
	case err != nil:
		return err
	case answer.Problem != "":
		return s.fail(ctx, answer, &event.Time)
	}
	return s.advance(ctx, after)
}

func (s *sender) sendGap(ctx context.Context, gap *stored.Gap) error {
	switch answer, err := s.send(ctx, gapMessage(gap, s.claim.SiteTimeline)); {
	case err != nil:
		return err
	case answer.Problem != "":
		return s.fail(ctx, answer, nil)
	}
	s.options.Logger.Warn("a webhook has been told of a gap in its events", "webhook", s.claim.Name,
		"gap", ShowGap(gap).Message)
	gap.ToldAt = time.Now().UTC()
	return s.advance(ctx, stored.Advance{Position: gap.Until, Delivered: true, Told: gap})
}

// send gives an error if the sender has been stopped, which is no failure of the receiver's.
func (s *sender) send(ctx context.Context, message Message) (Answer, error) {
	// After a freeze, only the term knows at once that the lease has run out.
	if err := s.term.Err(); err != nil {
		return Answer{}, err
	}
	answer := s.options.Client.Send(ctx, s.endpoint, message)
	if err := ctx.Err(); err != nil {
		return Answer{}, err
	}
	s.metrics.count(answer)
	return answer, nil
}

func (s *sender) advance(ctx context.Context, to stored.Advance) error {
	failures := s.claim.Failures
	err := s.query(ctx, func(ctx context.Context) error { return s.claim.Advance(ctx, to) })
	if err == nil && failures >= failuresWorthLogging {
		s.options.Logger.Info("a webhook is delivered again", "webhook", s.claim.Name)
	}
	return err
}

// fail stores a failed try at the message that follows the position.
func (s *sender) fail(ctx context.Context, answer Answer, happened *time.Time) error {
	failures := s.claim.Failures + 1
	failure := stored.Failure{
		WaitingSince: happened, Cause: answer.Problem,
		Wait: backOff(failures, answer.RetryAfter), Disables: answer.Status == http.StatusGone,
	}
	if err := s.query(ctx, func(ctx context.Context) error { return s.claim.Fail(ctx, failure) }); err != nil {
		return err
	}
	switch {
	case failure.Disables:
		s.options.Logger.Warn("a webhook is disabled", "webhook", s.claim.Name, "cause", answer.Problem)
	case failures == failuresWorthLogging:
		s.options.Logger.Warn("a webhook keeps failing", "webhook", s.claim.Name, "cause", answer.Problem)
	}
	return errTryFailed
}
