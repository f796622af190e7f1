package demo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/reeve/bmc/sim"
)

func (s *site) addresses() []fact {
	return []fact{
		{"Console", s.node.APIURL + "/console/#token=" + s.node.AdminToken},
		{"Metrics", s.node.APIURL + "/metrics"},
		{"Fleet", fmt.Sprintf("%d simulated hosts, %s to %s", fleetSize, s.machines[0].Name(),
			s.machines[fleetSize-1].Name())},
	}
}

func (out *screen) invite(s *site) {
	out.title("Your turn", "Reeve keeps running. Open the console, or paste these commands into another terminal.")
	out.facts(s.addresses())
	program, path := invocation()
	out.line("\n  export REEVE_SERVER=%s REEVE_TOKEN=%s", s.node.APIURL, quote(s.node.AdminToken))
	if path != "" {
		out.line("  export PATH=%s:\"$PATH\"", quote(path))
	}
	out.line("")
	spare, withDPUs := s.machines[len(stories)].Name(), s.machines[fleetSize-1].Name()
	for _, command := range []string{
		"host list",
		"instance events broken",
		"instance create mine --host " + spare + " --image " + tenantOS + " --wait",
		"instance console mine --log",
		"instance reinstall mine --yes --wait --ipxe-script " +
			quote(filepath.Join(s.folder, "flaky.ipxe")),
		"instance delete mine --yes",
		fmt.Sprintf("host reprovision %s --kind dpu --version %s=%s \\\n      --image-uri %s",
			withDPUs, sim.DPUFirmware, newDPUVersion, sim.FirmwareURL(s.images, sim.DPUFirmware, newDPUVersion)),
		"host explain " + withDPUs,
	} {
		out.line("  %s", out.paint(cyan, program+" "+command))
	}
	// Apart from the others, since it would take them for typing.
	out.line("\nTo type on a machine's serial console: %s", out.paint(cyan, program+" host console "+withDPUs))
	out.line("\nPress Ctrl-C to stop. The demo keeps nothing.")
}

// invocation says how another shell runs this very binary, and what its PATH needs for that.
func invocation() (program, path string) {
	const name = "reeve"
	self, err := os.Executable()
	if found, _ := exec.LookPath(name); err != nil || found == self {
		return name, ""
	}
	if filepath.Base(self) == name {
		return name, filepath.Dir(self)
	}
	return quote(self), ""
}

var plainWord = regexp.MustCompile(`^[\w./:=+-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
