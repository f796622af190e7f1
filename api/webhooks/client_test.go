package webhooks

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/reeve/actors/spec"
	stored "example.com/reeve/persistence/webhooks"
)

const someSecret = "whsec_c2VjcmV0IG9mIHRoZXNlIHRlc3RzIGFsb25l"

func endpointAt(url string) stored.Endpoint {
	return stored.Endpoint{URL: spec.Secret(url + "/hush?hush"), Secret: someSecret}
}

// pipedClient talks to a function in place of the network, so that time can be fake.
func pipedClient(t *testing.T, serve func(*http.Request, net.Conn)) *Client {
	client := NewClient("test")
	t.Cleanup(client.Close)
	client.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if request, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				_, _ = io.Copy(io.Discard, request.Body)
				serve(request, far)
			}
		}()
		return near, nil
	}
	return client
}

func TestAnswers(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	says := func(text string) func(net.Conn) { return func(conn net.Conn) { _, _ = io.WriteString(conn, text) } }
	goesOn := func(start, piece string, pause time.Duration) func(net.Conn) {
		return func(conn net.Conn) {
			for _, err := io.WriteString(conn, start); err == nil; _, err = io.WriteString(conn, piece) {
				time.Sleep(pause)
			}
		}
	}
	for name, c := range map[string]struct {
		serve   func(net.Conn)
		problem string
		takes   time.Duration
	}{
		"any 2xx":        {serve: says("HTTP/1.1 299 Fine\r\n\r\n")},
		"a redirect":     {says("HTTP/1.1 307 hush\r\nLocation: /hush\r\n\r\n"), "307 Temporary Redirect", 0},
		"a bad redirect": {says("HTTP/1.1 301 hush\r\nLocation: %hush\r\n\r\n"), "no redirect is followed", 0},
		"an echo in 404": {says("HTTP/1.1 404 hush\r\n\r\nCannot POST /hush"), "answered 404 Not Found", 0},
		"an echo":        {says("POST /hush?hush HTTP/1.1\r\n\r\n"), "no HTTP answer", 0},
		"a hang-up":      {says(""), "closed the connection", 0},
		"silence":        {func(conn net.Conn) { _, _ = conn.Read([]byte{0}) }, "within 15s", RequestTimeout},
		"slow headers":   {goesOn(ok, "A: b\r\n", time.Second), "within 15s", RequestTimeout},
		"huge headers":   {goesOn(ok, "A: hush\r\n", 0), "at most 64 KiB", 0},
		"an upgrade": {
			goesOn("HTTP/1.1 101 hush\r\nConnection: Upgrade\r\nUpgrade: hush\r\n\r\n", "x", time.Second), "answered 101", 0,
		},
		"a slow body": {serve: goesOn(ok+"\r\n", "x", time.Second), takes: RequestTimeout},
		"a huge body": {serve: goesOn(ok+"\r\n", "0123456789", 0)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				requests, began := make(chan struct{}, 10), time.Now()
				client := pipedClient(t, func(_ *http.Request, conn net.Conn) { requests <- struct{}{}; c.serve(conn) })
				got := client.Send(t.Context(), endpointAt("http://localhost"), TestMessage("a", "b")).Problem
				if !strings.Contains(got, c.problem) || (got == "") != (c.problem == "") || strings.Contains(got, "hush") {
					t.Errorf("got %q, want %q and none of the URL", got, c.problem)
				}
				if took := time.Since(began); took != c.takes || len(requests) != 1 {
					t.Errorf("%d requests took %s", len(requests), took)
				}
				time.Sleep(2 * time.Second)
			})
		})
	}
}

func TestEachTryHasTheSameIDAndItsOwnTimestamp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := make(chan *http.Request, 1)
		client := pipedClient(t, func(request *http.Request, _ net.Conn) { requests <- request })
		message := TestMessage("a", "b")
		for range 2 {
			time.Sleep(time.Hour)
			client.Send(t.Context(), endpointAt("http://me:p%40ss@localhost"), message)
			request := <-requests
			user, password, _ := request.BasicAuth()
			if request.Header.Get("webhook-id") != message.ID || user != "me" || password != "p@ss" ||
				request.Header.Get("webhook-timestamp") != strconv.FormatInt(time.Now().Unix(), 10) ||
				request.Method != http.MethodPost || request.RequestURI != "/hush?hush" {
				t.Errorf("got %+v", request)
			}
		}
	})
}

func TestAMessageArrivesOverHTTPSAndVerifies(t *testing.T) {
	verifier, err := standardwebhooks.NewWebhook(someSecret)
	if err != nil {
		t.Fatal(err)
	}
	receiver := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	receiver.StartTLS()
	defer receiver.Close()
	client, roots := NewClient("test"), x509.NewCertPool()
	defer client.Close()
	roots.AddCert(receiver.Certificate())
	client.transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	got := client.Send(t.Context(), endpointAt(receiver.URL), TestMessage("a", "b"))
	if got != (Answer{Status: http.StatusAccepted}) {
		t.Errorf("got %+v", got)
	}
}

func TestFailedConnectionsNameTheirCause(t *testing.T) {
	plain, untrusted := httptest.NewServer(http.NotFoundHandler()), httptest.NewUnstartedServer(http.NotFoundHandler())
	defer plain.Close()
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	client := NewClient("test")
	defer client.Close()
	expect := func(url, want string) {
		t.Helper()
		got := client.Send(t.Context(), endpointAt(url), TestMessage("a", "b")).Problem
		if !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%s gives %q, want %q and none of the URL's path", url, got, want)
		}
	}
	expect(untrusted.URL, "certificate is not trusted")
	expect(strings.Replace(plain.URL, "http:", "https:", 1), "does not speak TLS")
	plain.Close()
	expect(plain.URL, "connection refused")
}
