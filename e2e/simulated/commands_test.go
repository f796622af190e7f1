//go:build e2e

package simulated

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/reeve/e2e/rig"
)

// session is a command that prints what to try, and then runs until Ctrl-C.
type session struct {
	*exec.Cmd
	printed string
}

func startSession(t *testing.T, cmd *exec.Cmd) *session {
	t.Helper()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	cmd.WaitDelay = waitTimeout
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // By then its context has ended it.
	s := &session{Cmd: cmd}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if s.printed += lines.Text() + "\n"; strings.Contains(lines.Text(), "Ctrl-C") {
			return s
		}
	}
	t.Fatalf("%s ended early:\n%s", cmd, s.printed)
	return nil
}

var printedCommand = regexp.MustCompile(`(?m)^  (?:export|reeve) (?:.*\\\n)*.*\n`)

// paste runs the printed commands in a shell, as they stand.
func (s *session) paste(t *testing.T, env ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-exc", strings.Join(printedCommand.FindAllString(s.printed, -1), ""))
	shell.Env, shell.Dir = env, s.Dir
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

func (s *session) interrupt(t *testing.T) {
	t.Helper()
	must(t, s.Process.Signal(syscall.SIGINT))
	must(t, s.Wait())
}

// publicFolder can be reached by any user, as the private PostgreSQL needs when the test is root.
func publicFolder(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "reeve-e2e-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	must(t, os.Chmod(folder, 0o777))
	return folder
}

// demo gives the command, with a temporary folder that must be empty when it has ended. It runs a
// copy of the binary, since another user may be unable to reach the checkout.
func demo(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	built, err := rig.Binary()
	must(t, err)
	binary, temp := filepath.Join(publicFolder(t), "reeve"), publicFolder(t)
	must(t, exec.Command("install", "-m", "755", built, binary).Run())
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("the demo left %v behind", left)
		}
	})
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"demo"}, args...)...)
	cmd.Dir, cmd.Env = temp, []string{"TMPDIR=" + temp, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// The two demos run at once, so one of them finds the default ports taken.
func TestDemo(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"once, as an ordinary user": func(t *testing.T) {
			cmd := demo(t, "--once")
			if os.Getuid() == 0 {
				const nobody = 65534
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			}
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), "All 4 outcomes were right") ||
				strings.Contains(string(out), "\x1b") {
				t.Fatalf("%v:\n%s", err, out)
			}
		},
		"what it prints works": func(t *testing.T) {
			running := startSession(t, demo(t))
			if out := running.paste(t, "PATH="+os.Getenv("PATH")); !strings.Contains(out, "Reprovisioning/") {
				t.Errorf("the commands did not get as far as an update:\n%s", out)
			}
			addresses := regexp.MustCompile(`(?:Console|Metrics) +(\S+)`).FindAllStringSubmatch(running.printed, -1)
			if len(addresses) == 0 {
				t.Errorf("no address was printed:\n%s", running.printed)
			}
			for _, address := range addresses {
				response, err := http.Get(address[1])
				must(t, err)
				must(t, response.Body.Close())
				if response.StatusCode != http.StatusOK {
					t.Errorf("%s: %s", address[0], response.Status)
				}
			}
			running.interrupt(t)
		},
	})
}

func TestSimulate(t *testing.T) {
	node := rig.Run(t, rig.Options{Settings: shortTimers})
	// With their DPUs' these are enough BMCs to share one listener.
	cmd := node.Command(t.Context(), "simulate", "--boot-url", node.BootURL, "--speed", "10",
		"--machines", "30", "--dpus", "8", "--tls", "--fault", "kernel-fetch-fails", "--fault", "etag-dialects")
	cmd.Dir = t.TempDir()
	running := startSession(t, cmd)
	running.paste(t, append(cmd.Env, "PATH="+filepath.Dir(cmd.Path))...)

	for _, name := range []string{"web-1", "web-2"} {
		out, err := node.CLI(t.Context(), "instance", "show", name, "-o", "json")
		must(t, err)
		var instance view
		must(t, json.Unmarshal([]byte(out), &instance))
		if instance.Status != "Ready" || instance.CustomPxeServeCount != 2 {
			t.Errorf("want Ready after 2 serves, got %+v", instance)
		}
	}
	running.interrupt(t)
}
