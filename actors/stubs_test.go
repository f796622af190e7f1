package actors_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func testSettings() *lifecycle.Settings {
	return &lifecycle.Settings{
		QuietWindow: 15 * time.Minute, ProvisioningDeadline: time.Hour, MaxServes: 4, RetryDelay: 30 * time.Second,
		BootTimeout:       15 * time.Minute,
		PowerPollInterval: time.Minute, PowerMismatchReadings: 2, PowerMaxAttempts: 3, PowerSettleTimeout: 2 * time.Minute,
		GracefulShutdownTimeout: 5 * time.Minute, PowerDownWait: 2 * time.Minute, StepTimeout: 30 * time.Minute,
		BMCTimeout: 30 * time.Second, BMCRetryInterval: 5 * time.Second, ReleaseErase: lifecycle.EraseNone}
}

func hostName(n int) string { return fmt.Sprint("h", n) }

func macOf(n int) spec.MAC {
	return spec.MAC(fmt.Sprintf("02:00:00:00:%02x:%02x", 1+n/256, n%256))
}

func fieldsOf(n int) spec.HostFields {
	return spec.HostFields{MACs: spec.Some([]string{string(macOf(n))}), BMC: spec.EndpointFields{
		Address: spec.Some("127.0.0.1:1"), SystemID: spec.Some(hostName(n))}}
}

// switches is a rack of BMCs that obey at once, by system id. It dials nothing, and has none of the
// optional capabilities.
type switches struct {
	mu     sync.Mutex
	on     map[string]bool
	writes map[string][]driver.Command
	// serial and uuid are what every system shows.
	serial, uuid string
	// before runs ahead of every call, and may hang, fail or panic.
	before func(ctx context.Context, host string) error
}

func newSwitches() *switches {
	return &switches{on: map[string]bool{}, writes: map[string][]driver.Command{}}
}

