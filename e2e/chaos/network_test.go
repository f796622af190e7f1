//go:build e2e

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// link is one node's network path to the database. While it is cut, what is sent is neither
// refused nor lost: it arrives late, as it does when a partition heals.
type link struct {
	url string
	cut sync.RWMutex
}

func newLink(t *testing.T, databaseURL string) *link {
	config, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{url: fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database)}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(context.Background(), network, address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go l.carry(near, far)
			go l.carry(far, near)
		}
	}()
	return l
}

func (l *link) carry(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		l.cut.RLock()
		_, writeErr := to.Write(buffer[:n])
		l.cut.RUnlock()
		if readErr != nil || writeErr != nil {
			return
		}
	}
}

// balance sends each request to any node, dead or alive, and answers 503 for one that is silent.
func balance(t *testing.T, nodes func() []string, patience time.Duration, watch func(*http.Response) error) string {
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			all := nodes()
			target, _ := url.Parse(all[rand.IntN(len(all))])
			r.SetURL(target)
			r.Out.Host = r.In.Host
		},
		Transport:      &http.Transport{ResponseHeaderTimeout: patience, MaxIdleConnsPerHost: 64},
		ModifyResponse: watch,
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	})
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// scriptCount counts the scripts that really went out, by the attempt whose URL they hold.
type scriptCount struct {
	mu        sync.Mutex
	byAttempt map[string]int
}

var phoneHomeLine = regexp.MustCompile(`(?m)^set phone-home-url (\S+)`)

func (s *scriptCount) watch(response *http.Response) error {
	if !strings.HasSuffix(response.Request.URL.Path, "/pxe/boot") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	if line := phoneHomeLine.FindSubmatch(body); line != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.byAttempt[string(line[1])]++
	}
	return err
}
