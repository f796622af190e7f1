package redfish

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const maxInterfaces = 64

// Power commands wait for an identification, which therefore gives up early.
var (
	interfaceLimits = surveyLimits{maxRequests: maxInterfaces + maxPages, maxUnanswered: 1}
	adapterLimits   = surveyLimits{maxRequests: 40, maxUnanswered: 1}
)

var (
	// bmcLinkMACs are the same on every machine of a make, at the host's end of the link to its BMC: Supermicro's two,
	// HPE's, and those of a BlueField's rshim.
	bmcLinkMACs = []spec.MAC{
		"be:3a:f2:b6:05:9f", "b0:3a:f2:b6:05:9f", "0a:ca:fe:f0:0d:04", "00:1a:ca:ff:ff:01", "00:1a:ca:ff:ff:02",
	}
	// blankMACs are those of Intel's NICs that were never given one.
	blankMACs = []spec.MAC{"88:88:88:88:87:88", "00:a0:c9:00:00:00"}
)

// usableMACs leaves out what is no address, or no one machine's.
func usableMACs(texts ...string) []spec.MAC {
	var macs []spec.MAC
	for _, text := range texts {
		mac, err := spec.ParseMAC(text)
		if err == nil && !slices.Contains(slices.Concat(macs, bmcLinkMACs, blankMACs), mac) {
			macs = append(macs, mac)
		}
	}
	return macs
}

func burntIn(mac spec.MAC) bool {
	const locallyAdministered = 2
	first, err := strconv.ParseUint(string(mac[:2]), 16, 8)
	return err == nil && first&locallyAdministered == 0
}

// addMACs adds nothing in place of a list that may lack the host's own, which would raise a false
// warning. Power control must not depend on it, so it never fails.
func (v *conversation) addMACs(found *driver.System, root serviceRoot, system *system) {
	s := v.newSurvey(root, system, interfaceLimits)
	members, f := s.list(system.EthernetInterfaces)
	if unlessLasting(f) != nil || len(members) > maxInterfaces {
		return
	}
	ports, f := s.interfacePorts(members)
	if f != nil {
		return
	}
	found.MACs = macsOf(ports)
	// Beside ports without an address, a made-up one is the link between host and BMC.
	if slices.ContainsFunc(ports, port.blank) && !slices.ContainsFunc(found.MACs, burntIn) {
		found.MACs = nil
	}
	switch {
	case system.isBlueField():
		hostFacing := s.hostFacingMACs(ports)
		// Without the card's base MAC, only its management port is surely not the host's.
		found.DPUsOwnMACs = macsOf(slices.DeleteFunc(ports, func(p port) bool {
			return len(hostFacing) == 0 && !strings.HasPrefix(p.Name, "oob") || slices.Contains(hostFacing, p.MAC)
		}))
		found.MACs = append(hostFacing, found.MACs...)
	case len(found.MACs) == 0 && (len(system.Links.Chassis) > 0 || system.NetworkInterfaces.URI != ""):
		found.MACs = v.adapterMACs(root, system, len(ports))
		// A port on the board may be on no adapter.
		found.MACsPartial = len(found.MACs) > 0
	}
}

func (p port) blank() bool { return p.MAC == "" && !p.infiniBand }

func macsOf(ports []port) []spec.MAC {
	var macs []spec.MAC
	for _, p := range ports {
		for _, mac := range p.macs {
			if !slices.Contains(macs, mac) {
				macs = append(macs, mac)
			}
		}
	}
	return macs
}

// adapterMACs gives nothing unless every port of every adapter has an address, and the system has no more
// interfaces than they have ports.
func (v *conversation) adapterMACs(root serviceRoot, system *system, interfaces int) []spec.MAC {
	brief, cancel := v.within(v.client.timeout / 2)
	defer cancel()
	ports, f := brief.newSurvey(root, system, adapterLimits).adapterPorts()
	if f != nil || len(ports) < interfaces || len(ports) > maxInterfaces || slices.ContainsFunc(ports, port.blank) {
		return nil
	}
	return macsOf(ports)
}

func (s *system) isBlueField() bool {
	return strings.Contains(strings.ToLower(s.id()+s.Model), "bluefield")
}

// baseGUID is a BlueField's base MAC with two bytes in its middle.
var baseGUID = regexp.MustCompile(`^([0-9a-f]{4}):([0-9a-f]{2})03:00([0-9a-f]{2}):([0-9a-f]{4})$`)

// hostFacingMACs gives the addresses that a BlueField's host sees: the card's base MAC, and the next for a second
// port. The interfaces that its BMC lists are those of its own Arm cores.
func (s *survey) hostFacingMACs(own []port) []spec.MAC {
	macs := usableMACs(s.baseMAC())
	if len(macs) == 0 || !slices.ContainsFunc(own, func(p port) bool { return p.Name == "eth1" }) {
		return macs
	}
	base, _ := strconv.ParseUint(strings.ReplaceAll(string(macs[0]), ":", ""), 16, 64) // A MAC is in hex.
	return usableMACs(string(macs[0]), fmt.Sprintf("%012x", base+1))
}

func (s *survey) baseMAC() string {
	var card struct{ BaseMAC, Version string }
	read := func(uri string) {
		if body, f := s.readBody(s.conversation, uri); f == nil {
			_ = json.Unmarshal(body, &card) // What is mistyped stays empty.
		}
	}
	if oem := s.system.Oem["Nvidia"]; oem.URI != "" {
		read(oem.URI)
	}
	if card.BaseMAC != "" || s.root.UpdateService.URI == "" {
		return card.BaseMAC
	}
	// Older firmware shows only the GUID, as the version of a component.
	read(strings.TrimSuffix(s.root.UpdateService.URI, "/") + "/FirmwareInventory/DPU_SYS_IMAGE")
	if parts := baseGUID.FindStringSubmatch(strings.ToLower(card.Version)); parts != nil {
		return strings.Join(parts[1:], "")
	}
	return ""
}
