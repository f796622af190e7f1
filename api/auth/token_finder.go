package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/reeve/persistence/identity"
)

const lookUpTimeout = 5 * time.Second

// Directory is what an [Authenticator] needs of an [identity.Directory].
type Directory interface {
	Bearers(context.Context, []identity.TokenHash) (map[identity.TokenHash]identity.Bearer, error)
}

// tokenFinder finds tokens with one query for all that are waiting. So a flood of requests, with any tokens, takes one
// connection, and delays another request by at most one query.
type tokenFinder struct {
	directory Directory

	mutex sync.Mutex
	// next is nil while no token waits. A token never joins a query that has begun, which could miss its revocation.
	next    *tokenQuery
	running bool
}

type tokenQuery struct {
	tokens map[identity.TokenHash]struct{}
	done   chan struct{}
	found  map[identity.TokenHash]identity.Bearer
	err    error
}

func (f *tokenFinder) find(
	ctx context.Context, token identity.TokenHash,
) (bearer identity.Bearer, known bool, err error) {
	query := f.join(token)
	select {
	case <-query.done:
		bearer, known = query.found[token]
		return bearer, known, query.err
	case <-ctx.Done():
		return bearer, false, ctx.Err()
	}
}

func (f *tokenFinder) join(token identity.TokenHash) *tokenQuery {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.next == nil {
		f.next = &tokenQuery{tokens: map[identity.TokenHash]struct{}{}, done: make(chan struct{})}
	}
	f.next.tokens[token] = struct{}{}
	if !f.running {
		f.running = true
		go f.run()
	}
	return f.next
}

func (f *tokenFinder) run() {
	for query := f.take(); query != nil; query = f.take() {
		ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
		query.found, query.err = f.directory.Bearers(ctx, slices.Collect(maps.Keys(query.tokens)))
		cancel()
		close(query.done)
	}
}

func (f *tokenFinder) take() *tokenQuery {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	query := f.next
	f.next, f.running = nil, query != nil
	return query
}
