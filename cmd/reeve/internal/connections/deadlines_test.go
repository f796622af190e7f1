package connections

import (
	"bufio"
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

var roomy = Options{Max: 8192, MaxUnkept: 8192}

func withTLS(options Options) Options {
	options.TLS = serverTLS()
	return options
}

func (s *site) expectClosedAfter(limit time.Duration) {
	s.t.Helper()
	time.Sleep(limit - time.Second)
	if s.open() != 1 {
		s.t.Errorf("closed before %s", limit)
	}
	// Closing TLS waits up to five seconds for the client to take a last alert.
	time.Sleep(8 * time.Second)
	if s.open() != 0 {
		s.t.Errorf("still open after %s", limit)
	}
}

func TestAClientThatStopsIsDroppedInEveryPhase(t *testing.T) {
	const announcement = " HTTP/1.1\r\nHost: reeve\r\nContent-Length: 9\r\n\r\n"
	for name, c := range map[string]struct {
		sends string
		reads bool
		limit time.Duration
	}{
		"silent":                  {"", true, headerTimeout},
		"half a header":           {"GET / HTTP/1.1\r\nHo", true, headerTimeout},
		"no body":                 {"POST /" + announcement, true, readTimeout},
		"no body, and no handler": {"OPTIONS *" + announcement, true, readTimeout},
		"idle":                    {get("/"), true, idleTimeout},
		"an unread reply":         {get("/large"), false, writeTimeout},
		"unread replies in a row": {strings.Repeat(get("/"), 10), false, writeTimeout},
		"an unread refusal":       {"nonsense\r\n\r\n", false, writeTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, roomy, func(s *site) {
				if client := s.send(1, c.sends); c.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }()
				}
				s.expectClosedAfter(c.limit)
			})
		})
	}
}

func TestAClientThatStopsIsDroppedOverTLS(t *testing.T) {
	t.Run("in the handshake", func(t *testing.T) {
		onSite(t, withTLS(roomy), func(s *site) {
			s.send(1, "\x16\x03\x01")
			s.expectClosedAfter(headerTimeout)
		})
	})
	t.Run("taking no HTTP/2 frame", func(t *testing.T) {
		onSite(t, withTLS(roomy), func(s *site) {
			client := tls.Client(s.dial(1), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
			const prefaceAndSettings = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00"
			if _, err := io.WriteString(client, prefaceAndSettings); err != nil {
				s.t.Fatal(err)
			}
			s.expectClosedAfter(writeTimeout)
		})
	})
	t.Run("sending no HTTP/2 body", func(t *testing.T) {
		onSite(t, withTLS(roomy), func(s *site) {
			body, _ := io.Pipe()
			began := time.Now()
			reply, err := s.post(s.client(1), "/body", body)
			if err == nil {
				_ = reply.Body.Close()
			}
			if _ = body.Close(); time.Since(began) != writeTimeout {
				s.t.Errorf("%v after %s", err, time.Since(began))
			}
		})
	})
	t.Run("with its HTTP/2 window full", func(t *testing.T) {
		onSite(t, withTLS(roomy), func(s *site) {
			reply, err := s.post(s.client(1), "/large", nil)
			if err != nil || reply.ProtoMajor != 2 {
				s.t.Fatal(reply, err)
			}
			defer reply.Body.Close()
			s.expectClosedAfter(writeTimeout + idleTimeout)
		})
	})
}

func TestAHandlerThatMovesItsDeadlineMayTakeAnHour(t *testing.T) {
	for _, options := range []Options{roomy, withTLS(roomy)} {
		onSite(t, options, func(s *site) {
			began := time.Now()
			if err := s.fetch(s.client(1), "/wait"); err != nil || time.Since(began) != time.Hour {
				s.t.Errorf("TLS %t: %v after %s", s.secure, err, time.Since(began))
			}
		})
	}
}

func TestEachReplyOnAConnectionGetsItsWholeTime(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		const want = 8<<20 + 2
		reader := bufio.NewReader(s.send(1, strings.Repeat(get("/large"), 3)))
		for range 2 {
			reply, err := http.ReadResponse(reader, nil)
			if err != nil {
				s.t.Fatal(err)
			}
			time.Sleep(writeTimeout - time.Second)
			got, err := io.Copy(io.Discard, reply.Body)
			if _ = reply.Body.Close(); got != want {
				s.t.Errorf("got %d bytes of %d: %v", got, want, err)
			}
		}
		s.expectClosedAfter(writeTimeout)
	})
}

func TestAHandlerMayReadItsBodyLate(t *testing.T) {
	for _, options := range []Options{roomy, withTLS(roomy)} {
		onSite(t, options, func(s *site) {
			reply, err := s.post(s.client(1), "/import", strings.NewReader(strings.Repeat("x", 4*receiveWindow)))
			if err != nil || reply.StatusCode != http.StatusOK {
				s.t.Fatalf("TLS %t: %v, %v", s.secure, reply, err)
			}
			_ = reply.Body.Close()
		})
	}
}

func TestAShutdownClosesOnlyConnectionsWithoutARequest(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		silent, serving := s.send(1, ""), s.send(1, get("/stall"))
		go func() { _ = s.server.Shutdown(s.t.Context()) }()
		if !isClosed(silent) || isClosed(serving) {
			s.t.Errorf("the silent connection is closed: %t; the serving one: %t", isClosed(silent), isClosed(serving))
		}
	})
}
