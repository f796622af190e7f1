package network

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
)

// port appears and gets its link at times after the start. It has a DHCP server if it has an offer.
type port struct {
	name            string
	appears, linked time.Duration
	offer           string
	leadsToReeve    bool

	up      bool
	address string
}

type fakeSystem struct {
	began time.Time
	mu    sync.Mutex
	ports []*port
	asked int
}

func (f *fakeSystem) change(name string, change func(*port)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(f.ports[slices.IndexFunc(f.ports, func(p *port) bool { return p.name == name })])
	return nil
}

func (f *fakeSystem) Interfaces() (all []Interface) {
	for _, p := range f.ports {
		if age := time.Since(f.began); age >= p.appears {
			all = append(all, Interface{Name: p.name, MAC: "mac-" + p.name, Up: p.up, Link: p.up && age >= p.linked})
		}
	}
	return all
}

func (f *fakeSystem) SetUp(name string) error { return f.change(name, func(p *port) { p.up = true }) }

func (f *fakeSystem) Lease(_ context.Context, name string, _ *Lease) (*Lease, error) {
	var offer string
	_ = f.change(name, func(p *port) { offer, f.asked = p.offer, f.asked+1 })
	if offer == "" {
		time.Sleep(14 * time.Second)
		return nil, errors.New("no answer")
	}
	return &Lease{Address: netip.MustParsePrefix(offer), RenewAfter: time.Hour}, nil
}

func (f *fakeSystem) Configure(name string, lease *Lease) error {
	return f.change(name, func(p *port) { p.address += lease.Address.String() })
}

func (f *fakeSystem) Unconfigure(name string) error {
	return f.change(name, func(p *port) { p.address = "" })
}

func (f *fakeSystem) Reaches(context.Context) bool {
	return slices.ContainsFunc(f.ports, func(p *port) bool { return p.leadsToReeve && p.address != "" })
}

func (f *fakeSystem) addresses() (all string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.ports {
		all += p.address
	}
	return all
}

func connected(t *testing.T, bootMAC string, ports ...*port) *fakeSystem {
	f := &fakeSystem{began: time.Now(), ports: ports}
	Connect(t.Context(), f, bootMAC, slog.New(slog.DiscardHandler))
	return f
}

func TestConnectPrefersTheInterfaceThatBooted(t *testing.T) {
	const never = 1000 * time.Hour
	for name, c := range map[string]struct {
		bootMAC string
		booted  port
		want    string
		within  time.Duration
	}{
		"at once":             {"mac-boot", port{offer: "10.0.0.1/8"}, "10.0.0.1/8", time.Second},
		"a slow card or link": {"mac-boot", port{offer: "10.0.0.1/8", appears: 20e9, linked: 80e9}, "10.0.0.1/8", 81e9},
		"no driver":           {"mac-boot", port{appears: never}, "10.0.0.2/8", 2 * time.Minute},
		"no DHCP":             {"mac-boot", port{}, "10.0.0.2/8", 2 * time.Minute},
		"not named":           {"", port{linked: never}, "10.0.0.2/8", time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.booted.name = "boot"
				f := connected(t, c.bootMAC, &port{name: "bmc", offer: "192.0.2.9/24"},
					&port{name: "other", offer: "10.0.0.2/8", leadsToReeve: true}, &c.booted)
				if got, took := f.addresses(), time.Since(f.began); got != c.want || took > c.within {
					t.Errorf("got %s after %s", got, took)
				}
			})
		})
	}
}

func TestTheLeaseIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := connected(t, "mac-boot", &port{name: "boot", offer: "10.0.0.1/8"})
		time.Sleep(10*time.Hour + time.Minute)
		_ = f.change("boot", func(p *port) {
			if p.offer = ""; f.asked != 11 {
				t.Errorf("the server was asked %d times in ten hours", f.asked)
			}
		})
		time.Sleep(5 * time.Hour)
		if got := f.addresses(); got != "10.0.0.1/8" {
			t.Errorf("while the server is silent, the address is %q", got)
		}
		_ = f.change("boot", func(p *port) { p.offer = "10.0.0.3/8" })
		time.Sleep(time.Minute)
		if got := f.addresses(); got != "10.0.0.3/8" {
			t.Errorf("the server has given another address, and the port has %q", got)
		}
	})
}

func TestReadLease(t *testing.T) {
	read := func(options ...dhcpv4.Modifier) *Lease {
		t.Helper()
		ack, err := dhcpv4.New(append(options, dhcpv4.WithYourIP(net.IPv4(10, 1, 2, 3)),
			dhcpv4.WithRouter(net.IPv4(10, 1, 2, 1)))...)
		if err != nil {
			t.Fatal(err)
		}
		lease, err := readLease(&nclient4.Lease{ACK: ack})
		if err != nil {
			t.Fatal(err)
		}
		return lease
	}
	bare := read(dhcpv4.WithGeneric(dhcpv4.OptionInterfaceMTU, []byte{2, 64}))
	if bare.Address.String() != "10.1.2.3/8" || bare.MTU != 0 || bare.RenewAfter != 30*time.Minute ||
		len(bare.Routes) != 1 || bare.Routes[0].String() != "route to 0.0.0.0/0 via 10.1.2.1" {
		t.Errorf("got %+v", bare)
	}
	full := read(dhcpv4.WithNetmask(net.CIDRMask(32, 32)), dhcpv4.WithLeaseTime(600),
		dhcpv4.WithGeneric(dhcpv4.OptionInterfaceMTU, []byte{0x23, 0x28}), dhcpv4.WithDomainSearchList("a.test"),
		dhcpv4.WithGeneric(dhcpv4.OptionClasslessStaticRoute, []byte{8, 10, 10, 9, 9, 9}))
	if full.Address.String() != "10.1.2.3/32" || full.MTU != 9000 || full.RenewAfter != 5*time.Minute ||
		len(full.Routes) != 1 || full.Routes[0].String() != "route to 10.0.0.0/8 via 10.9.9.9" ||
		!slices.Equal(full.Domains, []string{"a.test"}) {
		t.Errorf("got %+v", full)
	}
}
