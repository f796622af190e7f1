//go:build e2e

package manual

import (
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

// laggingReport matches the commands that show work which Reeve finishes in the background.
var laggingReport = regexp.MustCompile(`^reeve (capacity|host list|host events)`)

// TestFirstRack runs the walk-through as printed, with this site's addresses in place of the samples, and compares
// the output. A simulated machine has no SSH server, so the login itself is left to `make e2e-os`.
func TestFirstRack(t *testing.T) {
	t.Parallel()
	page, images := readPage(t, "docs/first-rack.md"), t.TempDir()
	for _, setting := range []string{`boot_files_dir = "/srv/images"`, `release_erase = "agent"`} {
		if !strings.Contains(Blocks(page, "toml")[0], setting) {
			t.Fatalf("the page no longer sets %s", setting)
		}
	}
	s := newSite(t, map[string]string{"boot_files_dir": images, "release_erase": "agent"})
	s.rack("reeve-sim", make([]sim.Config, 3)...)
	s.run("reeve agent build --simulated && mkdir .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")
	s.write("image", download(t, s.images+"/os/debian-12.qcow2"))
	s.run("mv image " + filepath.Join(images, "debian-12.qcow2"))
	s.write("bmc-password", sim.DefaultPassword)

	bmc := func(i int) string { return strings.TrimPrefix(s.bmcs[i].Host, "https://") }
	page = strings.NewReplacer(
		"198.51.100.11", bmc(0), "198.51.100.12", bmc(1), "198.51.100.13", bmc(2), "change-me", sim.DefaultPassword,
		"http://192.0.2.1:8471", s.BootURL, "http://127.0.0.1:8470", s.APIURL, "192.0.2.100", "127.0.0.1",
		"/srv/images", images,
	).Replace(page)
	s.write("rack.csv", refuseSamples(t, Blocks(page, "csv")[0]))

	loggedIn := false
	for _, step := range Steps(page) {
		if strings.HasPrefix(step.Command, "ssh ") {
			s.wantLoginPossible(s.machines[0], "127.0.0.1")
			loggedIn = true
		} else {
			s.followStep(step)
		}
	}
	if disk := s.machines[0].Disk(); !loggedIn || !disk.Blank || disk.Installs != 1 {
		t.Errorf("the page has a login: %t; the disk is %+v", loggedIn, disk)
	}
}

func (s *site) followStep(step Step) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		printed := s.reader.Type(refuseSamples(s.t, step.Command))
		missing := step.Missing(printed)
		if missing == "" {
			return
		}
		if !laggingReport.MatchString(step.Command) || time.Now().After(deadline) {
			s.t.Fatalf("%s\ndid not print %q:\n%s", step.Command, missing, printed)
		}
	}
}

// wantLoginPossible checks that the machine knows the reader's key, and that OpenSSH knows the machine's.
func (s *site) wantLoginPossible(machine *sim.Machine, address string) {
	s.t.Helper()
	keys := machine.SSH()
	if key := strings.TrimSpace(s.run("cat .ssh/id_ed25519.pub")); !slices.Contains(keys.AuthorizedKeys, key) {
		s.t.Errorf("the machine lets in %q, and not %s", keys.AuthorizedKeys, key)
	}
	s.run("ssh-keygen -f .ssh/known_hosts -F "+address, keys.HostKeys...)
}

func download(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	return string(content)
}
