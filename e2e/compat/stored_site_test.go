//go:build e2e

package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

func TestTheDataFolderOfTheReleaseOpensAndRunsToItsEnd(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		s := newStoredSite(t, b.released)
		before := s.snapshot()
		must(t, s.node.Stop(t.Context()))

		s.node.Install(b.current)
		must(t, s.node.Start(t.Context()))
		s.checkNothingIsLost(before)
		s.runToTheEnd()
	})
}

func TestABackupOfTheReleaseRestoresAndRunsToItsEnd(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		s := newStoredSite(t, b.released)
		before := s.snapshot()
		must(t, s.node.Stop(t.Context()))
		backup := filepath.Join(t.TempDir(), "site.backup")
		_, err := s.node.CLI(t.Context(), "backup", backup)
		must(t, err)

		// The new site gets what docs/backup.md says to keep, and the address that the machines know.
		key, err := os.ReadFile(filepath.Join(s.node.DataDir, "secret-key"))
		must(t, err)
		settings := maps.Clone(s.node.Settings)
		delete(settings, "data_dir")
		settings["secret_key"] = string(key)
		s.node = rig.Prepare(t, rig.Options{Binary: b.current, Settings: settings})
		report, err := s.node.CLI(t.Context(), "restore", backup, "-o", "json")
		must(t, err)
		s.checkUnfinishedAreListed(report)
		must(t, s.node.Start(t.Context()))
		s.checkNothingIsLost(before)
		s.operator().do(http.MethodPost, "/site/resume", nil)
		s.runToTheEnd()
	})
}

const (
	userData      = "#cloud-config\npassword: a-secret-of-the-tenant\n"
	networkConfig = "version: 2\nethernets: {eth0: {dhcp4: true}}\n"
)

// storedSite is one node with a host for each of hostCases.
type storedSite struct {
	t      *testing.T
	node   *rig.Node
	images string
	hosts  []*storedHost
	// tokens are all that the release has handed out, by whose they are.
	tokens map[string]string
}

func (s *storedSite) operator() caller { return operatorOf(s.t, s.node) }
func (s *storedSite) tenant() caller   { return s.operator().withToken(s.tokens["tenant"]) }

// newStoredSite runs the release until it holds a host in each of its states.
func newStoredSite(t *testing.T, released string) *storedSite {
	s := &storedSite{t: t, images: rig.ServeImages(t)}
	s.node = rig.Prepare(t, rig.Options{Binary: released, Settings: shortPauses})
	s.node.Settings["release_erase"] = "redfish"
	must(t, s.node.Start(t.Context()))
	s.handOutTokens()
	// A machine that nobody has registered is remembered too.
	fetch(t, s.node.BootURL+"/api/v0/pxe/boot?mac=02:00:00:00:00:01")
	for _, c := range hostCases {
		s.hosts = append(s.hosts, s.addHost(c))
	}
	for _, h := range s.hosts {
		if h.state != "Registering" {
			h.awaitState("Ready")
		}
		if h.rented {
			rent(h)
		}
	}
	s.startCases(func(h *storedHost) bool { return h.erasedByBMC })

	// No one setting leads through all the states of a release.
	must(t, s.node.Stop(t.Context()))
	s.node.Settings["release_erase"] = "script"
	s.node.Settings["release_erase_script"] = writeFile(t, "wipe.ipxe",
		sim.Script{Images: s.images, Mode: sim.Wipe, OS: "wiper"}.String())
	must(t, s.node.Start(t.Context()))
	s.startCases(func(h *storedHost) bool { return !h.erasedByBMC })

	s.checkEveryStateHasAHost()
	return s
}

func (s *storedSite) handOutTokens() {
	operator := s.operator()
	create := func(path string, body object) string {
		return field(s.t, operator.do(http.MethodPost, path, body), "token")
	}
	s.tokens = map[string]string{
		"tenant":           create("/tenants", object{"name": "acme", "hostQuota": 100}),
		"revoked tenant":   create("/tenants", object{"name": "gone"}),
		"operator":         create("/operator-tokens", object{"name": "robot"}),
		"reader":           create("/operator-tokens", object{"name": "viewer", "readOnly": true}),
		"revoked operator": create("/operator-tokens", object{"name": "leaver"}),
	}
	operator.do(http.MethodDelete, "/tenants/gone/token", nil)
	operator.do(http.MethodDelete, "/operator-tokens/leaver", nil)
}

func (s *storedSite) startCases(chosen func(*storedHost) bool) {
	hosts := slices.DeleteFunc(slices.Clone(s.hosts), func(h *storedHost) bool { return !chosen(h) })
	for _, h := range hosts {
		if h.rented {
			h.awaitState("Assigned/Ready")
		}
		if h.hold != nil {
			h.hold(h)
		}
		if h.start != nil {
			h.start(h)
		}
	}
	for _, h := range hosts {
		h.awaitHeld()
	}
}

