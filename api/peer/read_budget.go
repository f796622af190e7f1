package peer

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// smallPayloadBytes holds any envelope without a script, user data or a log. The listener bounds their number.
	smallPayloadBytes = 16 << 10
	// The bytes of larger payloads that may be read at once.
	peersBytes     = 8 * maxPayloadBytes
	strangersBytes = 4 * maxPayloadBytes
)

// readBudget bounds the memory of payloads, which can be authenticated only once they are whole. Addresses that have
// sent an authentic one have memory of their own, so that strangers cannot hold them up.
type readBudget struct {
	peers, strangers *semaphore.Weighted
	known            sync.Map
}

func newReadBudget() *readBudget {
	return &readBudget{peers: semaphore.NewWeighted(peersBytes), strangers: semaphore.NewWeighted(strangersBytes)}
}

// reserve waits for the memory to read the request's body.
func (b *readBudget) reserve(r *http.Request, size int64) (release func(), err error) {
	if size <= smallPayloadBytes {
		return func() {}, nil
	}
	memory := b.strangers
	if _, known := b.known.Load(senderOf(r)); known {
		memory = b.peers
	}
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	if memory.Acquire(ctx, size) != nil {
		return nil, os.ErrDeadlineExceeded
	}
	return func() { memory.Release(size) }, nil
}

func (b *readBudget) trust(r *http.Request) { b.known.LoadOrStore(senderOf(r), true) }

func senderOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}
