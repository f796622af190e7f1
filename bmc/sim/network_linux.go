package sim

import (
	"context"
	"errors"
	"net"
	"strconv"
	"syscall"
)

// listenOnLoopbackDevice hears all of 127.0.0.0/8 on one socket, and no other interface.
func listenOnLoopbackDevice(port int) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) error {
		var bindErr error
		err := conn.Control(func(fd uintptr) { bindErr = syscall.BindToDevice(int(fd), "lo") })
		return errors.Join(err, bindErr)
	}}
	return config.Listen(context.Background(), "tcp4", ":"+strconv.Itoa(port))
}
