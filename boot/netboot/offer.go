package netboot

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"
)

// The vendor classes of booting firmware, which a reply must repeat.
const (
	classPXE  = "PXEClient"
	classHTTP = "HTTPClient"
)

// maxBootFile is what the file field of a DHCP message holds.
const maxBootFile = 127

// optionIPXE is sent by every iPXE, also by one whose user class was changed.
const optionIPXE = dhcpv4.GenericOptionCode(175)

// skipDiscovery is PXE's vendor option 6 with bit 3 set: load the named file at once.
var skipDiscovery = []byte{6, 1, 8, 255}

var firmwareByArch = map[iana.Arch]*firmware{
	iana.INTEL_X86PC:     bios,
	iana.EFI_X86_64:      uefiAMD64,
	iana.EFI_BC:          uefiAMD64, // RFC 4578 swapped the two, and firmware uses both
	iana.EFI_X86_64_HTTP: uefiAMD64,
	iana.EFI_ARM64:       uefiARM64,
	iana.EFI_ARM64_HTTP:  uefiARM64,
}

// offers builds the replies of the proxy.
type offers struct {
	address  net.IP
	bootURL  string
	binaries Binaries
}

// asksToBoot says whether the message is a proxy's to answer. On the DHCP port
// that is only a discover: requests there belong to the site's server.
func asksToBoot(request *dhcpv4.DHCPv4, onProxyPort bool) bool {
	if request.OpCode != dhcpv4.OpcodeBootRequest || len(request.ClientHWAddr) != 6 || class(request) == "" {
		return false
	}
	if onProxyPort {
		return request.MessageType() == dhcpv4.MessageTypeRequest || request.MessageType() == dhcpv4.MessageTypeInform
	}
	return request.MessageType() == dhcpv4.MessageTypeDiscover
}

func class(request *dhcpv4.DHCPv4) string {
	for _, name := range []string{classPXE, classHTTP} {
		if strings.HasPrefix(request.ClassIdentifier(), name) {
			return name
		}
	}
	return ""
}

func isIPXE(request *dhcpv4.DHCPv4) bool {
	return request.Options.Has(optionIPXE) || slices.Contains(request.UserClass(), "iPXE")
}

func (o offers) reply(request *dhcpv4.DHCPv4) (*dhcpv4.DHCPv4, error) {
	file, kind, err := o.bootFile(request)
	if err != nil {
		return nil, err
	}
	messageType := dhcpv4.MessageTypeAck
	if request.MessageType() == dhcpv4.MessageTypeDiscover {
		messageType = dhcpv4.MessageTypeOffer
	}
	reply, err := dhcpv4.NewReplyFromRequest(request,
		dhcpv4.WithMessageType(messageType),
		dhcpv4.WithServerIP(o.address),
		dhcpv4.WithOption(dhcpv4.OptServerIdentifier(o.address)),
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier(class(request))),
		dhcpv4.WithOptionCopied(request, dhcpv4.OptionClientMachineIdentifier),
	)
	if err != nil {
		return nil, err
	}
	reply.BootFileName = file
	if messageType == dhcpv4.MessageTypeAck {
		reply.ClientIPAddr = request.ClientIPAddr
	} else {
		// The machine has no address yet, so a relay too must broadcast the offer.
		reply.SetBroadcast()
	}
	// Only BIOS is told to skip discovery. UEFI firmware works better by asking again on the proxy port.
	if kind == bios {
		reply.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionVendorSpecificInformation, skipDiscovery))
	}
	return reply, nil
}

// bootFile never sends iPXE to an iPXE build, which would load itself without end.
func (o offers) bootFile(request *dhcpv4.DHCPv4) (string, *firmware, error) {
	if isIPXE(request) {
		return o.bootURL + "/boot.ipxe", nil, nil
	}
	kind, err := firmwareOf(request)
	if err != nil {
		return "", nil, err
	}
	file := o.binaries.fileFor(kind)
	if file == "" {
		return "", nil, fmt.Errorf("there is no iPXE build for %s; put %s into %s", kind.name, kind.files[0],
			o.binaries.folders()[0])
	}
	if class(request) == classHTTP {
		file = o.binaryURL(file)
	}
	return file, kind, nil
}

func (o offers) binaryURL(file string) string { return o.bootURL + "/ipxe/" + file }

func firmwareOf(request *dhcpv4.DHCPv4) (*firmware, error) {
	archs := request.ClientArch()
	if len(archs) == 0 {
		// The oldest PXE ROMs name their architecture only in the class, or not at all.
		var arch iana.Arch
		_, rest, _ := strings.Cut(request.ClassIdentifier(), ":")
		if _, err := fmt.Sscanf(rest, "Arch:%d", &arch); err != nil {
			arch = iana.INTEL_X86PC
		}
		archs = append(archs, arch)
	}
	for _, arch := range archs {
		if kind := firmwareByArch[arch]; kind != nil {
			return kind, nil
		}
	}
	return nil, errors.New("its firmware is " + archs[0].String() + ", and Reeve boots BIOS, UEFI x86-64 and UEFI arm64")
}

// destination follows RFC 2131, section 4.1.
func destination(request *dhcpv4.DHCPv4, source *net.UDPAddr) *net.UDPAddr {
	switch {
	case request.MessageType() != dhcpv4.MessageTypeDiscover && !source.IP.IsUnspecified():
		return source
	case !request.GatewayIPAddr.IsUnspecified():
		return &net.UDPAddr{IP: request.GatewayIPAddr, Port: dhcpv4.ServerPort}
	}
	return &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ClientPort}
}
