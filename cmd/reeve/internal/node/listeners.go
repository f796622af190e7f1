package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api"
	"example.com/reeve/api/peer"
	"example.com/reeve/api/textfile"
	"example.com/reeve/boot"
	"example.com/reeve/boot/netboot"
	"example.com/reeve/cmd/reeve/internal/connections"
)

const (
	// How many connections to the API may be open without an admitted request. With TLS each takes more memory.
	maxUnkeptPlain = 4096
	maxUnkeptTLS   = 2048
	// maxUnsentBytes is what the kernel holds of a reply that is not being read. By default that is megabytes.
	maxUnsentBytes = 128 << 10
)

// listen binds both ports before anything slow starts, so that a taken port is told at once.
func (n *Node) listen(ctx context.Context) (apiListener, bootListener net.Listener, err error) {
	s := &n.settings
	if apiListener, err = n.bind(ctx, "api_listen", s.APIListen); err != nil {
		return nil, nil, err
	}
	if bootListener, err = n.bind(ctx, "boot_listen", s.BootListen); err != nil {
		return nil, nil, err
	}
	if s.APITLSCertFile == "" {
		if !apiListener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			n.log.Warn("the API serves plain HTTP beyond loopback, so tokens and BMC passwords cross the network unencrypted; "+
				"set api_tls_cert_file and api_tls_key_file", "api_listen", s.APIListen)
		}
		return apiListener, bootListener, nil
	}
	certificate, err := loadKeyPair(s.APITLSCertFile, s.APITLSKeyFile)
	if err != nil {
		return nil, nil, fmt.Errorf("api_tls_cert_file and api_tls_key_file: %w", err)
	}
	n.apiTLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	return apiListener, bootListener, nil
}

// loadKeyPair is tls.LoadX509KeyPair for files that may start with a byte order mark, which hides the first PEM block.
func loadKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	chain, chainErr := textfile.ReadFile(certFile)
	key, keyErr := textfile.ReadFile(keyFile)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

func (n *Node) bind(ctx context.Context, setting, address string) (net.Listener, error) {
	config := net.ListenConfig{Control: limitUnsent}
	// The connections of a multipath listener do not inherit the option.
	config.SetMultipathTCP(false)
	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", setting, err, bindAdvice(err))
	}
	n.onClose(func(context.Context) error {
		_ = listener.Close() // its server has done so already, if it got one
		return nil
	})
	return listener, nil
}

// limitUnsent sets an option that accepted connections inherit.
func limitUnsent(_, _ string, socket syscall.RawConn) error {
	var err error
	controlErr := socket.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsentBytes)
	})
	return cmp.Or(controlErr, err)
}

func bindAdvice(err error) string {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return "choose another address, or stop what has this one"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return "no interface of this machine has that address; `ip address` lists those that it has"
	case errors.Is(err, syscall.EACCES):
		return "choose a port from 1024 up, or run Reeve with CAP_NET_BIND_SERVICE"
	}
	return "choose another address"
}

func (n *Node) serve(listener net.Listener, handler http.Handler, options connections.Options) *connections.Server {
	server := connections.NewServer(listener, handler, options)
	go func() {
		if err := server.Run(); !errors.Is(err, http.ErrServerClosed) {
			n.failed <- fmt.Errorf("listening on %s: %w", listener.Addr(), err)
		}
	}()
	n.onClose(func(ctx context.Context) error {
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
	return server
}

func (n *Node) serveAPI(listener net.Listener, version string) error {
	s := &n.settings
	public, err := api.New(api.Options{Fleet: n.fleet, Store: n.store, AdminToken: s.AdminToken, SecretKey: s.SecretKey,
		RateLimit: s.APIRateLimit, EventRetention: s.EventRetention, KeyRetention: s.IdempotencyRetention,
		AuditRetention: s.AuditRetention, TrustedProxies: s.TrustedProxies,
		MaxConnections: n.descriptors.api, KeepConnection: connections.Keep, AgentFiles: s.AgentFolder(),
		Registry: n.registry, Logger: n.log, Version: version})
	if err != nil {
		return err
	}
	options := connections.Options{Max: n.descriptors.api, MaxUnkept: maxUnkeptPlain, TLS: n.apiTLS, Logger: n.log}
	if n.apiTLS != nil {
		options.MaxUnkept = maxUnkeptTLS
	}
	envelopes := peer.NewHandler(keepingFleet{n.fleet}, s.SecretKey)
	n.serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, peer.Prefix) {
			envelopes.ServeHTTP(w, r)
		} else {
			public.ServeHTTP(w, r)
		}
	}), options).RegisterOnShutdown(public.Close)
	return nil
}

func (n *Node) serveBoot(ctx context.Context, listener net.Listener) error {
	s := &n.settings
	handler := boot.New(boot.Options{
		Fleet: keepingFleet{n.fleet}, BootURL: s.BootURL, TrustedProxies: s.TrustedProxies,
		RetryDelay: s.ProvisioningRetryDelay, FilesDir: s.BootFilesDir, IPXEDir: s.IPXEDir,
		AgentFiles: s.AgentFolder(), AgentKernelArgs: s.AgentKernelArgs,
		MaxDownloads: n.descriptors.downloads, KeepConnection: connections.Keep, Registerer: n.registry,
	})
	n.serve(listener, handler, connections.Options{Max: n.descriptors.boot, MaxUnkept: n.descriptors.boot, Logger: n.log})
	if s.ProxyDHCPInterface == "" {
		return nil
	}
	server, err := netboot.Start(context.WithoutCancel(ctx), netboot.Options{
		Interface: s.ProxyDHCPInterface, IPXEDir: s.IPXEDir, MaxTransfers: n.descriptors.tftp / 2,
		BootURL: s.BootURL, BootAddress: listener.Addr().(*net.TCPAddr).AddrPort(), Registered: n.registered, Logger: n.log,
	})
	if err != nil {
		return err
	}
	n.onClose(func(context.Context) error { server.Close(); return nil })
	return nil
}

// registered says no when it cannot tell; the machine's firmware asks again.
func (n *Node) registered(ctx context.Context, address net.HardwareAddr) bool {
	mac, err := spec.ParseMAC(address.String())
	if err != nil {
		return false
	}
	known, _ := n.fleet.Knows(ctx, mac)
	return known
}
