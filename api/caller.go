package api

import (
	"cmp"
	"net/http"
	"strings"

	"example.com/reeve/actors"
	"example.com/reeve/api/auth"
	"example.com/reeve/boot/proxies"
	"example.com/reeve/persistence"
)

// maxForwarders is how many of the last addresses in X-Forwarded-For are recorded.
const maxForwarders = 4

// asCaller describes the call to whatever commits its change.
func (c *call) asCaller() actors.Caller {
	address := cmp.Or(c.gate.proxies.Source(c.request), proxies.ParseAddress(c.request.RemoteAddr))
	return actors.Caller{
		By: c.By(), Idempotency: c.idempotency, Precondition: c.precondition,
		Origin: &actors.Origin{
			Action: c.route.id, Address: address.String(), ForwardedFor: forwardedFor(c.request.Header),
			OfInstance: c.route.permission == auth.ChangeInstances,
		},
	}
}

// storeCaller describes a call for a change that goes to the store, and not to a host's actor.
func (s *service) storeCaller(c *call) persistence.Caller {
	return persistence.Caller{Env: s.fleet.Env(), Caller: c.asCaller()}
}

// forwardedFor keeps only addresses, since a caller can write anything there. A proxy adds its own at the end.
func forwardedFor(header http.Header) string {
	var addresses []string
	for text := range strings.SplitSeq(strings.Join(header.Values("X-Forwarded-For"), ","), ",") {
		if address := proxies.ParseAddress(text); address.IsValid() {
			addresses = append(addresses, address.String())
		}
	}
	return strings.Join(addresses[max(0, len(addresses)-maxForwarders):], ", ")
}
