//go:build e2e

package chaos

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
)

// bystander is a host in maintenance, which no tenant or roll-out changes.
const bystander = "sim-1"

// saboteur breaks one thing at a time, and mends it.
type saboteur struct {
	*site
	random *rand.Rand
	// freezes are when a node was stopped, and takeOvers how long a killed node's hosts went unserved.
	freezes   []multinode.Span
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
		s.Must(s.Nodes[node].Freeze())
		s.linger()
		s.Must(s.Nodes[node].Thaw())
		s.freezes = append(s.freezes, multinode.Span{From: began, To: time.Now()})
	}},
	{"kill -9, back at once", func(s *saboteur, node int) {
		s.Nodes[node].Kill()
		s.Must(s.Nodes[node].Start(s.t.Context()))
	}},
	{"database restart", func(s *saboteur, _ int) {
		s.database.Stop(s.t)
		s.linger()
		s.database.Start(s.t)
	}},
	{"SIGTERM", func(s *saboteur, node int) {
		s.Must(s.Nodes[node].Stop(s.t.Context()))
		s.Must(s.Nodes[node].Start(s.t.Context()))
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
		fault.inflict(s, s.random.IntN(len(s.Nodes)))
		s.Count("fault: " + fault.name)
		// The next fault may well strike before the site has settled from this one.
		time.Sleep(time.Duration(s.random.Int64N(int64(lease))))
	}
}

// linger is how long a fault lasts: mostly longer than a lease, sometimes shorter.
func (s *saboteur) linger() { time.Sleep(lease/2 + time.Duration(s.random.Int64N(int64(2*lease)))) }

func (s *saboteur) killAndTakeOver(node int) {
	s.AwaitBalance()
	s.Nodes[node].Kill()
	killed := time.Now()
	s.awaitTakeOver(node)
	s.takeOvers = append(s.takeOvers, time.Since(killed))
	s.Must(s.Nodes[node].Start(s.t.Context()))
}

// delayCommitPastTakeOver holds back an edit of the bystander until its owner has been replaced. A
// busy host's successor soon changes the row's version, but here only the epoch can refuse the commit.
func (s *saboteur) delayCommitPastTakeOver() {
	s.AwaitBalance()
	node := s.ownerOf(bystander)
	var edit sync.WaitGroup
	defer edit.Wait()
	s.links[node].cut.Lock()
	defer s.links[node].cut.Unlock()
	edit.Go(func() {
		// The audit judges what reaches the database; the answer may rightly come from the successor.
		_, _ = s.Nodes[node].Call(s.t.Context(), http.MethodPatch, "/api/v1/hosts/"+bystander,
			wire.HostFields{Labels: map[string]string{"edited": time.Now().Format(time.RFC3339Nano)}}, nil)
	})
	s.awaitTakeOver(node)
}

func (s *saboteur) awaitTakeOver(node int) {
	survivor := s.Nodes[(node+1)%len(s.Nodes)]
	s.Await("the lost node's hosts to be served again", func() bool {
		_, listed := s.Shares(survivor)[multinode.NodeName(node)]
		return !listed && s.servesAll(survivor)
	})
}

// servesAll asks with HEAD, which changes nothing.
func (s *site) servesAll(node *rig.Node) bool {
	for _, machine := range s.Machines {
		url := node.BootURL + "/api/v0/pxe/boot?mac=" + machine.MACs()[0]
		request, err := http.NewRequestWithContext(s.t.Context(), http.MethodHead, url, nil)
		s.Must(err)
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
