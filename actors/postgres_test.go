package actors_test

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/peer"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const siteKey = "the secret key that all the test's nodes share"

// node is a fleet on real PostgreSQL, which other nodes reach over HTTP.
type node struct {
	*actors.Fleet
	t     *testing.T
	store *trippedStore
	log   lockedBuffer
	stop  func()
}

// trippedStore panics in the turns of one host, after the commit or before it.
type trippedStore struct {
	*persistence.Store
	host        atomic.Pointer[string]
	afterCommit atomic.Bool
}

func (s *trippedStore) Commit(change *actors.Change) error {
	if host := s.host.Load(); host == nil || *host != change.Before.Name {
		return s.Store.Commit(change)
	}
	if s.afterCommit.Load() {
		_ = s.Store.Commit(change)
	}
	panic("tripped")
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func startNode(t *testing.T, url, name string, bmc *switches) *node {
	t.Helper()
	n := &node{t: t}
	log := slog.New(slog.NewTextHandler(&n.log, nil))
	store, err := persistence.Open(t.Context(), persistence.Options{
		URL: url, SecretKey: siteKey, NodeName: name, Logger: log,
	})
	n.must(err)
	n.store = &trippedStore{Store: store}
	server, peers := httptest.NewUnstartedServer(nil), peer.NewClient(siteKey, 1024)
	n.Fleet, err = actors.Start(t.Context(), actors.Options{
		Store: n.store, BMC: bmc, Settings: testSettings(), Peers: peers, Logger: log,
		Node: cluster.Node{Name: name, URL: "http://" + server.Listener.Addr().String(), Lease: time.Minute},
	})
	n.must(err)
	if format := n.Env().Format; format != lifecycle.FormatCurrent {
		t.Errorf("a site without an older node starts in format %d", format)
	}
	server.Config.Handler = peer.NewHandler(n.Fleet, siteKey)
	server.Start()
	n.stop = sync.OnceFunc(func() {
		n.Drain(t.Context())
		server.Close()
		n.Close(t.Context())
		peers.Close()
		store.Close()
	})
	t.Cleanup(n.stop)
	n.await("the node to be ready", func() bool { return n.Ready() == nil })
	return n
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) await(what string, done func() bool) {
	n.t.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for limit := time.Now().Add(2 * time.Minute); !done(); <-poll.C {
		if time.Now().After(limit) {
			n.t.Fatalf("gave up waiting for %s\n%s", what, n.log.String())
		}
	}
}

func (n *node) awaitState(hosts int, state lifecycle.State) {
	n.t.Helper()
	for i := range hosts {
		n.await(hostName(i)+" to be "+string(state), func() bool {
			record, err := n.store.Host(n.t.Context(), hostName(i))
			return err == nil && record.Host.State == state
		})
	}
}

func (n *node) register(hosts int) {
	n.t.Helper()
	in := persistence.Import{Caller: persistence.Caller{Env: n.Env()}}
	for i := range hosts {
		in.Rows = append(in.Rows, persistence.ImportRow{Name: hostName(i), Fields: fieldsOf(i)})
	}
	out, err := n.store.Import(n.t.Context(), in)
	n.must(err)
	n.TakeUp(n.t.Context(), out.Created)
	n.awaitState(hosts, lifecycle.Ready)
}

// provision tells no actor of its reservation, as if its node had died right after storing it.
func (n *node) provision(hosts int) {
	n.t.Helper()
	a := persistence.Allocation{Caller: persistence.Caller{Env: n.Env()}, Tenant: "default",
		Spec: lifecycle.InstanceSpec{Script: "#!ipxe\nboot", UserData: "mine", Completion: lifecycle.CompletionPhoneHome}}
	for i := range hosts {
		a.Names = append(a.Names, "on-"+hostName(i))
	}
	_, err := n.store.Allocate(n.t.Context(), a)
	n.must(err)
	n.awaitState(hosts, lifecycle.AssignedWaitingForProvisioningComplete)
}

func (n *node) label(host, value string) (lifecycle.Host, error) {
	return n.Ask(n.t.Context(), actors.Request{Host: host,
		Message: lifecycle.Configure{HostFields: spec.HostFields{Labels: spec.Some(spec.Labels{"note": value})}}})
}

func TestAPanicRestartsOneActorFromPostgreSQLHoweverOften(t *testing.T) {
	n := startNode(t, pgtest.URL(t), "a", newSwitches())
	n.register(2)
	// Storing them would be one more commit, and so one more panic.
	n.await("the facts of h0", func() bool {
		record, err := n.store.Host(t.Context(), "h0")
		return err == nil && record.Host.FactsRead
	})
	n.store.host.Store(new("h0"))
	const panics = 12 // the library's own strategy gives up at the eleventh
	for i := range panics {
		value := strings.Repeat("x", i+1)
		n.store.afterCommit.Store(i == panics-1)
		if _, err := n.label("h0", value); !errors.Is(err, actors.ErrUnavailable) {
			t.Fatalf("panic %d: the caller got %v", i+1, err)
		}
		if host, err := n.label("h1", value); err != nil || host.Spec.Labels["note"] != value {
			t.Fatalf("panic %d: the other host gives %v", i+1, err)
		}
	}
	n.store.host.Store(nil)
	host, _, err := n.Explain(t.Context(), "h0")
	if err != nil || len(host.Spec.Labels["note"]) != panics {
		t.Errorf("the actor did not come back with what only PostgreSQL knew: %+v, %v", host.Spec, err)
	}
	if log := n.log.String(); strings.Count(log, "trippedStore") != panics || strings.Contains(log, "host=h1") {
		t.Errorf("the log does not have one stack for each panic, and nothing of the other host:\n%s", log)
	}
}

// despiteStall repeats, once, a request that has waited out a hand-over and so reached no actor.
// Both tries together are shorter than the time between two renewals, for which no hand-over may wait.
func despiteStall(request func() error) error {
	const handOverPatience = 3 * time.Second
	began := time.Now()
	err := request()
	if errors.Is(err, actors.ErrMoved) && time.Since(began) >= handOverPatience {
		return request()
	}
	return err
}

func TestAnyNodeAnswersForAnyHostThroughJoinsAndLeaves(t *testing.T) {
	const hosts = 12
	url, bmc := pgtest.URL(t), newSwitches()
	a := startNode(t, url, "a", bmc)
	a.register(hosts)
	a.provision(hosts)
	b, c := startNode(t, url, "b", bmc), startNode(t, url, "c", bmc)
	a.await("even shares", func() bool {
		nodes, err := a.store.Nodes(t.Context())
		return err == nil && len(nodes) == 3 && nodes[0].Shards == 86 && nodes[1].Shards == 85 && nodes[2].Shards == 85
	})
	tokens := make([]spec.Secret, hosts)
	for i := range hosts {
		for _, asked := range []*node{a, b, c} {
			var answer lifecycle.BootAnswer
			err := despiteStall(func() (err error) {
				answer, err = asked.Boot(t.Context(), macOf(i), lifecycle.BootRequest{})
				return err
			})
			if tokens[i] = answer.Token; err != nil || answer.Kind != lifecycle.RunScript {
				t.Fatalf("%s answers %+v, %v", hostName(i), answer, err)
			}
			var seed lifecycle.Seed
			err = despiteStall(func() (err error) {
				seed, err = asked.Seed(t.Context(), hostName(i), answer.Token)
				return err
			})
			if err != nil || seed.UserData != "mine" {
				t.Fatalf("the seed of %s: %v", hostName(i), err)
			}
			err = despiteStall(func() error {
				_, err := asked.Ask(t.Context(), actors.Request{Host: hostName(i), Message: lifecycle.Recover{}})
				return err
			})
			var refusal *spec.RequestError
			if !errors.As(err, &refusal) {
				t.Fatalf("a refusal arrives as %v", err)
			}
		}
	}
	a.stop()
	for i := range hosts {
		b.must(despiteStall(func() error {
			return b.Signal(t.Context(), hostName(i), lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: tokens[i]})
		}))
		var host lifecycle.Host
		err := despiteStall(func() (err error) {
			host, _, err = c.Explain(t.Context(), hostName(i))
			return err
		})
		if err != nil || host.State != lifecycle.AssignedReady || host.Instance.Attempt.Serves != 3 {
			t.Errorf("%s is %s after %d serves (%v)", hostName(i), host.State, host.Instance.Attempt.Serves, err)
		}
	}
}

func TestASecondProcessOfOneNameStopsTheFirst(t *testing.T) {
	url, bmc := pgtest.URL(t), newSwitches()
	first := startNode(t, url, "a", bmc)
	first.register(1)
	second := startNode(t, url, "a", bmc)
	if err := <-first.Fatal(); !errors.Is(err, cluster.ErrReplaced) {
		t.Errorf("the first stops with %v", err)
	}
	if _, err := first.label("h0", "first"); err == nil {
		t.Error("the first still changes the host")
	}
	_, err := second.label("h0", "second")
	second.must(err)
}

func TestARemovedHostCanBeRegisteredAgain(t *testing.T) {
	n := startNode(t, pgtest.URL(t), "a", newSwitches())
	for range 3 {
		n.register(1)
		_, err := n.Ask(t.Context(), actors.Request{Host: "h0", Message: lifecycle.Remove{}})
		n.must(err)
		if answer, err := n.Boot(t.Context(), macOf(0), lifecycle.BootRequest{}); err != nil || answer.Host != "" ||
			answer.Kind != lifecycle.GoToDisk {
			t.Fatalf("a removed host's MAC gets %+v, %v", answer, err)
		}
	}
}
