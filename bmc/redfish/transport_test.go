package redfish

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

func writeCAFile(t testing.TB, certificates []byte) string {
	file := filepath.Join(t.TempDir(), "ca.pem")
	ok(t, os.WriteFile(file, certificates, 0o600))
	return file
}

func simulateTLS(t testing.TB, faults ...sim.Fault) *simulated {
	network, err := sim.NewNetwork(sim.NetworkConfig{TLS: true})
	ok(t, err)
	t.Cleanup(network.Close)
	machine := sim.New(sim.Config{Faults: faults})
	addresses, err := network.Attach(machine)
	ok(t, err)
	return &simulated{
		testClient: newClient(t, driver.Options{CAFile: writeCAFile(t, network.CACertificate())}), machine: machine,
		access: accessTo(addresses.Host),
	}
}

func (c *testClient) hangUp() {
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
}

func TestVerifyNeedsTheAuthority(t *testing.T) {
	ok(t, simulateTLS(t).read(t))

	s := simulateTLS(t, sim.SelfSigned)
	s.access.TLS = spec.TLSInsecure
	ok(t, s.read(t))
	// Neither the open connection nor the session of the insecure host may serve one that verifies.
	s.access.TLS = spec.TLSVerify
	wantError(t, s.read(t), driver.Refused, "trust-on-first-use")
}

func TestCAFileMayStartWithAByteOrderMark(t *testing.T) {
	server := httptest.NewTLSServer(respond(http.StatusOK, "{}"))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c := newClient(t, driver.Options{CAFile: writeCAFile(t, append([]byte("\ufeff"), certificate...))})
	ok(t, errorOf(c.Read(t.Context(), accessTo(server.URL))))
}

func TestUnusableCAFile(t *testing.T) {
	if _, err := New(driver.Options{CAFile: writeCAFile(t, []byte("text"))}); err == nil ||
		!strings.Contains(err.Error(), "holds no certificate") {
		t.Fatal(err)
	}
}

func TestChangedCertificateGetsNothing(t *testing.T) {
	s := simulateTLS(t)
	s.access.TLS = spec.TLSFirstUse
	found, err := s.Identify(t.Context(), s.access)
	ok(t, err)
	s.access.Pin = found.Pin
	ok(t, s.read(t))

	s.machine.Inject(sim.SelfSigned)
	fault := wantError(t, errorOf(s.Reset(t.Context(), s.access, driver.PowerOn)), driver.Refused,
		"in place of the pinned "+found.Pin)
	equal(t, "unanswered", fault.Unanswered, false)
	equal(t, "writes", s.machine.BMC().Counts().Writes, 0)
	before := s.machine.BMC().Counts().Requests
	equal(t, "the pin that a poll sees", wantError(t, s.read(t), driver.Refused, "pinned").NewPin, fault.NewPin)
	wantError(t, errorOf(newClient(t, driver.Options{}).Read(t.Context(), s.access)), driver.Refused, "pinned")
	equal(t, "requests under the wrong certificate", s.machine.BMC().Counts().Requests, before)

	s.access.Pin = fault.NewPin
	ok(t, s.read(t))
}

func TestLegacyCiphers(t *testing.T) {
	s := simulateTLS(t, sim.TLS)
	s.access.TLS = spec.TLSInsecure
	wantError(t, s.read(t), driver.Refused, "legacyCiphers")
	s.access.LegacyCiphers = true
	ok(t, s.read(t))
}

func TestNegativeSerial(t *testing.T) {
	s := simulateTLS(t, sim.NegativeSerial)
	wantError(t, s.read(t), driver.Refused, "trust-on-first-use")
	for _, s.access.TLS = range []spec.TLSMode{spec.TLSInsecure, spec.TLSFirstUse} {
		ok(t, s.read(t))
	}
}

func TestTLSFailuresAreNamed(t *testing.T) {
	for words, spoil := range map[string]func(*tls.Config){
		"cannot be used under any TLS setting (tls: failed to parse": func(c *tls.Config) {
			c.Certificates[0].Certificate = [][]byte{{0x30, 0}}
		},
		"demands a client certificate": func(c *tls.Config) {
			c.ClientAuth, c.VerifyConnection = tls.RequestClientCert, func(tls.ConnectionState) error {
				return errors.New("none")
			}
		},
		"failed (tls: internal error)": func(c *tls.Config) {
			c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, errors.New("no") }
		},
		"dropped the connection in the TLS handshake": func(c *tls.Config) {
			c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) { return nil, hello.Conn.Close() }
		},
	} {
		t.Run(words, func(t *testing.T) {
			config := &tls.Config{Certificates: someCertificates(), MaxVersion: tls.VersionTLS12}
			spoil(config)
			server := httptest.NewUnstartedServer(http.NotFoundHandler())
			server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
			server.Listener = tls.NewListener(server.Listener, config)
			server.Start()
			defer server.Close()
			access := accessTo("https://" + server.Listener.Addr().String())
			access.TLS = spec.TLSInsecure
			if err := errorOf(newClient(t, driver.Options{}).Read(t.Context(), access)); err == nil ||
				!strings.Contains(err.Error(), words) {
				t.Fatal(err)
			}
		})
	}
}

