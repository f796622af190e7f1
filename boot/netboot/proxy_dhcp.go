package netboot

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

const (
	// maxLookups bounds the requests that are handled at once. More are dropped, and firmware asks again.
	maxLookups = 256
	// lookupTimeout is about as long as firmware waits for an offer.
	lookupTimeout = 2 * time.Second
)

func (s *Server) serveDHCP(ctx context.Context, conn *net.UDPConn, onProxyPort bool) {
	packet := make([]byte, 4096)
	for {
		n, source, err := conn.ReadFromUDP(packet)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue
		}
		request, err := dhcpv4.FromBytes(append([]byte(nil), packet[:n]...))
		if err != nil || !asksToBoot(request, onProxyPort) {
			continue
		}
		select {
		case s.lookups <- struct{}{}:
			s.running.Go(func() {
				defer func() { <-s.lookups }()
				s.answer(ctx, conn, request, source)
			})
		default:
		}
	}
}

func (s *Server) answer(ctx context.Context, conn *net.UDPConn, request *dhcpv4.DHCPv4, source *net.UDPAddr) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	mac := request.ClientHWAddr
	if !s.registered(ctx, mac) {
		s.log.Debug("proxyDHCP ignores a machine that is not registered", "mac", mac.String())
		return
	}
	reply, err := s.offers.reply(request)
	if err == nil {
		_, err = conn.WriteToUDP(reply.ToBytes(), destination(request, source))
	}
	if err != nil {
		s.warnings.Do(func() { s.log.Warn("proxyDHCP cannot boot a registered machine", "mac", mac.String(), "error", err) })
		return
	}
	s.log.Debug("proxyDHCP answered", "mac", mac.String(), "file", reply.BootFileName)
}
