package rollout_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/pgtest"
)

const (
	baselineName = "bios"
	// round is how far the clock moves between two passes over the hosts.
	round = 20 * time.Second
)

// racks is in the order in which a roll-out must take them.
var racks = []string{"r2", "r10", "r11"}

var settings = lifecycle.Settings{
	QuietWindow: 5 * time.Minute, ProvisioningDeadline: time.Hour, MaxServes: 4, RetryDelay: round,
	BootTimeout: 5 * time.Minute, PowerPollInterval: 2 * time.Minute, PowerMismatchReadings: 2, PowerMaxAttempts: 3,
	PowerSettleTimeout: time.Minute, GracefulShutdownTimeout: time.Minute, PowerDownWait: time.Minute,
	StepTimeout: 8 * time.Minute, BMCTimeout: round, BMCRetryInterval: round, ReleaseErase: lifecycle.EraseNone,
}

// host is a machine, and what its actor would hold.
type host struct {
	machine
	record actors.Record
	// reading is the read that the BMC has yet to answer.
	reading *lifecycle.Read
}

func (h *host) stored() *lifecycle.Host { return &h.record.Host }

// site is the real rules, roller and store, on a clock of its own. It plays the actors, and so is the roller's fleet.
type site struct {
	t       *testing.T
	random  *rand.Rand
	now     time.Time
	store   *persistence.Store
	roller  rollout.Roller
	hosts   []*host
	referee referee
	story   []string
}

func newSite(t *testing.T, seed uint64) *site {
	logger := slog.New(slog.DiscardHandler)
	store, err := persistence.Open(t.Context(), persistence.Options{
		URL: pgtest.URL(t), SecretKey: "the secret key of the simulation", Logger: logger,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	s := &site{t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0).UTC(), store: store}
	s.roller = rollout.Roller{Fleet: s, Store: store.Rollouts, Logger: logger}
	s.referee = referee{site: s, applying: hostSet{}, excused: hostSet{}}
	inventory := persistence.Import{Caller: s.caller()}
	for i := range 5 + s.random.IntN(4) {
		h := &host{machine: machine{
			name: fmt.Sprint("h", i), rack: pick(s, racks...), power: pick(s, driver.On, driver.Off), running: factoryImage,
		}}
		s.hosts = append(s.hosts, h)
		inventory.Rows = append(inventory.Rows, persistence.ImportRow{Name: h.name, Fields: spec.HostFields{
			MACs: spec.Some([]string{fmt.Sprint("02:00:00:00:00:0", i)}), Labels: spec.Some(spec.Labels{"rack": h.rack}),
			BMC: spec.EndpointFields{Address: spec.Some(fmt.Sprint("127.0.0.1:", 1+i))}, Maintenance: spec.Some(false),
		}})
	}
	_, err = store.Import(t.Context(), inventory)
	s.must(err)
	for _, h := range s.hosts {
		s.load(h, lifecycle.Loaded{})
	}
	return s
}

func pick[T any](s *site, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) note(format string, args ...any) {
	s.story = append(s.story, s.now.Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (s *site) caller() persistence.Caller {
	return persistence.Caller{Caller: actors.Caller{By: "operator"}, Env: s.Env()}
}

func (s *site) host(name string) *host {
	return s.hosts[slices.IndexFunc(s.hosts, func(h *host) bool { return h.name == name })]
}

func (*site) Leads() bool { return true }

func (s *site) Env() lifecycle.Env {
	return lifecycle.Env{Settings: &settings, Now: s.now, Random: s.random.Uint64, Format: lifecycle.FormatCurrent}
}

func (s *site) Ask(_ context.Context, request actors.Request) (lifecycle.Host, error) {
	h := s.host(request.Host)
	if refusal := s.deliver(h, request.Message); refusal != nil {
		return lifecycle.Host{}, refusal
	}
	return *h.stored(), nil
}

func (s *site) CompareFirmware(_ context.Context, name string, u *lifecycle.Update) (lifecycle.Comparison, error) {
	h := s.host(name)
	return u.Compare(h.stored().Spec, []lifecycle.BMCReading{{Inventory: h.inventory()}}), nil
}

func (s *site) TakeUp(_ context.Context, names []string) {
	for _, name := range names {
		s.load(s.host(name), lifecycle.Loaded{})
	}
}

// load reads a host again. Its actor keeps what is only in memory, unless it has been down.
func (s *site) load(h *host, loaded lifecycle.Loaded) {
	record, err := s.store.Host(s.t.Context(), h.name)
	s.must(err)
	if loaded.DownSince.IsZero() {
		record.Host.Live = h.stored().Live
	}
	h.record = record
	_ = s.deliver(h, loaded) // It is never refused.
}

func (s *site) deliver(h *host, message lifecycle.Message) *spec.RequestError {
	s.now = s.now.Add(time.Millisecond)
	outcome := lifecycle.Step(h.stored(), message, s.Env())
	if outcome.Err != nil {
		return outcome.Err
	}
	if outcome.Changed {
		s.must(s.store.Commit(&actors.Change{Before: h.stored(), Outcome: outcome, Version: h.record.Version}))
		h.record.Version++
	}
	for _, event := range outcome.Events {
		s.note("%s: %s", h.name, event.Message)
	}
	s.referee.judge(h, message, outcome)
	h.record.Host, h.reading = outcome.Host, cmp.Or(outcome.Read, h.reading)
	if outcome.Write != nil {
		return s.deliver(h, h.obey(outcome.Write, s.now))
	}
	return nil
}

// runHost lets one thing happen to a host, so that an operator's move can fall between any two.
func (s *site) runHost(h *host) {
	var message lifecycle.Message
	switch wake := h.stored().Live.Wake; {
	case h.finishPOST(s.now):
		s.referee.sawBoot(h)
		message = lifecycle.BootRequest{Source: netip.MustParseAddr("127.0.0.1")}
	case h.reading != nil:
		observed := h.show(h.stored(), *h.reading, s.now)
		if h.reading = nil; observed.Baseline && h.stored().FirmwareJob.Update != nil {
			var err error
			observed.BaselineAnswer, err = s.store.AskBaseline(s.t.Context(), h.name, h.stored().Spec.Labels,
				h.stored().FirmwareJob.Update)
			s.must(err)
		}
		message = observed
	case !wake.IsZero() && !s.now.Before(wake):
		message = lifecycle.Tick{}
	default:
		return
	}
	_ = s.deliver(h, message) // None of these is ever refused.
}

// runRound runs the roller at uneven times. An operator may move after it has read the baselines.
func (s *site) runRound(move func()) {
	s.now = s.now.Add(round)
	if s.random.IntN(3) == 0 {
		baselines, err := s.store.Rollouts.Baselines(s.t.Context())
		s.must(err)
		move()
		_, err = pick(s, rollout.CheckPass, rollout.RollPass, rollout.RollPass)(&s.roller, s.t.Context(), baselines)
		s.must(err)
	}
	for range 2 {
		for _, i := range s.random.Perm(len(s.hosts)) {
			s.runHost(s.hosts[i])
		}
		move()
	}
}
