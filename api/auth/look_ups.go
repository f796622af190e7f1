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

// lookUps finds tokens with one query for all that are waiting. So a flood of requests, with any tokens, takes one
// connection, and delays another request by at most one query.
type lookUps struct {
	directory Directory

	mutex sync.Mutex
	// next is nil while no token waits. A token never joins a query that has begun, which could miss its revocation.
	next    *lookUp
	running bool
}

type lookUp struct {
	tokens map[identity.TokenHash]struct{}
	done   chan struct{}
	found  map[identity.TokenHash]identity.Bearer
	err    error
}

func (l *lookUps) find(ctx context.Context, token identity.TokenHash) (bearer identity.Bearer, known bool, err error) {
	query := l.join(token)
	select {
	case <-query.done:
		bearer, known = query.found[token]
		return bearer, known, query.err
	case <-ctx.Done():
		return bearer, false, ctx.Err()
	}
}

func (l *lookUps) join(token identity.TokenHash) *lookUp {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.next == nil {
		l.next = &lookUp{tokens: map[identity.TokenHash]struct{}{}, done: make(chan struct{})}
	}
	l.next.tokens[token] = struct{}{}
	if !l.running {
		l.running = true
		go l.run()
	}
	return l.next
}

func (l *lookUps) run() {
	for query := l.take(); query != nil; query = l.take() {
		ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
		query.found, query.err = l.directory.Bearers(ctx, slices.Collect(maps.Keys(query.tokens)))
		cancel()
		close(query.done)
	}
}

func (l *lookUps) take() *lookUp {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	query := l.next
	l.next, l.running = nil, query != nil
	return query
}
