package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api"
	"example.com/reeve/api/peer"
	"example.com/reeve/api/textfile"
	"example.com/reeve/boot"
	"example.com/reeve/boot/netboot"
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
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(apiListener, config), bootListener, nil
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
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", setting, err, bindAdvice(err))
	}
	n.onClose(func(context.Context) error {
		_ = listener.Close() // its server has done so already, if it got one
		return nil
	})
	return listener, nil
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

// serve has no write timeout, because event streams and images are slow by nature.
func (n *Node) serve(listener net.Listener, handler http.Handler) *http.Server {
	var unused unusedConnections
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelWarn), ConnState: unused.track}
	server.RegisterOnShutdown(unused.close)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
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
		Registry: n.registry, Logger: n.log, Version: version})
	if err != nil {
		return err
	}
	envelopes := peer.NewHandler(n.fleet, s.SecretKey)
	n.serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, peer.Prefix) {
			envelopes.ServeHTTP(w, r)
		} else {
			public.ServeHTTP(w, r)
		}
	})).RegisterOnShutdown(public.Close)
	return nil
}

func (n *Node) serveBoot(ctx context.Context, listener net.Listener) error {
	s := &n.settings
	n.serve(listener, boot.New(boot.Options{Fleet: n.fleet, BootURL: s.BootURL, TrustedProxies: s.TrustedProxies,
		RetryDelay: s.ProvisioningRetryDelay, FilesDir: s.BootFilesDir, IPXEDir: s.IPXEDir, Registerer: n.registry}))
	if s.ProxyDHCPInterface == "" {
		return nil
	}
	server, err := netboot.Start(context.WithoutCancel(ctx), netboot.Options{
		Interface: s.ProxyDHCPInterface, IPXEDir: s.IPXEDir,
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
