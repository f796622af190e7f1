package actors

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// services are the parts of a node that all its actors share.
type services struct {
	store       HostStore
	settings    *lifecycle.Settings
	cluster     *cluster.Cluster
	lease       *cluster.NodeLease
	clock       *cluster.Clock
	registry    *registry
	bmc         *bmcCaller
	consoles    *console.Ports
	bootAnswers *bootAnswers
	metrics     *metrics
	reporter    *reporter
}

func newServices(options Options) *services {
	s := &services{
		store: options.Store, settings: options.Settings, bootAnswers: new(bootAnswers),
		metrics: newMetrics(options.Registerer),
	}
	s.reporter = &reporter{log: options.Logger, metrics: s.metrics}
	s.registry = newRegistry(s)
	options.Node.Format = cluster.Format(lifecycle.FormatCurrent)
	s.cluster = cluster.New(cluster.Options{
		Node: options.Node, Store: options.Store, Hosts: s.registry, Logger: options.Logger,
		Registerer: options.Registerer, WallClock: options.WallClock,
	})
	s.lease, s.clock = s.cluster.Lease(), s.cluster.Clock()
	s.bmc = &bmcCaller{
		drivers: options.BMC, settings: s.settings, lease: s.lease, readers: newReaders(), log: options.Logger,
		metrics: s.metrics, store: s.store, clock: s.clock,
	}
	s.consoles = console.NewPorts(console.Options{
		Drivers: options.BMC, Store: options.Store, HasLease: s.lease.Valid, MaxSessions: options.MaxConsoles,
		Logger: options.Logger, Registerer: options.Registerer,
	})
	return s
}

// siteEnv is the part of the rules' environment that is the same for every host.
func (s *services) siteEnv(now time.Time) lifecycle.Env {
	site := s.lease.Site()
	return lifecycle.Env{
		// The database keeps microseconds, and a stored time must read back equal.
		Settings: s.settings, Now: now.Truncate(time.Microsecond), Random: random,
		Paused: s.lease.Paused(), RestoredAt: spec.Maybe(site.RestoredAt).Value.UTC(),
		Format: lifecycle.Format(site.Format),
	}
}

func random() uint64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:])
	return binary.LittleEndian.Uint64(bytes[:])
}