func (s *switches) misbehave(before func(context.Context, string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

func (s *switches) do(ctx context.Context, access driver.Access, work func(host string)) error {
	s.mu.Lock()
	before := s.before
	s.mu.Unlock()
	if before != nil {
		if err := before(ctx, access.SystemID); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	work(access.SystemID)
	return nil
}

func (s *switches) Pick(spec.Endpoint) (driver.Driver, error) { return s, nil }

func (s *switches) Identify(ctx context.Context, access driver.Access) (system driver.System, err error) {
	err = s.do(ctx, access, func(host string) {
		system = driver.System{
			ID: host, URI: "/" + host, Serial: s.serial, UUID: s.uuid, Can: driver.CanSwitchPower | driver.CanOverrideBoot,
		}
	})
	return system, err
}

func (s *switches) Read(ctx context.Context, access driver.Access) (reading driver.Reading, err error) {
	err = s.do(ctx, access, func(host string) {
		if reading.Power = driver.Off; s.on[host] {
			reading.Power = driver.On
		}
	})
	return reading, err
}

func (s *switches) Reset(ctx context.Context, access driver.Access, action driver.Command) (string, error) {
	return "", s.do(ctx, access, func(host string) {
		s.on[host], s.writes[host] = action == driver.PowerOn, append(s.writes[host], action)
	})
}

func (s *switches) SetBoot(
	ctx context.Context, access driver.Access, action driver.Command, _ driver.BootMode,
) (bool, error) {
	return false, s.do(ctx, access, func(host string) { s.writes[host] = append(s.writes[host], action) })
}

func (s *switches) written(host string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprint(s.writes[host])
}

var errAway = errors.New("the database is away")

// memory is a store for one node that works on fake time, which PostgreSQL cannot.
type memory struct {
	actors.Store
	mu        sync.Mutex
	records   map[string]actors.Record
	reserved  []actors.Record
	pages     []console.Page
	other     cluster.Member
	commits   int
	owner     string
	renewedAt time.Time
	unserved  time.Duration
	paused    bool
	// clockOffset is how far the database's clock is ahead, and clockSteps what has been reported.
	clockOffset time.Duration
	clockSteps  []cluster.ClockStep
	// away fails everything, and unrenewable only the lease.
	away, unrenewable bool
	// around stands in for each commit, which it may carry out, fail, or both.
	around func(change *actors.Change, commit func() error) error
}

// locked runs work on the store's data, and fails while the database is away.
func (m *memory) locked(work func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.away {
		return errAway
	}
	return work()
}

func (m *memory) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *memory) Host(_ context.Context, name string) (record actors.Record, err error) {
	err = m.locked(func() error {
		var found bool
		if record, found = m.records[name]; !found {
			return actors.NoSuchHost(name)
		}
		return nil
	})
	return record, err
}

func (m *memory) Fence(_ context.Context, name string, _ int64) error {
	return m.locked(func() error { m.put(m.records[name].Host); return nil })
}

func (m *memory) put(host lifecycle.Host) {
	host.Live = lifecycle.Live{}
	m.records[host.Name] = actors.Record{Host: host, Version: m.records[host.Name].Version + 1}
}

func (m *memory) Load(_ context.Context, _ []cluster.Shard, each func(actors.Record)) error {
	var records []actors.Record
	err := m.locked(func() error {
		for _, record := range m.records {
			records = append(records, record)
		}
		return nil
	})
	for _, record := range records {
		each(record)
	}
	return err
}

func (m *memory) Commit(change *actors.Change) error {
	commit := func() error {
		return m.locked(func() error {
			if m.records[change.Before.Name].Version != change.Version {
				return actors.ErrStale
			}
			m.commits++
			if m.put(change.Outcome.Host); change.Outcome.Removed {
				delete(m.records, change.Before.Name)
			}
			return nil
		})
	}
	var around func(*actors.Change, func() error) error
	if m.set(func() { around = m.around }); around != nil {
		return around(change, commit)
	}
	return commit()
}

func (m *memory) Join(_ context.Context, node cluster.Node) error {
	return m.locked(func() error { m.owner, m.unserved = node.Name, time.Since(m.renewedAt); return nil })
}

func (m *memory) Renew(context.Context, cluster.Node, cluster.Heartbeat) (site cluster.Site, err error) {
	err = m.locked(func() error {
		if m.unrenewable {
			return errAway
		}
		m.renewedAt = time.Now()
		site.Now = time.Now().Add(m.clockOffset).UTC()
		site.Paused, site.Nodes = m.paused, []cluster.Member{{Name: m.owner}, m.other}
		for i := range site.Leases {
			site.Leases[i] = cluster.Lease{Owner: m.owner, Unserved: m.unserved}
		}
		return nil
	})
	return site, err
}

func (m *memory) TakeReservations(_ context.Context, _ []cluster.Shard, _ []int64, each func(actors.Record)) error {
	var reserved []actors.Record
	m.set(func() { reserved, m.reserved = m.reserved, nil })
	for _, record := range reserved {
		each(record)
	}
	return nil
}

func (m *memory) ReportClockStep(_ context.Context, _ cluster.Node, step cluster.ClockStep) error {
	return m.locked(func() error { m.clockSteps = append(m.clockSteps, step); return nil })
}

func (m *memory) Facts(context.Context, string) (lifecycle.FactsRecord, error) {
	return lifecycle.FactsRecord{}, m.locked(func() error { return nil })
}

func (*memory) LeftData(context.Context, []string) ([]lifecycle.LeftData, error)     { return nil, nil }
func (*memory) RecordUnknownMachines(context.Context, []actors.UnknownMachine) error { return nil }
func (*memory) Release(context.Context, cluster.Node, []cluster.Shard) error         { return nil }
func (*memory) Leave(context.Context, cluster.Node) error                            { return nil }
func (*memory) SiteChanged() <-chan struct{}                                         { return nil }