func someCertificates() []tls.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.TLS.Certificates
}

func TestWrongScheme(t *testing.T) {
	p := newPlain(t)
	p.access.Address = strings.Replace(p.access.Address, "http:", "https:", 1)
	wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Refused, "does not speak TLS")
}

func TestTLSSessionsAreResumed(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		// Only a reading's first request counts: net/http may give a later one a new connection, which resumes.
		var resumed atomic.Pointer[bool]
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			resumed.CompareAndSwap(nil, new(r.TLS.DidResume))
			respond(http.StatusOK, "{}")(w, r)
		}))
		server.TLS = &tls.Config{MaxVersion: version}
		server.StartTLS()
		t.Cleanup(server.Close)
		c := newClient(t, driver.Options{
			CAFile: writeCAFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		})
		for _, want := range []bool{false, true, true} {
			ok(t, errorOf(c.Read(t.Context(), accessTo(server.URL))))
			equal(t, "resumed", *resumed.Swap(nil), want)
			c.hangUp()
		}
	}
}

func TestHangingBMCHoldsUpNoOther(t *testing.T) {
	healthy, hanging := simulate(t, sim.Config{}), simulate(t, sim.Config{Faults: []sim.Fault{sim.Hang}})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- errorOf(healthy.Read(ctx, hanging.access)) }()
	eventually(t, "the hanging request", func() bool { return hanging.machine.BMC().Counts().Requests > 0 })
	ok(t, healthy.read(t))
	cancel()
	wantError(t, <-done, driver.Temporary, "did not answer")

	impatient := newClient(t, driver.Options{Timeout: 10 * time.Millisecond})
	wantError(t, errorOf(impatient.Read(t.Context(), hanging.access)), driver.Temporary, "in time")
	hanging.machine.Close()
}

// overslept is a context whose deadline can pass without its timer firing, as in a frozen process.
type overslept struct {
	context.Context
	passed atomic.Bool
}

func (o *overslept) Deadline() (time.Time, bool) { return time.Unix(1, 0), o.passed.Load() }

func TestWritePastItsDeadlineIsNotSent(t *testing.T) {
	p, ctx := newPlain(t), &overslept{Context: t.Context()}
	p.system("Off", "")
	system := p.routes["GET "+systemPath]
	p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		ctx.passed.Store(true)
		system(w, r)
	})
	fault := wantError(t, errorOf(p.Reset(ctx, p.access, driver.PowerOn)), driver.Temporary, "in time")
	equal(t, "outcome unknown", fault.Unanswered, false)
	equal(t, "sent", p.resetsSent(), "")
}

// unleased is a context that only its Err knows to have ended.
type unleased struct {
	context.Context
	lost atomic.Bool
}

func (u *unleased) Err() error {
	if u.lost.Load() {
		return errors.New("the lease has run out")
	}
	return u.Context.Err()
}

func TestWriteAsksItsOwnContextLast(t *testing.T) {
	p, ctx := newPlain(t), &unleased{Context: t.Context()}
	system := p.routes["GET "+systemPath]
	p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		ctx.lost.Store(true)
		system(w, r)
	})
	fault := wantError(t, errorOf(p.Reset(ctx, p.access, driver.ForceOff)), driver.Temporary, "cancelled")
	equal(t, "outcome unknown", fault.Unanswered, false)
	equal(t, "sent", p.resetsSent(), "")
}

func TestOddReplies(t *testing.T) {
	for name, row := range map[string]struct {
		handler http.HandlerFunc
		kind    driver.BMCErrorKind
		words   string
		after   time.Duration
	}{
		"huge":          {respond(200, strings.Repeat(" ", maxReplyBytes+1)), driver.Refused, "larger than 4 MiB", 0},
		"web page":      {respond(200, "<html>"), driver.Temporary, "not Redfish", 0},
		"cut short":     {respond(200, "{", "Content-Length", "9"), driver.Temporary, "dropped the connection", 0},
		"redirect loop": {respond(302, "", "Location", systemPath), driver.Refused, "more than 3 times", 0},
		"gateway":       {respond(504, "<h1>Time-out</h1>"), driver.Temporary, "says: Time-out", 0},
		"XHTML 403":     {respond(403, "<html><title>Denied</title>"), driver.Credentials, "says: Denied", 0},
		"400 not ready": {refuse(400, "SWC0700", "Later."), driver.Temporary, "says: Later.", 0},
		"seconds":       {respond(429, "", "Retry-After", "7"), driver.Temporary, "busy", 7 * time.Second},
		"capped":        {respond(503, "", "Retry-After", "86400"), driver.Temporary, "busy", maxRetryAfter},
		"date in 1970": {respond(503, "", "Date", "Thu, 01 Jan 1970 00:00:10 GMT", "Retry-After",
			"Thu, 01 Jan 1970 00:00:30 GMT"),
			driver.Temporary, "busy", 20 * time.Second},
		"delay in a lone message": {respond(503,
			`{"error": {"@Message.ExtendedInfo": {"MessageId": "Base.1.ServiceTemporarilyUnavailable",
				"MessageArgs": ["30"]}}}`),
			driver.Temporary, "busy", 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlain(t)
			p.on("GET "+systemPath, row.handler)
			fault := wantError(t, errorOf(p.Read(t.Context(), p.access)), row.kind, row.words)
			equal(t, "retry after", fault.RetryAfter, row.after)
			equal(t, "unanswered", fault.Unanswered, false)
		})
	}
}

