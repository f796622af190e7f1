package connections

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// site is a server on a network in memory, since sockets keep fake time from passing.
type site struct {
	t        *testing.T
	server   *Server
	listener *listener
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
	secure   bool
}

func (s *site) Addr() net.Addr { return &net.TCPAddr{} }
func (s *site) Close() error   { s.closing.Do(func() { close(s.closed) }); return nil }

func (s *site) Accept() (net.Conn, error) {
	select {
	case c := <-s.accepted:
		return c, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

var serverTLS = sync.OnceValue(func() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates, NextProtos: []string{"h2", "http/1.1"}}
})

// routes has /wait, /import and /echo, which do as the API does, and /stall, which is never admitted.
func routes(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/wait":
		defer Keep(r.Context())()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * time.Hour))
		fallthrough
	case "/stall":
		select {
		case <-time.After(time.Hour):
		case <-r.Context().Done():
			return
		}
	case "/import":
		control := http.NewResponseController(w)
		_ = control.SetWriteDeadline(time.Now().Add(time.Hour))
		time.Sleep(10 * time.Minute)
		_ = control.SetReadDeadline(time.Now().Add(time.Minute))
		fallthrough
	case "/body":
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	case "/echo":
		echo(w, r)
		return
	case "/large":
		_, _ = w.Write(make([]byte, 8<<20))
	}
	_, _ = io.WriteString(w, "ok")
}

func onSite(t *testing.T, options Options, test func(*site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, accepted: make(chan net.Conn, 8192), closed: make(chan struct{}), secure: options.TLS != nil}
		options.Logger = slog.New(slog.DiscardHandler)
		s.server = NewServer(s, http.HandlerFunc(routes), options)
		s.listener = s.server.Handler.(handler).listener
		go func() { _ = s.server.Run() }()
		test(s)
		for _, c := range s.listener.all() {
			_ = c.Close()
		}
		_ = s.server.Close()
		time.Sleep(2 * time.Hour)
		l := s.listener
		if left := [...]int64{l.unkept.Load(), l.charged.Load(), l.largeHeaders.Load(), l.surplusStreams.Load(),
			int64(s.open())}; left != [5]int64{} {
			t.Errorf("still counted after the end: %v", left)
		}
	})
}

func (s *site) open() int {
	synctest.Wait()
	return len(s.listener.all())
}

type fromAddress struct {
	net.Conn
	machine byte
}

func (f fromAddress) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, f.machine)} }

func (s *site) dial(machine byte) net.Conn {
	near, far := net.Pipe()
	s.accepted <- fromAddress{far, machine}
	return near
}

// send dials, sends the text as the server takes it, and reads nothing.
func (s *site) send(machine byte, text string) net.Conn {
	c := s.dial(machine)
	go func() { _, _ = io.WriteString(c, text) }()
	synctest.Wait()
	return c
}

func get(path string, fields ...string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: reeve\r\n" + strings.Join(append(fields, "\r\n"), "\r\n")
}

// status is that of the next reply, or 0 if the connection is closed.
func status(c net.Conn) int {
	reply, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		return 0
	}
	_ = reply.Body.Close()
	return reply.StatusCode
}

func isClosed(c net.Conn) bool {
	synctest.Wait()
	return c.SetDeadline(time.Time{}) != nil
}

// client speaks HTTP/2 if the site has TLS.
func (s *site) client(machine byte) *http.Transport {
	return &http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return s.dial(machine), nil },
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true,
	}
}

func (s *site) post(client *http.Transport, path string, body io.Reader) (*http.Response, error) {
	scheme := map[bool]string{false: "http", true: "https"}[s.secure]
	r, _ := http.NewRequest(http.MethodPost, scheme+"://reeve"+path, body)
	return client.RoundTrip(r)
}

func (s *site) fetch(client *http.Transport, path string) error {
	reply, err := s.post(client, path, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
