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

var handedOut sync.Map

// FreeAddress returns a loopback address that nothing listens on, and never the same one twice.
func FreeAddress() (string, error) {
	var err error
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
