//go:build e2e

package multinode

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"example.com/reeve/api/wire"
)

// ReadyOnPhoneHome is the key in [Site.Counts] of the times that a tenant has found its own OS on a Ready host's disk.
const ReadyOnPhoneHome = "settled: Ready phone-home"

// LoadConfig describes a [Load].
type LoadConfig struct {
	Tenants int
	// Seed fixes the tenants' choices.
	Seed uint64
	// FirmwareUpdates has the tenants ask for DPU updates too.
	FirmwareUpdates bool
}

// Load is tenants that keep renting, changing and releasing hosts.
type Load struct {
	site    *Site
	told    *ledger
	events  func() []wire.Event
	stop    context.CancelFunc
	tenants sync.WaitGroup
}

// StartLoad sets tenants to work on a site that has had no instance. The caller must Stop them.
func (s *Site) StartLoad(config LoadConfig) *Load {
	working, stop := context.WithCancel(s.t.Context())
	l := &Load{site: s, events: s.follow(), stop: stop,
		told: &ledger{installs: map[string]int{}, rescues: map[string]int{}, holders: map[string]string{}}}
	for i := range uint64(config.Tenants) {
		w := &tenant{Site: s, ledger: l.told, random: rand.New(rand.NewPCG(config.Seed, i+1)), name: fmt.Sprint("w", i),
			updatesFirmware: config.FirmwareUpdates}
		l.tenants.Go(func() { w.work(working) })
	}
	return l
}

// Stop returns once every tenant has had its last answer. It may be called again.
func (l *Load) Stop() {
	l.stop()
	l.tenants.Wait()
}

// Audit waits for the hosts of a stopped load to come to rest. It then holds the events against what the tenants were
// told, the BMCs' logs and the scripts that went out. Freezes are the times at which a node's process was stopped.
func (l *Load) Audit(freezes []Span) {
	s := l.site
	s.AwaitRest()
	events := l.events()
	s.auditHistory(events, l.told)
	s.auditPower(events, freezes)
	s.auditScripts()
	counts := s.Counts()
	if counts[ReadyOnPhoneHome] == 0 || counts["BMC commands"] == 0 || counts["attempts served"] == 0 {
		s.t.Error("the run did too little to show anything")
	}
	if s.agent && (counts[readyOnImage] == 0 || counts[erasesArmed] == 0 || counts[rescueRuns] == 0) {
		s.t.Error("the run lacks an image install, an erase or a rescue")
	}
	if len(s.hasConsole) > 0 && (counts[ipmiCommands] == 0 || counts[ownRecordings] == 0) {
		s.t.Error("the run lacks a command in IPMI, or a recorded console")
	}
	s.t.Logf("%6d  events", len(events))
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		s.t.Logf("%6d  %s", counts[what], what)
	}
}
