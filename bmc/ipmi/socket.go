package ipmi

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"time"

	"example.com/reeve/actors/driver"
)

const (
	defaultPort      = "623"
	maxDatagramBytes = 1500
)

// socket exchanges datagrams with one BMC. Only one goroutine at a time may receive.
type socket struct {
	conn   net.Conn
	pool   pool
	closed func()
	buffer [maxDatagramBytes]byte
}

func (c *Client) openSocket(ctx context.Context, address string, pool pool) (*socket, *failure) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return nil, fail(driver.Refused, "the BMC's address is not of the form ipmi://HOST[:PORT]").permanent()
	}
	if f := c.countSocket(); f != nil {
		return nil, f
	}
	if f := pool.take(ctx, c.timeouts.timeout); f != nil {
		c.sockets.Done()
		return nil, f
	}
	conn, err := c.dial(ctx, "udp", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort)))
	if err != nil {
		pool.leave()
		c.sockets.Done()
		return nil, unreachable(err)
	}
	return &socket{conn: conn, pool: pool, closed: c.sockets.Done}, nil
}

func (s *socket) close() {
	_ = s.conn.Close() // Nothing is buffered.
	s.pool.leave()
	s.closed()
}

func (s *socket) moveTo(pool pool) bool {
	if s.pool != pool {
		if !pool.tryTake() {
			return false
		}
		s.pool.leave()
		s.pool = pool
	}
	return true
}

func (s *socket) send(ctx context.Context, datagram []byte) *failure {
	if ctx.Err() != nil {
		return ended(ctx)
	}
	if _, err := s.conn.Write(datagram); err != nil {
		return unreachable(err)
	}
	return nil
}

// receive shows each datagram to wanted, until that takes one or the time is up.
func (s *socket) receive(ctx context.Context, until time.Time, wanted func([]byte) bool) (taken bool, f *failure) {
	// A deadline fails to be set only on a closed socket, which the read reports.
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetReadDeadline(time.Now()) })()
	for {
		_ = s.conn.SetReadDeadline(until)
		if ctx.Err() != nil {
			return false, ended(ctx)
		}
		size, err := s.conn.Read(s.buffer[:])
		switch {
		case err == nil && wanted(s.buffer[:size]):
			return true, nil
		case err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
			return false, unreachable(err)
		case !time.Now().Before(until):
			return false, nil
		}
	}
}

// exchange sends a request, made anew each time, until a datagram is the reply to it.
func (s *socket) exchange(ctx context.Context, p retryPlan, request func() []byte, isReply func([]byte) bool) *failure {
	for sendings, left := 0, p.total; left > 0; {
		if f := s.send(ctx, request()); f != nil {
			f.sent = sendings > 0
			return f
		}
		sendings++
		wait := min(p.after(sendings), left)
		left -= wait
		if taken, f := s.receive(ctx, time.Now().Add(wait), isReply); f != nil {
			f.sent = true
			return f
		} else if taken {
			return nil
		}
	}
	return silence(p.total)
}
