package boot

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// source is the address of the machine behind a request. It is the zero
// address, which matches no host's bootAddresses, when it cannot be told.
func (h *handler) source(r *http.Request) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	if !h.isProxy(address) {
		return address
	}
	// Each proxy appends its peer, so the last untrusted address is the client. Earlier ones may be forged.
	for _, header := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for _, hop := range slices.Backward(strings.Split(header, ",")) {
			if address = parseAddress(strings.TrimSpace(hop)); !h.isProxy(address) {
				return address
			}
		}
	}
	return address
}

func (h *handler) isProxy(address netip.Addr) bool {
	for _, proxy := range h.TrustedProxies {
		if proxy.Contains(address) {
			return true
		}
	}
	return false
}

func parseAddress(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}
