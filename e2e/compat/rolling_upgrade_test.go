//go:build e2e

package compat

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

// longDeadlines replace those that the chaos test keeps short. No node dies here, so nothing has to run out.
var longDeadlines = map[string]string{
	"bmc_timeout": "30s", "power_settle_timeout": "30s", "provisioning_deadline": "10m",
}

// The load has no firmware updates, which would wait for the end of the upgrade.
func TestARollingUpgradeUnderLoadLosesNothing(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		const hosts, tenants = 10, 6
		node := rig.Options{Binary: b.released, DatabaseURL: pgtest.NewServer(t).URL(t), Settings: longDeadlines}
		s := &upgradingSite{t: t, databaseURL: node.DatabaseURL, Site: multinode.New(t, multinode.Config{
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
		if site := s.site(); site.Format != b.format || !warns(site, "upgrade-unfinished") || s.hostsAbove(b.format) > 0 {
			t.Errorf("beside the release, %d hosts are stored in a newer format, and the site is %+v",
				s.hostsAbove(b.format), site)
		}

		s.restart(1, b.current)
		s.Await("the site's format to rise", func() bool { return s.site().Format == int(lifecycle.FormatCurrent) })
		s.awaitInstalls(tenants)
		if site := s.site(); warns(site, "upgrade-unfinished") || s.hostsAbove(site.Format-1) == 0 {
			t.Errorf("after the upgrade no host is stored in the site's format, or a warning is left: %+v", site)
		}

		if load.Stop(); !t.Failed() {
			load.Audit(nil)
		}
	})
}

type upgradingSite struct {
	*multinode.Site
	t           *testing.T
	databaseURL string
}

// site is as the first node to be upgraded sees it.
func (s *upgradingSite) site() (site wire.Site) {
	s.t.Helper()
	_, err := s.Nodes[0].Call(s.t.Context(), http.MethodGet, "/api/v1/site", nil, &site)
	s.Must(err)
	return site
}

func warns(site wire.Site, code string) bool {
	return slices.ContainsFunc(site.Warnings, func(w wire.Warning) bool { return w.Code == code })
}

// hostsAbove counts the hosts whose stored status says that it has a newer format than this.
func (s *upgradingSite) hostsAbove(format int) (hosts int) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.databaseURL)
	s.Must(err)
	defer conn.Close(s.t.Context())
	s.Must(conn.QueryRow(s.t.Context(), `SELECT count(*) FROM hosts WHERE (status->>'format')::int > $1`, format).
		Scan(&hosts))
	return hosts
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
