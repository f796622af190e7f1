//go:build e2e

package terraform

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const preamble = `
terraform {
  required_providers {
    reeve = { source = "example.com/reeve/reeve" }
  }
}
variable "password" {
  ephemeral = true
  default   = null
}
`

// folder is a configuration and its state.
type folder struct {
	t    *testing.T
	path string
	env  []string
}

// folder gives a configuration that is ready to apply with the operator's token.
func (s *site) folder(config string, args ...any) *folder {
	s.t.Helper()
	f := s.emptyFolder()
	f.configure(config, args...)
	f.run("init")
	return f
}

func (s *site) emptyFolder() *folder {
	// Whatever is not for loopback goes here.
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("OpenTofu asked for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	s.t.Cleanup(outside.Close)
	sockets, err := os.MkdirTemp("", "tofu-") // A test's own folder has too long a name for a socket.
	must(s.t, err)
	s.t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	return &folder{t: s.t, path: s.t.TempDir(), env: []string{
		"HOME=" + home, "TMPDIR=" + sockets, "HTTPS_PROXY=" + outside.URL, "HTTP_PROXY=" + outside.URL,
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
		"REEVE_SERVER=" + s.APIURL, "REEVE_TOKEN=" + s.Token(), "TF_VAR_password=" + sim.DefaultPassword,
	}}
}

func (f *folder) setenv(name, value string) { f.env = append(f.env, name+"="+value) }

func (f *folder) write(name, content string) {
	f.t.Helper()
	must(f.t, os.WriteFile(filepath.Join(f.path, name), []byte(content), 0o600))
}

func (f *folder) read(name string) []byte {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.path, name))
	must(f.t, err)
	return content
}

func (f *folder) configure(config string, args ...any) {
	f.t.Helper()
	f.write("main.tf", preamble+fmt.Sprintf(config, args...))
}

// edit replaces pairs of texts in the configuration.
func (f *folder) edit(pairs ...string) {
	f.t.Helper()
	config := string(f.read("main.tf"))
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if !strings.Contains(config, pairs[0]) {
			f.t.Fatalf("the configuration has no %q", pairs[0])
		}
		config = strings.ReplaceAll(config, pairs[0], pairs[1])
	}
	f.write("main.tf", config)
}

// process is OpenTofu and its provider, in a process group of their own.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func (p *process) signal(signal syscall.Signal) error { return syscall.Kill(-p.Process.Pid, signal) }

func (f *folder) start(args ...string) *process {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), waitTimeout)
	f.t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, tofu, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = f.path, f.env, &p.output, &p.output
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error { return p.signal(syscall.SIGKILL) }
	must(f.t, p.Start())
	return p
}

// finish checks the exit code, and that each text is printed, wherever OpenTofu breaks its lines.
func (f *folder) finish(p *process, code int, texts ...string) string {
	f.t.Helper()
	err := p.Wait()
	output := p.output.String()
	if rig.ExitCode(err) != code {
		f.t.Fatalf("%s: got %v, want exit code %d:\n%s", p.Args[1:], err, code, output)
	}
	if strings.Contains(output, sim.DefaultPassword) {
		f.t.Fatalf("%s printed the password:\n%s", p.Args[1:], output)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			f.t.Fatalf("%s did not print %q:\n%s", p.Args[1:], text, output)
		}
	}
	return output
}

func (f *folder) run(args ...string) string {
	f.t.Helper()
	return f.finish(f.start(args...), 0)
}

var (
	applying   = []string{"apply", "-auto-approve"}
	destroying = []string{"destroy", "-auto-approve"}
)

// apply checks how many resources were added, changed and destroyed.
func (f *folder) apply(added, changed, destroyed int, texts ...string) {
	f.t.Helper()
	f.finish(f.start(applying...), 0,
		append(texts, fmt.Sprintf("%d added, %d changed, %d destroyed.", added, changed, destroyed))...)
}

func (f *folder) fails(args []string, texts ...string) {
	f.t.Helper()
	f.finish(f.start(args...), 1, texts...)
}

func (f *folder) expectNoChanges(texts ...string) {
	f.t.Helper()
	f.finish(f.start("plan", "-detailed-exitcode"), 0, texts...)
}

// importAll forgets the state, and imports resources by their addresses. That must change nothing, then or later.
func (f *folder) importAll(ids map[string]string) {
	f.t.Helper()
	must(f.t, os.RemoveAll(filepath.Join(f.path, "terraform.tfstate")))
	var blocks strings.Builder
	for address, id := range ids {
		fmt.Fprintf(&blocks, "import {\n  to = %s\n  id = %q\n}\n", address, id)
	}
	f.write("imports.tf", blocks.String())
	f.apply(0, 0, 0, fmt.Sprintf("%d imported", len(ids)))
	f.write("imports.tf", "")
	f.expectNoChanges()
}

// stored is a resource in the state.
type stored struct {
	Status     string
	Attributes map[string]json.RawMessage
}

func (s stored) get(attribute string) string {
	return strings.Trim(string(s.Attributes[attribute]), `"`)
}

func (f *folder) stored(address string) stored {
	f.t.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []stored
		}
	}
	must(f.t, json.Unmarshal(f.read("terraform.tfstate"), &state))
	for _, resource := range state.Resources {
		if resource.Type+"."+resource.Name == address && len(resource.Instances) == 1 {
			return resource.Instances[0]
		}
	}
	f.t.Fatalf("the state does not have one %s:\n%s", address, f.read("terraform.tfstate"))
	return stored{}
}

// expectSecret fails if a text is in the state, or in a part of the saved plan.
func (f *folder) expectSecret(text, plan string) {
	f.t.Helper()
	archive, err := zip.OpenReader(filepath.Join(f.path, plan))
	must(f.t, err)
	defer archive.Close()
	parts := map[string][]byte{"the state": f.read("terraform.tfstate")}
	for _, file := range archive.File {
		parts[file.Name], err = fs.ReadFile(archive, file.Name)
		must(f.t, err)
	}
	if len(parts["tfplan"]) == 0 {
		f.t.Fatal("the plan file has no plan")
	}
	for name, content := range parts {
		if bytes.Contains(content, []byte(text)) {
			f.t.Errorf("%s holds %q", name, text)
		}
	}
}
