package redfish

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"example.com/reeve/actors/driver"
)

const defaultTimeout = 30 * time.Second

// Client is the Redfish driver. It has every optional capability of package driver.
type Client struct {
	timeout         time.Duration
	log             *slog.Logger
	now             func() time.Time
	transports      map[route]*http.Transport
	images          *http.Client
	connections     *connectionLimit
	consoleRefusals *driver.ConsoleRefusals

	stopSweeping context.CancelFunc
	sweeper      sync.WaitGroup

	mu       sync.Mutex
	services map[string]*service // by address; nil once closed
}

var _ interface {
	driver.Driver
	driver.FirmwareUpdater
	driver.DriveEraser
	driver.BMCResetter
	driver.PasswordChanger
} = (*Client)(nil)

// New makes a client, which must be closed.
func New(options driver.Options) (*Client, error) {
	roots, err := loadAuthorities(options.CAFile)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	ctx, cancel := context.WithCancel(context.Background())
	c := &Client{
		timeout: timeout, log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), now: time.Now,
		stopSweeping: cancel, services: map[string]*service{}, consoleRefusals: options.ConsoleRefusals,
	}
	c.connections = newConnectionLimit(cmp.Or(options.MaxConnections, defaultMaxConnections), c.closeIdleConnections)
	c.transports, c.images = newTransports(roots, timeout, c.connections), newImageClient(timeout, c.connections)
	c.sweeper.Go(func() { c.keepSweeping(ctx) })
	return c, nil
}

// Close logs out of every BMC that answers before the context ends. Later calls fail.
func (c *Client) Close(ctx context.Context) {
	c.stopSweeping()
	c.sweeper.Wait()
	c.mu.Lock()
	var all []*service
	for _, s := range c.services {
		s.retire(func(*login) bool { return true })
		all = append(all, s)
	}
	c.services = nil
	c.mu.Unlock()
	c.logOutOf(ctx, all)
	c.closeIdleConnections()
}

func (c *Client) closeIdleConnections() {
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
}

// call runs one operation, and is the only place where a failure becomes an error.
func call[T any](
	ctx context.Context, c *Client, access driver.Access, operation func(*conversation) (T, *failure),
) (T, error) {
	var none T
	v, f := c.converse(ctx, access)
	if f != nil {
		return none, &f.BMCError
	}
	defer v.releaseLogins()
	result, f := operation(v)
	if f != nil {
		return none, &f.BMCError
	}
	return result, nil
}

// callToWrite is call for an operation that changes the machine. Its reads too go ahead of the polls.
func callToWrite[T any](
	ctx context.Context, c *Client, access driver.Access, operation func(*conversation) (T, *failure),
) (T, error) {
	return call(ctx, c, access, func(v *conversation) (T, *failure) {
		v.writing = true
		return operation(v)
	})
}

func (c *Client) converse(ctx context.Context, access driver.Access) (*conversation, *failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.services == nil {
		return nil, fail(driver.Temporary, "not sent, because Reeve is stopping")
	}
	s := c.services[access.Address]
	if s == nil {
		s = newService()
		c.services[access.Address] = s
	}
	v := &conversation{ctx: ctx, client: c, service: s, access: access}
	v.login, v.other = s.loginsFor(access)
	return v, nil
}
