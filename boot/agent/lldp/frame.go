package lldp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/reeve/boot/agent/protocol"
)

const (
	etherType = 0x88cc
	// nearestBridge is the destination that no switch forwards. A frame to any other may be from any host.
	nearestBridge = "\x01\x80\xc2\x00\x00\x0e"
	// maxTextBytes is IEEE 802.1AB's limit on each text.
	maxTextBytes = 255
)

// The types of the fields that are read. A frame begins with the three after the end's, in this order.
const (
	endField = iota
	chassisField
	portField
	timeToLiveField
	portDescriptionField
	nameField
	organizationField = 127
)

// announcement is what one frame says.
type announcement struct {
	protocol.SwitchPort
	sender string
	// withdrawn says that the sender is leaving.
	withdrawn bool
}

// parse reads an Ethernet frame, which anyone at the other end of a cable may have made.
func parse(frame []byte) (heard announcement, ok bool) {
	const headerBytes = 14
	if len(frame) < headerBytes || string(frame[:6]) != nearestBridge || binary.BigEndian.Uint16(frame[12:]) != etherType {
		return announcement{}, false
	}
	heard.sender = net.HardwareAddr(frame[6:12]).String()
	count := 0
	for rest := frame[headerBytes:]; len(rest) >= 2 && rest[0]>>1 != endField; {
		kind, length := int(rest[0]>>1), int(binary.BigEndian.Uint16(rest)&0x1ff)
		count++
		isMandatory := count <= timeToLiveField || kind <= timeToLiveField
		if len(rest) < 2+length || isMandatory && (kind != count || length < 2) {
			return announcement{}, false
		}
		heard.take(kind, rest[2:2+length])
		rest = rest[2+length:]
	}
	return heard, count >= timeToLiveField
}

func (a *announcement) take(kind int, value []byte) {
	// The subtypes of an id that say that it is a MAC address. The next says that it is a network address.
	const chassisMAC, portMAC = 4, 3
	switch kind {
	case chassisField:
		a.ChassisID = identifier(value[0], value[1:], chassisMAC)
	case portField:
		a.Port = identifier(value[0], value[1:], portMAC)
	case timeToLiveField:
		a.withdrawn = binary.BigEndian.Uint16(value) == 0
	case portDescriptionField:
		a.PortDescription = printable(value)
	case nameField:
		a.Name = printable(value)
	case organizationField:
		const portVLAN, maxVLAN = "\x00\x80\xc2\x01", 4094
		id, found := bytes.CutPrefix(value, []byte(portVLAN))
		if found && len(id) == 2 && binary.BigEndian.Uint16(id) <= maxVLAN {
			a.VLAN = int(binary.BigEndian.Uint16(id))
		}
	}
}

// identifier takes an id of at least one byte. One that is neither an address nor a text is given in hex.
func identifier(subtype byte, id []byte, macSubtype byte) string {
	address, isIP := netip.AddrFromSlice(id[1:])
	switch text := bytes.TrimRight(id, "\x00"); {
	case subtype == macSubtype && len(id) == 6:
		return net.HardwareAddr(id).String()
	case subtype == macSubtype+1 && isIP:
		return address.String()
	case len(text) > 0 && !bytes.ContainsFunc(text, isUnprintable):
		return printable(text)
	}
	return hex.EncodeToString(id[:min(len(id), maxTextBytes/2)])
}

func isUnprintable(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

func printable(text []byte) string {
	return strings.Join(strings.FieldsFunc(string(text[:min(len(text), maxTextBytes)]), func(r rune) bool {
		return r == ' ' || isUnprintable(r)
	}), " ")
}
