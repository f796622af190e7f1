package boot

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	bootPath    = "/api/v0/pxe/boot?mac=02-00-00-00-00-01"
	attemptPath = "/api/v0/attempts/r1-n1/t0ken/"
)

// fakeFleet gives fixed replies, and keeps the last of each thing that it was asked.
type fakeFleet struct {
	answer lifecycle.BootAnswer
	seed   lifecycle.Seed
	agent  lifecycle.AgentAnswer
	err    error

	calls   int
	mac     spec.MAC
	request lifecycle.BootRequest
	host    string
	signal  lifecycle.Signal
	token   spec.Secret
	message lifecycle.Message
}

func (f *fakeFleet) Boot(_ context.Context, mac spec.MAC, request lifecycle.BootRequest) (lifecycle.BootAnswer, error) {
	f.calls++
	f.mac, f.request = mac, request
	return f.answer, f.err
}

func (f *fakeFleet) Signal(ctx context.Context, host string, signal lifecycle.Signal) error {
	f.calls++
	f.host, f.signal = host, signal
	return errors.Join(f.err, ctx.Err())
}

func (f *fakeFleet) Progress(_ context.Context, host string, progress lifecycle.ScriptProgress) error {
	f.calls++
	f.host, f.message = host, progress
	return f.err
}

func (f *fakeFleet) Agent(_ context.Context, host string, message lifecycle.Message) (lifecycle.AgentAnswer, error) {
	f.calls++
	f.host, f.message = host, message
	return f.agent, f.err
}

func (f *fakeFleet) Seed(_ context.Context, host string, token spec.Secret) (lifecycle.Seed, error) {
	f.calls++
	f.host, f.token = host, token
	return f.seed, f.err
}

// ask sends a request from 192.0.2.1 to example.com, after any changes to it.
func ask(options Options, method, path, body string, changes ...func(*http.Request)) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	for _, change := range changes {
		change(request)
	}
	New(options).ServeHTTP(reply, request)
	return reply
}

func want(t *testing.T, reply *httptest.ResponseRecorder, status int, body string) {
	t.Helper()
	if reply.Code != status || reply.Body.String() != body {
		t.Errorf("got %d:\n%s\nwant %d:\n%s", reply.Code, reply.Body, status, body)
	}
}

func TestAnUnavailableFleetGives503WithoutRetryAfter(t *testing.T) {
	for _, path := range []string{bootPath, attemptPath + "phone-home", attemptPath + "failed?stale=ok"} {
		reply := ask(Options{Fleet: &fakeFleet{err: errors.New("database at 10.0.0.1")}}, http.MethodGet, path, "")
		want(t, reply, http.StatusServiceUnavailable, "Reeve cannot answer now; try again\n")
		if reply.Header().Get("Retry-After") != "" || reply.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("%s: headers %v", path, reply.Header())
		}
	}
}

func TestMetricsNameRoutesAndNeverPaths(t *testing.T) {
	registry := prometheus.NewRegistry()
	handler := New(Options{Fleet: &fakeFleet{}, Registerer: registry})
	for _, path := range []string{bootPath, bootPath, "/api/v0/pxe/boot", attemptPath + "installed", "/api/v1/hosts"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	if err := testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP reeve_boot_http_requests_total Requests to the boot listener, by route and status code.
# TYPE reeve_boot_http_requests_total counter
reeve_boot_http_requests_total{code="200",route="boot"} 2
reeve_boot_http_requests_total{code="400",route="boot"} 1
reeve_boot_http_requests_total{code="200",route="installed"} 1
reeve_boot_http_requests_total{code="404",route="other"} 1
`), "reeve_boot_http_requests_total"); err != nil {
		t.Error(err)
	}
	if n := testutil.CollectAndCount(registry, "reeve_boot_http_request_duration_seconds"); n != 13 {
		t.Errorf("%d routes are timed, want 13", n)
	}
}
