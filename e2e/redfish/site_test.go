//go:build e2e

package redfish

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/e2e/rig"
)

const waitTimeout = 90 * time.Second

func startReeve(t *testing.T) *rig.Node {
	return rig.Run(t, rig.Options{Settings: map[string]string{
		"power_poll_interval": "200ms", "bmc_retry_interval": "100ms", "api_rate_limit": "100000",
	}})
}

type object map[string]any

// view holds the fields of a host or an instance that the tests read.
type view struct {
	ID, State, Status, PowerState, Problem string
	System                                 struct{ ID, Serial string }
	ReadingHardware                        bool
}

type host struct {
	t    *testing.T
	node *rig.Node
	name string
}

func register(t *testing.T, node *rig.Node, name, mac string, bmc object) host {
	t.Helper()
	h := host{t, node, name}
	h.call(http.MethodPost, "/hosts", object{"name": name, "macs": []string{mac}, "bmc": bmc, "maintenance": false})
	return h
}

func (h host) call(method, path string, body any) (answer view) {
	h.t.Helper()
	if _, err := h.node.Call(h.t.Context(), method, "/api/v1"+path, body, &answer); err != nil {
		h.t.Fatal(err)
	}
	return answer
}

func (h host) change(fields object) {
	h.t.Helper()
	h.call(http.MethodPatch, "/hosts/"+h.name, fields)
}

func (h host) await(what string, holds func(view) bool) view {
	h.t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(50 * time.Millisecond) {
		seen := h.call(http.MethodGet, "/hosts/"+h.name, nil)
		if holds(seen) {
			return seen
		}
		if time.Now().After(deadline) {
			h.t.Fatalf("gave up waiting for %s: %+v", what, seen)
		}
	}
}

func (h host) awaitProblem(words string) view {
	h.t.Helper()
	return h.await("a problem that says "+words, func(v view) bool { return strings.Contains(v.Problem, words) })
}

func (h host) awaitPower(power string) view {
	h.t.Helper()
	return h.await("Ready and "+power, func(v view) bool { return v.State == "Ready" && v.PowerState == power })
}
