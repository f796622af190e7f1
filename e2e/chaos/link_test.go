//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// link is one node's network path to the database. While it is cut, what is sent is neither
// refused nor lost: it arrives late, as it does when a partition heals.
type link struct {
	url string
	cut sync.RWMutex
}

func newLink(t *testing.T, databaseURL string) *link {
	config, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{url: fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database)}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(context.Background(), network, address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go l.forward(near, far)
			go l.forward(far, near)
		}
	}()
	return l
}

func (l *link) forward(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		l.cut.RLock()
		_, writeErr := to.Write(buffer[:n])
		l.cut.RUnlock()
		if readErr != nil || writeErr != nil {
			return
		}
	}
}
