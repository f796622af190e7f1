package node

import (
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestOnlyConnectionsWithoutARequestAreClosed(t *testing.T) {
	var unused unusedConnections
	silent, _ := net.Pipe()
	serving, _ := net.Pipe()
	unused.track(silent, http.StateNew)
	unused.track(serving, http.StateNew)
	unused.track(serving, http.StateActive)
	unused.close()
	closed := func(conn net.Conn) bool { return errors.Is(conn.SetDeadline(time.Time{}), io.ErrClosedPipe) }
	if !closed(silent) || closed(serving) {
		t.Errorf("the silent connection is closed: %t; the serving one: %t", closed(silent), closed(serving))
	}
}
