package netboot

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Options configure the service.
type Options struct {
	// Interface is the network interface on which machines boot.
	Interface string
	// IPXEDir holds the iPXE builds. Empty means the system's ipxe package.
	IPXEDir string
	// BootURL is where machines reach the boot listener. Empty derives it from BootAddress.
	BootURL string
	// BootAddress is the address that the boot listener is bound to.
	BootAddress netip.AddrPort
	// MaxTransfers bounds the TFTP transfers at once, which each hold a socket and a file. Zero is the default.
	MaxTransfers int
	// Registered says whether a host has this MAC address. No other machine is answered.
	Registered func(ctx context.Context, mac net.HardwareAddr) bool
	Logger     *slog.Logger
}

// Server is a running proxyDHCP and TFTP service.
type Server struct {
	offers     offers
	registered func(context.Context, net.HardwareAddr) bool
	log        *slog.Logger
	warnings   rate.Sometimes
	lookups    chan struct{}
	transfers  chan struct{}
	stop       context.CancelFunc
	running    sync.WaitGroup
}

// Start opens UDP ports 67, 69 and 4011, and serves until ctx ends or Close is called.
func Start(ctx context.Context, options Options) (*Server, error) {
	address, err := interfaceAddress(options.Interface)
	if err != nil {
		return nil, err
	}
	s, err := newServer(options, address)
	if err != nil {
		return nil, err
	}
	open, err := listen(ctx, options.Interface, address)
	if err != nil {
		return nil, err
	}
	s.serve(ctx, open)
	s.log.Info("serving proxyDHCP and TFTP", "interface", options.Interface, "address", address.String(),
		"boot_url", s.offers.bootURL, "answers_relays", open.relayed != nil)
	return s, nil
}

// Close stops the service and waits for it.
func (s *Server) Close() {
	s.stop()
	s.running.Wait()
}

func newServer(options Options, address net.IP) (*Server, error) {
	url, err := bootURL(options, address)
	if err != nil {
		return nil, err
	}
	s := &Server{
		offers:     offers{address: address, bootURL: url, binaries: Binaries(options.IPXEDir)},
		registered: options.Registered,
		log:        cmp.Or(options.Logger, slog.Default()),
		warnings:   rate.Sometimes{Interval: 10 * time.Second},
		lookups:    make(chan struct{}, maxLookups),
		transfers:  make(chan struct{}, cmp.Or(options.MaxTransfers, defaultMaxTransfers)),
	}
	for _, kind := range firmwares {
		for _, file := range kind.files {
			if excess := len(s.offers.binaryURL(file)) - maxBootFile; excess > 0 {
				return nil, fmt.Errorf("boot_url is too long for a DHCP message; shorten it by at least %d characters", excess)
			}
		}
	}
	if !slices.ContainsFunc(firmwares, func(f *firmware) bool { return s.offers.binaries.fileFor(f) != "" }) {
		return nil, fmt.Errorf("ipxe_dir: found no iPXE build in %s; run `apt-get install ipxe`, "+
			"or name a folder that holds undionly.kpxe or snponly.efi", strings.Join(s.offers.binaries.folders(), " or "))
	}
	return s, nil
}

func bootURL(options Options, address net.IP) (string, error) {
	if options.BootURL != "" {
		return strings.TrimRight(options.BootURL, "/"), nil
	}
	host, port := options.BootAddress.Addr().Unmap(), options.BootAddress.Port()
	switch {
	case host.IsUnspecified():
		return fmt.Sprintf("http://%s:%d", address, port), nil
	case host.IsLoopback() && !address.IsLoopback():
		return "", fmt.Errorf("boot_listen is %s, which machines on %s cannot reach; set it to %s:%d, or set boot_url",
			options.BootAddress, options.Interface, address, port)
	}
	return "http://" + netip.AddrPortFrom(host, port).String(), nil
}

func (s *Server) serve(ctx context.Context, open sockets) {
	ctx, s.stop = context.WithCancel(ctx)
	s.running.Go(func() { s.serveDHCP(ctx, open.broadcast, false) })
	if open.relayed != nil {
		s.running.Go(func() { s.serveDHCP(ctx, open.relayed, false) })
	}
	s.running.Go(func() { s.serveDHCP(ctx, open.proxy, true) })
	s.running.Go(func() { s.serveTFTP(ctx, open.tftp) })
	s.running.Go(func() {
		<-ctx.Done()
		open.close()
	})
}
