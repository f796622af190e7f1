package redfish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/identity"
)

// maxSystemsCompared is how many systems are read in order to choose one without its id.
const maxSystemsCompared = 64

// Identify finds the system behind an endpoint, and what it can do. Once the access has a SystemURI,
// it reads that system again and chooses no other.
func (c *Client) Identify(ctx context.Context, access driver.Access) (driver.System, error) {
	return call(ctx, c, access, func(v *conversation) (driver.System, *failure) {
		root, f := v.root()
		if f != nil {
			return driver.System{}, f
		}
		s, f := v.findSystem(root)
		if f != nil {
			return driver.System{}, f
		}
		found := driver.System{
			ID: s.id(), URI: s.path, Peer: v.peer.String(), Vendor: cmp.Or(strings.TrimSpace(s.Manufacturer), root.Vendor),
			Model:  s.Model,
			Serial: s.serial(), UUID: strings.ToLower(identity.Usable(s.UUID)),
		}
		v.addMACs(&found, root, s)
		found.Can = v.capabilities(s)
		if access.TLS == spec.TLSFirstUse {
			found.Pin = v.access.Pin
		}
		return found, nil
	})
}

func (v *conversation) capabilities(s *system) (can driver.Capabilities) {
	if v.resetOffer(s).controlsPower() {
		can |= driver.CanSwitchPower
	}
	// Settings that cannot be read now do not rule an override out. SetBoot reads them again.
	if overrides, f := v.overrideResource(s); f != nil || len(overrides.Boot.offered(driver.BootNetwork)) > 0 {
		can |= driver.CanOverrideBoot
	}
	return can
}

func (v *conversation) findSystem(root serviceRoot) (*system, *failure) {
	if v.access.SystemURI != "" {
		return v.ownSystem()
	}
	members, f := v.listSystems(root)
	if f != nil {
		return nil, f
	}
	return v.chooseSystem(members)
}

func (s *system) id() string { return cmp.Or(s.ID, link{s.path}.id()) }

func (v *conversation) listSystems(root serviceRoot) ([]link, *failure) {
	members, f := v.members(cmp.Or(root.Systems.URI, rootPath+"Systems"))
	if f == nil && len(members) == 0 {
		return nil, fail(driver.Temporary, "the BMC lists no systems, as it may for some minutes after its start")
	}
	return members, f
}

// chooseSystem fails when any candidate cannot be read, since that one might be the host.
func (v *conversation) chooseSystem(members []link) (*system, *failure) {
	wanted := v.access.SystemID
	if at := slices.IndexFunc(members, func(m link) bool { return m.id() == wanted }); at >= 0 {
		return v.readSystem(members[at].URI)
	}
	if len(members) > maxSystemsCompared {
		return nil, fail(driver.Refused, "the BMC has %d systems; give the host's as systemId, such as %q", len(members),
			v.quote(members[0].id()))
	}
	var systems []*system
	for _, member := range members {
		s, f := v.readSystem(member.URI)
		if f != nil {
			if len(members) > 1 && wanted == "" {
				f.Message += "; the BMC has several systems, and with the host's as systemId the others need not be read"
			}
			return nil, f
		}
		systems = append(systems, s)
	}
	if wanted != "" {
		if at := slices.IndexFunc(systems, func(s *system) bool { return s.ID == wanted }); at >= 0 {
			return systems[at], nil
		}
		return nil, fail(driver.Refused, "the BMC has no system %q; give one of these as systemId: %s", wanted,
			v.listIDs(systems))
	}
	hosts := likelyHosts(systems)
	if len(hosts) > 1 {
		return nil, fail(driver.Refused, "the BMC has several systems; give one of these as systemId: %s", v.listIDs(hosts))
	}
	return hosts[0], nil
}

// likelyHosts leaves out baseboards and the like, which cannot be reset or booted.
func likelyHosts(systems []*system) []*system {
	for _, lacks := range []func(*system) bool{
		func(s *system) bool { return s.Actions.Reset == nil },
		func(s *system) bool { return s.Boot == nil },
	} {
		if rest := slices.DeleteFunc(slices.Clone(systems), lacks); len(rest) > 0 {
			systems = rest
		}
	}
	return systems
}

func (v *conversation) listIDs(systems []*system) string {
	ids := make([]string, len(systems))
	for i, s := range systems {
		ids[i] = s.id()
	}
	return spec.Printable(strings.Join(ids, ", "), maxQuoteBytes)
}
