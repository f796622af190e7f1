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

	agentRun, hostKey = "run", "ssh-ed25519 AAAAhost"
)

// disk is the one that each machine's agent finds.
var disk = lifecycle.Disk{Name: "sda", Path: "pci-0000:00:1f.2-ata-1", Serial: "disk-1", Bytes: 1 << 40}

// maxTurns is far more than any workflow takes.
const maxTurns = 500

// site is a real store with every shard leased.
type site struct {
	*persistence.Store
	t      *testing.T
	url    string
	leases cluster.Site
	// registered counts the hosts of a site that is being made.
	registered int
	// dumpedAt is when the dump of a restored site was made.
	dumpedAt time.Time
}

func openSite(t *testing.T, url string) *site {
	t.Helper()
	store, err := persistence.Open(t.Context(), persistence.Options{
		URL: url, SecretKey: secretKey, Logger: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	t.Cleanup(store.Close)
	s := &site{Store: store, t: t, url: url}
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
	facts    driver.Facts
	// refusal is how its own BMC answers every reading, unless it is nil.
	refusal *driver.BMCError
	// inbox is what the hardware has yet to say.
	inbox []lifecycle.Message
	// writes is what its BMCs were told.
	writes []driver.Command
}

func (s *site) machine(erase lifecycle.EraseMode, now time.Time) *machine {
	return &machine{site: s, power: driver.Off, firmware: oldFirmware, facts: driver.Facts{CPUs: 2},
		env: lifecycle.Env{Now: now, Random: rand.Uint64, Settings: &lifecycle.Settings{
			QuietWindow: 15 * time.Minute, ProvisioningDeadline: time.Hour, MaxServes: 4, RetryDelay: 30 * time.Second,
			BootTimeout: 15 * time.Minute, PowerPollInterval: time.Minute, PowerMismatchReadings: 2, PowerMaxAttempts: 3,
			PowerSettleTimeout: 2 * time.Minute, GracefulShutdownTimeout: 5 * time.Minute, PowerDownWait: 2 * time.Minute,
			StepTimeout: 30 * time.Minute, BMCTimeout: 30 * time.Second, BMCRetryInterval: 30 * time.Second,
			ReleaseErase: erase, EraseScript: script,
		}}}
}

func (m *machine) host() *lifecycle.Host { return &m.record.Host }

// newMachine is for a site that is being made.
func (s *site) newMachine(erase lifecycle.EraseMode) *machine {
	return s.machine(erase, time.Now().UTC().Add(-time.Hour).Truncate(time.Second))
}

// resume gives the machine of a restored host, a day after the dump.
func (s *site) resume(name string, erase lifecycle.EraseMode) *machine {
	m := s.machine(erase, s.dumpedAt.Add(24*time.Hour))
	m.load(name, s.dumpedAt)
	if m.host().Power == driver.On {
		m.power = driver.On
	}
	return m
}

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
		m.inbox = append(m.inbox, lifecycle.FactsObserved{ID: read.ID, Facts: m.facts})
	}
	if call := outcome.PasswordCall; call != nil {
		m.inbox = append(m.inbox, lifecycle.PasswordAnswered{ID: call.ID, LoggedIn: call.Change.Password})
	}
	if task := outcome.Agent.Task; task != nil {
		m.runAgent(task.Job)
	}
	if token := outcome.Boot.Token; outcome.Boot.Agent {
		m.inbox = append(m.inbox, lifecycle.AgentHello{Token: token, Run: agentRun, MACs: m.host().Spec.MACs,
			Disks: []lifecycle.Disk{disk}, Facts: &m.facts})
	} else if outcome.Boot.Kind == lifecycle.RunScript {
		m.inbox = append(m.inbox, lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: outcome.Boot.Token})
	}
}

// runAgent has the agent do its job for the running attempt, and a new OS phone home.
func (m *machine) runAgent(job lifecycle.AgentJob) {
	token := m.host().RunningAttempt().Token
	report := func(phase lifecycle.Phase) lifecycle.AgentReport {
		return lifecycle.AgentReport{Token: token, Run: agentRun, Progress: lifecycle.Progress{Phase: phase},
			Disks: []lifecycle.Disk{disk}, RootDisk: disk, Facts: &m.facts}
	}
	switch job {
	case lifecycle.ImageJob:
		m.inbox = append(m.inbox, report(lifecycle.PhaseWriting), report(lifecycle.PhaseFinishing),
			report(lifecycle.PhaseInstalled),
			lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: token, HostKeys: lifecycle.HostKeys{hostKey}})
	case lifecycle.EraseJob:
		erased := report(lifecycle.PhaseErased)
		erased.Erasures = []lifecycle.Erasure{{Disk: disk, Method: "overwrite", Marks: 64}}
		m.inbox = append(m.inbox, report(lifecycle.PhaseErasing), erased)
	case lifecycle.InspectJob:
		m.inbox = append(m.inbox, report(lifecycle.PhaseInspected))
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
		} else if m.refusal != nil {
			reading = lifecycle.BMCReading{Err: m.refusal}
		}
		if target == spec.HostTarget || read.DPUs {
			observed.BMCs = append(observed.BMCs, reading)
		}
	}
	if read.Baseline {
		var err error
		observed.BaselineAnswer, err = m.site.AskBaseline(m.site.t.Context(), host.Name, host.Spec.Labels,
			host.FirmwareJob.Update)
		must(m.site.t, err)
	}
	for range host.Tasks.List() {
		observed.Tasks = append(observed.Tasks, driver.TaskReport{State: driver.TaskDone})
	}
	return observed
}
