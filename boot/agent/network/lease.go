package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
	"github.com/insomniacslk/dhcp/iana"
)

const (
	// minMTU is the least that IPv6 takes. Some servers hand out 576 by mistake.
	minMTU       = 1280
	minRenewal   = 10 * time.Second
	defaultLease = time.Hour
)

// Lease is what a DHCP server has given.
type Lease struct {
	Address netip.Prefix
	Routes  []*dhcpv4.Route
	// MTU is zero if the server names none.
	MTU        int
	DNS        []net.IP
	Domains    []string
	RenewAfter time.Duration

	granted *nclient4.Lease
}

// Lease has a socket open only while it asks, since a raw one gets a copy of every packet of a download.
func (Linux) Lease(ctx context.Context, name string, last *Lease) (*Lease, error) {
	client, err := nclient4.New(name, nclient4.WithTimeout(2*time.Second), nclient4.WithRetry(3))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	options := []dhcpv4.Modifier{
		// With iPXE's identifier, the server gives the address that the machine booted with.
		dhcpv4.WithOption(dhcpv4.OptClientIdentifier(append([]byte{byte(iana.HWTypeEthernet)}, client.InterfaceAddr()...))),
		dhcpv4.WithRequestedOptions(dhcpv4.OptionInterfaceMTU, dhcpv4.OptionClasslessStaticRoute,
			dhcpv4.OptionDNSDomainSearchList),
	}
	var sameAddress []dhcpv4.Modifier
	if last != nil {
		if granted, err := client.Renew(ctx, last.granted, options...); err == nil {
			return readLease(granted)
		}
		// The server may have lost the lease, or its partner may have taken over.
		sameAddress = append(sameAddress, dhcpv4.WithOption(dhcpv4.OptRequestedIPAddress(last.Address.Addr().AsSlice())))
	}
	offer, err := client.DiscoverOffer(ctx, append(sameAddress, options...)...)
	if err != nil {
		return nil, err
	}
	granted, err := client.RequestFromOffer(ctx, offer, options...)
	if err != nil {
		return nil, err
	}
	return readLease(granted)
}

func readLease(granted *nclient4.Lease) (*Lease, error) {
	ack := granted.ACK
	address, _ := netip.AddrFromSlice(ack.YourIPAddr.To4())
	if !address.IsValid() || address.IsUnspecified() {
		return nil, errors.New("the server's answer has no address")
	}
	mask := ack.SubnetMask()
	if mask == nil {
		mask = ack.YourIPAddr.DefaultMask()
	}
	bits, _ := mask.Size()
	duration := ack.IPAddressLeaseTime(defaultLease)
	lease := &Lease{
		Address: netip.PrefixFrom(address, bits), Routes: ack.ClasslessStaticRoute(), DNS: ack.DNS(),
		RenewAfter: max(minRenewal, min(duration/2, ack.IPAddressRenewalTime(duration))), granted: granted,
	}
	// RFC 3442 has classless routes replace the router.
	if routers := ack.Router(); len(lease.Routes) == 0 && len(routers) > 0 {
		everywhere := &net.IPNet{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}
		lease.Routes = []*dhcpv4.Route{{Dest: everywhere, Router: routers[0]}}
	}
	if mtu, err := dhcpv4.GetUint16(dhcpv4.OptionInterfaceMTU, ack.Options); err == nil && mtu >= minMTU {
		lease.MTU = int(mtu)
	}
	if search := ack.DomainSearch(); search != nil {
		lease.Domains = search.Labels
	} else if domain := ack.DomainName(); domain != "" {
		lease.Domains = []string{domain}
	}
	return lease, nil
}
