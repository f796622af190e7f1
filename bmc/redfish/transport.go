package redfish

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// maxIdleConnections bounds the connections kept open for each route.
	maxIdleConnections = 1024
	idleConnection     = 90 * time.Second
	maxHeaderBytes     = 64 << 10
)

// route keeps apart the connections that were made under different rules.
type route struct {
	mode   spec.TLSMode
	legacy bool
	// single connections carry one request. A write cannot meet a stale one, and net/http never
	// repeats a request on a connection that it has not used before.
	single bool
}

func routeFor(access driver.Access, single bool) route {
	mode := access.TLS
	if mode != spec.TLSFirstUse && mode != spec.TLSInsecure {
		mode = spec.TLSVerify
	}
	return route{mode: mode, legacy: access.LegacyCiphers, single: single}
}

func loadAuthorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err == nil {
		// A byte order mark would hide the first certificate.
		pem, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), pem)
	}
	if err != nil {
		return nil, fmt.Errorf("read the BMCs' certificate authorities: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate; give the BMCs' certificate authorities in PEM", file)
	}
	return roots, nil
}

func newTransports(roots *x509.CertPool, timeout time.Duration, limit *connectionLimit) map[route]*http.Transport {
	transports := map[route]*http.Transport{}
	dial := limit.dialer(&net.Dialer{Timeout: timeout, KeepAlive: -1})
	for _, mode := range []spec.TLSMode{spec.TLSVerify, spec.TLSFirstUse, spec.TLSInsecure} {
		for _, r := range []route{{mode, false, false}, {mode, false, true}, {mode, true, false}, {mode, true, true}} {
			transports[r] = &http.Transport{
				DialContext:       dial,
				DialTLSContext:    tlsDialer{route: r, roots: roots, timeout: timeout, connect: dial}.dial,
				DisableKeepAlives: r.single,
				// Compression changes a resource's ETag.
				DisableCompression: true,
				MaxIdleConns:       min(maxIdleConnections, cap(limit.sockets)/2), IdleConnTimeout: idleConnection,
				MaxResponseHeaderBytes: maxHeaderBytes,
			}
		}
	}
	return transports
}

type tlsDialer struct {
	route   route
	roots   *x509.CertPool
	timeout time.Duration
	connect dialFunc
}

// ticketKey finds the BMC's [ticket] in a request's context.
type ticketKey struct{}

func (d tlsDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	host, _, _ = strings.Cut(host, "%")
	config := &tls.Config{
		ServerName: host, RootCAs: d.roots, MinVersion: tls.VersionTLS12,
		// A pin is checked by each exchange, on the connection that it is given.
		InsecureSkipVerify: d.route.mode != spec.TLSVerify,
		// Post-quantum key shares make a hello that old BMCs cannot read.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521},
	}
	// A resumed session shows no certificate, and so would hide a change from the pin.
	if cache, ok := ctx.Value(ticketKey{}).(*ticket); ok && d.route.mode != spec.TLSFirstUse {
		config.ClientSessionCache = cache
	}
	if d.route.legacy {
		config.MinVersion, config.CipherSuites = tls.VersionTLS10, legacySuites()
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	conn, err := d.connect(ctx, network, address)
	if err != nil {
		return nil, err
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, handshakeError{err}
	}
	return secure, nil
}

func legacySuites() []uint16 {
	var ids []uint16
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		if !strings.Contains(suite.Name, "RC4") && !strings.Contains(suite.Name, "3DES") {
			ids = append(ids, suite.ID)
		}
	}
	return ids
}

// ticket is a TLS session cache for one BMC. It holds bytes, which take a fraction of the room of
// parsed certificates.
type ticket struct{ saved atomic.Pointer[savedSession] }

type savedSession struct{ identity, state []byte }

func (t *ticket) Get(string) (*tls.ClientSessionState, bool) {
	saved := t.saved.Load()
	if saved == nil {
		return nil, false
	}
	state, err := tls.ParseSessionState(saved.state)
	if err != nil {
		return nil, false
	}
	resumed, err := tls.NewResumptionState(saved.identity, state)
	return resumed, err == nil
}

func (t *ticket) Put(_ string, resumed *tls.ClientSessionState) {
	var saved *savedSession
	if identity, state, err := resumed.ResumptionState(); err == nil && state != nil {
		if encoded, err := state.Bytes(); err == nil {
			saved = &savedSession{identity: identity, state: encoded}
		}
	}
	t.saved.Store(saved)
}

// pinOf is empty for a connection without TLS.
func pinOf(conn net.Conn) string {
	secure, ok := conn.(*tls.Conn)
	if !ok {
		return ""
	}
	sum := sha256.Sum256(secure.ConnectionState().PeerCertificates[0].Raw)
	return "sha256:" + hex.EncodeToString(sum[:])
}
