//go:build e2e

package chaos

import (
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

const lease = 2 * time.Second

// updateStyles are dealt out to the machines. An update that nothing shows is left out, for its long wait.
var updateStyles = [][]sim.Fault{nil, {sim.UpdateScheduled}, {sim.UpdateInJob}, {sim.UpdateWithoutTask}, nil}

// site is three nodes, each with a link to the database that can be cut.
type site struct {
	*multinode.Site
	t           *testing.T
	database    *pgtest.Server
	databaseURL string
	links       []*link
}

func newSite(t *testing.T, hosts int, leaseDuration time.Duration, changes ...func(*multinode.Config)) *site {
	s := &site{t: t, database: pgtest.NewServer(t)}
	s.databaseURL = s.database.URL(t)
	config := multinode.Config{
		Lease: leaseDuration, BalancerTimeout: 2 * lease, Hosts: hosts, Faults: updateStyles, Agent: true, Consoles: true,
	}
	for i := range 3 {
		s.links = append(s.links, newLink(t, s.databaseURL))
		config.Nodes = append(config.Nodes, rig.Options{DatabaseURL: s.links[i].url})
	}
	for _, change := range changes {
		change(&config)
	}
	s.Site = multinode.New(t, config)
	return s
}
