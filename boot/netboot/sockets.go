package netboot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"golang.org/x/sys/unix"
)

const (
	tftpPort  = 69
	proxyPort = 4011
)

type sockets struct {
	broadcast, proxy, tftp *net.UDPConn
	// relayed is nil when a DHCP server on this machine has the port.
	relayed *net.UDPConn
}

// listen never binds the wildcard address, where it could take unicast
// messages away from a DHCP server on the same machine.
func listen(ctx context.Context, device string, address net.IP) (sockets, error) {
	var s sockets
	var err error
	fail := func(port int) (sockets, error) {
		s.close()
		return sockets{}, fmt.Errorf("proxy_dhcp_interface: cannot listen on UDP port %d of %s (%w)%s", port, device, err,
			bindAdvice(port, err))
	}
	if s.relayed, err = listenIfFree(address); err != nil {
		return fail(dhcpv4.ServerPort)
	}
	if s.broadcast, err = listenToBroadcasts(ctx, device); err != nil {
		return fail(dhcpv4.ServerPort)
	}
	if s.tftp, err = net.ListenUDP("udp4", &net.UDPAddr{IP: address, Port: tftpPort}); err != nil {
		return fail(tftpPort)
	}
	if s.proxy, err = net.ListenUDP("udp4", &net.UDPAddr{IP: address, Port: proxyPort}); err != nil {
		return fail(proxyPort)
	}
	return s, nil
}

// whenTaken names the usual holder of each port, and how to make room for Reeve.
var whenTaken = map[int]string{
	dhcpv4.ServerPort: "a DHCP server on this machine does not share the port: if it is dnsmasq, " +
		"restart it with --bind-interfaces " +
		"(the line bind-interfaces in its configuration)",
	tftpPort: "another TFTP server has it: stop that one, or remove enable-tftp from dnsmasq",
	proxyPort: "another proxyDHCP server has it: stop that one, or remove pxe-service, " +
		"pxe-prompt and any proxy range from dnsmasq",
}

// bindAdvice says how to fix a failed bind, and is empty if the system's error is all that is known.
func bindAdvice(port int, err error) string {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return "; " + whenTaken[port] + "; or leave proxy_dhcp_interface unset, and let that server boot the machines"
	case errors.Is(err, os.ErrPermission):
		return "; run Reeve with CAP_NET_BIND_SERVICE and CAP_NET_RAW"
	}
	return ""
}

// listenToBroadcasts shares the port with a DHCP server that allows it.
// The DHCP library's own listener turns errors into text, which hides their cause.
func listenToBroadcasts(ctx context.Context, device string) (*net.UDPConn, error) {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return configure(raw, func(fd int) error {
			return errors.Join(enable(fd, unix.SO_REUSEADDR), enable(fd, unix.SO_REUSEPORT), dhcpv4.BindToInterface(fd, device))
		})
	}}
	conn, err := config.ListenPacket(ctx, "udp4", (&net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ServerPort}).String())
	if err != nil {
		return nil, err
	}
	return conn.(*net.UDPConn), nil
}

// listenIfFree binds exclusively, to learn whether the port is taken, and then
// shares it, so that Reeve never stops a DHCP server from starting.
func listenIfFree(address net.IP) (*net.UDPConn, error) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: address, Port: dhcpv4.ServerPort})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return conn, err
	}
	return conn, configure(raw, func(fd int) error { return enable(fd, unix.SO_REUSEADDR) })
}

func configure(raw syscall.RawConn, set func(fd int) error) error {
	var err error
	controlErr := raw.Control(func(fd uintptr) { err = set(int(fd)) })
	return errors.Join(controlErr, err)
}

func enable(fd, option int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, 1) }

func (s sockets) close() {
	for _, conn := range []*net.UDPConn{s.broadcast, s.relayed, s.proxy, s.tftp} {
		if conn != nil {
			_ = conn.Close()
		}
	}
}

func interfaceAddress(name string) (net.IP, error) {
	device, err := net.InterfaceByName(name)
	if err != nil {
		return nil, fmt.Errorf("proxy_dhcp_interface: there is no interface %q; `ip link` lists them", name)
	}
	addresses, err := device.Addrs()
	if err != nil {
		return nil, fmt.Errorf("proxy_dhcp_interface: read the addresses of %s: %w", name, err)
	}
	for _, address := range addresses {
		if prefix, ok := address.(*net.IPNet); ok && prefix.IP.To4() != nil {
			return prefix.IP.To4(), nil
		}
	}
	return nil, fmt.Errorf("proxy_dhcp_interface: %s has no IPv4 address; give it one before Reeve starts", name)
}
