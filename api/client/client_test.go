package client

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"example.com/reeve/api/wire"
)

// script answers requests in turn, and repeats its last answer. The api package tests the client against
// the real server.
type script struct {
	answers  []canned
	requests []*http.Request
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests = append(s.requests, r)
	next := s.answers[min(len(s.requests), len(s.answers))-1]
	return &http.Response{StatusCode: next.status, Header: http.Header{"Retry-After": {"1"}},
		Body: io.NopCloser(io.MultiReader(strings.NewReader(next.body), iotest.ErrReader(next.end)))}, nil
}

func scripted(t *testing.T, answers ...canned) (*Client, *script) {
	c, err := New(Options{Server: "reeve.invalid"})
	if err != nil {
		t.Fatal(err)
	}
	s := &script{answers: answers}
	c.http.Transport = s
	return c, s
}

type canned struct {
	status int
	body   string
	end    error
}

func answer(status int, body string) canned { return canned{status, body, io.EOF} }
func cutOff(body string) canned             { return canned{http.StatusOK, body, io.ErrUnexpectedEOF} }

var busy = answer(503, `{"code": "unavailable", "detail": "busy"}`)

func (s *script) headers(name string) (values []string) {
	for _, r := range s.requests {
		values = append(values, r.Header.Get(name))
	}
	return values
}

func TestChangeIsRepeatedUnderOneKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := scripted(t, busy, cutOff(`{"id`), answer(502, "<html>"), answer(201, `{"id": "i"}`))
		instance, err := c.CreateInstance(t.Context(), wire.NewInstance{Name: "a"})
		if keys := s.headers("Idempotency-Key"); err != nil || instance.ID != "i" || len(keys) != 4 || keys[0] == "" ||
			len(slices.Compact(keys)) != 1 {
			t.Errorf("got %+v, %v, with the keys %q", instance, err, keys)
		}
		if _, _ = c.CreateInstance(t.Context(),
			wire.NewInstance{Name: "a"}); len(slices.Compact(s.headers("Idempotency-Key"))) != 2 {
			t.Error("a new call has the old key")
		}
	})
}

func TestWhatIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := scripted(t, busy)
		if err := c.DeleteTenant(t.Context(), "a"); CodeOf(err) != wire.CodeUnavailable || len(s.requests) != 1 {
			t.Errorf("a change without a key was sent %d times, and got %v", len(s.requests), err)
		}
		began := time.Now()
		if _, err := c.Site(t.Context()); CodeOf(err) != wire.CodeUnavailable || time.Since(began) > DefaultRetryFor ||
			len(s.requests) < 5 {
			t.Errorf("after %s and %d requests: %v", time.Since(began), len(s.requests), err)
		}
		c, s = scripted(t, answer(409, `{"code": "no-free-host"}`))
		if _, err := c.CreateInstance(t.Context(), wire.NewInstance{}); CodeOf(err) != wire.CodeNoFreeHost ||
			len(s.requests) != 1 {
			t.Errorf("a refusal was asked for %d times, and got %v", len(s.requests), err)
		}
	})
}

func TestListFollowsItsPages(t *testing.T) {
	c, s := scripted(t, answer(200, `{"items": [{"name": "a"}], "next": "c", "position": 7}`),
		answer(200, `{"items": [{"name": "b"}], "position": 7}`))
	hosts, err := c.Hosts(t.Context(), HostFilter{Labels: map[string]string{"gpu": "a&b"}})
	if last := s.requests[len(s.requests)-1].URL.Query(); err != nil || len(hosts.Items) != 2 || hosts.Position != 7 ||
		last.Get("cursor") != "c" || last.Get("label") != "gpu=a&b" {
		t.Errorf("got %+v, %v, after asking %v", hosts, err, last)
	}
}

func TestStreamResumesFromTheLastWholeMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := scripted(t,
			cutOff(": position 40\n\n"),
			cutOff(": position 40\n\nid: 41\ndata: {\"id\": 41}\n\nid: 42\ndata: {\"id\""),
			busy,
			cutOff(": position 41\n\nid: 42\ndata: {\"id\": 42}\n\n: position 5"),
			answer(410, `{"code": "events-expired"}`))
		var got []string
		for event, err := range c.Events(t.Context(), Watch{}) {
			got = append(got, fmt.Sprint(event.ID, CodeOf(err)))
		}
		if asked := s.headers("Last-Event-ID"); !slices.Equal(got, []string{"41", "42", "0events-expired"}) ||
			!slices.Equal(asked, []string{"", "40", "41", "41", "42"}) {
			t.Errorf("got %q, after asking from %q", got, asked)
		}
	})
}

func TestWaitGoesOnUntilTheInstanceHasSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := scripted(t, answer(200, `{"status": "Provisioning"}`), busy, answer(200, `{"status": "Failed"}`))
		if instance, err := c.WaitForInstance(t.Context(), "i"); err != nil || instance.Status != wire.StatusFailed {
			t.Errorf("got %+v, %v", instance, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		c, _ = scripted(t, busy)
		if _, err := c.WaitForInstance(ctx, "i"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestServerIsTrustedByTheCAFile(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"name": "admin"}`)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	// Some Windows editors save a byte order mark first.
	if err := os.WriteFile(file, append([]byte("\ufeff"), certificate...), 0o600); err != nil {
		t.Fatal(err)
	}
	for caFile, trusted := range map[string]bool{file: true, "": false} {
		c, err := New(Options{Server: server.URL, CAFile: caFile})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.WhoAmI(t.Context()); trusted != (err == nil) ||
			!trusted && !strings.Contains(err.Error(), "certificate") {
			t.Errorf("with the CA file %q: %v", caFile, err)
		}
	}
}
