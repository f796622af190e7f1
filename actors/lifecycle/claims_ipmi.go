package lifecycle

import (
	"net/netip"
	"strconv"
	"strings"

	"example.com/reeve/actors/spec"
)

// One machine may be registered once by Redfish and once by IPMI, or be given as another host's console. The keys of
// Redfish end in a system's id, which IPMI does not show, so the two protocols meet as rivals. Addresses tell only on
// the usual ports, since a simulator or a proxy has many BMCs on one address.

// ipmiSystem stands in a key where Redfish has the system's id.
const ipmiSystem = "over-ipmi"

// ipmiClaims is those on the address at which the host's serial port is reached, which may be that of its BMC.
func (h *Host) ipmiClaims() []Claim {
	port, found := h.Spec.BMC.SerialPort()
	if !found {
		return nil
	}
	field, what := "bmc.address", "the system behind "+port.Address
	if !h.speaksIPMI() {
		field = "bmc.console"
	}
	claims := []Claim{{Key: addressClaim(port.Address), Field: field, What: what}}
	if host, number := spec.HostAndPort(port.Address); number == spec.IPMIPort {
		for _, scheme := range spec.Protocols[spec.Redfish] {
			claims = append(claims, Claim{Key: addressClaim(scheme + "://" + host), Field: field, What: what})
		}
	}
	if peer := h.ipmiPeer(port); peer.IsValid() {
		claim := Claim{Key: peerClaim(peer.String()) + ipmiSystem, Field: field, What: what}
		if peer.Port() == spec.IPMIPort {
			claim.Rivals = []string{peerAt(peer, spec.HTTPSPort), peerAt(peer, spec.HTTPPort)}
		}
		claims = append(claims, claim)
	}
	return claims
}

// ipmiPeer is not valid for a name that no identification has resolved.
func (h *Host) ipmiPeer(port spec.Endpoint) netip.AddrPort {
	host, number := spec.HostAndPort(port.Address)
	if peer, err := netip.ParseAddrPort(host + ":" + strconv.Itoa(int(number))); err == nil {
		return peer
	}
	own, _ := spec.HostAndPort(h.Spec.BMC.Address)
	if peer, err := netip.ParseAddrPort(h.Hardware.Of(spec.HostTarget).Peer); err == nil && own == host {
		return netip.AddrPortFrom(peer.Addr(), number)
	}
	return netip.AddrPort{}
}

func peerAt(peer netip.AddrPort, port uint16) string {
	return peerClaim(netip.AddrPortFrom(peer.Addr(), port).String())
}

// rivalsOfRedfishPeer is the IPMI side of the same BMC.
func rivalsOfRedfishPeer(text string) []string {
	peer, err := netip.ParseAddrPort(text)
	if err != nil || peer.Port() != spec.HTTPSPort && peer.Port() != spec.HTTPPort {
		return nil
	}
	return []string{peerAt(peer, spec.IPMIPort)}
}

// machineKeys gives the claim on a serial and UUID, and those on the same by the other protocol, which may read the
// UUID in the other byte order.
func machineKeys(protocol spec.Protocol, found Identity) (key string, rivals []string) {
	own, other := found.ID, ipmiSystem
	if protocol == spec.IPMI {
		own, other = ipmiSystem, ""
	}
	keyOf := func(uuid, id string) string {
		return machineClaim + strings.Join([]string{uuid, found.Serial, id}, " ")
	}
	return keyOf(found.UUID, own), []string{keyOf(found.UUID, other), keyOf(spec.InOtherByteOrder(found.UUID), other)}
}
