//go:build e2e

package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/e2e/rig"
)

// Shell is a reader's terminal on a node's machine, where `reeve` is the binary under test and finds the node.
type Shell struct {
	t        *testing.T
	node     *rig.Node
	home     string
	patience time.Duration
	// variables holds the earlier commands that set or unset a variable.
	variables string
}

// NewShell gives a shell whose working and home folder is home. It ends a command that outlasts patience.
func NewShell(t *testing.T, node *rig.Node, home string, patience time.Duration) *Shell {
	return &Shell{t: t, node: node, home: home, patience: patience}
}

// Command prepares a script for bash, which stops at its first error.
func (s *Shell) Command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), s.patience)
	s.t.Cleanup(cancel)
	reeve := s.node.Command(ctx)
	bin := s.t.TempDir()
	if err := os.Symlink(reeve.Path, filepath.Join(bin, "reeve")); err != nil {
		s.t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.WaitDelay = s.home, time.Second
	cmd.Env = append(reeve.Env, "PATH="+bin+":"+os.Getenv("PATH"), "HOME="+s.home, "TERM=xterm", "NO_COLOR=")
	return cmd
}

// Type runs one command, which must succeed, and gives all that it printed. Variables that it exports stay set.
func (s *Shell) Type(command string) string {
	s.t.Helper()
	printed, err := s.Command(s.variables + command).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v:\n%s", command, err, printed)
	}
	if strings.HasPrefix(command, "export ") || strings.HasPrefix(command, "unset ") {
		s.variables += command + "\n"
	}
	return string(printed)
}
