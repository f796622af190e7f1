package sim

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/hal"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/server"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	maxDatagram = 1024
	// authTypeRMCPPlus marks a datagram of IPMI 2.0, in the byte after the RMCP header.
	authTypeRMCPPlus = 6
)

// lan is a BMC's IPMI side. It stands between the socket and go-ipmi's server, where it counts and loses datagrams,
// and it is that server's hardware.
//
// The server calls it with locks of its own held, so the machine's lock must be free for any call to the server.
type lan struct {
	net.PacketConn
	b      *BMC
	state  *bmc.BMC
	ticker *pumpTicker
	// sweeping makes a datagram wait for a sweep that is under way.
	sweeping sync.Mutex

	// The machine's lock guards the rest.
	sessions map[uint32]*lanSession
	// endedSessions and endedSOL wait for the next sweep.
	endedSessions []uint32
	endedSOL      *serialReader
	// unanswered are the clients whose next reply is lost.
	unanswered map[string]bool
	chance     *rand.Rand
}

// ServeIPMI has the BMC speak IPMI 2.0 on conn, beside Redfish, and returns at once. It serves until conn or the
// machine is closed. Call it once for a BMC. In a shared chassis, IPMI reaches the first system only.
func (b *BMC) ServeIPMI(conn net.PacketConn) {
	b = b.front()
	l := &lan{
		PacketConn: conn, b: b, ticker: newPumpTicker(), sessions: map[uint32]*lanSession{}, unanswered: map[string]bool{},
		chance: rand.New(rand.NewPCG(uint64(b.m.config.Number), 0)),
	}
	const fruDevice, chassisDevice = 0x08, 0x80
	info := bmc.DeviceInfo{
		DeviceID: 0x20, DeviceRevision: 1, FirmwareMajor: 1, IPMIVersion: 0x02,
		AdditionalDeviceSupport: fruDevice | chassisDevice,
	}
	idleClock := lanClock{pump: l.ticker}
	l.state = bmc.New(info, [16]byte{}, l, bmc.WithClock(idleClock), bmc.WithV15Disabled())
	l.state.Sessions = bmc.NewSessionStoreWithOptions(idleClock, bmc.WithMaxSessions(maxSessions),
		bmc.WithInactivityTimeout(b.m.config.Timing.IPMISessionIdle-bmc.DefaultInactivityTimeoutTolerance))
	l.state.Sessions.SetOnRemove(l.sessionRemoved)
	l.configureSOL()
	service := server.NewServer(l.state, l, server.WithHandlerRegistry(ipmiCommands()),
		server.WithServerBufferSize(maxDatagram))

	b.m.mu.Lock()
	b.lan = l
	b.m.mu.Unlock()
	stop := context.AfterFunc(b.m.alive, func() { _ = conn.Close() })
	go func() {
		defer stop()
		_ = service.Serve(context.Background()) // It returns when the socket is closed.
		_ = service.Close()
	}()
}

// ReadFrom gives the server the next datagram that arrives and is not part of a login.
func (l *lan) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, client, err := l.PacketConn.ReadFrom(buffer)
		if err != nil {
			// The server would spin on any other error.
			return 0, nil, net.ErrClosed
		}
		kind, payload := payloadOf(buffer[:n])
		if !l.arrives(kind) {
			continue
		}
		l.sweep()
		if !l.handshake(kind, payload, client) {
			return n, client, nil
		}
	}
}

func payloadOf(datagram []byte) (types.PayloadType, []byte) {
	_, _, kind, _, payload, ok := protocol.ParseRMCPPlusHeader(datagram)
	if !ok || datagram[4] != authTypeRMCPPlus {
		return types.PayloadTypeIPMI, nil
	}
	return types.PayloadType(kind), payload
}

func (l *lan) arrives(kind types.PayloadType) bool {
	b := l.b
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	if kind == types.PayloadTypeSOL {
		l.ticker.wake()
	} else {
		b.counts.Requests++
	}
	return !l.losesDatagram() && !b.faults.strikes(Unreachable) && !b.faults.strikes(Hang)
}

// WriteTo sends a datagram of the server's, unless it is lost.
func (l *lan) WriteTo(datagram []byte, client net.Addr) (int, error) {
	if kind, _ := payloadOf(datagram); !l.leaves(kind, client) {
		return len(datagram), nil
	}
	return l.PacketConn.WriteTo(datagram, client)
}

func (l *lan) leaves(kind types.PayloadType, client net.Addr) bool {
	b := l.b
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	switch {
	case kind == types.PayloadTypeSOL:
		l.ticker.wake()
		reader := b.m.serial.reader
		if reader != nil && reader.silenced || b.faults.has(Unreachable) || b.faults.has(Hang) {
			return false
		}
	case kind == types.PayloadTypeIPMI && len(l.unanswered) > 0 && l.unanswered[client.String()]:
		delete(l.unanswered, client.String())
		return false
	}
	return !l.losesDatagram()
}

func (l *lan) losesDatagram() bool {
	return time.Now().Before(l.b.backAt) ||
		l.b.faults.has(DatagramsLost) && l.chance.IntN(10) == 0 && l.b.faults.strikes(DatagramsLost)
}

// Console is the one part of the server's hardware that is used: ipmiCommands reach the others directly.
func (l *lan) Console() hal.ConsoleHAL { return l }
func (*lan) Chassis() hal.ChassisHAL   { return nil }
func (*lan) Sensors() hal.SensorHAL    { return nil }
func (*lan) Storage() hal.StorageHAL   { return nil }
func (*lan) Network() hal.NetworkHAL   { return nil }
func (*lan) GPIO() hal.GPIOHAL         { return nil }
func (*lan) I2C() hal.I2CHAL           { return nil }
