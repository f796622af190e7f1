//go:build e2e

package simulated

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

type hardware struct {
	CPUs, Cores, MemoryGiB, GPUs *int
	GPUModel, Arch, Health       string
	Disks                        []struct{ Serial string }
	NICs                         []struct {
		MAC    string
		Switch *struct{ Name, Port string }
	}
	Sources map[string]struct{ Source string }
	Unread  []string
}

// summary has ? for what is unknown.
func (h hardware) summary() string {
	known := func(n *int) string {
		if n == nil {
			return "?"
		}
		return fmt.Sprint(*n)
	}
	disks := "?"
	if h.Disks != nil {
		disks = fmt.Sprint(len(h.Disks))
	}
	return fmt.Sprintf("%s cores, %s GiB, %s GPUs, %s disks", known(h.Cores), known(h.MemoryGiB), known(h.GPUs), disks)
}

const wholeMachine = "32 cores, 128 GiB, 8 GPUs, 2 disks"

func (m *subject) awaitFacts() (facts hardware) {
	m.t.Helper()
	m.await("the BMC's facts", func() bool {
		host := m.host()
		return !host.ReadingHardware && !host.Refreshing
	})
	_, err := m.site.Call(m.t.Context(), http.MethodGet, "/api/v1"+m.hostPath()+"/hardware", nil, &facts)
	must(m.t, err)
	return facts
}

func (m *subject) refresh() hardware {
	m.t.Helper()
	m.call(http.MethodPost, m.hostPath()+"/refresh", nil)
	return m.awaitFacts()
}

func (m *subject) expectFacts(facts hardware, want string) {
	m.t.Helper()
	m.expect(facts.summary() == want, "the facts are %s, want %s; unread: %q", facts.summary(), want, facts.Unread)
}

func (m *subject) expectFree() {
	m.t.Helper()
	host := m.host()
	m.expect(host.Availability == "free", "the host is %s: %s", host.Availability, host.Problem)
}

func (m *subject) inspect() hardware {
	m.t.Helper()
	m.cli("host", "inspect", m.Name(), "--wait")
	m.expectUntouched()
	m.expect(m.Status().Power == sim.Off, "the host was left on")
	return m.awaitFacts()
}

func withGPUs(run func(*subject, sim.FaultInfo)) journey { return journey{gpus: 8, run: run} }

func showsFacts(want string) journey {
	return withGPUs(func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() { m.provision(1) })
		m.expectFacts(m.awaitFacts(), want)
	})
}

// losesAPart has the fault strike a host whose facts are known, and mends it.
func losesAPart(words string, with ...sim.Fault) journey {
	return withGPUs(func(m *subject, fault sim.FaultInfo) {
		m.register()
		m.expectFacts(m.awaitFacts(), wholeMachine)
		faults := slices.Concat(with, []sim.Fault{fault.Fault})
		m.Inject(faults...)
		m.refresh()
		m.awaitProblem(words)
		m.expect(m.host().Availability == "blocked", "the host is not kept from tenants")
		for _, fault := range faults {
			m.Clear(fault)
		}
		m.expectFacts(m.refresh(), wholeMachine)
		m.expectFree()
	})
}

func seemsShortWhileOffAndInPOST() journey {
	return journey{gpus: 8, timing: sim.Timing{POST: 4 * time.Second}, run: func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() { m.expectFacts(m.awaitFacts(), wholeMachine) })
		for range 2 {
			m.PressPowerButton()
			m.expectFacts(m.refresh(), wholeMachine)
		}
		m.provision(1)
		events, err := m.history()
		must(m.t, err)
		m.expect(!strings.Contains(fmt.Sprint(events), "has lost"), "a loss was raised")
	}}
}

func criticalHealthShows(m *subject, fault sim.FaultInfo) {
	m.register()
	m.Inject(fault.Fault)
	m.await("the health", func() bool { return m.host().Health == "Critical" })
	m.provision(1)
}

func gpuThatOnlyTheAgentMisses(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() { m.expectFacts(m.awaitFacts(), wholeMachine) })
	m.expectFacts(m.inspect(), "32 cores, 128 GiB, 7 GPUs, 2 disks")
	m.awaitProblem("the agent shows 7 gpus in place of 8")
	m.cli("host", "accept-hardware", m.Name())
	m.expectFree()
}

func inspectionEndsWithoutSwitches(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		nics := m.inspect().NICs
		m.expect(len(nics) == 2 && nics[0].Switch == nil, "the NICs are %+v", nics)
	})
}

func learnsMACs(dpus int) journey {
	return journey{dpus: dpus, run: func(m *subject, fault sim.FaultInfo) {
		m.withoutMACs = true
		m.through(fault, func() { m.provision(1) })
	}}
}

func learnsMACsOnceItRuns(m *subject, fault sim.FaultInfo) {
	m.withoutMACs = true
	m.PressPowerButton()
	m.through(fault, func() { m.awaitProblem("--desired-power-state on") })
	m.cli("host", "power-options", "update", m.Name(), "--desired-power-state", "on")
	m.awaitNoProblem()
	m.provision(1)
}

