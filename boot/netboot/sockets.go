package netboot

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/server4"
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
func listen(device string, address net.IP) (sockets, error) {
	var s sockets
	var err error
	fail := func(port int) (sockets, error) {
		s.close()
		advice := "stop the other service on that port"
		if errors.Is(err, os.ErrPermission) || !errors.Is(err, syscall.EADDRINUSE) && os.Geteuid() != 0 {
			advice = "run Reeve with CAP_NET_BIND_SERVICE and CAP_NET_RAW"
		}
		return sockets{}, fmt.Errorf("proxy_dhcp_interface: cannot listen on UDP port %d of %s (%w); %s", port, device, err, advice)
	}
	if s.tftp, err = net.ListenUDP("udp4", &net.UDPAddr{IP: address, Port: tftpPort}); err != nil {
		return fail(tftpPort)
	}
	if s.proxy, err = net.ListenUDP("udp4", &net.UDPAddr{IP: address, Port: proxyPort}); err != nil {
		return fail(proxyPort)
	}
	if s.relayed, err = listenIfFree(address); err != nil {
		return fail(dhcpv4.ServerPort)
	}
	if s.broadcast, err = server4.NewIPv4UDPConn(device, &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ServerPort}); err != nil {
		return fail(dhcpv4.ServerPort)
	}
	return s, nil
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
	controlErr := raw.Control(func(fd uintptr) {
		err = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	})
	return conn, errors.Join(controlErr, err)
}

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
