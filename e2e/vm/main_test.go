//go:build e2e && linux

package vm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"example.com/reeve/e2e/rig"
)

func TestMain(m *testing.M) {
	// The downloads need the network that the tests themselves must not have.
	if os.Getenv(insideVariable) == "" {
		if err := prepare(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	m.Run()
}

// agentFolder is the agent_dir of all sites.
func agentFolder() string { return inRepository(".cache/agent") }

func prepare() error {
	execute := func(name string, args ...string) error {
		cmd := exec.CommandContext(context.Background(), name, args...)
		cmd.Env = rig.CleanEnvironment()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return nil
	}
	if err := execute(inRepository("scripts/vm-assets.sh")); err != nil {
		return err
	}
	reeve, err := rig.Binary()
	if err != nil {
		return err
	}
	// The files of an earlier run serve only if this very binary built them, since its builder is under test too.
	binary, err := os.Stat(reeve)
	if err != nil {
		return err
	}
	if built, err := os.Stat(agentFolder() + "/amd64"); err == nil && built.ModTime().After(binary.ModTime()) &&
		execute(reeve, "agent", "check", "--agent-dir", agentFolder()) == nil {
		return nil
	}
	return execute(reeve, "agent", "build", "--agent-dir", agentFolder())
}
