package netboot

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/pin/tftp/v3"
)

var loopback = net.IPv4(127, 0, 0, 1)

func socket(t *testing.T) *net.UDPConn {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// startOnLoopback serves on free ports, which need no privilege.
func startOnLoopback(t *testing.T, dir string) (*Server, sockets) {
	t.Helper()
	server, err := newServer(Options{IPXEDir: dir, BootURL: "http://r/", Logger: slog.New(slog.DiscardHandler),
		Registered: func(_ context.Context, mac net.HardwareAddr) bool { return bytes.Equal(mac, knownMAC) }}, loopback)
	if err != nil {
		t.Fatal(err)
	}
	open := sockets{broadcast: socket(t), proxy: socket(t), tftp: socket(t)}
	server.serve(t.Context(), open)
	t.Cleanup(server.Close)
	return server, open
}

func send(t *testing.T, from, to *net.UDPConn, packet []byte) {
	t.Helper()
	if _, err := from.WriteTo(packet, to.LocalAddr()); err != nil {
		t.Fatal(err)
	}
}

// exchange repeats the packet until something answers, as firmware does.
func exchange(t *testing.T, to *net.UDPConn, packet []byte) []byte {
	t.Helper()
	client, reply := socket(t), make([]byte, 1500)
	for range 120 {
		send(t, client, to, packet)
		_ = client.SetReadDeadline(time.Now().Add(500 * time.Millisecond))
		if n, err := client.Read(reply); err == nil {
			return reply[:n]
		}
	}
	t.Fatal("no answer")
	return nil
}

func TestOnlyRegisteredMachinesAreAnswered(t *testing.T) {
	server, open := startOnLoopback(t, folderWith(t, "undionly.kpxe"))
	ask := request(t, dhcpv4.MessageTypeRequest, classPXE)
	stranger := request(t, dhcpv4.MessageTypeRequest, classPXE)
	stranger.ClientHWAddr = net.HardwareAddr{2, 0, 0, 0, 0, 2}

	// Loopback delivers at once, so the first packet to arrive shows whether the stranger was answered.
	client := socket(t)
	for _, message := range []*dhcpv4.DHCPv4{stranger, ask} {
		server.answer(t.Context(), open.proxy, message,
			net.UDPAddrFromAddrPort(netip.MustParseAddrPort(client.LocalAddr().String())))
	}
	packet := make([]byte, 1500)
	_ = client.SetReadDeadline(time.Now().Add(time.Minute))
	n, err := client.Read(packet)
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := dhcpv4.FromBytes(packet[:n]); err != nil || reply.TransactionID != ask.TransactionID {
		t.Fatalf("first reply: %v, %v", reply, err)
	}
}

func TestProxyOutlivesMalformedPackets(t *testing.T) {
	_, open := startOnLoopback(t, folderWith(t, "undionly.kpxe"))
	good := request(t, dhcpv4.MessageTypeRequest, classPXE, dhcpv4.OptClientArch(0), dhcpv4.OptUserClass("x")).ToBytes()
	random, client := rand.New(rand.NewPCG(1, 2)), socket(t)
	for length := range good {
		damaged := bytes.Clone(good)
		for range 3 {
			damaged[240+random.IntN(25)] = byte(random.IntN(256))
		}
		send(t, client, open.proxy, good[:length])
		send(t, client, open.proxy, damaged)
		if length%20 != 0 {
			continue
		}
		reply, err := dhcpv4.FromBytes(exchange(t, open.proxy, good))
		if err != nil || reply.MessageType() != dhcpv4.MessageTypeAck || reply.BootFileName != "undionly.kpxe" {
			t.Fatalf("reply: %v, %v", reply, err)
		}
	}
}

func TestTFTPServesOnlyIPXEBuilds(t *testing.T) {
	dir := folderWith(t, "undionly.kpxe", "notes.txt")
	_, open := startOnLoopback(t, dir)
	for _, packet := range []string{
		"", "\x00", "\x00\x01", "\x00\x01name", "\x00\x09xx", "\x00\x04\x00\x01", strings.Repeat("\xff", 2000),
	} {
		send(t, socket(t), open.tftp, []byte(packet))
	}
	read := func(name string) string { return "\x00\x01" + name + "\x00octet\x00" }
	for name, packet := range map[string]string{
		"another file":  read("notes.txt"),
		"dot-dot":       read("../" + filepath.Base(dir) + "/undionly.kpxe"),
		"absolute path": read(filepath.Join(dir, "notes.txt")),
		"missing build": read("snponly.efi"),
		"write":         "\x00\x02undionly.kpxe\x00octet\x00",
	} {
		if reply := exchange(t, open.tftp, []byte(packet)); !bytes.HasPrefix(reply, []byte{0, 5}) ||
			bytes.Contains(reply, []byte(dir)) {
			t.Errorf("%s: got %q, want an error packet", name, reply)
		}
	}

	client, err := tftp.NewClient(open.tftp.LocalAddr().String())
	if err != nil {
		t.Fatal(err)
	}
	client.SetBlockSize(1468)
	transfer, err := client.Receive("/undionly.kpxe", "octet")
	if err != nil {
		t.Fatal(err)
	}
	var got bytes.Buffer
	if _, err := transfer.WriteTo(&got); err != nil || !bytes.Equal(got.Bytes(), build("undionly.kpxe")) {
		t.Errorf("got %d bytes, %v", got.Len(), err)
	}
}

func TestSettingsThatCannotWorkStopTheStart(t *testing.T) {
	dir, address := folderWith(t, "snponly.efi"), net.IPv4(192, 0, 2, 1)
	for want, options := range map[string]Options{
		"set it to 192.0.2.1:8471": {IPXEDir: dir, BootAddress: netip.MustParseAddrPort("127.0.0.1:8471")},
		"boot_url is too long":     {IPXEDir: dir, BootURL: "http://" + strings.Repeat("a", 100)},
		"apt-get install ipxe":     {IPXEDir: t.TempDir(), BootURL: "http://r"},
	} {
		if _, err := newServer(options, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Start(t.Context(), Options{Interface: "no-such-nic"}); err == nil ||
		!strings.Contains(err.Error(), "there is no interface") {
		t.Errorf("got %v", err)
	}
	server, err := newServer(Options{IPXEDir: dir, BootAddress: netip.MustParseAddrPort("[::]:8471")}, address)
	if err != nil || server.offers.bootURL != "http://192.0.2.1:8471" {
		t.Errorf("on every address: %+v, %v", server, err)
	}
}
