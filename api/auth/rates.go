package auth

import (
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// BurstSeconds is how many seconds of its rate a caller may spend at once.
const BurstSeconds = 10

// newTokensPerSecond is how fast a tenant may make tokens, after a burst of as many as it may have.
const newTokensPerSecond = 1

// buckets has a rate limiter for each [identity.Bearer.Label] that is in use, so a tenant's tokens share one.
type buckets struct {
	// perSecond is zero for no limit.
	perSecond, burst int
	byLabel          sync.Map
}

func (b *buckets) allow(label string) bool {
	if b.perSecond == 0 {
		return true
	}
	bucket, ok := b.byLabel.Load(label)
	if !ok {
		bucket, _ = b.byLabel.LoadOrStore(label, rate.NewLimiter(rate.Limit(b.perSecond), b.burst))
	}
	return bucket.(*rate.Limiter).Allow()
}

// forgetIdle drops the buckets that are full, which a new one is too.
func (b *buckets) forgetIdle() {
	for label, bucket := range b.byLabel.Range {
		if bucket.(*rate.Limiter).Tokens() >= float64(b.burst) {
			b.byLabel.Delete(label)
		}
	}
}

// rates limits requests, and the making of tokens.
type rates struct {
	// revocations counts the urgent requests of a tenant's first token apart, so that a named token which uses up the
	// tenant's rate can still be revoked.
	requests, revocations, newTokens buckets
	// bearers has the bearer of each token that was good when it was last looked up. So guesses take no memory, and a
	// token that has ended cannot use up its tenant's rate.
	bearers sync.Map
}

func newRates(requestsPerSecond int) *rates {
	return &rates{
		requests:    buckets{perSecond: requestsPerSecond, burst: BurstSeconds * requestsPerSecond},
		revocations: buckets{perSecond: requestsPerSecond, burst: BurstSeconds * requestsPerSecond},
		newTokens:   buckets{perSecond: newTokensPerSecond, burst: identity.MaxTenantTokens},
	}
}

// spend counts a request, which look finds the bearer of. A token that has been seen is counted first, so that one
// which is over its rate costs no query.
func (r *rates) spend(
	token identity.TokenHash, urgent bool, look func() (identity.Bearer, error),
) (identity.Bearer, error) {
	known, seen := r.bearers.Load(token)
	if seen {
		if err := r.count(known.(identity.Bearer), urgent); err != nil {
			return identity.Bearer{}, err
		}
	}
	bearer, err := look()
	switch {
	case isRefusal(err):
		r.bearers.Delete(token)
	case err == nil && !seen:
		r.bearers.Store(token, bearer)
		err = r.count(bearer, urgent)
	}
	return bearer, err
}

func (r *rates) count(bearer identity.Bearer, urgent bool) error {
	from, who := &r.requests, "the token is over its limit"
	switch {
	case bearer.Tenant && bearer.TokenName == "" && urgent:
		from = &r.revocations
	case bearer.Tenant:
		who = "the tenant's tokens together are over their limit"
	}
	if from.allow(bearer.Label()) {
		return nil
	}
	return problem.New(wire.CodeRateLimited, fmt.Sprintf("%s of %d requests a second; slow down, and use ?wait= or the "+
		"event stream in place of polling", who, from.perSecond))
}

// ChargeNewToken counts a token that a tenant is about to make. Each revocation has every node check its open requests,
// so this is what bounds that work without holding a revocation back.
func (a *Authenticator) ChargeNewToken(c *Caller) error {
	if !c.Tenant || a.rates.newTokens.allow(c.Label()) {
		return nil
	}
	return problem.New(wire.CodeRateLimited, fmt.Sprintf("the tenant is over its limit of %d new token a second, after "+
		"%d at once; slow down, and use a token for more than one request", newTokensPerSecond, identity.MaxTenantTokens))
}

// ForgetIdleTokens frees what is kept for tokens that are not in use.
func (a *Authenticator) ForgetIdleTokens() {
	a.rates.bearers.Clear()
	a.rates.requests.forgetIdle()
	a.rates.revocations.forgetIdle()
	a.rates.newTokens.forgetIdle()
}
