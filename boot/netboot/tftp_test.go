package netboot

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A transfer lasts until its one block is acknowledged, so the test decides how many are under way.
func TestTransfersBeyondTheLimitWaitTheirTurn(t *testing.T) {
	const request, block, acknowledgement = "\x00\x01ipxe.efi\x00octet\x00", "\x00\x03\x00\x01iPXE", "\x00\x04\x00\x01"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ipxe.efi"), []byte("iPXE"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, open := startOnLoopback(t, dir)
	ask := func() *net.UDPConn {
		client := socket(t)
		send(t, client, open.tftp, []byte(request))
		return client
	}
	receive := func(client *net.UDPConn) (finish func()) {
		packet := make([]byte, 1500)
		_ = client.SetReadDeadline(time.Now().Add(time.Minute))
		n, from, err := client.ReadFrom(packet)
		if err != nil || string(packet[:n]) != block {
			t.Fatalf("got %q, %v; want the file", packet[:n], err)
		}
		return func() { _, _ = client.WriteTo([]byte(acknowledgement), from) }
	}

	var underWay []func()
	for range defaultMaxTransfers {
		underWay = append(underWay, receive(ask()))
	}
	var waiting []*net.UDPConn
	for range 300 - defaultMaxTransfers {
		waiting = append(waiting, ask())
	}
	// Time for a refusal to come. A block may come too, if a transfer has timed out, and is then sent again.
	packet := make([]byte, 1500)
	_ = waiting[0].SetReadDeadline(time.Now().Add(200 * time.Millisecond))
	if n, err := waiting[0].Read(packet); err == nil && string(packet[:n]) != block {
		t.Fatalf("got %q, want silence", packet[:n])
	}
	// Free one slot for each waiting transfer, so that the server stays at its limit.
	for _, finish := range underWay[:len(waiting)] {
		finish()
	}
	underWay = underWay[len(waiting):]
	for _, client := range waiting {
		underWay = append(underWay, receive(client))
	}
	for _, finish := range underWay {
		finish()
	}
}
