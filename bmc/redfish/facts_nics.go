package redfish

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxSpeedMbps is beyond every port. BMCs pass on the -1 of a link that is down as a large number.
const maxSpeedMbps = 10_000_000

var namesUSBLink = regexp.MustCompile(`(?i)usb|rndis|virtual nic|tmfifo`)

// port is a NIC with all its addresses: the one in use, then the one that it was made with.
type port struct {
	driver.NIC
	macs       []spec.MAC
	infiniBand bool
	// virtual marks a VLAN, a bond or the like.
	virtual bool
	// absent marks what is listed but no NIC: one that is gone or switched off, or a port for Fibre Channel.
	absent bool
}

func newPort(name string, speedMbps int, addresses ...string) port {
	p := port{
		NIC: driver.NIC{Name: factText(name), SpeedMbps: upTo(speedMbps, maxSpeedMbps)}, macs: usableMACs(addresses...),
	}
	if len(p.macs) > 0 {
		p.MAC = p.macs[0]
	}
	return p
}

func (p port) same(other port) bool {
	return slices.ContainsFunc(p.macs, func(mac spec.MAC) bool { return slices.Contains(other.macs, mac) })
}

type ethernetInterface struct {
	schemas.EthernetInterface
	link
	extra struct{ Links struct{ HostInterface link } }
}

func (e *ethernetInterface) decode(m member) error {
	e.link = m.link
	return decodeResource(m.body, &e.EthernetInterface, &e.extra)
}

// leadsToBMC says that this is the host's end of the link to its BMC. Few BMCs mark it as Redfish asks.
func (e *ethernetInterface) leadsToBMC() bool {
	mac, _ := spec.ParseMAC(e.MACAddress)
	madeUp := mac != "" && !burntIn(mac)
	linkLocal := slices.ContainsFunc(e.IPv4Addresses, func(a schemas.IPv4Address) bool {
		return strings.HasPrefix(a.Address, "169.254.")
	})
	return e.extra.Links.HostInterface.URI != "" || strings.EqualFold(e.id(), "ToManager") ||
		slices.Contains(bmcLinkMACs, mac) ||
		madeUp && (linkLocal || namesUSBLink.MatchString(e.id()+" "+e.Name+" "+e.Description+" "+e.UefiDevicePath))
}

// interfacePorts gives the system's EthernetInterfaces, with the virtual ones last.
func (s *survey) interfacePorts(members []member) ([]port, *failure) {
	interfaces, f := readParts[ethernetInterface](s, members)
	var physical, virtual []port
	for _, e := range interfaces {
		p := newPort(e.id(), gofish.Deref(e.SpeedMbps), e.MACAddress, e.PermanentMACAddress)
		switch p.virtual = e.EthernetInterfaceType == schemas.VirtualEthernetDeviceType; {
		case e.leadsToBMC(), absent(e.Status) && p.MAC == "":
		case p.virtual:
			virtual = append(virtual, p)
		default:
			p.absent = absent(e.Status)
			physical = append(physical, p)
		}
	}
	return append(physical, virtual...), f
}

// nics adds the ports of the network adapters to the system's interfaces.
func (s *survey) nics() ([]driver.NIC, *failure) {
	members, lacking := s.list(s.system.EthernetInterfaces)
	ports, f := s.interfacePorts(members)
	if f = cmp.Or(unlessLasting(lacking), f); f != nil {
		return nil, f
	}
	hasInterfaces := len(ports) > 0
	more, f := s.adapterPorts()
	if hasInterfaces {
		f = unlessLasting(f)
	}
	if f != nil {
		return nil, cmp.Or(lacking, f)
	}
	if !slices.ContainsFunc(ports, func(p port) bool { return p.MAC != "" }) && len(more) >= len(ports) {
		// Interfaces without addresses cannot be told from the adapters' ports.
		ports, hasInterfaces = nil, false
	}
	for _, p := range more {
		if at := slices.IndexFunc(ports, p.same); at >= 0 {
			ports[at].Model, ports[at].SpeedMbps = p.Model, cmp.Or(ports[at].SpeedMbps, p.SpeedMbps)
		} else if p.MAC != "" || p.infiniBand || !hasInterfaces {
			ports = append(ports, p)
		}
	}
	hasPhysical := slices.ContainsFunc(ports, func(p port) bool { return !p.virtual })
	var nics []driver.NIC
	for i, p := range ports {
		if !p.absent && (!p.virtual || !hasPhysical) && !slices.ContainsFunc(ports[:i], p.same) {
			nics = append(nics, p.NIC)
		}
	}
	if len(nics) == 0 {
		// Every host has one.
		return nil, cmp.Or(lacking, notShown("the BMC lists none"))
	}
	return nics, nil
}

type networkAdapter struct {
	schemas.NetworkAdapter
	link
	extra struct{ NetworkDeviceFunctions, Ports, NetworkPorts link }
}

