//go:build e2e || bench

package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// The ports lie below the kernel's own range, so that no outgoing connection takes one while its node is down.
const firstPort, portCount = 12000, 18000

// claims keeps an abstract socket open for each address handed out, which no process can then bind again.
var claims sync.Map

// FreeAddress returns a loopback address that nothing listens on, and that no running test has been given.
func FreeAddress() (string, error) {
	var err error
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		var claim, listener net.Listener
		if claim, err = net.Listen("unix", "@reeve-rig-"+address); err != nil {
			continue
		}
		claims.Store(address, claim)
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
