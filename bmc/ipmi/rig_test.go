package ipmi

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// rig is a client and a simulated machine in fake time, with a network in memory between them.
type rig struct {
	*testing.T
	client  *Client
	machine *sim.Machine
	access  driver.Access
	server  *endpoint
	middles uint32

	mu      sync.Mutex
	clients map[net.Addr]*endpoint
	dialled []string
	// sent has every datagram of the client's, whether or not it arrived.
	sent   [][]byte
	tamper tamper
}

// tamper gives the datagrams that arrive in place of one.
type tamper func(way ipmitest.Direction, datagram []byte) [][]byte

func inFakeTime(t *testing.T, config sim.Config, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, machine: sim.New(config), access: accessTo("ipmi://bmc"), clients: map[net.Addr]*endpoint{}}
		r.server = r.newEndpoint(623)
		r.machine.BMC().ServeIPMI(r.server)
		r.open(driver.Options{})
		defer r.machine.Close()
		defer func() { r.client.Close(context.Background()) }()
		test(r)
	})
}

func (r *rig) open(options driver.Options) {
	var err error
	r.client, err = New(options)
	r.ok(err)
	r.client.dial = func(_ context.Context, _, address string) (net.Conn, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dialled = append(r.dialled, address)
		conn := r.newEndpoint(1000 + len(r.dialled))
		r.clients[conn.address] = conn
		return conn, nil
	}
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (r *rig) wantError(err error, kind driver.BMCErrorKind, words string) driver.BMCError {
	r.Helper()
	bmcErr, _ := errors.AsType[*driver.BMCError](err)
	if bmcErr == nil || bmcErr.Kind != kind || !strings.Contains(bmcErr.Message, words) {
		r.Fatalf("got %#v, want an error of the kind %s that says %q", err, kind, words)
	}
	return *bmcErr
}

func (r *rig) poll() error { return errorOf(r.client.Read(r.Context(), r.access)) }

func (r *rig) reset(command driver.Command) error {
	return errorOf(r.client.Reset(r.Context(), r.access, command))
}

func (r *rig) counts() sim.Counts {
	synctest.Wait()
	return r.machine.BMC().Counts()
}

// idle lets the client's session end.
func (r *rig) idle() { time.Sleep(keepFor + time.Minute) }

func (r *rig) openSockets() int {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.clients)
}

// payloads gives those that the client has sent of a kind that is not encrypted.
func (r *rig) payloads(wanted types.PayloadType) (all [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, datagram := range r.sent {
		if kind, payload := kindOf(datagram); kind == wanted {
			all = append(all, payload)
		}
	}
	return all
}

func (r *rig) setTamper(change tamper) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tamper = change
}

func (r *rig) filter(passes ipmitest.Filter) {
	r.setTamper(func(way ipmitest.Direction, datagram []byte) [][]byte {
		if passes(way, datagram) {
			return [][]byte{datagram}
		}
		return nil
	})
}

// lose drops the next datagrams of a kind.
func (r *rig) lose(kind types.PayloadType, count int) {
	r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
		if found, _ := kindOf(datagram); found == kind && count > 0 {
			count--
			return false
		}
		return true
	})
}

// middle reads and writes the datagrams of one session.
type middle struct{ asBMC, asClient *keys }

// middleOf numbers its datagrams far ahead of the BMC's, and of those of any middle before.
func (r *rig) middleOf(k *keys) middle {
	side := func(own, other uint32) *keys {
		return &keys{ownID: own, bmcID: other, integrity: k.integrity, signing: k.signing, encrypting: k.encrypting}
	}
	m := middle{asBMC: side(k.bmcID, k.ownID), asClient: side(k.ownID, k.bmcID)}
	r.middles++
	m.asBMC.sent.Store(r.middles << 16)
	return m
}

func (r *rig) keptKeys() *keys {
	r.ok(r.poll())
	b := r.client.bmcAt(r.access.Address)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.kept.keys
}

// reply is a completion code and the data after it.
type reply []byte

// replyFunc is given a request's data and the BMC's reply, and gives the one that arrives, or nil.
type replyFunc func(request []byte, original reply) reply

