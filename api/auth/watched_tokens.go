package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/reeve/persistence/identity"
)

// expiryRecheck is how often the database is asked how long a watched token has left, in case its clock has been set.
const expiryRecheck = 10 * time.Second

// watchedTokens are those of the requests that stay open.
type watchedTokens struct {
	mutex   sync.Mutex
	byToken map[identity.TokenHash]*watchedToken
}

type watchedToken struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	requests int
}

// Watch gives a context that ends when the caller's token expires, or [Authenticator.RecheckWatched] finds that it has
// ended. Its cause is then the refusal of that token.
func (a *Authenticator) Watch(c *Caller) (token context.Context, stop func()) {
	if c.isAdmin() {
		return context.Background(), func() {}
	}
	w := &a.watched
	w.mutex.Lock()
	defer w.mutex.Unlock()
	watched := w.byToken[c.token]
	if watched == nil || watched.ctx.Err() != nil {
		watched = &watchedToken{}
		watched.ctx, watched.end = context.WithCancelCause(context.Background())
		w.byToken[c.token] = watched
		if c.Expiry != nil {
			go a.endAtExpiry(watched, c.token, c.Bearer)
		}
	}
	watched.requests++
	return watched.ctx, func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if watched.requests--; watched.requests > 0 {
			return
		}
		watched.end(nil)
		if w.byToken[c.token] == watched {
			delete(w.byToken, c.token)
		}
	}
}

// endAtExpiry needs no answer from the database to end a token on time.
func (a *Authenticator) endAtExpiry(watched *watchedToken, token identity.TokenHash, bearer identity.Bearer) {
	expiry := time.AfterFunc(bearer.Expiry.Left(), func() { watched.end(expiredToken(bearer)) })
	defer expiry.Stop()
	for {
		select {
		case <-watched.ctx.Done():
			return
		// All tokens are due at the same moments, and so share their queries.
		case <-time.After(time.Until(time.Now().Truncate(expiryRecheck).Add(expiryRecheck))):
		}
		if current, err := a.lookUp(watched.ctx, token); err == nil && current.Expiry != nil {
			expiry.Reset(current.Expiry.Left())
		} else if isRefusal(err) {
			watched.end(err)
		}
	}
}

// RecheckWatched costs one query, however many requests are open, and disturbs only those whose token has ended.
func (a *Authenticator) RecheckWatched(ctx context.Context) error {
	w := &a.watched
	w.mutex.Lock()
	tokens := slices.Collect(maps.Keys(w.byToken))
	w.mutex.Unlock()
	found, err := a.finder.directory.Bearers(ctx, tokens)
	if err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, token := range tokens {
		bearer, known := found[token]
		if refusal := refusalOf(bearer, known); refusal != nil && w.byToken[token] != nil {
			w.byToken[token].end(refusal)
			delete(w.byToken, token)
		}
	}
	return nil
}
