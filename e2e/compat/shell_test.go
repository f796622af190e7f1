//go:build e2e

package compat

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

// The exit codes of docs/cli.md.
const (
	exitUsage    = 2
	exitNotFound = 3
	exitConflict = 4
	exitDenied   = 5
	exitFailed   = 7
	exitTimeout  = 8
)

// shell runs one binary's client commands against a node, in a folder of its own.
type shell struct {
	t              *testing.T
	binary, folder string
	environment    []string
	// history has every line that was run, also with other tokens.
	history *[]string
}

// newShell is an operator's on the node's machine, whose commands find the server through the data folder.
func newShell(t *testing.T, binary string, n *rig.Node) shell {
	return shell{
		t: t, binary: binary, folder: t.TempDir(), history: new([]string),
		environment: []string{"REEVE_DATA_DIR=" + n.DataDir},
	}
}

// remote is the shell of somebody elsewhere, who has only a URL and a token.
func (s shell) remote(n *rig.Node, token string) shell {
	s.environment = []string{"REEVE_SERVER=" + n.APIURL, "REEVE_TOKEN=" + strings.TrimSpace(token)}
	return s
}

func (s shell) write(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600))
}

// command splits a line at its spaces.
func (s shell) command(ctx context.Context, line string) *exec.Cmd {
	*s.history = append(*s.history, line)
	cmd := exec.CommandContext(ctx, s.binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.folder, append(rig.CleanEnvironment(), s.environment...)
	return cmd
}

// exits returns the standard output of a command that must end with this code.
func (s shell) exits(code int, line string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), *patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := s.command(ctx, line)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if got := rig.ExitCode(err); got != code {
		s.t.Fatalf("reeve %s exited with %d in place of %d:\n%s%s", line, got, code, out, &stderr)
	}
	return string(out)
}

// run returns the standard output of a command that must succeed, and print each of the words.
func (s shell) run(line string, words ...string) string {
	s.t.Helper()
	out := s.exits(0, line)
	for _, word := range words {
		if !strings.Contains(out, word) {
			s.t.Fatalf("reeve %s did not print %q:\n%s", line, word, out)
		}
	}
	return out
}

// shows runs a command with -o json, whose document must hold all of want.
func (s shell) shows(line, want string) {
	s.t.Helper()
	must(s.t, s.compare(line, want))
}

func (s shell) comesToShow(line, want string) {
	s.t.Helper()
	await(s.t, func() error { return s.compare(line, want) })
}

func (s shell) compare(line, want string) error {
	s.t.Helper()
	if changes := jsonChanges("", parseJSON(s.t, want), parseJSON(s.t, s.run(line+" -o json"))); len(changes) > 0 {
		return fmt.Errorf("reeve %s: %s", line, strings.Join(changes, "; "))
	}
	return nil
}

// comesToSucceed repeats a command that is refused until Reeve has noticed something.
func (s shell) comesToSucceed(line string) {
	s.t.Helper()
	await(s.t, func() error {
		if out, err := s.command(s.t.Context(), line).CombinedOutput(); err != nil {
			return fmt.Errorf("reeve %s: %w: %s", line, err, out)
		}
		return nil
	})
}

// follows reads a command that never ends by itself, until it has printed the words in their order, a line each.
func (s shell) follows(line string, words ...string) {
	s.t.Helper()
	ctx, stop := context.WithTimeout(s.t.Context(), *patience)
	defer stop()
	cmd := s.command(ctx, line)
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	lines := bufio.NewScanner(out)
	for len(words) > 0 && lines.Scan() {
		if strings.Contains(lines.Text(), words[0]) {
			words = words[1:]
		}
	}
	stop()
	if err := errors.Join(lines.Err(), cmd.Wait()); len(words) > 0 {
		s.t.Fatalf("reeve %s did not print %q: %v", line, words, err)
	}
}
