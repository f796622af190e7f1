package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAgentCommands(t *testing.T) {
	folder := t.TempDir()
	config := filepath.Join(folder, "reeve.toml")
	if err := os.WriteFile(config, []byte(`agent_dir = "files"`), 0o600); err != nil {
		t.Fatal(err)
	}
	expect := func(command, want string, succeeds bool) {
		t.Helper()
		var output strings.Builder
		root := rootCommand()
		root.SetOut(&output)
		root.SetArgs(append(strings.Fields(command), "--config", config))
		err := root.Execute()
		if err != nil {
			output.WriteString(err.Error())
		}
		if (err == nil) != succeeds || !strings.Contains(output.String(), want) {
			t.Errorf("%s: want %q, and got %q", command, want, &output)
		}
	}
	expect("agent check", "reeve agent build", false)
	expect("agent check", filepath.Join(folder, "files"), false)
	for _, command := range []string{"agent build", "agent check"} {
		expect(command+" --agent-dir= --data-dir=", "data_dir: name a folder", false)
	}
	expect("agent build --arch x86_64", "amd64 and arm64", false)
	expect("agent build --agent-dir "+config+"/files", "cannot be put into", false)
	expect("agent build --simulated --arch arm64", filepath.Join(folder, "files"), true)
	expect("agent check", "amd64: not built\narm64: up to date\n", true)
	expect("agent build --kernel-package "+config, "not a Debian package", false)
	expect("agent check", "arm64: up to date", true)
	expect("agent build --simulated", "simulated", true)
	expect("agent check", "amd64: up to date\narm64: up to date\n", true)

	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	expect("agent build --kernel-package "+config, "TMPDIR", false)

	if err := os.Truncate(filepath.Join(folder, "files/amd64/vmlinuz"), 8<<20); err != nil {
		t.Fatal(err)
	}
	expect("agent build --simulated", "has real boot files", false)
}
