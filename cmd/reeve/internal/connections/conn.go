package connections

import (
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// conn is an accepted connection, below TLS.
type conn struct {
	net.Conn
	listener *listener
	source   netip.Addr
	// release is made once, to spare each request an allocation.
	release       func()
	writeDeadline writeDeadline

	mu           sync.Mutex
	used, closed bool
	keeps        int
	// since is when, on the listener's clock, the connection last had its turn.
	since  time.Duration
	intake intake
	// streams counts the HTTP/2 requests under way.
	streams int
	// charged and surplusStreams are the connection's parts of the listener's.
	charged, surplusStreams int64
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.account(func() { c.intake.read(n) })
	}
	return n, err
}

// CloseWrite lets net/http end a refusal before it closes on unread input, which would reset the connection.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	c.closeIf(func() bool { return true })
	return nil
}

// closeIf asks under the connection's lock, so that the answer still holds when it closes.
func (c *conn) closeIf(wanted func() bool) {
	c.mu.Lock()
	if c.closed || !wanted() {
		c.mu.Unlock()
		return
	}
	c.closed = true
	if c.keeps == 0 {
		c.listener.unkept.Add(-1)
	}
	c.settle()
	c.mu.Unlock()
	_ = c.Conn.Close() // the descriptor is free even after an error
	c.listener.forget(c)
}

func (c *conn) keep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keeps++; c.keeps == 1 && !c.closed {
		c.listener.unkept.Add(-1)
	}
	c.settle()
}

func (c *conn) endKeep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keeps--; c.keeps == 0 && !c.closed {
		c.listener.unkept.Add(1)
		c.since, c.intake.memory = c.listener.now(), int64(c.streams)*memoryPerStream
	}
	c.settle()
}

func (c *conn) noteState(state http.ConnState) {
	if state != http.StateIdle {
		return
	}
	c.account(func() {
		c.used = true
		c.intake.idle()
	})
}

func (c *conn) noteRequest(r *http.Request, header int64) {
	c.account(func() {
		c.used = true
		c.intake.request(r, header)
		// Otherwise a client could hold its place for good with requests that are never admitted.
		if !c.listener.crowded.Load() {
			c.since = c.listener.now()
		}
	})
}

func (c *conn) addStreams(n int) (surplus int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams += n
	c.settle()
	return c.surplusStreams
}

// account makes a change to the intake, and charges for it.
func (c *conn) account(change func()) {
	c.mu.Lock()
	change()
	exceeded := c.settle()
	c.mu.Unlock()
	if exceeded {
		c.listener.closeCostliest()
	}
}

// settle needs the lock. It says whether this connection has taken the listener past its budget.
func (c *conn) settle() (exceeded bool) {
	var due, surplus int64
	switch {
	case c.closed:
	case c.keeps == 0:
		due = max(c.intake.memory-c.listener.allowance, 0)
	default:
		surplus = int64(max(c.streams-c.keeps, 0))
	}
	if surplus != c.surplusStreams {
		c.listener.surplusStreams.Add(surplus - c.surplusStreams)
		c.surplusStreams = surplus
	}
	more := due - c.charged
	c.charged = due
	return more != 0 && c.listener.charged.Add(more) > memoryBudget && more > 0
}
