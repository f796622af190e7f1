package auth

import (
	"context"
	"maps"
	"slices"
	"sync"

	"example.com/reeve/persistence/identity"
)

// watchedTokens are those of the requests that stay open.
type watchedTokens struct {
	mutex   sync.Mutex
	byToken map[identity.TokenHash]*watchedToken
}

type watchedToken struct {
	lasts    context.Context
	end      context.CancelFunc
	requests int
}

// Watch gives a context that [Authenticator.RecheckWatched] cancels once the caller's token has ended.
func (a *Authenticator) Watch(c *Caller) (token context.Context, stop func()) {
	if c.isAdmin() {
		return context.Background(), func() {}
	}
	w := &a.watched
	w.mutex.Lock()
	defer w.mutex.Unlock()
	watched := w.byToken[c.token]
	if watched == nil {
		watched = &watchedToken{}
		watched.lasts, watched.end = context.WithCancel(context.Background())
		w.byToken[c.token] = watched
	}
	watched.requests++
	return watched.lasts, func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if watched.requests--; watched.requests == 0 && w.byToken[c.token] == watched {
			delete(w.byToken, c.token)
		}
	}
}

// RecheckWatched costs one query, however many requests are open, and disturbs only those whose token has ended.
func (a *Authenticator) RecheckWatched(ctx context.Context) error {
	w := &a.watched
	w.mutex.Lock()
	tokens := slices.Collect(maps.Keys(w.byToken))
	w.mutex.Unlock()
	good, err := a.lookUps.directory.Bearers(ctx, tokens)
	if err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, token := range tokens {
		if _, known := good[token]; !known && w.byToken[token] != nil {
			w.byToken[token].end()
			delete(w.byToken, token)
		}
	}
	return nil
}
