package api

import (
	"context"
	"encoding/json"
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

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/peer"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/boot"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	adminToken = "test-admin-token-0123456789"
	secretKey  = "test-secret-key-0123456789-0123456789"
	// patience is for conditions that come true at once on a machine that is not busy.
	patience = 2 * time.Minute
	// idleScript suits an instance whose machine never boots, and so stays Provisioning.
	idleScript = "#!ipxe\nexit\n"
)

var rules = lifecycle.Settings{
	QuietWindow: time.Hour, ProvisioningDeadline: 2 * time.Hour, MaxServes: 4, RetryDelay: time.Second,
	BootTimeout:       time.Hour,
	PowerPollInterval: time.Hour, PowerMismatchReadings: 2, PowerMaxAttempts: 3, PowerSettleTimeout: 20 * time.Second,
	GracefulShutdownTimeout: time.Second, PowerDownWait: 200 * time.Millisecond, StepTimeout: time.Hour,
	BMCTimeout: 30 * time.Second, BMCRetryInterval: 100 * time.Millisecond, ReleaseErase: lifecycle.EraseNone,
}

// site is a database, simulated machines, and the real parts of one Reeve node. More nodes can join.
type site struct {
	*node
	database string
	network  *sim.Network
	machines atomic.Int32
	log      transcript
	// options are given to each node that starts.
	options Options
}

type node struct {
	*Server
	t            *testing.T
	url, bootURL string
	admin        *client.Client
	stop         func()
}

func newSite(t *testing.T, options Options) *site { return newSiteOn(t, pgtest.URL(t), options) }

func newSiteOn(t *testing.T, database string, options Options) *site {
	t.Helper()
	s := &site{database: database, network: must(sim.NewNetwork(sim.NetworkConfig{}))(t), options: options}
	t.Cleanup(s.network.Close)
	s.node = s.startNode(t, "first")
	return s
}

func (s *site) startNode(t *testing.T, name string) *node {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options, mux := s.options, http.NewServeMux()
	options.AdminToken, options.SecretKey, options.Logger, options.Registry = adminToken, secretKey, logger,
		prometheus.NewRegistry()
	listener, peers, drivers := httptest.NewServer(mux), peer.NewClient(secretKey, 1024),
		must(bmc.Open(driver.Options{Timeout: rules.BMCTimeout, Logger: logger}, nil))(t)
	options.Store = must(persistence.Open(t.Context(), persistence.Options{
		URL: s.database, SecretKey: secretKey, NodeName: name, Logger: logger,
	}))(t)
	options.Fleet = must(actors.Start(t.Context(), actors.Options{
		Store: options.Store, BMC: drivers, Settings: &rules, Peers: peers,
		Logger: logger, Registerer: options.Registry, Node: cluster.Node{
			Name: name, URL: listener.URL, Lease: time.Minute,
		},
	}))(t)

	server := must(New(options))(t)
	booting := httptest.NewServer(boot.New(boot.Options{
		Fleet: options.Fleet, RetryDelay: rules.RetryDelay, Registerer: options.Registry, AgentFiles: options.AgentFiles,
	}))
	mux.Handle(peer.Prefix, peer.NewHandler(options.Fleet, secretKey))
	mux.Handle("/", server)

	n := &node{Server: server, t: t, url: listener.URL, bootURL: booting.URL, stop: sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		server.Close()
		for _, listener := range []*httptest.Server{listener, booting} {
			listener.CloseClientConnections()
			listener.Close()
		}
		options.Fleet.Close(ctx)
		peers.Close()
		drivers.Close(ctx)
		options.Store.Close()
	})}
	t.Cleanup(n.stop)
	n.admin = n.as(adminToken)
	eventually(t, "the node to be ready", func() bool {
		return n.send("", http.MethodGet, "/readyz", "").status == http.StatusOK
	})
	return n
}

func (s *site) restart() {
	s.stop()
	s.node = s.startNode(s.t, "first")
}

