package connections

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"time"
)

// writeDeadline spares each request two changes to a timer, about 1% of a boot answer. The socket's deadline is
// only ever moved closer at once. It is moved further away when a write runs into it.
type writeDeadline struct {
	mu            sync.Mutex
	wanted, armed time.Time
}

func (c *conn) SetDeadline(t time.Time) error {
	return cmp.Or(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	d := &c.writeDeadline
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; t.IsZero() || !d.armed.IsZero() && !t.Before(d.armed) {
		return nil
	}
	d.armed = t
	return c.Conn.SetWriteDeadline(t)
}

func (c *conn) Write(p []byte) (written int, err error) {
	for {
		n, err := c.Conn.Write(p[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) || !c.catchUpDeadline() {
			return written, err
		}
	}
}

// catchUpDeadline says whether there is time left.
func (c *conn) catchUpDeadline() bool {
	d := &c.writeDeadline
	d.mu.Lock()
	defer d.mu.Unlock()
	d.armed = d.wanted
	return c.Conn.SetWriteDeadline(d.wanted) == nil && (d.wanted.IsZero() || time.Now().Before(d.wanted))
}
