//go:build e2e

package simulated

import (
	"net/http"
	"slices"
	"strings"

	"example.com/reeve/bmc/sim"
)

// carriedOut gives the writes that a BMC accepted, of those that match.
func carriedOut(bmc *sim.BMC, matches func(sim.Request) bool) []sim.Request {
	return slices.DeleteFunc(bmc.Writes(), func(r sim.Request) bool {
		return r.Status >= http.StatusMultipleChoices || !matches(r)
	})
}

func imagesSent(bmc *sim.BMC) int {
	return len(carriedOut(bmc, func(r sim.Request) bool { return strings.Contains(r.Path, "/UpdateService/") }))
}

func bmcResets(bmc *sim.BMC) int {
	return len(carriedOut(bmc, func(r sim.Request) bool { return strings.HasSuffix(r.Path, "/Manager.Reset") }))
}

func (m *subject) hostResets(kind string) int {
	return len(carriedOut(m.BMC(), func(r sim.Request) bool {
		return r.ResetType == kind && strings.Contains(r.Path, "/Systems/")
	}))
}

// overrides gives the target of each boot override that was set, in order.
func (m *subject) overrides() []string {
	var targets []string
	for _, write := range carriedOut(m.BMC(), func(r sim.Request) bool { return r.BootTarget != "" }) {
		targets = append(targets, write.BootTarget)
	}
	return targets
}

// timesOff counts the host's losses of power.
func (m *subject) timesOff() int {
	return len(slices.DeleteFunc(m.BMC().PowerLog(), func(c sim.PowerChange) bool { return c.State != sim.Off }))
}