func (n *node) as(token string) *client.Client {
	c := must(client.New(client.Options{Server: n.url, Token: token, RetryFor: patience}))(n.t)
	n.t.Cleanup(c.Close)
	return c
}

func (n *node) newTenant(name string) (token string) {
	return must(n.admin.CreateTenant(n.t.Context(), wire.NewTenant{Name: name}))(n.t).Token
}

// machine gives a new machine and its registration. Without an entry URL it never asks what to boot.
func (s *site) machine(config sim.Config) (*sim.Machine, wire.NewHost) {
	config.Number = int(s.machines.Add(1))
	m := sim.New(config)
	addresses := must(s.network.Attach(m))(s.t)
	login := func(address string) wire.BMCFields {
		return wire.BMCFields{Address: &address, Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword)}
	}
	host := wire.NewHost{Name: m.Name(), HostFields: wire.HostFields{MACs: m.MACs(), BMC: login(addresses.Host)}}
	for _, address := range addresses.DPUs {
		host.DPUs = append(host.DPUs, wire.DPUFields{BMC: login(address)})
	}
	return m, host
}

// rack registers machines, and waits until Reeve has taken them in and stored their facts.
func (s *site) rack(count int, config sim.Config) []*sim.Machine {
	s.t.Helper()
	machines := make([]*sim.Machine, count)
	var inventory wire.Inventory
	for i := range machines {
		m, host := s.machine(config)
		machines[i], inventory.Hosts = m, append(inventory.Hosts, host)
	}
	must(s.admin.ImportHosts(s.t.Context(), client.Import{File: must(json.Marshal(inventory))(s.t), JSON: true}))(s.t)
	eventually(s.t, "the hosts to be taken in", func() bool {
		hosts := must(s.admin.Hosts(s.t.Context(), client.HostFilter{}))(s.t).Items
		return !slices.ContainsFunc(hosts, func(h wire.Host) bool {
			isNew := slices.ContainsFunc(machines, func(m *sim.Machine) bool { return m.Name() == h.Name })
			return isNew && (h.State == "Registering" || h.ReadingHardware)
		})
	})
	return machines
}

func idle(name string) wire.NewInstance {
	return wire.NewInstance{Name: name, InstanceFields: wire.InstanceFields{IPXEScript: idleScript}}
}

// reply is an answer as it was sent.
type reply struct {
	status int
	header http.Header
	body   string
}

// send makes one request, with headers as names and values in turn.
func (n *node) send(token, method, path, body string, headers ...string) reply {
	n.t.Helper()
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.url+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	// A stream does not end by itself.
	if response.Header.Get("Content-Type") == streamType {
		return reply{status: response.StatusCode, header: response.Header}
	}
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (r reply) problem() (p wire.Problem) {
	_ = json.Unmarshal([]byte(r.body), &p)
	return p
}

// sql opens a connection of the test's own.
func (s *site) sql() *pgx.Conn {
	conn := must(pgx.Connect(s.t.Context(), s.database))(s.t)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (s *site) count(query string, args ...any) (n int) {
	s.t.Helper()
	conn := must(pgx.Connect(s.t.Context(), s.database))(s.t)
	defer conn.Close(s.t.Context())
	check(s.t, conn.QueryRow(s.t.Context(), query, args...).Scan(&n))
	return n
}

// transcript is a log that several goroutines write.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// refused checks that a call failed with a code, and gives the problem.
func refused[T any](_ T, err error) func(*testing.T, wire.Code) wire.Problem {
	return func(t *testing.T, code wire.Code) wire.Problem {
		t.Helper()
		problem, _ := errors.AsType[*wire.Problem](err)
		if problem == nil || problem.Code != code {
			t.Fatalf("got %q (%v), want %q", client.CodeOf(err), err, code)
		}
		return *problem
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// together makes calls at once, and gives their results in order.
func together[T any](count int, call func(i int) T) []T {
	results := make([]T, count)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = call(i) })
	}
	group.Wait()
	return results
}
