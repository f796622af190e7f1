package netboot

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"
)

var knownMAC = net.HardwareAddr{2, 0, 0, 0, 0, 1}

func build(name string) []byte { return bytes.Repeat([]byte(name), 200) }

func folderWith(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), build(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func request(t *testing.T, kind dhcpv4.MessageType, class string, options ...dhcpv4.Option) *dhcpv4.DHCPv4 {
	t.Helper()
	message, err := dhcpv4.New(dhcpv4.WithHwAddr(knownMAC), dhcpv4.WithMessageType(kind),
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier(class)))
	if err != nil {
		t.Fatal(err)
	}
	for _, option := range options {
		message.UpdateOption(option)
	}
	return message
}

func TestEachClientGetsItsFileAndNoAddress(t *testing.T) {
	proxy := offers{address: net.IPv4(192, 0, 2, 1), bootURL: "http://r",
		binaries: Binaries(folderWith(t, "undionly.kpxe", "ipxe.efi", "snponly.efi", "ipxe-arm64.efi"))}
	uuid := dhcpv4.OptGeneric(dhcpv4.OptionClientMachineIdentifier, make([]byte, 17))
	for name, c := range map[string]struct {
		class  string
		option dhcpv4.Option
		file   string
	}{
		"BIOS":                   {classPXE, dhcpv4.OptClientArch(iana.INTEL_X86PC), "undionly.kpxe"},
		"BIOS without option 93": {classPXE, uuid, "undionly.kpxe"},
		"UEFI without option 93": {classPXE + ":Arch:00011:UNDI:003000", uuid, "ipxe-arm64.efi"},
		"UEFI 7":                 {classPXE, dhcpv4.OptClientArch(7), "snponly.efi"},
		"UEFI 9":                 {classPXE, dhcpv4.OptClientArch(9), "snponly.efi"},
		"UEFI arm64":             {classPXE, dhcpv4.OptClientArch(11), "ipxe-arm64.efi"},
		"HTTP x86-64":            {classHTTP + ":Arch:00016", dhcpv4.OptClientArch(16), "http://r/ipxe/snponly.efi"},
		"HTTP arm64":             {classHTTP, dhcpv4.OptClientArch(19), "http://r/ipxe/ipxe-arm64.efi"},
		"iPXE by user class":     {classPXE, dhcpv4.OptUserClass("iPXE"), "http://r/boot.ipxe"},
		"iPXE by its option":     {classPXE, dhcpv4.OptGeneric(optionIPXE, []byte{19, 1, 1}), "http://r/boot.ipxe"},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := proxy.reply(request(t, dhcpv4.MessageTypeDiscover, c.class, c.option, uuid))
			if err != nil {
				t.Fatal(err)
			}
			wantClass, _, _ := strings.Cut(c.class, ":")
			if reply.BootFileName != c.file || reply.MessageType() != dhcpv4.MessageTypeOffer ||
				reply.ClassIdentifier() != wantClass ||
				!reply.YourIPAddr.IsUnspecified() || !reply.ServerIPAddr.Equal(proxy.address) || !reply.Options.Has(uuid.Code) ||
				reply.Options.Has(dhcpv4.OptionVendorSpecificInformation) != strings.HasPrefix(name, "BIOS") {
				t.Errorf("want %s, got %s", c.file, reply.Summary())
			}
		})
	}
}

func TestFirmwareThatCannotBeBootedIsExplained(t *testing.T) {
	proxy := offers{binaries: Binaries(folderWith(t, "undionly.kpxe"))}
	for arch, want := range map[iana.Arch]string{
		iana.EFI_ARM64: "put snponly-arm64.efi into", iana.EFI_IA32: "Reeve boots BIOS",
	} {
		_, err := proxy.reply(request(t, dhcpv4.MessageTypeDiscover, classPXE, dhcpv4.OptClientArch(arch)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arch, err, want)
		}
	}
}

func TestTheSitesOwnTrafficIsLeftAlone(t *testing.T) {
	if asksToBoot(request(t, dhcpv4.MessageTypeDiscover, "udhcp 1.35"), false) {
		t.Error("answered an OS that only wants an address")
	}
	if asksToBoot(request(t, dhcpv4.MessageTypeRequest, classPXE), false) {
		t.Error("answered a request for a lease")
	}
	if !asksToBoot(request(t, dhcpv4.MessageTypeDiscover, classPXE), false) {
		t.Error("ignored a PXE discover")
	}
}

func TestOffersGoToTheRelayOrToEveryone(t *testing.T) {
	discover := request(t, dhcpv4.MessageTypeDiscover, classPXE)
	source := &net.UDPAddr{IP: net.IPv4zero, Port: 68}
	if got := destination(discover, source).String(); got != "255.255.255.255:68" {
		t.Errorf("direct: %s", got)
	}
	discover.GatewayIPAddr = net.IPv4(192, 0, 2, 254)
	if got := destination(discover, source).String(); got != "192.0.2.254:67" {
		t.Errorf("relayed: %s", got)
	}
}
