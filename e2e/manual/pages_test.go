//go:build e2e

package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

var sampleAddress = regexp.MustCompile(`192\.0\.2\.|198\.51\.100\.|\.example\b`)

func readPage(t *testing.T, page string) string {
	t.Helper()
	return readText(t, os.DirFS("../.."), page)
}

// refuseSamples ends the test before a text could have anything dial an address from an example.
func refuseSamples(t *testing.T, text string) string {
	t.Helper()
	if sampleAddress.MatchString(text) {
		t.Fatalf("this still has a sample's address:\n%s", text)
	}
	return text
}

// commandsOf gives every command of a text's shell blocks but the make targets, which CI runs itself.
func commandsOf(text string) (commands []string) {
	for _, block := range Blocks(text, "sh") {
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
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
		command = refuseSamples(s.t, strings.ReplaceAll(command, "http://127.0.0.1:8470", s.APIURL))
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

// startAsPrinted runs an example's first two commands, `reeve serve` and `reeve simulate`, and gives the others.
func startAsPrinted(t *testing.T, example string) (*site, []string) {
	t.Helper()
	commands := commandsOf(example)
	if len(commands) < 2 || !strings.HasPrefix(commands[0], "reeve serve") ||
		!strings.HasPrefix(commands[1], "reeve simulate") {
		t.Fatalf("the example must start Reeve and the simulator: %q", commands)
	}
	// The rig starts Reeve on free ports, and takes the flags as settings.
	serve, _, _ := strings.Cut(commands[0], "#")
	settings := map[string]string{}
	for flags := strings.Fields(serve)[2:]; len(flags) > 0; flags = flags[2:] {
		settings[strings.ReplaceAll(strings.TrimPrefix(flags[0], "--"), "-", "_")] = flags[1]
	}
	s := newSite(t, settings)
	s.simulate(commands[1])
	return s, commands[2:]
}

func TestREADME(t *testing.T) {
	t.Parallel()
	address, err := rig.FreeAddress()
	must(t, err)
	_, port, _ := strings.Cut(address, ":")
	page := strings.NewReplacer("port 8480", "port "+port, ":8480", ":"+port).Replace(readPage(t, "README.md"))
	s, commands := startAsPrinted(t, page)
	s.follow(commands, Blocks(page, "text")[0], "SSH host keys:")
}

func TestSimulatorPage(t *testing.T) {
	t.Parallel()
	s, commands := startAsPrinted(t, Section(readPage(t, "docs/simulator.md"), "Your own fleet"))
	s.follow(commands, "serve 2 of 4", "web-1 is Ready on host sim-1, with evidence phone-home", "web-1 has ended")
}

func TestTenantGuide(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack("reeve-sim", make([]sim.Config, 4)...)
	s.run("reeve host import reeve-sim/inventory.csv --available --wait")
	s.follow(commandsOf(readPage(t, "docs/tenants.md")), "Role:        tenant", "web-1 is Ready", "batch-2",
		"\nexit code 7", "ProvisioningFailed", "web-1 is in Rescue", "with evidence manual", "\nReady\n")
}

func TestSampleInventory(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.write("docs/examples/inventory.csv", readPage(t, "docs/examples/inventory.csv"))
	commands := commandsOf(Section(readPage(t, "docs/hosts.md"), "Importing an inventory"))
	for _, command := range commands {
		if !strings.Contains(command, "--dry-run") {
			t.Fatalf("%s would have Reeve dial the sample's addresses", command)
		}
	}
	s.follow(commands, "Would import 3 hosts: 3 new")
	s.run("reeve host list", "No hosts yet")
}

// TestOperatorsPages runs the sections whose commands need nothing but the host r1-n1.
func TestOperatorsPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{Timing: sim.Timing{POST: time.Second}})
	s.run("sed -i s/^sim-1,/r1-n1,/ inventory.csv && reeve host import inventory.csv --available --wait")
	s.run("reeve host update r1-n1 --label rack=r1 && reeve agent build --simulated")
	for _, example := range []struct{ page, section, want string }{
		{"hosts", "Maintenance", "out of maintenance"},
		{"hardware", "See what a host holds", "the agent has inspected the host"},
		{"power", "Locking a host", "Host r1-n1 is locked, and held Off."},
		{"power", "Pausing the site", "The site is running."},
		{"erasing", "Erase a host now", "the disks are clean"},
		{"power", "Keep a host on or off", "r1-n1 is on"},
		{"bmcs", "Changing passwords", "have their new passwords"},
	} {
		s.follow(commandsOf(Section(readPage(t, "docs/"+example.page+".md"), example.section)), example.want)
	}
}
