package ipmitest

import (
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
)

// Serve gives a server a socket on loopback until the test ends, and returns its address. serve must not block.
func Serve(t testing.TB, serve func(net.PacketConn)) (address string) {
	t.Helper()
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() }) // The server may have closed it.
	serve(conn)
	return "ipmi://" + conn.LocalAddr().String()
}

// Direction is the way that a datagram goes.
type Direction bool

// The directions.
const (
	ToBMC   Direction = true
	FromBMC Direction = false
)

// Filter says whether a datagram gets through. A relay asks about one at a time.
type Filter func(way Direction, datagram []byte) bool

// LoseATenth drops datagrams at random, both ways.
func LoseATenth(seed uint64) Filter {
	chance := rand.New(rand.NewPCG(seed, 0))
	return func(Direction, []byte) bool { return chance.IntN(10) != 0 }
}

// Relay stands before the BMC at an address until the test ends, and returns its own. The BMC sees each client at a
// port of its own.
func Relay(t testing.TB, bmcAddress string, passes Filter) (address string) {
	t.Helper()
	r := &relay{t: t, bmc: strings.TrimPrefix(bmcAddress, "ipmi://"), filter: passes}
	// This runs after the socket has been closed.
	t.Cleanup(r.running.Wait)
	return Serve(t, func(front net.PacketConn) { r.running.Go(func() { r.forward(front) }) })
}

type relay struct {
	t       testing.TB
	bmc     string
	running sync.WaitGroup

	mu     sync.Mutex
	filter Filter
}

func (r *relay) passes(way Direction, datagram []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.filter(way, datagram)
}

const maxDatagram = 1500

func (r *relay) forward(front net.PacketConn) {
	bmc, err := net.ResolveUDPAddr("udp4", r.bmc)
	if err != nil {
		r.t.Error(err)
		return
	}
	backs := map[string]net.PacketConn{}
	for buffer := make([]byte, maxDatagram); ; {
		size, client, err := front.ReadFrom(buffer)
		if err != nil {
			return
		}
		back := backs[client.String()]
		if back == nil {
			if back, err = net.ListenPacket("udp4", "127.0.0.1:0"); err != nil {
				r.t.Error(err)
				return
			}
			defer back.Close()
			backs[client.String()] = back
			r.running.Go(func() { r.answer(back, front, client) })
		}
		if r.passes(ToBMC, buffer[:size]) {
			_, _ = back.WriteTo(buffer[:size], bmc) // A failure is one more lost datagram.
		}
	}
}

func (r *relay) answer(back, front net.PacketConn, client net.Addr) {
	for buffer := make([]byte, maxDatagram); ; {
		size, _, err := back.ReadFrom(buffer)
		if err != nil {
			return
		}
		if r.passes(FromBMC, buffer[:size]) {
			_, _ = front.WriteTo(buffer[:size], client) // A failure is one more lost datagram.
		}
	}
}
