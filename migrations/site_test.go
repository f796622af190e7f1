package migrations_test

import (
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// The secrets of the dumps in testdata. They guard nothing.
const (
	secretKey   = "the-secret-key-of-the-test-dumps-0123456789"
	bmcPassword = "bmc-password"
	userData    = "#cloud-config\nhostname: kept\n"
	script      = "#!ipxe\nchain http://127.0.0.1/installer\n"

	tenant, tokenLabel = "acme", "tenant-token"

	component, oldFirmware, newFirmware = "Firmware", "1.0", "2.0"
)

// maxTurns is far more than any workflow takes.
const maxTurns = 500

// site is a real store with every shard leased.
type site struct {
	*persistence.Store
	t      *testing.T
	leases cluster.Site
}

func openSite(t *testing.T, url string) *site {
	t.Helper()
	store, err := persistence.Open(t.Context(), persistence.Options{
		URL: url, SecretKey: secretKey, Logger: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	t.Cleanup(store.Close)
	s := &site{Store: store, t: t}
	node := cluster.Node{Name: "node-1", Process: "process-1", URL: "http://127.0.0.1:1", Lease: time.Hour, Format: 2}
	must(t, store.Join(t.Context(), node))
	must(t, store.Acquire(t.Context(), node, cluster.Shards))
	s.leases, err = store.Renew(t.Context(), node, cluster.Heartbeat{})
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine plays a host's actor and its well-behaved hardware, one turn at a time and on a clock of its own.
type machine struct {
	site   *site
	record actors.Record
	env    lifecycle.Env

	power    driver.PowerState
	firmware string
	// inbox is what the hardware has yet to say.
	inbox []lifecycle.Message
	// writes is what its BMCs were told.
	writes []driver.Command
}

func (s *site) machine(erase lifecycle.EraseMode, now time.Time) *machine {
	return &machine{site: s, power: driver.Off, firmware: oldFirmware, env: lifecycle.Env{Now: now, Random: rand.Uint64,
		Settings: &lifecycle.Settings{
			QuietWindow: 15 * time.Minute, ProvisioningDeadline: time.Hour, MaxServes: 4, RetryDelay: 30 * time.Second,
			BootTimeout: 15 * time.Minute, PowerPollInterval: time.Minute, PowerMismatchReadings: 2, PowerMaxAttempts: 3,
			PowerSettleTimeout: 2 * time.Minute, GracefulShutdownTimeout: 5 * time.Minute, PowerDownWait: 2 * time.Minute,
			StepTimeout: 30 * time.Minute, BMCTimeout: 30 * time.Second, BMCRetryInterval: 30 * time.Second,
			ReleaseErase: erase, EraseScript: script,
		}}}
}

func (m *machine) host() *lifecycle.Host { return &m.record.Host }

// load reads the host as a starting actor does.
func (m *machine) load(name string, downSince time.Time) {
	var err error
	m.record, err = m.site.Host(m.site.t.Context(), name)
	must(m.site.t, err)
	m.inbox = []lifecycle.Message{lifecycle.Loaded{DownSince: downSince}}
}

func (m *machine) send(message lifecycle.Message) {
	t := m.site.t
	m.env.Now = m.env.Now.Add(time.Millisecond)
	facts, err := m.site.Facts(t.Context(), m.host().Name)
	must(t, err)
	m.env.Facts = &facts
	outcome := lifecycle.Step(m.host(), message, m.env)
	if outcome.Err != nil {
		t.Fatalf("%s in %s refused %s: %v", m.host().Name, m.host().State, message.Kind(), outcome.Err)
	}
	if outcome.Changed {
		must(t, m.site.Commit(&actors.Change{Before: m.host(), Outcome: outcome, Version: m.record.Version,
			Epoch: m.site.leases.Leases[cluster.ShardOf(m.host().Name)].Epoch}))
		m.record.Version++
	}
	m.record.Host = outcome.Host
	if outcome.Write != nil {
		m.write(outcome.Write)
	}
	if outcome.Read != nil {
		m.inbox = append(m.inbox, m.observe(*outcome.Read))
	}
	if read := outcome.FactsRead; read != nil {
		m.inbox = append(m.inbox, lifecycle.FactsObserved{ID: read.ID, Facts: driver.Facts{CPUs: 2}})
	}
	if token := outcome.Boot.Token; outcome.Boot.Agent {
		m.inbox = append(m.inbox, lifecycle.AgentHello{Token: token, Run: "run", MACs: m.host().Spec.MACs},
			lifecycle.AgentReport{Token: token, Run: "run", Progress: lifecycle.Progress{Phase: lifecycle.PhaseInspected}})
	} else if outcome.Boot.Kind == lifecycle.RunScript {
		m.inbox = append(m.inbox, lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: outcome.Boot.Token})
	}
}

// runUntil lets the hardware answer, and time pass, until the host is as wanted.
func (m *machine) runUntil(wanted func(*lifecycle.Host) bool) {
	for range maxTurns {
		if wanted(m.host()) {
			return
		}
		var next lifecycle.Message = lifecycle.Tick{}
		switch host := m.host(); {
		case len(m.inbox) > 0:
			next, m.inbox = m.inbox[0], m.inbox[1:]
		case host.State == lifecycle.AssignedWaitingForProvisioningComplete || host.State == lifecycle.ReleasingErasing,
			host.State == lifecycle.AssignedRescue || host.State == lifecycle.InspectingWaitingForAgent,
			host.State == lifecycle.ReleasingErasingDrives && m.power == driver.On && host.Erase.AskedAt.IsZero():
			next = lifecycle.BootRequest{Source: netip.MustParseAddr("127.0.0.1")}
		case host.Live.Wake.After(m.env.Now):
			m.env.Now = host.Live.Wake
		}
		m.send(next)
	}
	m.site.t.Fatalf("%s is stuck in %s: %+v", m.host().Name, m.host().State, m.host().Failure)
}

func (m *machine) reach(state lifecycle.State) {
	m.runUntil(func(host *lifecycle.Host) bool { return host.State == state })
}

func (m *machine) write(write *lifecycle.Write) {
	written := lifecycle.Written{ID: write.ID}
	switch write.Command {
	case driver.PowerOn:
		m.power = driver.On
	case driver.GracefulOff, driver.ForceOff:
		m.power = driver.Off
	case driver.StartUpdate:
		m.firmware, written.Task = newFirmware, "/redfish/v1/TaskService/Tasks/1"
	case driver.EraseDrive:
		written.Task = "/redfish/v1/TaskService/Tasks/2"
	case driver.WarmRestart, driver.BootNetwork, driver.BootDisk, driver.RestartBMC:
	}
	m.writes, m.inbox = append(m.writes, write.Command), append(m.inbox, written)
}

func (m *machine) observe(read lifecycle.Read) lifecycle.Observed {
	host := m.host()
	observed := lifecycle.Observed{
		Read: read, Drives: []driver.Drive{{URI: "/redfish/v1/Drives/1", Name: "disk", Erasable: true}},
	}
	for target := range host.Spec.Targets() {
		reading := lifecycle.BMCReading{Reading: driver.Reading{Power: m.power},
			Inventory: driver.Inventory{Versions: map[string]string{component: m.firmware}, Known: []string{component}}}
		if host.Access(target).SystemURI == "" || read.Refreshes(target) {
			id := host.Spec.Endpoint(target).SystemID
			reading.System = &driver.System{
				ID: id, URI: "/redfish/v1/Systems/" + id, Serial: id, Can: driver.CanSwitchPower | driver.CanOverrideBoot,
			}
		}
		if target != spec.HostTarget {
			reading.Power = driver.On
		}
		if target == spec.HostTarget || read.DPUs {
			observed.BMCs = append(observed.BMCs, reading)
		}
	}
	for range host.Tasks.List() {
		observed.Tasks = append(observed.Tasks, driver.TaskReport{State: driver.TaskDone})
	}
	return observed
}
