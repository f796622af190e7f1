package connections

import (
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// listener knows its open connections, and lets in one more only when there is room for it.
type listener struct {
	net.Listener
	max, maxUnkept int
	// grace is how long after its turn a connection is safe from newcomers.
	grace     time.Duration
	allowance int64
	began     time.Time
	log       *slog.Logger
	warnings  rate.Sometimes

	closed atomic.Bool
	// crowded is set while newcomers have to wait, and until uncrowd fires.
	crowded atomic.Bool
	uncrowd *time.Timer

	// line is the connections that give way next. Only Accept uses it.
	line      []candidate
	linedUpAt time.Duration

	mu   sync.Mutex
	open map[*conn]struct{}

	freeing sync.Mutex
	unkept  atomic.Int64
	// charged is the part of memoryBudget that is in use.
	charged atomic.Int64
	// largeHeaders and surplusStreams are what kept connections hold; see [handler].
	largeHeaders, surplusStreams atomic.Int64
}

func newListener(inner net.Listener, options Options) *listener {
	l := &listener{
		Listener: inner, max: options.Max, maxUnkept: options.MaxUnkept, grace: graceFor(min(options.Max, options.MaxUnkept)),
		allowance: plainAllowance, began: time.Now(), log: options.Logger, warnings: rate.Sometimes{Interval: time.Minute},
		open: map[*conn]struct{}{},
	}
	if options.TLS != nil {
		l.allowance = tlsAllowance
	}
	l.uncrowd = time.AfterFunc(l.grace, func() { l.crowded.Store(false) })
	return l
}

func (l *listener) now() time.Duration { return time.Since(l.began) }

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if !l.makeRoom() {
		_ = inner.Close()
		return nil, net.ErrClosed
	}
	c := &conn{Conn: inner, listener: l, since: l.now()}
	c.release = c.endKeep
	if remote, ok := inner.RemoteAddr().(*net.TCPAddr); ok {
		c.source = remote.AddrPort().Addr()
	}
	l.unkept.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = struct{}{}
	return c, nil
}

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

func (l *listener) forget(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, c)
}

func (l *listener) full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) >= l.max || l.unkept.Load() >= int64(l.maxUnkept)
}

func (l *listener) all() []*conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.AppendSeq(make([]*conn, 0, len(l.open)), maps.Keys(l.open))
}

// closeUnused closes the connections on which no request has come. A server that shuts down will not
// answer on them, and yet waits five seconds for each, while its client waits too.
func (l *listener) closeUnused() {
	for _, c := range l.all() {
		c.closeIf(func() bool { return !c.used })
	}
}

func (l *listener) closeAll() {
	for _, c := range l.all() {
		_ = c.Close() // It has no error.
	}
}
