//go:build e2e && linux

package vm

import (
	"encoding/binary"
	"encoding/json"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// switchPort is as the API shows it.
type switchPort struct {
	Name, ChassisID, Port, PortDescription string
	VLAN                                   int
}

// frame is the port's LLDP announcement. Debian's lldpd would do, but runs only as root with a user of its own.
func (p switchPort) frame() []byte {
	chassis, _ := net.ParseMAC(p.ChassisID)
	field := func(kind uint16, value string) []byte {
		return append(binary.BigEndian.AppendUint16(nil, kind<<9|uint16(len(value))), value...)
	}
	return slices.Concat([]byte("\x01\x80\xc2\x00\x00\x0e"), chassis, []byte("\x88\xcc"),
		field(1, "\x04"+string(chassis)), field(2, "\x05"+p.Port), field(3, "\x00\x78"),
		field(4, p.PortDescription), field(5, p.Name),
		field(127, "\x00\x80\xc2\x01"+string(binary.BigEndian.AppendUint16(nil, uint16(p.VLAN)))), field(0, ""))
}

// whoHasGuestIP is an ARP request of the test's end of the bridge.
func whoHasGuestIP() []byte {
	mac, _ := net.ParseMAC(bridgeMAC)
	return slices.Concat[[]byte]([]byte("\xff\xff\xff\xff\xff\xff"), mac,
		[]byte("\x08\x06\x00\x01\x08\x00\x06\x04\x00\x01"),
		mac, net.ParseIP(serverIP).To4(), make([]byte, 6), net.ParseIP(guestIP).To4())
}

// announce sends the frame down a tap every second until the test ends, between an ARP request and a cut frame.
func (p switchPort) announce(t *testing.T, tap string) {
	t.Helper()
	cable, err := net.InterfaceByName(tap)
	if err != nil {
		t.Fatal(err)
	}
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	var sending sync.WaitGroup
	t.Cleanup(func() {
		sending.Wait()
		_ = unix.Close(socket)
	})
	sending.Go(func() {
		for frame := p.frame(); t.Context().Err() == nil; time.Sleep(time.Second) {
			for _, sent := range [][]byte{whoHasGuestIP(), frame, frame[:len(frame)-3]} {
				_ = unix.Sendto(socket, sent, 0, &unix.SockaddrLinklayer{Ifindex: cable.Index}) // The machine may be off.
			}
		}
	})
}

// framesFrom counts what the machine has sent over a tap.
func framesFrom(t *testing.T, tap string) int {
	t.Helper()
	var links []struct {
		Stats64 *struct{ RX struct{ Packets int } }
	}
	shown := run(t, "ip", "-json", "-statistics", "link", "show", tap)
	if err := json.Unmarshal([]byte(shown), &links); err != nil || len(links) != 1 || links[0].Stats64 == nil {
		t.Fatalf("%v: %s", err, shown)
	}
	return links[0].Stats64.RX.Packets
}
