//go:build e2e

package simulated

import (
	"net/http"
	"slices"
	"strings"

	"example.com/reeve/bmc/sim"
)

// slowBMCTimers leave time for one slow reply within bmc_timeout, and not for three.
var slowBMCTimers = map[string]string{
	"bmc_timeout": "2s", "power_settle_timeout": "8s", "graceful_shutdown_timeout": "8s",
}

func slowBMCGetsEachCommandOnce(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.create(sim.Script{}, nil)
		m.await("the cold start", func() bool { return m.Status().Boots > 0 })
		// A stall can take one reply past bmc_timeout, and that override is rightly sent again.
		// A limit that the BMC's own pace overruns would fail every try, and with them the install.
		overrides, allowed := m.overrides(), 1+m.timeouts("boot-network")
		m.expect(slices.Equal(slices.Compact(slices.Clone(overrides)), []string{"Pxe"}) && len(overrides) <= allowed,
			"want one override before the start, and another only after a timeout, got %v", overrides)
		m.awaitInstalled(1)
	})
	m.expect(m.hostResets("On") == 1, "the host was switched on %d times", m.hostResets("On"))
}

// timeouts counts the commands of one kind that Reeve gave up waiting for.
func (m *subject) timeouts(action string) int {
	m.t.Helper()
	events, err := m.history()
	must(m.t, err)
	return len(slices.DeleteFunc(events, func(e event) bool {
		return e.Kind != "command-failed" || e.Action != action || !strings.Contains(e.Message, "did not answer in time")
	}))
}

func negativeSerialIsTakenOrNamed(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault, sim.TLS)
	m.login = object{"tls": "insecure", "legacyCiphers": true}
	m.submit()
	var host view
	m.await("a connection or a problem", func() bool {
		host = m.host()
		// On a busy computer, the first handshake may wait too long for the simulator's RSA key.
		return host.State == "Ready" || host.Problem != "" && !strings.Contains(host.Problem, "did not answer in time")
	})
	if host.State == "Ready" {
		m.provision(1)
		return
	}
	named := strings.Contains(host.Problem, "negative serial") && !strings.Contains(host.Problem, "the network")
	m.expect(named, "the problem does not name its cause: %s", host.Problem)
}

func dpuLoginBlocksTheHost(m *subject, fault sim.FaultInfo) {
	m.DPUs()[1].Inject(fault.Fault)
	m.register()
	var blocking []condition
	m.await("a blocking condition", func() bool {
		blocking = slices.DeleteFunc(m.host().Conditions, func(c condition) bool { return !c.Blocking })
		return len(blocking) > 0
	})
	found := blocking[0]
	m.expect(len(blocking) == 1 && found.Target == "dpu1" && found.Code != "" && !found.Since.IsZero(), "conditions: %+v",
		blocking)
	m.awaitProblem("dpu1")

	// The label keeps the order from the other journeys' hosts.
	label := object{"only": m.Name()}
	m.call(http.MethodPatch, m.hostPath(), object{"labels": label})
	order := object{"name": "on-" + m.Name(), "selector": label, "ipxeScript": sim.Script{Images: m.site.images}.String()}
	status := m.status(http.MethodPost, "/instances", order)
	m.expect(status == http.StatusConflict, "an order that only the blocked host fits got %d", status)

	m.DPUs()[1].SetPassword(sim.DefaultPassword)
	m.cli("host", "refresh", m.Name())
	m.awaitNoProblem()
	m.provision(1)
}
