package redfish

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"
)

// neighbours are the BMC's other systems.
type neighbours struct{ hosts, baseboards []system }

func (s *system) decode(m member) error {
	s.path = m.URI
	return (&reply{body: m.body}).decode(s)
}

func (s *system) link() link { return link{s.path} }

// isBaseboardBeside says that the system is no second host, but a board that carries the GPUs of one.
func (s *system) isBaseboardBeside(host *system) bool {
	hasHostParts := s.Bios.URI != "" || s.Storage.URI != "" || s.EthernetInterfaces.URI != ""
	return strings.Contains(strings.ToLower(s.id()), "baseboard") ||
		!hasHostParts && !slices.Contains(likelyHosts([]*system{s, host}), s)
}

func (s *survey) readNeighbours() (n neighbours, f *failure) {
	members, f := s.list(link{cmp.Or(s.root.Systems.URI, rootPath+"Systems")})
	if f != nil || len(members) == 1 {
		return n, f
	}
	others, f := readParts[system](s, slices.DeleteFunc(members, func(m member) bool {
		return m.is(s.system.link()) || m.id() == s.system.id()
	}))
	for _, other := range others {
		switch {
		case other.SystemType == schemas.DPUSystemType, other.SystemType == schemas.VirtualSystemType:
		case other.isBaseboardBeside(s.system):
			n.baseboards = append(n.baseboards, other)
		default:
			n.hosts = append(n.hosts, other)
		}
	}
	return n, f
}

type chassis struct {
	schemas.Chassis
	link
	extra struct {
		PCIeDevices, NetworkAdapters, Drives, Processors link
		Links                                            struct {
			ComputerSystems, Contains, PCIeDevices, Drives, Processors []link
			ContainedBy                                                link
		}
	}
}

func (c *chassis) decode(m member) error {
	c.link = m.link
	return decodeResource(m.body, &c.Chassis, &c.extra)
}

// ownChassis is the chassis whose parts are, or may be, a host's.
type ownChassis struct {
	// own holds no other host's parts, and shared may.
	own, shared []chassis
}

// readChassis gives, with a failure, those that it could read.
func (s *survey) readChassis() (found ownChassis, f *failure) {
	n, f := s.neighbours()
	if f != nil {
		return found, f
	}
	members, f := s.list(link{rootPath + "Chassis"})
	if f != nil && f.status == http.StatusNotFound {
		f = nil
	}
	if len(members) == 0 {
		members = membersAt(s.system.Links.Chassis...)
	}
	all, unread := readParts[chassis](s, members)
	for _, c := range all {
		switch own, others := s.hostsOf(c, all, n.hosts); {
		case absent(c.Status):
		case len(n.hosts) == 0, own && !others:
			found.own = append(found.own, c)
		case own || !others:
			found.shared = append(found.shared, c)
		}
	}
	return found, worstFailure(f, unread)
}

// hostsOf says whether the survey's host, and whether others, are in a chassis or else in the nearest around it.
func (s *survey) hostsOf(c chassis, all []chassis, hosts []system) (own, others bool) {
	isIn := func(host system) bool {
		return slices.ContainsFunc(host.Links.Chassis, c.is) ||
			slices.ContainsFunc(c.extra.Links.ComputerSystems, host.link().is) ||
			len(host.Links.Chassis) == 0 && c.id() == host.id()
	}
	// Links may run in a circle.
	for range all {
		own, others = isIn(*s.system), slices.ContainsFunc(hosts, isIn)
		around := slices.IndexFunc(all, func(outer chassis) bool {
			return outer.is(c.extra.Links.ContainedBy) || slices.ContainsFunc(outer.extra.Links.Contains, c.is)
		})
		if own || others || around < 0 {
			break
		}
		c = all[around]
	}
	return own, others
}

// baseboards gives those of the survey's host.
func (s *survey) baseboards() ([]system, *failure) {
	n, f := s.neighbours()
	if f != nil || len(n.hosts) == 0 || len(n.baseboards) == 0 {
		return n.baseboards, f
	}
	found, f := s.chassis()
	if f != nil {
		return nil, f
	}
	var own []system
	for _, board := range n.baseboards {
		holds := func(c chassis) bool { return slices.ContainsFunc(board.Links.Chassis, c.is) }
		switch {
		case slices.ContainsFunc(found.own, holds):
			own = append(own, board)
		case len(board.Links.Chassis) == 0, slices.ContainsFunc(found.shared, holds):
			return nil, notShown("the BMC has several hosts, and does not say whose baseboard " + s.quote(board.id()) + " is")
		}
	}
	return own, nil
}
