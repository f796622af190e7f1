package redfish

import (
	"context"
	"net"
	"sync"
	"time"

	"example.com/reeve/actors/driver"
)

const (
	defaultMaxConnections = 8192
	// longWorkWait is how long a request of an update or an erase waits for a permit. Nothing cancels those calls, so
	// one that stood in a long queue would begin after a pause, and with little of its time left.
	longWorkWait = 2 * time.Second
)

// connectionLimit keeps the client within a number of sockets. Each kind of request has permits of its own, so
// that BMCs that hang hold up neither a write nor the reads of the others. Idle connections use what is left.
type connectionLimit struct {
	reads, readsOfSilent, writes, uploads chan struct{}
	// background is taken before one of those, so that the reading of facts leaves most of them to the polls.
	background chan struct{}

	sockets   chan struct{}
	closeIdle func()
}

func newConnectionLimit(total int, closeIdle func()) *connectionLimit {
	part := func(divisor int) chan struct{} { return make(chan struct{}, total/divisor) }
	// An upload has a second socket, to the image's server.
	return &connectionLimit{
		reads: part(2), readsOfSilent: part(4), writes: part(8), uploads: part(16), sockets: part(1), closeIdle: closeIdle,
		background: make(chan struct{}, max(total/16, 1)),
	}
}

// takePermit waits for its turn. The wait is Reeve's, and so is not held against the BMC.
func (v *conversation) takePermit(r request) (leave func(), f *failure) {
	limit := v.client.connections
	permits := limit.reads
	switch {
	case r.upload != nil:
		permits = limit.uploads
	case v.writing:
		permits = limit.writes
	case v.service.silent.Load():
		permits = limit.readsOfSilent
	}
	leave = func() { <-permits }
	// A call that has ended already is told so by the request, and not that the node is busy.
	select {
	case permits <- struct{}{}:
		return leave, nil
	default:
	}
	var giveUp <-chan time.Time
	if v.startsLongWork {
		giveUp = time.After(longWorkWait)
	}
	select {
	case permits <- struct{}{}:
		return leave, nil
	case <-v.ctx.Done():
	case <-giveUp:
	}
	return nil, fail(driver.Temporary,
		"not sent, because all of this node's connections to BMCs are in use; raise its limit on open files")
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (l *connectionLimit) dialer(dialer *net.Dialer) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := l.takeSocket(ctx); err != nil {
			return nil, err
		}
		release := sync.OnceFunc(func() { <-l.sockets })
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			release()
			return nil, err
		}
		return countedConn{conn, release}, nil
	}
}

// takeSocket can count on idle connections to make room, since the permits add up to no more than the sockets.
func (l *connectionLimit) takeSocket(ctx context.Context) error {
	const retryInterval = 100 * time.Millisecond
	for {
		if len(l.sockets) == cap(l.sockets) {
			l.closeIdle()
		}
		select {
		case l.sockets <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryInterval):
		}
	}
}

type countedConn struct {
	net.Conn
	release func()
}

func (c countedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