func TestUnansweredIsExact(t *testing.T) {
	for name, row := range map[string]struct {
		handler    http.HandlerFunc
		kind       driver.BMCErrorKind
		unanswered bool
	}{
		"dropped":            {drop, driver.Temporary, true},
		"500":                {refuse(500, "InternalError", "Failed."), driver.Temporary, true},
		"502":                {respond(502, ""), driver.Temporary, true},
		"504 that says busy": {respond(504, "busy"), driver.Temporary, true},
		"303":                {respond(303, "", "Location", systemPath), driver.Temporary, true},
		"500 not ready":      {refuse(500, "ServiceTemporarilyUnavailable", "Later."), driver.Temporary, false},
		"500 refusal":        {refuse(500, "ActionParameterMissing", "No."), driver.Refused, false},
		"503":                {respond(503, ""), driver.Temporary, false},
		"403":                {respond(403, ""), driver.Credentials, false},
		"409":                {respond(409, ""), driver.Refused, false},
		"409 cut short":      {respond(409, "{", "Content-Length", "9"), driver.Refused, false},
		"501":                {respond(501, ""), driver.Unsupported, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlain(t)
			p.on("POST "+resetPath, row.handler)
			equal(t, "unanswered", wantError(t, errorOf(p.Reset(t.Context(), p.access, driver.GracefulOff)), row.kind,
				"").Unanswered, row.unanswered)
			equal(t, "writes", len(p.written()), 1)
		})
	}
}

func TestWriteThatNeverLeftIsNotUnanswered(t *testing.T) {
	for name, sabotage := range map[string]func(*plain, context.CancelFunc){
		"the context has ended":  func(_ *plain, cancel context.CancelFunc) { cancel() },
		"the BMC has gone since": func(p *plain, _ context.CancelFunc) { _ = p.server.Listener.Close() },
		"the read before failed": func(p *plain, _ context.CancelFunc) { p.on("GET "+systemPath, drop) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlain(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ok(t, errorOf(p.Read(ctx, p.access)))
			sabotage(p, cancel)
			equal(t, "unanswered", wantError(t, errorOf(p.Reset(ctx, p.access, driver.ForceOff)), driver.Temporary,
				"").Unanswered, false)
			equal(t, "writes", len(p.written()), 0)
		})
	}
}

func TestAbandonedWriteIsUnanswered(t *testing.T) {
	p := newPlain(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.on("POST "+resetPath, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	equal(t, "unanswered", wantError(t, errorOf(p.Reset(ctx, p.access, driver.ForceOff)), driver.Temporary, "").Unanswered,
		true)
}

func TestWriteUsesNoOldConnection(t *testing.T) {
	p := newPlain(t)
	seen := make(chan string, 2)
	note := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { seen <- r.RemoteAddr; next(w, r) }
	}
	p.on("GET "+systemPath, note(respond(200, `{"PowerState": "On", "Actions": {"#ComputerSystem.Reset": {}}}`)))
	p.on("POST "+resetPath, note(respond(204, "")))
	ok(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)))
	read, write := <-seen, <-seen
	equal(t, "same connection", read == write, false)
}

// BenchmarkRead sets a reading against a bare GET of the same resource from the same simulated BMC.
func BenchmarkRead(b *testing.B) {
	s := simulateTLS(b)
	ok(b, s.read(b))
	b.Run("bare", func(b *testing.B) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		r, err := http.NewRequest(http.MethodGet, s.access.Address+systemPath, nil)
		ok(b, err)
		r.SetBasicAuth(sim.DefaultUsername, sim.DefaultPassword)
		for b.Loop() {
			response, err := client.Do(r)
			ok(b, err)
			ok(b, response.Write(&strings.Builder{}))
			ok(b, response.Body.Close())
		}
	})
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			ok(b, s.read(b))
		}
	})
	b.Run("reconnecting", func(b *testing.B) {
		for b.Loop() {
			s.hangUp()
			ok(b, s.read(b))
		}
	})
}
