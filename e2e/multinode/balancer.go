//go:build e2e

package multinode

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// balance sends each request to any node, dead or alive, and answers 503 for one that is silent.
func balance(t *testing.T, nodes []string, patience time.Duration, watch func(*http.Response) error) string {
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(nodes[rand.IntN(len(nodes))])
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

// scriptCount counts the scripts that really went out, by the attempt whose URL they hold. A rescue's have no
// budget, and are left out.
type scriptCount struct {
	mu        sync.Mutex
	byAttempt map[string]int
}

var failedURLLine = regexp.MustCompile(`(?m)^set failed-url (\S+)`)

func (s *scriptCount) watch(response *http.Response) error {
	if !strings.HasSuffix(response.Request.URL.Path, "/pxe/boot") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	if line := failedURLLine.FindSubmatch(body); line != nil && !bytes.Contains(body, []byte("sim.mode=live")) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.byAttempt[string(line[1])]++
	}
	return err
}
