//go:build e2e

package chaos

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
)

// bystander is a host in maintenance, which no tenant or roll-out changes.
const bystander = "sim-1"

// span is a stretch of time.
type span struct{ from, to time.Time }

// saboteur breaks one thing at a time, and mends it.
type saboteur struct {
	*site
	random *rand.Rand
	// freezes are when a node was stopped, and takeOvers how long a killed node's hosts went unserved.
	freezes   []span
	takeOvers []time.Duration
}

type fault struct {
	name    string
	inflict func(s *saboteur, node int)
}

var faults = []fault{
	{"kill -9, taken over", (*saboteur).killAndTakeOver},
	{"cut off from the database", func(s *saboteur, node int) {
		s.links[node].cut.Lock()
		defer s.links[node].cut.Unlock()
		s.linger()
	}},
	{"cut off in mid-commit, taken over", func(s *saboteur, _ int) { s.delayCommitPastTakeOver() }},
	{"freeze", func(s *saboteur, node int) {
		began := time.Now()
		s.must(s.nodes[node].Freeze())
		s.linger()
		s.must(s.nodes[node].Thaw())
		s.freezes = append(s.freezes, span{began, time.Now()})
	}},
	{"kill -9, back at once", func(s *saboteur, node int) {
		s.nodes[node].Kill()
		s.must(s.nodes[node].Start(s.t.Context()))
	}},
	{"database restart", func(s *saboteur, _ int) {
		s.database.Stop(s.t)
		s.linger()
		s.database.Start(s.t)
	}},
	{"SIGTERM", func(s *saboteur, node int) {
		s.must(s.nodes[node].Stop(s.t.Context()))
		s.must(s.nodes[node].Start(s.t.Context()))
	}},
}

// inflict goes through all kinds of fault, again and again, in a seeded order.
func (s *saboteur) inflict(n int) {
	var order []int
	for ; n > 0 && !s.t.Failed(); n-- {
		if len(order) == 0 {
			order = s.random.Perm(len(faults))
		}
		fault := faults[order[0]]
		order = order[1:]
		fault.inflict(s, s.random.IntN(len(s.nodes)))
		s.count("fault: " + fault.name)
		// The next fault may well strike before the site has settled from this one.
		time.Sleep(time.Duration(s.random.Int64N(int64(lease))))
	}
}

// linger is how long a fault lasts: mostly longer than a lease, sometimes shorter.
func (s *saboteur) linger() { time.Sleep(lease/2 + time.Duration(s.random.Int64N(int64(2*lease)))) }

func (s *saboteur) killAndTakeOver(node int) {
	s.awaitBalance()
	s.nodes[node].Kill()
	killed := time.Now()
	s.awaitTakeOver(node)
	s.takeOvers = append(s.takeOvers, time.Since(killed))
	s.must(s.nodes[node].Start(s.t.Context()))
}

// delayCommitPastTakeOver holds back an edit of the bystander until its owner has been replaced. A
// busy host's successor soon changes the row's version, but here only the epoch can refuse the commit.
func (s *saboteur) delayCommitPastTakeOver() {
	s.awaitBalance()
	node := -1
	if !s.await("the bystander to have an owner", func() bool {
		host, err := insist(s.site, "bystander", func(ctx context.Context) (wire.Host, error) {
			return s.api.Host(ctx, bystander)
		})
		s.must(err)
		node = slices.IndexFunc(s.nodes, func(n *rig.Node) bool { return n.Settings["node_name"] == host.Node })
		return node >= 0
	}) {
		return
	}
	var edit sync.WaitGroup
	defer edit.Wait()
	s.links[node].cut.Lock()
	defer s.links[node].cut.Unlock()
	edit.Go(func() {
		// The audit judges what reaches the database; the answer may rightly come from the successor.
		_, _ = s.nodes[node].Call(s.t.Context(), http.MethodPatch, "/api/v1/hosts/"+bystander,
			wire.HostFields{Labels: map[string]string{"edited": time.Now().Format(time.RFC3339Nano)}}, nil)
	})
	s.awaitTakeOver(node)
}

func (s *saboteur) awaitTakeOver(node int) {
	survivor := s.nodes[(node+1)%len(s.nodes)]
	s.await("the lost node's hosts to be served again", func() bool {
		_, listed := s.shares(survivor)[nodeName(node)]
		return !listed && s.servesAll(survivor)
	})
}

// servesAll asks with HEAD, which changes nothing.
func (s *site) servesAll(node *rig.Node) bool {
	for _, machine := range s.machines {
		request, err := http.NewRequestWithContext(s.t.Context(), http.MethodHead,
			node.BootURL+"/api/v0/pxe/boot?mac="+machine.MACs()[0], nil)
		s.must(err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return false
		}
	}
	return true
}
