package node

import (
	"net"
	"net/http"
	"sync"
)

// unusedConnections are those on which no request has come. A server that shuts down will not
// answer on them, and yet waits five seconds for each, while its client waits too.
type unusedConnections struct{ open sync.Map }

func (u *unusedConnections) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.open.Store(conn, nil)
	} else {
		u.open.Delete(conn)
	}
}

func (u *unusedConnections) close() {
	for conn := range u.open.Range {
		_ = conn.(net.Conn).Close()
	}
}
