//go:build !linux

package sim

import (
	"errors"
	"net"
)

func listenOnLoopbackDevice(int) (net.Listener, error) {
	return nil, errors.New("one listener for many addresses needs Linux; give each BMC a port instead")
}