func (a *networkAdapter) decode(m member) error {
	a.link = m.link
	return decodeResource(m.body, &a.NetworkAdapter, &a.extra)
}

// networkInterface is a system's share of an adapter.
type networkInterface struct {
	schemas.NetworkInterface
	extra struct{ Links struct{ NetworkAdapter link } }
}

func (n *networkInterface) decode(m member) error {
	return decodeResource(m.body, &n.NetworkInterface, &n.extra)
}

// adapters gives those in the host's own chassis, or else those that the system links to.
func (s *survey) adapters() ([]networkAdapter, *failure) {
	found, f := s.chassis()
	failures := []*failure{f}
	var members []member
	for _, c := range found.own {
		listed, f := s.list(c.extra.NetworkAdapters)
		members, failures = append(members, listed...), append(failures, f)
	}
	// In a chassis that hosts share, an adapter's other ports may be a neighbour's.
	if len(members) == 0 && len(found.shared) == 0 {
		interfaces, f := readList[networkInterface](s, s.system.NetworkInterfaces)
		for _, n := range interfaces {
			members = append(members, membersAt(present(n.extra.Links.NetworkAdapter)...)...)
		}
		failures = append(failures, f)
	}
	adapters, f := readParts[networkAdapter](s, members)
	return slices.DeleteFunc(adapters, func(a networkAdapter) bool { return absent(a.Status) }),
		worstFailure(append(failures, f)...)
}

// adapterPorts gives, with a failure, those that it could read.
func (s *survey) adapterPorts() ([]port, *failure) {
	adapters, f := s.adapters()
	var all []port
	for _, a := range adapters {
		ports, unread := s.portsOf(a)
		if len(ports) == 0 && unread == nil {
			unread = notShown("the BMC lists no ports of network adapter " + s.quote(a.id()))
		}
		f = worstFailure(f, unread)
		for _, p := range ports {
			p.Name, p.Model = factText(a.id()+"/"+p.Name), factText(a.Model)
			if !p.absent {
				all = append(all, p)
			}
		}
	}
	return all, f
}

// portsOf takes the first of an adapter's three kinds of list that has addresses.
func (s *survey) portsOf(a networkAdapter) (ports []port, f *failure) {
	for _, read := range []func() ([]port, *failure){
		func() ([]port, *failure) { return readPorts[deviceFunction](s, a.extra.NetworkDeviceFunctions) },
		func() ([]port, *failure) { return readPorts[adapterPort](s, a.extra.Ports) },
		func() ([]port, *failure) { return readPorts[networkPort](s, a.extra.NetworkPorts) },
	} {
		listed, unread := read()
		if unread == nil && slices.ContainsFunc(listed, func(p port) bool { return p.MAC != "" }) {
			return listed, unlessLasting(f)
		}
		if f = worstFailure(f, unread); len(ports) == 0 {
			ports = listed
		}
	}
	return ports, f
}

// The three resources that describe an adapter's ports.
type (
	deviceFunction struct{ port }
	adapterPort    struct{ port }
	networkPort    struct{ port }
)

func (p port) asPort() port { return p }

func readPorts[T interface{ asPort() port }, P part[T]](s *survey, at link) ([]port, *failure) {
	listed, f := readList[T, P](s, at)
	ports := make([]port, len(listed))
	for i, one := range listed {
		ports[i] = one.asPort()
	}
	return ports, f
}

func (p *deviceFunction) decode(m member) error {
	var r schemas.NetworkDeviceFunction
	err := decodeResource(m.body, &r, nil)
	p.port = newPort(m.id(), 0, r.Ethernet.MACAddress, r.Ethernet.PermanentMACAddress)
	p.infiniBand = r.NetDevFuncType == schemas.InfiniBandNetworkDeviceTechnology
	p.absent = absent(r.Status) || r.NetDevFuncType == schemas.DisabledNetworkDeviceTechnology ||
		r.NetDevFuncType == schemas.FibreChannelNetworkDeviceTechnology
	return err
}

func (p *adapterPort) decode(m member) error {
	var r schemas.Port
	err := decodeResource(m.body, &r, nil)
	speed := int(math.Round(gofish.Deref(r.CurrentSpeedGbps) * 1000))
	p.port = newPort(m.id(), speed, r.Ethernet.AssociatedMACAddresses...)
	p.describe(r.LinkNetworkTechnology, r.Status)
	return err
}

func (p *networkPort) decode(m member) error {
	var r schemas.NetworkPort
	err := decodeResource(m.body, &r, nil)
	p.port = newPort(m.id(), gofish.Deref(r.CurrentLinkSpeedMbps), r.AssociatedNetworkAddresses...)
	p.describe(r.ActiveLinkTechnology, r.Status)
	return err
}

func (p *port) describe(technology schemas.LinkNetworkTechnology, status schemas.Status) {
	p.infiniBand = technology == schemas.InfiniBandLinkNetworkTechnology
	p.absent = absent(status) || technology == schemas.FibreChannelLinkNetworkTechnology
}
