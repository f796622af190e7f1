package sim

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// NetworkConfig describes a [Network].
type NetworkConfig struct {
	TLS bool
	// OneListener gives each BMC an address of its own from 127.1.0.1 up, all on one socket, so that
	// an idle BMC costs no file or goroutine. It needs Linux. Otherwise each has a port on 127.0.0.1.
	OneListener bool
	// Port is that of the one listener; zero picks a free one.
	Port int
	// OmitMACs leaves the MACs out of the inventory, for Reeve to learn them.
	OmitMACs bool
}

// Network serves BMCs on loopback.
type Network struct {
	config    NetworkConfig
	server    *http.Server
	authority *authority
	shared    net.Listener

	mu        sync.RWMutex
	bmcs      map[netip.AddrPort]*BMC
	addresses map[*BMC]netip.AddrPort
	attached  []attachment
}

// Addresses are the URLs of a machine's BMCs.
type Addresses struct {
	Host string
	// Console is the IPMI address of a Redfish host with [Config.SOL].
	Console string
	DPUs    []string
}

// NewNetwork starts a network with no BMCs.
func NewNetwork(config NetworkConfig) (*Network, error) {
	n := &Network{config: config, bmcs: map[netip.AddrPort]*BMC{}, addresses: map[*BMC]netip.AddrPort{}}
	n.server = &http.Server{
		Handler:           http.HandlerFunc(n.route),
		ReadHeaderTimeout: time.Minute,
		IdleTimeout:       5 * time.Minute,
		// Failed handshakes are what several faults are for.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	var err error
	if config.TLS {
		if n.authority, err = newAuthority(); err != nil {
			return nil, err
		}
	}
	if config.OneListener {
		if n.shared, err = listenOnLoopbackDevice(config.Port); err != nil {
			return nil, fmt.Errorf("listening for simulated BMCs: %w", err)
		}
		n.serve(n.shared)
	}
	return n, nil
}

// Attach gives each BMC of a machine an address.
func (n *Network) Attach(m *Machine) (Addresses, error) {
	var urls []string
	for _, b := range m.bmcs() {
		address, err := n.attach(b.front())
		if err != nil {
			return Addresses{}, err
		}
		scheme := "http://"
		if n.config.TLS {
			scheme = "https://"
		}
		urls = append(urls, scheme+address.String())
	}
	addresses := Addresses{Host: urls[0], DPUs: urls[1:]}
	if m.config.IPMI || m.config.SOL {
		address, err := n.attachIPMI(m)
		switch {
		case err != nil:
			return Addresses{}, err
		case m.config.IPMI:
			addresses.Host = address
		default:
			addresses.Console = address
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.attached = append(n.attached, attachment{m, addresses})
	return addresses, nil
}

func (n *Network) attach(b *BMC) (netip.AddrPort, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if address, attached := n.addresses[b]; attached {
		return address, nil
	}
	var address netip.AddrPort
	if n.shared != nil {
		i := len(n.bmcs)
		ip := [4]byte{127, byte((1 + i/250/250) & 0xff), byte(i / 250 % 250 & 0xff), byte((1 + i%250) & 0xff)}
		address = netip.AddrPortFrom(netip.AddrFrom4(ip), addrPort(n.shared.Addr()).Port())
	} else {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp4", "127.0.0.1:0")
		if err != nil {
			return address, fmt.Errorf("listening for a simulated BMC: %w", err)
		}
		address = addrPort(listener.Addr())
		n.serve(listener)
	}
	n.bmcs[address], n.addresses[b] = b, address
	return address, nil
}

// attachIPMI takes a UDP port at the BMC's IP address. The machine closes it.
func (n *Network) attachIPMI(m *Machine) (url string, err error) {
	if m.bmc.front() != m.bmc {
		return "", fmt.Errorf("%s is behind the BMC of another machine, where IPMI does not reach it", m.Name())
	}
	n.mu.RLock()
	address := &net.UDPAddr{IP: n.addresses[m.bmc].Addr().AsSlice()}
	n.mu.RUnlock()
	if n.shared != nil {
		address.Port = n.config.Port
	}
	conn, err := net.ListenUDP("udp4", address)
	if err != nil {
		return "", fmt.Errorf("listening for a simulated BMC's IPMI: %w", err)
	}
	m.bmc.ServeIPMI(conn)
	return "ipmi://" + conn.LocalAddr().String(), nil
}

// Close ends every connection, and closes the machines that were attached.
func (n *Network) Close() {
	n.mu.RLock()
	for _, r := range n.attached {
		r.machine.Close()
	}
	n.mu.RUnlock()
	_ = n.server.Close() // Nothing is left to do about a socket that fails to close.
}

func (n *Network) serve(listener net.Listener) {
	listener = guardedListener{listener, n}
	if n.config.TLS {
		listener = tls.NewListener(listener,
			&tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				local := hello.Conn.LocalAddr()
				return n.authority.configFor(n.find(local), addrPort(local).Addr())
			}})
	}
	go func() { _ = n.server.Serve(listener) }() // It returns when the network is closed.
}

func (n *Network) find(local net.Addr) *BMC {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.bmcs[addrPort(local)]
}

func (n *Network) route(w http.ResponseWriter, r *http.Request) {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	n.find(local).ServeHTTP(w, r)
}

func addrPort(address net.Addr) netip.AddrPort {
	tcp, _ := address.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

// guardedListener accepts only connections from loopback to the address of a BMC.
type guardedListener struct {
	net.Listener
	network *Network
}

func (l guardedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || addrPort(conn.RemoteAddr()).Addr().IsLoopback() && l.network.find(conn.LocalAddr()) != nil {
			return conn, err
		}
		_ = conn.Close()
	}
}
