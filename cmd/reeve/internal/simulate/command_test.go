package simulate

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"example.com/reeve/bmc/sim"
)

func TestSimulateRefusesBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--machines 0":                  "--machines is 0",
		"--dpus 9":                      "from 0 to 8",
		"--boot-url 127.0.0.1:8471":     "--boot-url",
		"--boot-url http://192.0.2.1":   "loopback",
		"--update-method ftp":           "simple, multipart or push",
		"--gpus 17":                     "from 0 to 16",
		"--gpus 8@5":                    "from 1 to 4",
		"--gpus 8@":                     "VALUE[@N[-M]]",
		"--memory 1TB":                  "--memory \"1TB\": give a number from 1 to 32768",
		"--gpus-as usb":                 "processors, baseboard or pcie",
		"--bmc ssh":                     "redfish, ipmi or both",
		"--fault slow":                  "--list-faults",
		"--fault hang=0":                "NAME[=TIMES",
		"--fault hang@5":                "from 1 to 4",
		"--fault hang@3-2":              "from 1 to 4",
		"--fault tls":                   "without --tls",
		"--fault negative-serial":       "without --tls",
		"--dir " + os.DevNull + "/here": "--dir",
	} {
		cmd := Command()
		cmd.SetArgs(strings.Fields(args))
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		if err := cmd.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestSimulateFaultFlag(t *testing.T) {
	s := simulation{first: 1, machines: 9}
	for text, want := range map[string][3]int{
		"hang":                  {sim.Always, 1, 9},
		"hang=2@3":              {2, 3, 3},
		"late-write@sim-4":      {1, 4, 4},
		"late-write=always@2-5": {sim.Always, 2, 5},
	} {
		fault, err := s.parseFault(text)
		if got := [3]int{fault.Times, fault.from, fault.to}; err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestSimulateHardwareFlags(t *testing.T) {
	s, cmd := simulation{first: 1, machines: 3, speed: 1}, new(cobra.Command)
	s.addHardwareFlags(cmd)
	const args = "--gpus 4 --gpus 8@2-3 --gpus 0@3 --memory 512@2 --gpus-as pcie --gpu-model L4@1"
	err := cmd.ParseFlags(strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	plans, err := s.parseHardware()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"4 L4 pcie 0", "8  pcie 512", "0  pcie 0"} {
		c := s.config(i+1, plans, io.Discard)
		if got := fmt.Sprintf("%d %s %s %d", c.GPUs, c.GPUModel, c.GPUListing, c.MemoryGiB); got != want {
			t.Errorf("sim-%d: got %q, want %q", i+1, got, want)
		}
	}
}

func TestSimulateWritesPoolsAndNoMACs(t *testing.T) {
	dir, cmd := t.TempDir(), Command()
	cmd.SetArgs([]string{"--machines", "2", "--pool", "h100@2", "--no-macs", "--dir", dir})
	cmd.SetOut(io.Discard)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := cmd.ExecuteContext(stopped); err != nil {
		t.Fatal(err)
	}
	inventory, err := os.ReadFile(filepath.Join(dir, "inventory.csv"))
	want := regexp.MustCompile(`^name,bmc_address,.*,pool\nsim-1,http://.*,true,\nsim-2,http://.*,true,h100\n$`)
	if err != nil || !want.Match(inventory) {
		t.Errorf("got %s, %v", inventory, err)
	}
}

func TestSimulateWritesIPMIAddresses(t *testing.T) {
	dir, cmd := t.TempDir(), Command()
	cmd.SetArgs(append(strings.Fields("-n 3 --tls --uefi --no-macs --bmc both --bmc ipmi@2 --bmc redfish@3 --dir"), dir))
	cmd.SetOut(io.Discard)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := cmd.ExecuteContext(stopped); err != nil {
		t.Fatal(err)
	}
	inventory, err := os.ReadFile(filepath.Join(dir, "inventory.csv"))
	want := regexp.MustCompile(`^name,bmc_address,.*,bmc_tls,label.simulated,bmc_console,bmc_boot_mode
sim-1,https://.*,trust-on-first-use,true,ipmi://127.0.0.1:\d+,
sim-2,ipmi://127.0.0.1:\d+,.*,,true,,uefi
sim-3,https://.*,true,,
$`)
	if err != nil || !want.Match(inventory) {
		t.Errorf("got %s, %v", inventory, err)
	}
}

func TestSimulatorPageListsEveryFault(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/simulator.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range sim.Faults() {
		if row := fmt.Sprintf("| `%s` | %s | %s |\n", info.Fault, faultTimes(info),
			info.Effect); !strings.Contains(string(page), row) {
			t.Errorf("docs/simulator.md lacks the row\n%s", row)
		}
	}
}
