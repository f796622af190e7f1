package client

import (
	"context"
	"crypto/tls"
	"errors"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"time"
)

// retrier decides whether a failed try is followed by another.
type retrier struct {
	client *Client
	// repeatable says that carrying the request out twice does no harm.
	repeatable bool
	// reached says that the server has been there, so that a refused connection is an outage and not a wrong address.
	reached bool
	since   time.Time
	pause   time.Duration
}

// after waits for the next try, or gives the error to end with.
func (r *retrier) after(ctx context.Context, err error) error {
	const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.since.IsZero() {
		r.since = time.Now()
	}
	r.pause = min(max(2*r.pause, firstPause), longestPause)
	refused, _ := errors.AsType[refusal](err)
	pause := max(r.pause, refused.retryAfter)
	pause += mathrand.N(pause / 2)
	if !r.worthRepeating(err) || time.Since(r.since)+pause > r.client.retryFor {
		return err
	}
	r.reached = true
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

func (r *retrier) worthRepeating(err error) bool {
	if refused, ok := errors.AsType[refusal](err); ok {
		// A 503 does not say that nothing was stored.
		return refused.Status == http.StatusTooManyRequests ||
			r.repeatable && refused.Status >= http.StatusBadGateway && refused.Status <= http.StatusGatewayTimeout
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return r.reached
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, lost := errors.AsType[*UnreachableError](err)
	return lost && r.repeatable && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}
