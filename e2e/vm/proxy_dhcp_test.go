//go:build e2e && linux

package vm

import (
	"net"
	"strings"
	"testing"
)

// callingScript shows that it was reached, without the time that a kernel takes.
const callingScript = "#!ipxe\nimgfetch ${phone-home-url}\nsleep 3600\n"

func TestFirmwareReachesTheScriptThroughProxyDHCP(t *testing.T) {
	for name, c := range map[string]struct {
		kind firmware
		// shown is what the console says of the first file.
		shown string
	}{
		"UEFI-PXE":  {uefiPXE, "NBP filename is snponly.efi"},
		"UEFI-HTTP": {uefiHTTP, bootURL + "/ipxe/snponly.efi"},
		"BIOS":      {biosIPXE, "Filename: " + bootURL + "/boot.ipxe"},
	} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(t *testing.T) {
				startNetwork(t) // a DHCP server that knows nothing of booting
				vm := newMachine(t, c.kind)
				s := startSite(t, vm.boot, map[string]string{"proxy_dhcp_interface": bridge}, guestIP)
				sendMalformedPackets(t)

				i := s.create(object{"ipxeScript": callingScript, "completion": "phone-home"})
				s.wantReady(i, 1)
				if !strings.Contains(vm.console.String(), c.shown) {
					t.Errorf("the console does not show %q", c.shown)
				}
			})
		})
	}
}

func TestTheManualsDnsmasqLinesReachTheScript(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, "--conf-file="+examplePath("dnsmasq.conf"))
		s := startSite(t, newMachine(t, uefiPXE).boot, nil, guestIP)
		s.wantReady(s.create(object{"ipxeScript": callingScript, "completion": "phone-home"}), 1)
	})
}

func sendMalformedPackets(t *testing.T) {
	t.Helper()
	// A socket bound to the bridge's address broadcasts on the bridge.
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(serverIP)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	targets := []*net.UDPAddr{
		{IP: net.IPv4bcast, Port: 67}, {IP: net.ParseIP(serverIP), Port: 69}, {IP: net.ParseIP(serverIP), Port: 4011},
	}
	for _, target := range targets {
		for _, packet := range []string{"", "\x01", strings.Repeat("\xff", 600), "\x00\x01../ipxe/snponly.efi\x00octet\x00",
			"\x01\x01\x06" + strings.Repeat("\x00", 233) + "\x63\x82\x53\x63\x35\x01\x01\x3c\xff"} {
			if _, err := conn.WriteToUDP([]byte(packet), target); err != nil {
				t.Fatal(err)
			}
		}
	}
}
