//go:build bench

package main

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const floodClients = 100

// flood is clients that each send their next request as soon as the last is answered. They ignore Retry-After.
type flood struct {
	cancel   context.CancelFunc
	stopping atomic.Bool
	clients  sync.WaitGroup

	mu      sync.Mutex
	replies []reply
}

// floodRequests gives the request that a client sends the nth time.
type floodRequests func(client, n int) request

func always(r request) floodRequests { return func(int, int) request { return r } }

func startFlood(ctx context.Context, next floodRequests) *flood {
	f := &flood{}
	ctx, f.cancel = context.WithCancel(ctx)
	for client := range floodClients {
		f.clients.Go(func() {
			var c caller
			defer c.hangUp()
			for n := 0; !f.stopping.Load(); n++ {
				r := next(client, n)
				answer := c.send(ctx, r)
				if ctx.Err() != nil {
					return
				}
				f.mu.Lock()
				f.replies = append(f.replies, answer)
				f.mu.Unlock()
				if answer.status == unanswered {
					time.Sleep(10 * time.Millisecond) // A dead node refuses connections at once.
				} else if r.streamed > 0 && answer.accepted() {
					c.hangUp()
				}
			}
		})
	}
	return f
}

func (f *flood) hasGot(status int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.replies, func(r reply) bool { return r.status == status })
}

// finish waits for the requests that are under way.
func (f *flood) finish() []reply {
	defer f.cancel()
	f.stopping.Store(true)
	f.clients.Wait()
	return f.replies
}

// abandon drops them.
func (f *flood) abandon() []reply {
	f.cancel()
	return f.finish()
}
