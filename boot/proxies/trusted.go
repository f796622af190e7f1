// Package proxies tells from where a request comes that may have passed through proxies.
package proxies

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Trusted are the peers whose X-Forwarded-For is believed.
type Trusted []netip.Prefix

// Source is the address of whoever has made a request. It is the zero address when that cannot be told.
func (t Trusted) Source(r *http.Request) netip.Addr {
	address := ParseAddress(r.RemoteAddr)
	if !t.Contains(address) {
		return address
	}
	// Each proxy appends its peer, so the last untrusted address is the client. Earlier ones may be forged.
	for _, header := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for _, hop := range slices.Backward(strings.Split(header, ",")) {
			if address = ParseAddress(hop); !t.Contains(address) {
				return address
			}
		}
	}
	return address
}

// Contains says whether an address is a trusted proxy's.
func (t Trusted) Contains(address netip.Addr) bool {
	return slices.ContainsFunc(t, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

// ParseAddress takes an address with or without a port, and gives the zero address for anything else.
func ParseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}