// checkEveryStateHasAHost takes the states from the release itself, whose reeve_hosts has a series for each.
func (s *storedSite) checkEveryStateHasAHost() {
	states, held := features{}, features{}
	for _, state := range scrapeNode(s.t, s.node).labelValues("reeve_hosts") {
		states[state] = true
	}
	for _, h := range s.hosts {
		state, err := h.currentState()
		must(s.t, err)
		held[state] = true
	}
	reportEach(s.t, "states of the release that no host is in", states.missingFrom(held))
	reportEach(s.t, "states that the release's reeve_hosts lacks", held.missingFrom(states))
}

// snapshot is what a site tells of all that it stores.
type snapshot struct {
	// answers are JSON, and seeds plain text. Both are by what was asked.
	answers, seeds map[string]string
	// events are by host.
	events map[string][]any
}

// unstableFields follow the latest BMC reading, or the node that runs, or move on with any event.
var unstableFields = []string{"powerState", "problem", "availability", "node", "position"}

func (s *storedSite) snapshot() snapshot {
	operator := s.operator()
	shot := snapshot{answers: map[string]string{}, seeds: map[string]string{}, events: map[string][]any{}}
	for _, path := range []string{
		"/hosts", "/instances", "/tenants", "/operator-tokens", "/firmware-baselines/bios", "/unknown-machines",
	} {
		shot.answers[path] = operator.do(http.MethodGet, path, nil)
	}
	for owner, token := range s.tokens {
		status, identity := operator.withToken(token).try(http.MethodGet, "/whoami", nil)
		if status != http.StatusOK {
			identity = fmt.Sprint(status)
		}
		shot.answers["the identity of the "+owner] = identity
	}
	for _, h := range s.hosts {
		var history struct{ Items []any }
		must(s.t, json.Unmarshal([]byte(operator.do(http.MethodGet, "/hosts/"+h.name+"/events", nil)), &history))
		shot.events[h.name] = history.Items
		shot.answers["the host "+h.name] = operator.do(http.MethodGet, "/hosts/"+h.name, nil)
		if h.instance == "" {
			continue
		}
		shot.answers["the replayed create of "+h.name] = s.tenant().withKey(h.name).
			do(http.MethodPost, "/instances", h.order())
		if !strings.HasPrefix(h.state, "Assigned/") {
			continue
		}
		shot.answers["the instance "+h.name] = s.tenant().do(http.MethodGet, h.instance, nil)
		if seed := h.gate.seedURL(); seed != "" {
			for _, document := range []string{"meta-data", "user-data", "network-config"} {
				shot.seeds[document+" of "+h.name] = fetch(s.t, seed+document)
			}
		}
	}
	return shot
}

// checkNothingIsLost runs while the gates still hold every host where the release left it.
func (s *storedSite) checkNothingIsLost(before snapshot) {
	t, after := s.t, s.snapshot()
	for _, asked := range sortedKeys(before.answers) {
		reportEach(t, asked+" has changed",
			jsonChanges("", parseJSON(t, before.answers[asked]), parseJSON(t, after.answers[asked]), unstableFields...))
	}
	if got := after.seeds["user-data of installing"]; got != userData {
		t.Errorf("a seed URL of the release gives the user data %q", got)
	}
	for document, was := range before.seeds {
		for line := range strings.Lines(was) {
			if !strings.Contains(after.seeds[document], line) {
				t.Errorf("the %s has lost the line %q", document, line)
			}
		}
	}
	for host, was := range before.events {
		now := after.events[host]
		reportEach(t, "the events of "+host+" have changed", jsonChanges("", was, now[:min(len(was), len(now))]))
	}
	if t.Failed() {
		t.FailNow()
	}
}

func (s *storedSite) checkUnfinishedAreListed(report string) {
	var listed struct {
		Unfinished []struct{ Host, State string }
	}
	must(s.t, json.Unmarshal([]byte(report), &listed))
	for _, h := range s.hosts {
		inWorkflow := h.hold != nil && h.state != "Registering"
		if inWorkflow && !slices.Contains(listed.Unfinished, struct{ Host, State string }{h.name, h.state}) {
			s.t.Errorf("the restore did not list %s as unfinished in %s", h.name, h.state)
		}
	}
}

func (s *storedSite) runToTheEnd() {
	for _, h := range s.hosts {
		h.bootsBefore = h.machine.Status().Boots
		h.gate.open()
		if h.proceed != nil {
			h.proceed(h)
		}
	}
	for _, h := range s.hosts {
		await(s.t, h.checkOutcome)
	}
	await(s.t, func() error {
		baseline := s.operator().do(http.MethodGet, "/firmware-baselines/bios", nil)
		if field(s.t, baseline, "phase") != "complete" {
			return fmt.Errorf("the roll-out has not ended: %s", baseline)
		}
		return nil
	})
	// The first hosts have had time to do something that nobody asked for.
	for _, h := range s.hosts {
		must(s.t, h.checkOutcome())
		for _, interruption := range h.machine.Interruptions() {
			s.t.Errorf("%s: %s", h.name, interruption)
		}
	}
}
