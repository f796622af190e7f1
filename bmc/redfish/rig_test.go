package redfish

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

const patience = time.Minute

// testClient has a clock that only skip moves.
type testClient struct {
	*Client
	skipped atomic.Int64
}

func newClient(t testing.TB, options driver.Options) *testClient {
	t.Helper()
	if options.Timeout == 0 {
		options.Timeout = patience
	}
	client, err := New(options)
	ok(t, err)
	c, start := &testClient{Client: client}, time.Now()
	client.now = func() time.Time { return start.Add(time.Duration(c.skipped.Load())) }
	t.Cleanup(func() { c.Close(context.Background()) })
	return c
}

func (c *testClient) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t testing.TB, err error, kind driver.BMCErrorKind, words string) driver.BMCError {
	t.Helper()
	fault, isFault := errors.AsType[*driver.BMCError](err)
	if !isFault || fault.Kind != kind || !strings.Contains(fault.Message, words) {
		t.Fatalf("got %#v, want a %s fault that says %q", err, kind, words)
	}
	return *fault
}

func errorOf[T any](_ T, err error) error { return err }

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func serve(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func accessTo(address string) driver.Access {
	return driver.Access{
		Endpoint: spec.Endpoint{
			Address: address, Username: sim.DefaultUsername, Password: sim.DefaultPassword, TLS: spec.TLSVerify,
		},
		SystemURI: systemPath,
	}
}

// simulated is a simulated machine and a client for it.
type simulated struct {
	*testClient
	machine *sim.Machine
	access  driver.Access
}

func simulate(t testing.TB, config sim.Config) *simulated {
	machine := sim.New(config)
	server := serve(t, machine.BMC())
	t.Cleanup(machine.Close)
	return &simulated{testClient: newClient(t, driver.Options{}), machine: machine, access: accessTo(server.URL)}
}

func (s *simulated) read(t testing.TB) error { return errorOf(s.Read(t.Context(), s.access)) }

func awaitTask(t testing.TB, c *testClient, access driver.Access, uri string) (report driver.TaskReport) {
	t.Helper()
	eventually(t, "the task's end", func() bool {
		var err error
		report, err = c.Task(t.Context(), access, uri)
		return err == nil && report.State != driver.TaskRunning
	})
	return report
}

const (
	systemPath = "/redfish/v1/Systems/1"
	resetPath  = systemPath + "/Actions/ComputerSystem.Reset"
)

// plain is the plainest BMC: one system, no sessions, no lists of allowed values. Tests replace
// its routes, which are keyed as in "GET /path".
type plain struct {
	*testClient
	server *httptest.Server
	access driver.Access

	mu     sync.Mutex
	routes map[string]http.HandlerFunc
	writes []string
}

func newPlain(t testing.TB) *plain {
	p := plainRoutes()
	p.server = serve(t, p)
	p.testClient, p.access = newClient(t, driver.Options{}), accessTo(p.server.URL)
	return p
}

func plainRoutes() *plain {
	p := &plain{routes: map[string]http.HandlerFunc{}}
	p.resource(rootPath,
		`{"Systems": {"@odata.id": "/redfish/v1/Systems"}, "UpdateService": {"@odata.id": "/update"},
			"Tasks": {"@odata.id": "/tasks"}}`)
	p.collection("/redfish/v1/Systems", "1")
	p.system("On", "")
	p.on("POST "+resetPath, respond(http.StatusNoContent, ""))
	return p
}

func (p *plain) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	p.mu.Lock()
	handler := p.routes[r.Method+" "+r.URL.RequestURI()]
	if r.Method != http.MethodGet {
		p.writes = append(p.writes, string(body))
	}
	p.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(w, r)
}

func (p *plain) on(route string, handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes[route] = handler
}

// written gives the body of each request but the reads.
func (p *plain) written() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

func (p *plain) resource(path, body string) { p.on("GET "+path, respond(http.StatusOK, body)) }

func (p *plain) collection(path string, ids ...string) {
	var members []string
	for _, id := range ids {
		members = append(members, `{"@odata.id": "`+path+"/"+id+`"}`)
	}
	p.resource(path, `{"Members": [`+strings.Join(members, ",")+`]}`)
}

// system takes further fields, each after a comma.
func (p *plain) system(power, fields string, resetTypes ...string) {
	allowed := ""
	if len(resetTypes) > 0 {
		allowed = `, "ResetType@Redfish.AllowableValues": ["` + strings.Join(resetTypes, `","`) + `"]`
	}
	p.resource(systemPath, `{"PowerState": "`+power+`", "Actions": {"#ComputerSystem.Reset": {"target": "`+resetPath+`"`+
		allowed+`}}`+fields+`}`)
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(status int, id, message string) http.HandlerFunc {
	return respond(status,
		`{"error": {"code": "Base.1.8.GeneralError", "@Message.ExtendedInfo": [{"MessageId": "Base.1.8.`+id+
			`", "Message": "`+message+`"}]}}`)
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
