package network

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/vishvananda/netlink"
)

// Linux is the running kernel's network stack.
type Linux struct {
	// Server is the boot listener's HOST:PORT.
	Server string
	Log    *slog.Logger
}

// Interfaces gives none if the kernel cannot be asked.
func (l Linux) Interfaces() (ports []Interface) {
	all, err := net.Interfaces()
	if err != nil {
		l.Log.Warn("The interfaces cannot be listed", "error", err)
	}
	const ethernetAddressBytes = 6
	for _, port := range all {
		if len(port.HardwareAddr) == ethernetAddressBytes {
			ports = append(ports, Interface{
				Name: port.Name, MAC: port.HardwareAddr.String(),
				Up: port.Flags&net.FlagUp != 0, Link: port.Flags&net.FlagRunning != 0,
			})
		}
	}
	return ports
}

// SetUp switches a port on.
func (Linux) SetUp(name string) error {
	return netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: name}})
}

// Configure fails only without the address, since Reeve may be reached without the rest.
func (l Linux) Configure(name string, lease *Lease) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	if lease.MTU != 0 {
		if err := netlink.LinkSetMTU(link, lease.MTU); err != nil {
			l.Log.Warn(fmt.Sprintf("%s does not take the MTU %d", name, lease.MTU), "error", err)
		}
	}
	address, err := netlink.ParseAddr(lease.Address.String())
	if err == nil {
		err = netlink.AddrReplace(link, address)
	}
	if err != nil {
		return err
	}
	for _, route := range lease.Routes {
		entry := &netlink.Route{LinkIndex: link.Attrs().Index, Dst: route.Dest, Scope: netlink.SCOPE_LINK}
		if !route.Router.IsUnspecified() {
			// A routed network gives each machine a /32, with its router outside.
			entry.Gw, entry.Scope, entry.Flags = route.Router, netlink.SCOPE_UNIVERSE, int(netlink.FLAG_ONLINK)
		}
		if err := netlink.RouteReplace(entry); err != nil {
			l.Log.Warn("The "+route.String()+" cannot be added", "error", err)
		}
	}
	var resolver strings.Builder
	for _, server := range lease.DNS {
		fmt.Fprintln(&resolver, "nameserver", server)
	}
	fmt.Fprintln(&resolver, "search", strings.Join(lease.Domains, " "))
	return os.WriteFile("/etc/resolv.conf", []byte(resolver.String()), 0o644)
}

// Unconfigure takes away a port's IPv4 addresses, and with them its routes.
func (Linux) Unconfigure(name string) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	addresses, err := netlink.AddrList(link, netlink.FAMILY_V4)
	for _, address := range addresses {
		err = errors.Join(err, netlink.AddrDel(link, &address))
	}
	return err
}

// Reaches says whether Reeve's boot listener takes a connection.
func (l Linux) Reaches(ctx context.Context) bool {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", l.Server)
	return err == nil && conn.Close() == nil
}
