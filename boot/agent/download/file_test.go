package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const address = "http://user:SECRET@images.test/debian.raw?signature=SECRET"

var content, checksum = func() ([]byte, string) {
	content := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content, fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}()

// pipes is a listener in memory, so that a real server runs on fake time.
type pipes struct {
	net.Listener
	accepted chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p.accepted)
	return nil
}

// server answers each request by the next handler, and all further ones by the last.
type server struct {
	*http.Client
	mutex    sync.Mutex
	requests []*http.Request
}

func serve(t *testing.T, handlers ...http.HandlerFunc) *server {
	listener := pipes{accepted: make(chan net.Conn)}
	s := &server{Client: &http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			listener.accepted <- far
			return near, nil
		},
	}}}
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r)
		handler := handlers[min(len(s.requests), len(handlers))-1]
		s.mutex.Unlock()
		handler(w, r)
	})}
	go func() { _ = web.Serve(listener) }()
	t.Cleanup(func() { web.Close() })
	return s
}

func (s *server) headers(name string) (values []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, r := range s.requests {
		values = append(values, r.Header.Get(name))
	}
	return values
}

func tagged(tag string, file []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), bytes.NewReader(file))
	}
}

var whole = tagged(`"1"`, content)

func chunked(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// unframed ends its body by closing the connection.
func unframed(file []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity")
		_, _ = w.Write(file)
	}
}

type breakingWriter struct {
	http.ResponseWriter
	left   int
	before func()
}

func (w *breakingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; w.left == 0 {
		w.ResponseWriter.(http.Flusher).Flush()
		w.before()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func cut(after int, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { handler(&breakingWriter{w, after, func() {}}, r) }
}

func stalled(after int, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handler(&breakingWriter{w, after, func() { silent(w, r) }}, r)
	}
}

func fetch(ctx context.Context, client *http.Client, address, checksum string) ([]byte, error) {
	file, err := Open(ctx, client, address, checksum)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

type handlers = []http.HandlerFunc

func TestDownloadsThatSucceed(t *testing.T) {
	fromEarlier := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Range", "bytes=10-")
		whole(w, r)
	}
	encoded := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		chunked(w, r)
	}
	for name, c := range map[string]struct {
		handlers
		took time.Duration
	}{
		"at once":                  {handlers{whole}, 0},
		"an encoding is left on":   {handlers{encoded}, 0},
		"redirected":               {handlers{redirect("http://mirror.test/a"), whole}, 0},
		"after an outage":          {handlers{status(503), status(429), whole}, 3 * time.Second},
		"after silence":            {handlers{silent, whole}, 61 * time.Second},
		"stalled":                  {handlers{stalled(100, whole), whole}, 61 * time.Second},
		"cut more often than six":  {handlers{cut(1<<20+1, whole)}, 7 * time.Second},
		"ranges are ignored":       {handlers{cut(100, whole), cut(50, chunked), chunked}, 3 * time.Second},
		"another mirror":           {handlers{cut(100, whole), tagged(`"2"`, content)}, time.Second},
		"an earlier range":         {handlers{cut(100, whole), fromEarlier}, time.Second},
		"cut after the last byte":  {handlers{cut(len(content), chunked), whole}, time.Second},
		"cut with no sign of that": {handlers{unframed(content[:100]), unframed(content)}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				got, err := fetch(t.Context(), serve(t, c.handlers...).Client, address, checksum)
				if err != nil || !bytes.Equal(got, content) || time.Since(began) != c.took {
					t.Errorf("got %d bytes and %v after %s, want all after %s", len(got), err, time.Since(began), c.took)
				}
			})
		})
	}
}

