//go:build e2e

package manual

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const patience = 90 * time.Second

var shortTimers = map[string]string{
	"provisioning_retry_delay": "1s", "power_poll_interval": "300ms", "power_down_wait": "1s",
	"graceful_shutdown_timeout": "2s", "bmc_retry_interval": "100ms",
}

// site is a Reeve, and a folder to type commands in.
type site struct {
	*rig.Node
	t      *testing.T
	folder string
	reader *Shell

	images   string
	machines []*sim.Machine
	bmcs     []sim.Addresses
}

func newSite(t *testing.T, settings map[string]string) *site {
	t.Helper()
	all := maps.Clone(shortTimers)
	maps.Copy(all, settings)
	node, folder := rig.Run(t, rig.Options{Settings: all}), t.TempDir()
	return &site{Node: node, t: t, folder: folder, reader: NewShell(t, node, folder, patience)}
}

// rack starts machines, and writes their inventory and the sample scripts into a folder below the site's.
func (s *site) rack(folder string, machines ...sim.Config) {
	s.t.Helper()
	network, images := rig.Network(s.t, sim.NetworkConfig{TLS: true}), rig.ServeImages(s.t)
	for i, config := range machines {
		config.Number, config.EntryURL = i+1, s.BootURL+"/boot.ipxe"
		machine := sim.New(config)
		addresses, err := network.Attach(machine)
		must(s.t, err)
		s.machines, s.bmcs = append(s.machines, machine), append(s.bmcs, addresses)
	}
	var inventory strings.Builder
	must(s.t, network.WriteInventory(&inventory))
	s.images = images
	s.write(filepath.Join(folder, "inventory.csv"), inventory.String())
	must(s.t, sim.WriteScripts(filepath.Join(s.folder, folder), images))
}

func (s *site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.folder, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(content), 0o600))
}

func (s *site) shell(script string) *exec.Cmd { return s.reader.Command(script) }

// exits runs a line, checks its exit code and that it prints each of the texts, and gives its standard output.
func (s *site) exits(code int, line string, texts ...string) string {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.shell(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	all := stderr.String() + stdout.String()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%s\ngot %v, want exit code %d:\n%s", line, err, code, all)
	}
	if strings.Contains(all, "\x1b") || strings.Contains(all, sim.DefaultPassword) {
		s.t.Fatalf("%s\nprinted an escape or a password:\n%q", line, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			s.t.Fatalf("%s\ndid not print %q:\n%s", line, text, all)
		}
	}
	return stdout.String()
}

func (s *site) run(line string, texts ...string) string {
	s.t.Helper()
	return s.exits(0, line, texts...)
}

func (s *site) await(line, text string) {
	s.t.Helper()
	s.t.Logf("waiting for %q from: %s", text, line)
	eventually(s.t, func() bool { return strings.Contains(s.run(line), text) })
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

// wayOut runs a command as `explain` prints it, so the rules cannot suggest one that does not work.
func (s *site) wayOut(host, verb, extra string) {
	s.t.Helper()
	s.await("reeve host explain "+host, verb)
	for line := range strings.Lines(s.run("reeve host explain " + host)) {
		if strings.HasPrefix(line, "  reeve ") && strings.Contains(line, verb) {
			s.run(strings.TrimSpace(line) + extra)
			return
		}
	}
	s.t.Fatalf("%s has no way out by %s", host, verb)
}

func decoded[Document any](s *site, line string) (document Document) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.run(line+" -o json")), &document))
	return document
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
