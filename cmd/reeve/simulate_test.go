package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

func TestSimulateRefusesBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--machines 0":                  "--machines is 0",
		"--dpus 9":                      "from 0 to 8",
		"--boot-url 127.0.0.1:8471":     "--boot-url",
		"--boot-url http://192.0.2.1":   "loopback",
		"--update-method ftp":           "simple, multipart or push",
		"--fault slow":                  "--list-faults",
		"--fault hang=0":                "NAME[=TIMES",
		"--fault hang@5":                "from 1 to 4",
		"--fault hang@3-2":              "from 1 to 4",
		"--fault tls":                   "without --tls",
		"--fault negative-serial":       "without --tls",
		"--dir " + os.DevNull + "/here": "--dir",
	} {
		cmd := simulateCommand()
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

func TestSimulatorPageListsEveryFault(t *testing.T) {
	page, err := os.ReadFile("../../docs/simulator.md")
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
