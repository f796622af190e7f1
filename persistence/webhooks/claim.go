package webhooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
)

// ErrOutdated says that a claim no longer holds, and that nothing was stored.
var ErrOutdated = errors.New("the webhook has been changed, or another node delivers it")

// Claim is a node's right to deliver a webhook from where it has found it. It ends when the node no longer leads, when
// an operator changes the webhook, and when anyone else moves the position. So a node that wakes from a freeze can
// neither start to send nor store anything. It is for one goroutine.
type Claim struct {
	// Progress follows what the claim stores.
	Progress
	store *Store
	epoch int64
}

// Claim takes the epoch of the leading node's [actors.Term]. It asks the database nothing.
func (s *Store) Claim(epoch int64, progress Progress) *Claim {
	return &Claim{Progress: progress, store: s, epoch: epoch}
}

var claimHolds = fmt.Sprintf(`
	WHERE name = $1 AND revision = $2 AND position = $3 AND timeline = $4 AND (SELECT timeline FROM site) = $5
	  AND (SELECT epoch FROM shards WHERE id = %d) = $6`, actors.LeadingShard)

// run runs a statement on the webhook's row, if the claim holds. Its own arguments start at $7.
func (c *Claim) run(ctx context.Context, statement string, args ...any) error {
	claim := []any{c.Name, c.Revision, c.Position, c.Timeline, c.SiteTimeline, c.epoch}
	done, err := c.store.pool.Exec(ctx, statement+claimHolds, append(claim, args...)...)
	switch {
	case err != nil:
		return fmt.Errorf("keeping the progress of webhook %s: %w", c.Name, err)
	case done.RowsAffected() == 0:
		return ErrOutdated
	}
	return nil
}

// Endpoint reads where to send, and checks the claim. It may give [ErrDamaged].
func (c *Claim) Endpoint(ctx context.Context) (Endpoint, error) {
	endpoint, err := c.store.endpoint(ctx, c.store.pool, c.Name)
	// The check comes second, so that it shows the endpoint to be of the claim's revision.
	if _, refused := errors.AsType[*spec.RequestError](err); err == nil || refused {
		if err := c.run(ctx, `SELECT FROM webhooks`); err != nil {
			return Endpoint{}, err
		}
	}
	return endpoint, err
}

// Advance is a move of the position.
type Advance struct {
	Position int64
	// Delivered says that the receiver has taken a message, and Told that it was of this gap.
	Delivered bool
	Told      *Gap
	// WaitingSince is when the event happened that the sender is now at. It is nil when nothing is left to send.
	WaitingSince *time.Time
}

// Advance stores a move, which ends a run of failures.
func (c *Claim) Advance(ctx context.Context, to Advance) error {
	err := c.run(ctx, `
		UPDATE webhooks SET position = $7, timeline = $5, waiting_since = $8, last_gap = coalesce($9, last_gap),
			delivered_at = CASE WHEN $10 THEN now() ELSE delivered_at END,
			failures = 0, failing_since = NULL, next_try = NULL`,
		to.Position, to.WaitingSince, to.Told, to.Delivered)
	if err == nil {
		c.Position, c.Timeline, c.Failures, c.FailingSince = to.Position, c.SiteTimeline, 0, nil
	}
	return err
}

// Failure is a try that has failed.
type Failure struct {
	// WaitingSince is when the event happened, and nil for a message that is about none.
	WaitingSince *time.Time
	Cause        string
	Wait         time.Duration
	// Disables says that there is no next try.
	Disables bool
}

// Fail stores a failure, and with it ends the claim's use.
func (c *Claim) Fail(ctx context.Context, failure Failure) error {
	return c.run(ctx, `
		UPDATE webhooks SET waiting_since = coalesce($7, waiting_since, now()),
			failures = failures + 1, failing_since = coalesce(failing_since, now()), last_error = $8, last_error_at = now(),
			disabled = $9, next_try = CASE WHEN NOT $9 THEN now() + $10::interval END`,
		failure.WaitingSince, failure.Cause, failure.Disables, failure.Wait)
}