func TestDownloadsThatFail(t *testing.T) {
	other := slices.Concat(content[:1000], []byte("other"))
	for name, c := range map[string]struct {
		handlers
		cause     protocol.Cause
		words     string
		retryable bool
		requests  int
	}{
		"404":            {handlers{status(404)}, protocol.ImageNotFound, "http://images.test/debian.raw: ", false, 1},
		"401":            {handlers{status(401)}, protocol.ImageUnreachable, "401 Unauthorized", false, 1},
		"expired midway": {handlers{cut(100, whole), status(403)}, protocol.ImageUnreachable, "expired", false, 2},
		"400":            {handlers{status(400)}, protocol.ImageUnreachable, "400 Bad Request", false, 1},
		"500":            {handlers{status(500)}, protocol.ImageUnreachable, "500 Internal", true, 6},
		"silent":         {handlers{silent}, protocol.ImageUnreachable, "nothing for 60 seconds", true, 6},
		"a loop":         {handlers{redirect("/?SECRET")}, protocol.ImageUnreachable, "redirects more", false, 11},
		"a bad redirect": {handlers{redirect("%zz?SECRET")}, protocol.ImageUnreachable, "could not be read", true, 6},
		"cut":            {handlers{cut(100, whole), status(502)}, protocol.DownloadCut, "after 100 bytes", true, 6},
		"trickling":      {handlers{cut(100, whole)}, protocol.DownloadCut, "closed the connection", true, 6},
		"always cut at one place": {
			handlers{cut(2<<20, chunked)}, protocol.DownloadCut, "after 2097152 bytes", true, 6,
		},
		"another file":    {handlers{tagged(`"1"`, other)}, protocol.WrongDigest, "not " + checksum, false, 1},
		"replaced midway": {handlers{cut(100, whole), tagged(`"2"`, other)}, protocol.WrongDigest, "digest", false, 2},
		"another file with no length": {
			handlers{unframed(other)}, protocol.WrongDigest, fmt.Sprintf("%x", sha256.Sum256(other)), false, 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := serve(t, c.handlers...)
				_, err := fetch(t.Context(), s.Client, address, checksum)
				wantFailure(t, err, c.cause, c.words, c.retryable)
				if requests := len(s.headers("Range")); requests != c.requests {
					t.Errorf("it made %d requests, want %d", requests, c.requests)
				}
			})
		})
	}
}

func wantFailure(t *testing.T, err error, cause protocol.Cause, words string, retryable bool) {
	t.Helper()
	failure, ok := errors.AsType[*protocol.Failure](err)
	if !ok || failure.Cause != cause || failure.Retryable != retryable || !strings.Contains(failure.Message, words) ||
		strings.Contains(failure.Message, "SECRET") {
		t.Errorf("got %#v, want %s with %q and no secret", err, cause, words)
	}
}

func TestWhatTheRequestsSay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, cut(100, whole), redirect("http://mirror.test/a"), cut(300, tagged(`W/"2"`, content)), whole)
		if _, err := fetch(t.Context(), s.Client, address, checksum); err != nil {
			t.Fatal(err)
		}
		const login = "Basic dXNlcjpTRUNSRVQ="
		for name, want := range map[string][]string{
			"Range":         {"", "bytes=100-", "bytes=100-", "bytes=300-"},
			"If-Range":      {"", `"1"`, `"1"`, "Wed, 01 Jan 2020 00:00:00 GMT"},
			"Authorization": {login, login, "", login},
			"Referer":       {"", "", "", ""},
		} {
			if got := s.headers(name); !slices.Equal(got, want) {
				t.Errorf("%s was %q, want %q", name, got, want)
			}
		}
	})
}

func TestAPauseInReadingIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, whole, status(404))
		file, err := Open(t.Context(), s.Client, address, checksum)
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if err := file.Finish(); err != nil {
			t.Error(err)
		}
	})
}

func TestTheEndOfTheContextEndsADownload(t *testing.T) {
	for _, handler := range []http.HandlerFunc{silent, stalled(100, whole), status(503)} {
		synctest.Test(t, func(t *testing.T) {
			began, ended := time.Now(), errors.New("the job has ended")
			ctx, cancel := context.WithTimeoutCause(t.Context(), 2*time.Second, ended)
			defer cancel()
			_, err := fetch(ctx, serve(t, handler).Client, address, checksum)
			if !errors.Is(err, ended) || time.Since(began) != 2*time.Second {
				t.Errorf("got %v after %s", err, time.Since(began))
			}
		})
	}
}

func TestAnUnreachableServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refuse := func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("no route to host")}
		}
		_, err := fetch(t.Context(), &http.Client{Transport: &http.Transport{DialContext: refuse}}, address, checksum)
		wantFailure(t, err, protocol.ImageUnreachable, "no route to host", true)
	})
}

func TestHTTPS(t *testing.T) {
	web := httptest.NewUnstartedServer(whole)
	web.EnableHTTP2 = true
	web.StartTLS()
	defer web.Close()
	got, err := fetch(t.Context(), web.Client(), web.URL, fmt.Sprintf("sha512:%x", sha512.Sum512(content)))
	if err != nil || !bytes.Equal(got, content) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	_, err = fetch(t.Context(), &http.Client{}, web.URL+"?SECRET", checksum)
	wantFailure(t, err, protocol.ImageUnreachable, "certificate is not trusted", false)
}
