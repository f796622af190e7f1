//go:build e2e

package compat

import (
	"testing"
	"time"

	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

// longDeadlines replace those that the chaos test keeps short. No node dies here, so nothing has to run out.
var longDeadlines = map[string]string{
	"bmc_timeout": "30s", "power_settle_timeout": "30s", "provisioning_deadline": "10m",
}

// The load has no firmware updates, because docs/upgrading.md says to start none until every node is upgraded.
func TestARollingUpgradeUnderLoadLosesNothing(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		const hosts, tenants = 10, 6
		node := rig.Options{Binary: b.released, DatabaseURL: pgtest.NewServer(t).URL(t), Settings: longDeadlines}
		s := &upgradingSite{t: t, Site: multinode.New(t, multinode.Config{
			Nodes: []rig.Options{node, node}, Lease: time.Minute, BalancerTimeout: *patience, Hosts: hosts,
		})}
		s.AwaitBalance()
		load := s.StartLoad(multinode.LoadConfig{Tenants: tenants, Seed: 1})
		defer load.Stop()
		s.awaitInstalls(tenants)

		s.restart(0, b.current)
		s.awaitInstalls(tenants)

		// A node that restarts in mid-upgrade hands the release hosts that the new binary has written.
		s.restart(0, b.current)
		s.awaitInstalls(tenants)

		s.restart(1, b.current)
		s.awaitInstalls(tenants)

		if load.Stop(); !t.Failed() {
			load.Audit(nil)
		}
	})
}

type upgradingSite struct {
	*multinode.Site
	t *testing.T
}

func (s *upgradingSite) restart(node int, binary string) {
	s.t.Helper()
	s.Must(s.Nodes[node].Stop(s.t.Context()))
	s.Nodes[node].Install(binary)
	s.Must(s.Nodes[node].Start(s.t.Context()))
	s.AwaitBalance()
}

// awaitInstalls makes each phase of the upgrade last for an amount of work, however slow the machine is.
func (s *upgradingSite) awaitInstalls(more int) {
	s.t.Helper()
	goal := s.Counts()[multinode.ReadyOnPhoneHome] + more
	if !s.Await("more instances to be Ready", func() bool { return s.Counts()[multinode.ReadyOnPhoneHome] >= goal }) {
		s.t.FailNow()
	}
}