// takeMACOfUnknownMachine has the machine boot from the network, and runs the command that Reeve shows for it.
func (m *subject) takeMACOfUnknownMachine() {
	m.t.Helper()
	m.Reboot()
	var command string
	m.await("the machine to be recognised", func() bool {
		var unknown struct {
			Items []struct{ Host, Command string }
		}
		_, err := m.site.Call(m.t.Context(), http.MethodGet, "/api/v1/unknown-machines", nil, &unknown)
		must(m.t, err)
		for _, machine := range unknown.Items {
			if machine.Host == m.Name() {
				command = machine.Command
			}
		}
		return command != ""
	})
	m.expect(strings.Contains(m.cli("host", "unknown"), command), "the command line does not show %q", command)
	m.cli(strings.Fields(command)[1:]...)
	m.awaitNoProblem()
	m.provision(1)
}

func isToldWhatToDoWithoutMACs(m *subject, fault sim.FaultInfo) {
	m.withoutMACs = true
	m.through(fault, func() { m.awaitProblem("reeve host unknown") })
	m.expect(m.host().Availability == "blocked", "a host without MACs can be rented")
	m.takeMACOfUnknownMachine()
}

func newNICIsRecognised(m *subject, fault sim.FaultInfo) {
	m.register()
	m.Inject(fault.Fault, sim.UUIDByteOrder)
	m.takeMACOfUnknownMachine()
}

func TestARackOfGPUsFromItsBMCsToItsTenant(t *testing.T) {
	t.Parallel()
	s := newAgentSite(t, nil)
	var rack []*subject
	inventory := "name,bmc_address,bmc_username,bmc_password,pool,label.rack\n"
	for _, listing := range []sim.GPUListing{sim.GPUsAsProcessors, sim.GPUsOnBaseboard, sim.GPUsAsPCIeDevices} {
		m := s.rack(t, sim.Config{GPUs: 8, GPUListing: listing, On: true, OS: oldOS})
		inventory += fmt.Sprintf("%s,%s,%s,%s,h100,r1\n", m.Name(), m.addresses.Host,
			sim.DefaultUsername, sim.DefaultPassword)
		rack = append(rack, m)
	}
	broken, ailing, sound := rack[0], rack[1], rack[2]
	as := func(token string, args ...string) string {
		command := s.Command(t.Context(), args...)
		command.Env, command.Stdin = append(command.Env, "REEVE_TOKEN="+token), strings.NewReader(inventory)
		out, _ := command.CombinedOutput() // The words tell success from failure.
		return string(out)
	}
	says := func(out string, words ...string) {
		t.Helper()
		for _, word := range words {
			sound.expect(strings.Contains(out, word), "%q does not say %q", out, word)
		}
	}
	says(as(s.Token(), "host", "import", "-", "--available", "--wait"), "3 of 3 BMCs answered")
	for _, m := range rack {
		m.expectFacts(m.awaitFacts(), wholeMachine)
	}
	says(sound.cli("host", "show", sound.Name()), "8 GPUs ("+sim.DefaultGPUModel+")", sound.MACs()[0], "h100")
	facts := sound.inspect()
	sound.expect(facts.NICs[0].Switch != nil && facts.Sources["nics"].Source == "agent", "the agent shows %+v", facts)
	says(sound.cli("host", "hardware", sound.Name()), "to "+facts.NICs[0].Switch.Name+" port "+facts.NICs[0].Switch.Port)

	broken.Inject(sim.GPUMissing)
	ailing.Inject(sim.HealthCritical)
	says(as(s.Token(), "host", "refresh", broken.Name(), "--wait"), "7 GPUs in place of 8")
	ailing.await("the health", func() bool { return ailing.host().Health == "Critical" })
	short := sound.cli("host", "list", "--pool", "h100", "--require", "gpus<8")
	sound.expect(strings.Count(short, "\nsim-") == 1 && strings.Contains(short, "\n"+broken.Name()),
		"the list is %s", short)

	token := func(name string, pools ...string) string {
		var tenant struct{ Token string }
		_, err := s.Call(t.Context(), http.MethodPost, "/api/v1/tenants", object{"name": name, "pools": pools}, &tenant)
		must(t, err)
		return tenant.Token
	}
	lab, stranger := token("lab", "h100"), token("stranger", "default")
	sound.storeImage(sound.imageOf(tenantOS))
	rent := []string{"instance", "create", "train", "--image", sound.Name(), "--require", "gpus>=8", "--wait"}
	refusal := as(stranger, rent...) + as(stranger, "capacity")
	sound.expect(strings.Contains(refusal, "no free host") && !strings.Contains(refusal, "h100"), "%s", refusal)
	says(as(lab, "capacity"), "h100", sim.DefaultGPUModel)
	says(as(lab, rent...), "Ready")
	sound.expect(sound.host().InstanceID != "", "the host in critical health was not chosen last")

	says(sound.cli("host", "maintenance", "--selector", "rack=r1", "on", "--reason", "ticket 7"), "3 hosts")
	shown := as(lab, "instance", "show", "train") + as(lab, "instance", "events", "train")
	sound.expect(strings.Contains(shown, "in maintenance") && !strings.Contains(shown, "ticket"), "%s", shown)
	broken.installImage(1)
	broken.release()
	says(broken.cli("host", "show", broken.Name()), "on: ticket 7", "7 GPUs in place of 8")
}
