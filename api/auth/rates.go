package auth

import (
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// BurstSeconds is how many seconds of its rate a token may spend at once.
const BurstSeconds = 10

// rates has a bucket for each good token that is in use.
type rates struct {
	perSecond int
	buckets   sync.Map
}

func (r *rates) spend(token identity.TokenHash) error {
	if bucket, ok := r.buckets.Load(token); ok && !bucket.(*rate.Limiter).Allow() {
		return problem.New(wire.CodeRateLimited, fmt.Sprintf(
			"the token is over its limit of %d requests a second; slow down, and use ?wait= or the event stream in "+
				"place of polling", r.perSecond))
	}
	return nil
}

// track gives a token its bucket. Only good ones get one, so guesses take no memory.
func (r *rates) track(token identity.TokenHash) {
	if _, ok := r.buckets.Load(token); !ok && r.perSecond > 0 {
		bucket, _ := r.buckets.LoadOrStore(token, rate.NewLimiter(rate.Limit(r.perSecond), BurstSeconds*r.perSecond))
		bucket.(*rate.Limiter).Allow()
	}
}

// forgetIdle drops the buckets that are full, which a new one is too.
func (r *rates) forgetIdle() {
	for token, bucket := range r.buckets.Range {
		if bucket := bucket.(*rate.Limiter); bucket.Tokens() >= float64(bucket.Burst()) {
			r.buckets.Delete(token)
		}
	}
}