func always(answer ...byte) replyFunc { return func([]byte, reply) reply { return answer } }

// rewrite logs in, and makes the BMC of that session one that answers some commands in another way.
func (r *rig) rewrite(replies map[types.Command]replyFunc) {
	m := r.middleOf(r.keptKeys())
	var request []byte
	r.setTamper(func(way ipmitest.Direction, datagram []byte) [][]byte {
		if way == ipmitest.ToBMC {
			if kind, payload, genuine := m.asBMC.open(datagram); genuine && kind == types.PayloadTypeIPMI {
				request = payload
			}
			return [][]byte{datagram}
		}
		kind, payload, genuine := m.asClient.open(datagram)
		if !genuine || kind != types.PayloadTypeIPMI {
			return [][]byte{datagram}
		}
		function, id, data, sequence, _ := protocol.ParseIPMIRequest(request)
		for command, change := range replies {
			if command.ID != id || uint8(command.NetFn) != function {
				continue
			}
			answer := change(data, payload[6:len(payload)-1])
			if answer == nil {
				return nil
			}
			payload = protocol.BuildIPMIResponse(function, id, sequence, answer[0], answer[1:])
		}
		return [][]byte{m.asBMC.seal(kind, payload)}
	})
}

// endpoint is a socket of the rig's network.
type endpoint struct {
	net.Conn
	rig     *rig
	address *net.UDPAddr
	inbox   chan arrival
	closed  chan struct{}
	close   func()

	mu       sync.Mutex
	deadline time.Time
	moved    chan struct{}
}

type arrival struct {
	from     net.Addr
	datagram []byte
}

func (r *rig) newEndpoint(port int) *endpoint {
	e := &endpoint{
		rig: r, address: &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}, inbox: make(chan arrival, 256),
		closed: make(chan struct{}), moved: make(chan struct{}, 1),
	}
	e.close = sync.OnceFunc(func() { close(e.closed) })
	return e
}

func (e *endpoint) LocalAddr() net.Addr  { return e.address }
func (e *endpoint) RemoteAddr() net.Addr { return e.rig.server.address }

func (e *endpoint) Close() error {
	e.close()
	e.rig.mu.Lock()
	defer e.rig.mu.Unlock()
	delete(e.rig.clients, e.address)
	return nil
}

func (e *endpoint) SetReadDeadline(deadline time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.deadline = deadline
	signal(e.moved)
	return nil
}

func (e *endpoint) Read(buffer []byte) (int, error) {
	size, _, err := e.ReadFrom(buffer)
	return size, err
}

func (e *endpoint) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		e.mu.Lock()
		deadline := cmp.Or(e.deadline, time.Now().AddDate(1, 0, 0))
		e.mu.Unlock()
		if time.Until(deadline) <= 0 {
			return 0, nil, os.ErrDeadlineExceeded
		}
		select {
		case next := <-e.inbox:
			return copy(buffer, next.datagram), next.from, nil
		case <-e.closed:
			return 0, nil, net.ErrClosed
		case <-time.After(time.Until(deadline)):
			return 0, nil, os.ErrDeadlineExceeded
		case <-e.moved:
		}
	}
}

func (e *endpoint) Write(datagram []byte) (int, error) { return e.WriteTo(datagram, e.RemoteAddr()) }

func (e *endpoint) WriteTo(datagram []byte, to net.Addr) (int, error) {
	r := e.rig
	r.mu.Lock()
	defer r.mu.Unlock()
	way, receiver, arriving := ipmitest.FromBMC, r.clients[to], [][]byte{slices.Clone(datagram)}
	if e != r.server {
		way, receiver, r.sent = ipmitest.ToBMC, r.server, append(r.sent, arriving[0])
	}
	if r.tamper != nil {
		arriving = r.tamper(way, slices.Clone(datagram))
	}
	for _, one := range arriving {
		if receiver != nil && len(receiver.inbox) < cap(receiver.inbox) {
			receiver.inbox <- arrival{e.address, one}
		}
	}
	return len(datagram), nil
}
