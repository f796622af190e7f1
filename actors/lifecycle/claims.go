package lifecycle

import (
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// Claim is something that only one host may have.
type Claim struct {
	Key string
	// Rivals is the keys by which another host would have the same thing. One that ends in a space is a prefix.
	Rivals []string
	Target spec.Target
	// Field is the registered field behind it, and What names it in words.
	Field, What string
}

const machineClaim = "machine "

// OfMachine marks the claim on a serial and UUID. A host that finds it taken is blocked, and its BMC is still read.
func (c Claim) OfMachine() bool { return strings.HasPrefix(c.Key, machineClaim) }

// MAC is empty for a claim on anything else.
func (c Claim) MAC() spec.MAC {
	if mac, isMAC := strings.CutPrefix(c.Key, MACClaimKey("")); isMAC {
		return spec.MAC(mac)
	}
	return ""
}

// Claims lists the host's MACs and BMC systems. A system is claimed as it was typed and as it was
// found, so that two spellings of one system meet.
func (h *Host) Claims() []Claim {
	var claims []Claim
	add := func(claim Claim) {
		if !slices.ContainsFunc(claims, func(c Claim) bool { return c.Key == claim.Key }) {
			claims = append(claims, claim)
		}
	}
	for _, mac := range h.Spec.MACs {
		add(Claim{Key: MACClaimKey(mac), Field: "macs", What: "MAC " + string(mac)})
	}
	for target := range h.Spec.Targets() {
		endpoint, found := h.Spec.Endpoint(target), h.Hardware.Of(target)
		claim := func(key, what string, rivals ...string) {
			field := spec.EndpointField(target) + ".address"
			add(Claim{Key: key, Rivals: rivals, Target: target, Field: field, What: what + " behind " + endpoint.Address})
		}
		if endpoint.Protocol() != spec.IPMI {
			claim(addressClaim(endpoint.Address)+endpoint.SystemID, "the system")
			if found.URI != "" {
				claim(addressClaim(endpoint.Address)+found.ID, "the system")
			}
			if found.URI != "" && found.Peer != "" {
				claim(peerClaim(found.Peer)+found.ID, "the system", rivalsOfRedfishPeer(found.Peer)...)
			}
		}
		// Either alone may be a vendor's default, and the nodes of one chassis may share both.
		if found.Serial != "" && found.UUID != "" && found.SameAs == "" && !found.SharedIDAccepted {
			key, rivals := machineKeys(endpoint.Protocol(), found)
			claim(key, "the machine", rivals...)
		}
	}
	for _, claim := range h.ipmiClaims() {
		add(claim)
	}
	return claims
}

// MACClaimKey is the key of the claim on a MAC.
func MACClaimKey(m spec.MAC) string { return "mac " + string(m) }

func addressClaim(address string) string { return "bmc " + address + " " }

func peerClaim(peer string) string { return "peer " + peer + " " }

// BMCClaimPrefixes is how the claims of every host begin that shares a BMC with this one.
func (h *Host) BMCClaimPrefixes() (prefixes []string) {
	for target := range h.Spec.Targets() {
		prefixes = append(prefixes, addressClaim(h.Spec.Endpoint(target).Address))
		if peer := h.Hardware.Of(target).Peer; peer != "" {
			prefixes = append(prefixes, peerClaim(peer))
		}
	}
	return prefixes
}
