//go:build e2e

package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/reeve/bmc/sim"
)

var shellBlock = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell)\n(.*?)^ *```")

// commandsOf gives every command of a page's shell blocks but the make targets, which CI runs itself.
func commandsOf(t *testing.T, page string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", page))
	must(t, err)
	var commands []string
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "make ") {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// follow runs a page's commands in one shell, as a reader would, and checks what they print.
func (s *site) follow(commands []string, texts ...string) {
	s.t.Helper()
	script := "set -x\n"
	for _, command := range commands {
		command = strings.ReplaceAll(command, "http://127.0.0.1:8470", s.APIURL)
		// A stream must bring an event, and is then stopped.
		if strings.Contains(command, "--follow") || strings.Contains(command, "--no-buffer") {
			command = "exec 3< <(exec " + command + "\n); grep -q -m1 -E 'kind|^[0-9]{4}-' <&3; kill $! || true; exec 3<&-"
		}
		script += command + "\n"
	}
	s.run(script, texts...)
}

// simulate runs the page's own `reeve simulate`, against this site's boot listener.
func (s *site) simulate(command string) {
	s.t.Helper()
	simulator := s.shell("exec " + strings.Replace(command, "simulate", "simulate --speed 10 --boot-url "+s.BootURL, 1))
	simulator.Cancel = func() error { return simulator.Process.Signal(syscall.SIGINT) }
	simulator.Stderr = s.t.Output()
	must(s.t, simulator.Start())
	s.t.Cleanup(func() { _ = simulator.Wait() }) // By then its context has ended it.
	eventually(s.t, func() bool {
		_, err := os.Stat(filepath.Join(s.folder, "reeve-sim", "inventory.csv"))
		return err == nil
	})
}

func TestREADME(t *testing.T) {
	t.Parallel()
	var serve, simulate string
	var rest []string
	for _, command := range commandsOf(t, "README.md") {
		switch {
		case strings.HasPrefix(command, "reeve serve") && serve == "":
			serve, _, _ = strings.Cut(command, "#")
		case strings.HasPrefix(command, "reeve simulate") && simulate == "":
			simulate = command
		default:
			rest = append(rest, command)
		}
	}
	if serve == "" || simulate == "" {
		t.Fatal("the README must start Reeve and the simulator")
	}
	// The rig starts Reeve on free ports, and takes the flags as settings.
	settings := map[string]string{}
	for flags := strings.Fields(serve)[2:]; len(flags) > 0; flags = flags[2:] {
		settings[strings.ReplaceAll(strings.TrimPrefix(flags[0], "--"), "-", "_")] = flags[1]
	}
	s := newSite(t, settings)
	s.simulate(simulate)
	s.follow(rest, "web-1 is Ready on host sim-1, with evidence phone-home", "\nexit code 7", "ProvisioningFailed",
		"web-2 is Ready", "web-2 has ended")
}

func TestTenantGuide(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack("reeve-sim", make([]sim.Config, 4)...)
	s.run("reeve host import reeve-sim/inventory.csv --available --wait")
	s.follow(commandsOf(t, "docs/tenants.md"), "Role:        tenant", "web-1 is Ready", "batch-2", "\nexit code 7",
		"with evidence manual", "\nReady\n")
}

func TestInventoryPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	sample, err := os.ReadFile("../../docs/examples/inventory.csv")
	must(t, err)
	s.write("docs/examples/inventory.csv", string(sample))
	commands := commandsOf(t, "docs/hosts.md")
	for _, command := range commands {
		if !strings.Contains(command, "--dry-run") {
			t.Fatalf("%s would have Reeve dial the sample's addresses", command)
		}
	}
	s.follow(commands, "Would import 3 hosts: 3 new")
	s.run("reeve host list", "No hosts yet")
}
