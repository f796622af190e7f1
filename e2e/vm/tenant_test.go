//go:build e2e && linux

package vm

import (
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// tenant runs the built binary with a tenant's token. Its instance is web-1.
type tenant struct {
	site      *site
	tokenFile string
}

func (s *site) addTenant(name string) *tenant {
	s.t.Helper()
	return &tenant{site: s, tokenFile: fileWith(s.t, s.reeve("tenant", "create", name))}
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	return filepath.Join(folderWith(t, map[string]string{"file": content}), "file")
}

func (u *tenant) reeve(args ...string) string {
	u.site.t.Helper()
	return u.site.reeve(append(args, "--token-file", u.tokenFile)...)
}

// read decodes the JSON of a command into out.
func (u *tenant) read(out any, args ...string) {
	u.site.t.Helper()
	printed := u.reeve(append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(printed), out); err != nil {
		u.site.t.Fatalf("%v: %s", err, printed)
	}
}

func (u *tenant) create(script string) (i instance) {
	u.site.t.Helper()
	u.read(&i, "instance", "create", "web-1", "--ipxe-script", fileWith(u.site.t, script), "--completion", "phone-home")
	return i
}

// waitForRecording gives the recording once it has text, which is stored a moment after it was printed.
func (u *tenant) waitForRecording(text string) (recording string) {
	t := u.site.t
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the recording ends with:\n%s", recording[max(0, len(recording)-4000):])
		}
	}()
	eventually(t, "the recording to have "+text, func() bool {
		recording = u.reeve("instance", "console", "web-1", "--log")
		return strings.Contains(recording, text)
	})
	return recording
}

// terminal is `reeve instance console` on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	keys   io.Writer
	screen *transcript
	// exited is closed when the command has ended, with exitCode.
	exited   chan struct{}
	exitCode int
}

// attach returns once the terminal has reached the serial port.
func (u *tenant) attach() *terminal {
	t := u.site.t
	t.Helper()
	reeve := u.site.node.Command(t.Context(), "instance", "console", "web-1", "--token-file", u.tokenFile)
	line := "exec '" + strings.Join(reeve.Args, "' '") + "'"
	script := exec.CommandContext(t.Context(), "script", "--quiet", "--return", "--command", line, "/dev/null")
	script.Env = append(reeve.Environ(), "SHELL=/bin/sh")
	keys, err := script.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, keys: keys, screen: newTranscript(t, "the terminal"), exited: make(chan struct{})}
	start(t, script, term.screen)
	go func() {
		defer close(term.exited)
		_ = script.Wait() // The exit code says all.
		term.exitCode = script.ProcessState.ExitCode()
	}()
	t.Cleanup(func() { <-term.exited })
	term.screen.waitFor(t, "connected to the serial port")
	return term
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	if _, err := io.WriteString(term.keys, keys); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) wantExit(code int) {
	term.t.Helper()
	eventually(term.t, "the console command to end", func() bool {
		select {
		case <-term.exited:
			return true
		default:
			return false
		}
	})
	if term.exitCode != code {
		term.t.Errorf("the console command ended with %d, want %d", term.exitCode, code)
	}
}
