package ipmi

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net"
	"sync"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/lockout"
)

const (
	defaultTimeout = 30 * time.Second
	// forgetAfter outlasts every pause between two tries of a password.
	forgetAfter = 2 * lockout.MaxPause
)

// Client is the IPMI driver.
type Client struct {
	timeouts        timeouts
	consoleTimeouts consoleTimeouts
	socketLimits    socketLimits
	log             *slog.Logger
	refusals        *driver.ConsoleRefusals
	dial            func(ctx context.Context, network, address string) (net.Conn, error)

	// running ends when Close is called, and loggingOut when Close waits no longer.
	running, loggingOut  context.Context
	stop, stopLoggingOut context.CancelFunc
	sockets              sync.WaitGroup

	mu       sync.Mutex
	bmcs     map[string]*bmc // by address
	prunedAt time.Time
}

var _ interface {
	driver.Driver
	driver.BMCResetter
	driver.ConsoleOpener
} = (*Client)(nil)

// New makes a client, which must be closed.
func New(options driver.Options) (*Client, error) {
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	c := &Client{
		timeouts: newTimeouts(timeout), socketLimits: newSocketLimits(cmp.Or(options.MaxConnections, defaultMaxConnections)),
		log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), dial: (&net.Dialer{Timeout: timeout}).DialContext,
		consoleTimeouts: defaultConsoleTimeouts, refusals: options.ConsoleRefusals, bmcs: map[string]*bmc{},
	}
	c.running, c.stop = context.WithCancel(context.Background())
	c.loggingOut, c.stopLoggingOut = context.WithCancel(context.Background())
	return c, nil
}

// Close ends every console, and logs out of every BMC that answers before the context ends. Later calls fail.
func (c *Client) Close(ctx context.Context) {
	defer c.stopLoggingOut()
	c.mu.Lock()
	c.stop()
	for _, b := range c.bmcs {
		c.discard(b.takeKept(), 0)
	}
	c.mu.Unlock()
	closed := make(chan struct{})
	go func() {
		c.sockets.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-ctx.Done():
	}
}

func (c *Client) bmcAt(address string) *bmc {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Sub(c.prunedAt) > forgetAfter {
		maps.DeleteFunc(c.bmcs, func(_ string, b *bmc) bool { return now.Sub(b.wantedAt) > forgetAfter })
		c.prunedAt = now
	}
	b := c.bmcs[address]
	if b == nil {
		b = newBMC()
		c.bmcs[address] = b
	}
	b.wantedAt = now
	return b
}

// countSocket makes Close wait for a socket.
func (c *Client) countSocket() *failure {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running.Err() != nil {
		return fail(driver.Temporary, "not sent, because Reeve is stopping")
	}
	c.sockets.Add(1)
	return nil
}
