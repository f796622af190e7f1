package provider

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// site is the Reeve that the provider is configured for, and what its resources share during one run.
type site struct {
	*client.Client
	// caller is set before any kind is called.
	caller atomic.Pointer[wire.Identity]
	// workspace tells this state's orders from those of any other.
	workspace string
	markers   markers
	// released is set once this run has given a host back, which is not free until it has been erased.
	released atomic.Bool
}

var errNotConfigured = errors.New("one of the provider's settings is not known yet; " +
	"first apply what it comes from, with -target")

func isNotFound(err error) bool { return client.CodeOf(err) == wire.CodeNotFound }

// isOutage is an error that may pass, although it has outlasted the client's own repeats.
func isOutage(err error) bool {
	_, unreachable := errors.AsType[*client.UnreachableError](err)
	problem, refused := errors.AsType[*wire.Problem](err)
	return unreachable || refused &&
		(problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusBadGateway)
}

// poll asks until the answer is yes or an error, through any outage, for as long as the context lasts.
func poll(ctx context.Context, done func() (bool, error)) error {
	const firstPause, longestPause = 200 * time.Millisecond, 5 * time.Second
	for pause := firstPause; ; pause = min(pause*5/4, longestPause) {
		finished, err := done()
		if !isOutage(err) && (finished || err != nil) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

// uninterrupted is for a call that must end although the run has been interrupted or has timed out: one whose answer
// the state needs, or that says what went wrong.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 45*time.Second)
}
